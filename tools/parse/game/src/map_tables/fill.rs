//! The code that depends on a row's fields, which the prelude's generics leave to the compiler.

use fence_check::{Builder, Checker, Operand};
use fence_schema::ast::*;
use fence_syntax::{Arg, List, Name};

use super::layout;
use crate::helpers::{self, Helper};

/// What is called by name from here.
pub const PRELUDE: [&str; 7] =
    ["map_copy_list", "map_copy_record", "map_list", "map_pooled_record", "map_bool", "map_text", "fence_map_float"];

pub fn function(cx: &mut Checker, name: Name, args: List<Arg>) -> Option<Operand> {
    if cx.src.text(name.sym) == layout::FUNCTION {
        return layout::describe(cx, name.span);
    }
    let (called, span) = (helpers::left_by_prelude(cx, name)?.strip_prefix("map_")?, name.span);
    let args = Vec::from_iter(cx.tree[args].iter().map(|arg| cx.expr(arg.value)));
    let values = Vec::from_iter(args.iter().map(|&arg| cx.code.value(arg)));
    match (called, &values[..]) {
        ("kind", _) => {
            let kind = cx.types.spell(args[0].ty, true);
            return Some(Operand::made(cx.code.literal(kind.as_bytes(), span), TypeId::STRING, span));
        }
        ("item", &[store, list]) => return Some(item(cx, store, list, args[1].ty, span)),
        ("copy", &[to, from]) => copy(cx, to, from, args[0].ty, span),
        ("field", &[store, record, index]) => field(cx, store, record, index, args[1].ty, span),
        _ => return None,
    }
    Some(Operand::void(span))
}

fn members(cx: &mut Checker, record: TypeId) -> Vec<fence_check::Member> {
    cx.types.shape_of(record).map(|shape| cx.types.stored_members(shape)).unwrap_or_default()
}

fn call(cx: &mut Checker, function: &str, ty: TypeId, args: &[Value], span: Span) -> Value {
    let result = cx.callees().prelude_call(function, &[ty], args, span);
    cx.code.value(result)
}

fn copy(cx: &mut Checker, to: Value, from: Value, record: TypeId, span: Span) {
    for member in members(cx, record) {
        let read = |cx: &mut Checker, object| cx.code.emit(Op::Field(object, member.field), member.slot.loaded(), span);
        let given = read(cx, from);
        let copier = match cx.types.kind(member.slot) {
            Type::Slice(item) => Some(("map_copy_list", item)),
            Type::Record(_) => Some(("map_copy_record", member.slot)),
            _ => None,
        };
        let value = copier.map_or(given, |(copier, ty)| {
            let own = read(cx, to);
            call(cx, copier, ty, &[own, given], span)
        });
        cx.code.act(Op::SetField(to, member.field, value), span);
    }
}

/// Stores the file's next value in the field with this index. A list or a record is refilled where it is.
fn field(cx: &mut Checker, store: Value, record: Value, index: Value, ty: TypeId, span: Span) {
    for (number, member) in (0..).zip(members(cx, ty)) {
        let is_it = cx.code.compare_int(Binary::Eq, index, number, span);
        cx.when(is_it, span, |cx| {
            let (filler, ty) = match cx.types.kind(member.slot) {
                Type::Slice(item) => ("map_list", item),
                Type::Record(_) => ("map_record", member.slot),
                _ => {
                    let value = scalar(cx, member.slot, span);
                    return cx.code.act(Op::SetField(record, member.field, value), span);
                }
            };
            let own = cx.code.emit(Op::Field(record, member.field), member.slot, span);
            call(cx, filler, ty, &[store, own], span)
        });
    }
}

fn item(cx: &mut Checker, store: Value, list: Value, ty: TypeId, span: Span) -> Operand {
    let Some(item) = cx.types.element(ty) else { return Operand::error(span) };
    let value = match cx.types.kind(item) {
        Type::Record(_) => call(cx, "map_pooled_record", item, &[store, list], span),
        _ => scalar(cx, item, span),
    };
    Operand::made(value, item.loaded(), span)
}

/// A type that a row cannot hold has had its error.
fn scalar(cx: &mut Checker, ty: TypeId, span: Span) -> Value {
    let reader = match cx.types.kind(ty) {
        Type::Float => "fence_map_float",
        Type::Bool => "map_bool",
        Type::String => "map_text",
        _ => "fence_map_int",
    };
    let value = cx.callees().call_prelude(reader, &[], span);
    if cx.types.is_function_type(ty) { function_by_number(cx, ty, value, span) } else { value }
}

fn function_by_number(cx: &mut Checker, ty: TypeId, number: Value, span: Span) -> Value {
    let name = &format!("map_{}", cx.types.spell(ty, true));
    let func = Helper { name, params: &[TypeId::INT], result: ty }.once(cx, |cx, func, _| {
        // `fence dev` must swap it together with the layout, which has the same numbers.
        let span = cx.src.name.span;
        cx.code.funcs[func] = Func { library: false, span, ..cx.code.funcs[func] };
        cx.defer(func, move |cx| {
            let number = cx.code.param(0, span);
            for (own, (_, name)) in layout::functions_of(cx, ty).into_iter().enumerate() {
                cx.return_when_equal(number, own, span, |cx| {
                    let function = cx.function_value(name, ty);
                    Some(cx.code.value(function))
                });
            }
            let null = cx.code.zero(ty, span);
            cx.code.act(Op::Return(null), span);
        });
    });
    cx.code.call_func(func, &[number], span)
}
