//! Puts the arena's cursor back, as a function returns or a loop begins another turn.

use fence_schema::facts::Fact;

use super::writer::Writer;
use crate::ir::{Operation, Ty, Typed};

/// As the function starts.
pub fn mark_function(w: &mut Writer) {
    w.arena_mark = w.program.facts.funcs[w.id].rewinds.then(|| w.ir.operate(Operation::ArenaMark, Ty::Ptr, &[]));
}

/// Before a loop or query.
pub fn mark_loop<'a>(w: &mut Writer<'a>) -> Option<Typed<'a>> {
    w.has_fact(Fact::Rewinds).then(|| w.ir.operate(Operation::ArenaMark, Ty::Ptr, &[]))
}

pub fn to<'a>(w: &mut Writer<'a>, mark: Option<Typed<'a>>) {
    mark.into_iter().for_each(|mark| w.ir.perform(Operation::Rewind, &[mark]));
}
