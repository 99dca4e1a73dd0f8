//! Slices that hold their records in place. An element is a whole block, so its address is a reference like any other.

use fence_schema::ast::*;

use super::objects;
use super::writer::Writer;
use crate::ir::{Ty, Typed, tag};
use crate::layout::HEADER;

/// Copies an item into the element at `block`.
pub fn store<'a>(w: &mut Writer<'a>, block: Typed<'a>, item: Value) {
    let (Inst { op, ty, .. }, from) = (w.body.code[item], w.values[item]);
    let ((Op::New(shape, _), _) | (_, Type::Record(shape))) = (op, w.ast.types[ty]) else {
        // A variant of unknown kind is another element, so it has the room of the biggest.
        let whole = w.ir.step(from, Ty::I8, Ty::I64.int(-i64::from(HEADER)));
        return w.ir.copy(block, whole, Ty::I64.int(w.program.element_bytes(ty)));
    };
    let (descriptor, object) = (w.shape_descriptor(shape), w.ir.offset(block, HEADER));
    w.store_header(descriptor, block, w.class(tag::INLINE_HEADER));
    if w.ast.shapes[shape].kind == ShapeKind::Variant {
        objects::set_tag(w, shape, object);
    }
    w.copy_fields(shape, from, object);
}
