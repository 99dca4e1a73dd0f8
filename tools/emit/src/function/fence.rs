//! What code does only for the fence: it tags calls, and checks a `@max` through any name.

use fence_abi::TAG_SHIFT;
use fence_schema::ast::*;
use fence_schema::facts::Fact;

use super::writer::Writer;
use crate::ir::{Operation, Ty, Typed};

/// Writes a call of `callee`, during which heap objects carry that call's tag if it has one.
pub fn tagged<'a>(w: &mut Writer<'a>, callee: FuncId, call: impl FnOnce(&mut Writer<'a>) -> Typed<'a>) -> Typed<'a> {
    let calls = if w.program.tags_calls() { w.program.frames.calls_by(w.id) } else { &[] };
    let found = calls.binary_search_by_key(&callee, |call| call.callee).ok();
    let Some(tag) = found.map(|index| calls[index].tag).filter(|&tag| tag != 0) else { return call(w) };
    let before = w.ir.operate(Operation::Tag, Ty::I64, &[Ty::I64.int(i64::from(tag) << TAG_SHIFT)]);
    let result = call(w);
    w.ir.perform(Operation::Restamp, &[before]);
    result
}

/// Gives a slice that `field` holds that field's cap, if it has one.
pub fn cap<'a>(w: &mut Writer<'a>, field: FieldId, list: Typed<'a>) {
    if let Some(most) = w.ast.constant_cap(field) {
        let name = w.c_string(&w.ast.field_path(field));
        w.ir.perform(Operation::Cap, &[list, name, Ty::I32.int(most)]);
    }
}

/// A loaded game's slices have no caps yet, so a load that may give a slice another name caps it too.
pub fn cap_loaded<'a>(w: &mut Writer<'a>, field: FieldId, list: Typed<'a>) {
    if !w.has_fact(Fact::Unnamed) {
        cap(w, field, list);
    }
}

/// Before `field` of `object` is overwritten, frees the slice that it holds from its cap.
pub fn uncap<'a>(w: &mut Writer<'a>, object: Typed<'a>, field: FieldId) {
    if w.ast.constant_cap(field).is_some() {
        let (address, class) = w.field_address(object, field);
        let old = w.ir.load(Ty::Ptr, address, class);
        w.ir.perform(Operation::Uncap, &[old]);
    }
}

/// Follows a push that does not name a capped field, and so has no check of its own.
pub fn check_cap(w: &mut Writer, list: Value) {
    if w.ast.may_be_capped(w.type_of(list)) && !w.has_fact(Fact::Uncapped) {
        w.ir.perform(Operation::CheckCap, &[w.values[list]]);
    }
}
