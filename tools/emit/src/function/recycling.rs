//! A store that writes its record over the one that it replaces, if the field alone holds that.

use fence_schema::ast::*;
use fence_schema::placement::Home;

use super::objects;
use super::writer::Writer;
use crate::ir::{Odds, Operation, Ty, Typed, tag};
use crate::layout::HEADER;

/// `value` is a draft on the stack, or null. Where a new block is needed, it has this `home`.
pub fn store(w: &mut Writer, object: Value, field: FieldId, value: Value, home: Home) {
    let Type::Record(shape) = w.ast.types[w.type_of(value)] else { return };
    let (old, draft, labels) = (objects::field(w, object, field), w.values[value], w.ir.labels());
    let (reuse, make) = (labels.named('r'), labels.named('n'));
    let empty = w.ir.is_null(draft);
    w.ir.go_on_if(empty, labels.other(), labels.begin(), Odds::Unlikely);
    objects::set_field(w, object, field, value, Typed::NULL);
    w.ir.jump(labels.end());

    w.ir.label(labels.begin());
    let header = w.ir.step(draft, Ty::I8, Ty::I64.int(-i64::from(HEADER)));
    let site = w.ir.load(Ty::Ptr, header, w.class(tag::HEADER));
    let is_alike = w.ir.operate(Operation::WasMadeAt, Ty::I1, &[old, site]);
    w.ir.go_on_if(is_alike, reuse, make, Odds::Likely);
    w.copy_fields(shape, draft, old);
    w.ir.jump(labels.end());

    w.ir.label(make);
    let bytes = w.layout.block(shape);
    let placed = w.place_in(home, Some(bytes.into()));
    let record = objects::take_block(w, placed, bytes, [site, Typed::NULL]);
    w.ir.perform(Operation::Own, &[record]);
    w.copy_fields(shape, draft, record);
    objects::set_field(w, object, field, value, record);
    w.ir.enter(labels.end());
}
