//! Strings that stay in the arena until a store needs them on the heap.

use fence_schema::ast::Inst;
use fence_schema::facts::Fact;

use super::writer::Writer;
use crate::ir::{Arith, Operation, Ty, Typed, home};

/// Makes this instruction's string by `make`, which is given the home to make it in.
pub fn make<'a>(
    w: &mut Writer<'a>,
    [home, site]: [Typed<'a>; 2],
    make: impl FnOnce(&mut Writer<'a>, Typed<'a>) -> Typed<'a>,
) -> Typed<'a> {
    if !w.has_fact(Fact::MakesLate) {
        return make(w, home);
    }
    let home = w.ir.operate(Operation::LateHome, Ty::I32, &[home]);
    let for_now = w.ir.arith_int(Arith::And, home, home::HEAP);
    let text = make(w, for_now);
    w.ir.operate(Operation::Defer, Ty::Ptr, &[home, text, site])
}

/// Writes a store by `write`, once what it stores is on the heap if it must be.
pub fn promoting<'a>(w: &mut Writer<'a>, inst: &Inst, write: impl FnOnce(&mut Writer<'a>)) {
    let stored = inst.op.store().map(|(_, value)| value).filter(|_| w.has_fact(Fact::Promotes));
    let Some(value) = stored else { return write(w) };
    let given = w.values[value];
    w.values[value] = w.ir.operate(Operation::Promote, Ty::Ptr, &[given]);
    write(w);
    w.values[value] = given;
}
