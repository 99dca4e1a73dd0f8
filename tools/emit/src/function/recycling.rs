//! A store that writes its record over the one that it replaces, if the field or the element alone holds that.

use fence_schema::ast::*;
use fence_schema::facts::Fact;
use fence_schema::placement::Home;

use super::writer::Writer;
use super::{lists, objects};
use crate::ir::{Arith, Odds, Operation, Test, Ty, Typed, tag};
use crate::layout::HEADER;

/// Gives back what a load of a field or an element gave.
pub fn loaded<'a>(w: &mut Writer<'a>, record: Typed<'a>) -> Typed<'a> {
    if w.has_fact(Fact::Disowns) {
        w.ir.perform(Operation::Disown, &[record]);
    }
    record
}

/// What is stored is a draft on the stack, or null. Where a new block is needed, it has this `home`.
pub fn store(w: &mut Writer, op: Op, home: Home) {
    match op {
        Op::SetField(object, field, value) => {
            let old = objects::field(w, object, field);
            replace(w, old, value, home, |w, record| objects::set_field(w, object, field, value, record));
        }
        Op::SetIndex(list, index, value) => {
            let (address, class) = lists::element_address(w, list, index);
            let old = w.load(w.type_of(value), address, class);
            replace(w, old, value, home, |w, record| lists::store_at(w, list, (address, class), value, record));
        }
        _ => {}
    }
}

fn replace<'a>(w: &mut Writer<'a>, old: Typed<'a>, value: Value, home: Home, set: impl Fn(&mut Writer<'a>, Typed<'a>)) {
    let Type::Record(shape) = w.ast.types[w.type_of(value)] else { return };
    let (draft, labels) = (w.values[value], w.ir.labels());
    let (reuse, make) = (labels.named('r'), labels.named('n'));
    let empty = w.ir.is_null(draft);
    w.ir.go_on_if(empty, labels.other(), labels.begin(), Odds::Unlikely);
    set(w, Typed::NULL);
    w.ir.jump(labels.end());

    w.ir.label(labels.begin());
    let header = w.ir.step(draft, Ty::I8, Ty::I64.int(-i64::from(HEADER)));
    let site = w.ir.load(Ty::Ptr, header, w.class(tag::HEADER));
    let mut is_free = w.ir.operate(Operation::WasMadeAt, Ty::I1, &[old, site]);
    for fact in w.facts() {
        if let Fact::Spares(load) = fact {
            let is_other = w.ir.compare(Test::Ne, old, w.values[load]);
            is_free = w.ir.arith(Arith::And, is_free, is_other);
        }
    }
    w.ir.go_on_if(is_free, reuse, make, Odds::Likely);
    w.copy_fields(shape, draft, old);
    w.ir.jump(labels.end());

    w.ir.label(make);
    let bytes = w.layout.block(shape);
    let placed = w.place_in(home, Some(bytes.into()));
    let record = objects::take_block(w, placed, bytes, [site, Typed::NULL]);
    w.ir.perform(Operation::Own, &[record]);
    w.copy_fields(shape, draft, record);
    set(w, record);
    w.ir.enter(labels.end());
}
