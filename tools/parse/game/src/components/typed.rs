//! The parts that need types: a derived field, whose type may be left out, and any value as a template sees it.

use fence_check::{Checker, ERROR, Header, Operand};
use fence_schema::ast::*;
use fence_syntax::{Arg, ExprKind, Function, List, Name, StmtKind, sym};
use rustc_hash::FxHashMap;

use crate::{helpers, routines};

/// Reads a derived field. It is called with the instance, if there is one, and the field as a closure.
pub const DERIVED: &str = "a derived field";

/// What is called by name from here.
pub const PRELUDE: [&str; 12] = [
    "model_of_int",
    "model_of_long",
    "model_of_bool",
    "model_of_fixed",
    "model_of_float",
    "model_of_double",
    "model_of_string",
    "model_of_val",
    "model_of_list",
    "model_of_record",
    "model_of_nothing",
    "model_field",
];

/// Each derived field's function, by the field's place. None while its value is being checked.
#[derive(Default)]
struct Derived(FxHashMap<Span, Option<FuncId>>);

pub fn inferred_type(cx: &Checker, field: Span) -> Option<String> {
    Some(cx.types.type_name(cx.code.funcs[(*cx.table::<Derived>().0.get(&field)?)?].result).replace(' ', ""))
}

pub fn function(cx: &mut Checker, name: Name, args: List<Arg>) -> Option<Operand> {
    if cx.src.text(name.sym) == DERIVED {
        return read_derived(cx, args, name.span);
    }
    let write = match helpers::left_by_prelude(cx, name)? {
        "model_of" => model_of,
        "model_fields" => model_fields,
        _ => return None,
    };
    let [node, value] = cx.positional(name, args)?;
    let (val, _) = cx.types.record_named(Name { sym: cx.src.symbols.find("Val")?, ..name })?;
    let (node, value) = (cx.expr_as(node, cx.types.shapes[val].ty), cx.expr(value));
    Some(write(cx, node, value, name.span))
}

fn read_derived(cx: &mut Checker, args: List<Arg>, span: Span) -> Option<Operand> {
    let (field, instance) = cx.tree[args].split_last()?;
    let ExprKind::Closure(field) = cx.tree[field.value].kind else { return None };
    let (field, instance) = (cx.tree[field], instance.first().map(|instance| cx.expr(instance.value)));
    let func = match cx.table::<Derived>().0.get(&field.name.span) {
        Some(&Some(func)) => func,
        Some(None) => {
            let message = format!("`{}` needs its own value", cx.src.text(field.name.sym));
            return Some(cx.report.refuse(span, message, "break the cycle"));
        }
        None => write_derived(cx, &field, instance.map(|instance| instance.ty)),
    };
    let args = Vec::from_iter(instance.map(|instance| cx.code.value(instance)));
    Some(Operand::made(cx.code.call_func(func, &args, span), cx.code.funcs[func].result, span))
}

fn write_derived(cx: &mut Checker, field: &Function, instance: Option<TypeId>) -> FuncId {
    let (name, span, params) = (cx.src.text(field.name.sym), field.name.span, &cx.tree[field.params]);
    let symbol = &cx.src.qualified(name, span, false);
    let func = cx.code.reserve(Header { name, symbol, params: instance.as_slice(), result: ERROR, span });
    cx.table_mut::<Derived>().0.insert(span, None);
    cx.build(func, |cx| {
        let (states, own) = params.split_at(params.len() - instance.iter().len());
        cx.bind_state_params(states);
        own.iter().zip(instance).for_each(|(param, ty)| routines::bind_parameter(cx, param.name, 0, ty, span));
        let StmtKind::Expr(expr) = cx.tree[field.body][0].kind else { return };
        let value = match field.result.map(|ty| cx.types.resolve_type(ty)) {
            Some(ty) => Operand::made(cx.expr_as(expr, ty), ty.loaded(), span),
            None => {
                let value = cx.expr(expr);
                cx.ops().settle(value)
            }
        };
        cx.code.funcs[func].result = value.ty;
        let value = cx.code.value(value);
        cx.code.act(Op::Return(value), span);
    });
    cx.table_mut::<Derived>().0.insert(span, Some(func));
    func
}

/// The prelude's function that makes a node of such a value, and its type argument. None if a template cannot read one.
fn maker(cx: &Checker, ty: TypeId) -> Option<(&'static str, Option<TypeId>)> {
    let is_val = |shape: Shape| cx.src.in_prelude(shape.span) && cx.pool.text(shape.name) == "Val";
    Some(match cx.types.kind(ty) {
        Type::Int | Type::Byte => ("model_of_int", None),
        Type::Long => ("model_of_long", None),
        Type::Bool => ("model_of_bool", None),
        Type::Fixed => ("model_of_fixed", None),
        Type::Float => ("model_of_float", None),
        Type::Double => ("model_of_double", None),
        Type::String => ("model_of_string", None),
        Type::Record(shape) if is_val(cx.types.shapes[shape]) => ("model_of_val", None),
        Type::Record(_) => ("model_of_record", Some(ty)),
        Type::Value(_) => ("model_of_fields", Some(ty)),
        Type::Slice(element) => ("model_of_list", Some(element)),
        _ => return None,
    })
}

fn model_of(cx: &mut Checker, into: Value, value: Operand, span: Span) -> Operand {
    let Some((maker, argument)) = maker(cx, value.ty) else {
        return cx.callees().prelude_call("model_of_nothing", &[], &[into], span);
    };
    let value = cx.code.value(value);
    cx.callees().prelude_call(maker, argument.as_slice(), &[into, value], span)
}

fn model_fields(cx: &mut Checker, model: Value, record: Operand, span: Span) -> Operand {
    let (members, record) =
        (cx.types.shape_of(record.ty).map(|shape| cx.types.stored_members(shape)), cx.code.value(record));
    for member in members.into_iter().flatten() {
        let is_hidden = cx.src.in_prelude(member.name.span) && cx.tree.attr(member.decl.attrs, sym::PRIVATE).is_some();
        if !is_hidden && maker(cx, member.slot).is_some() {
            let (ty, name) = (member.slot.loaded(), cx.code.literal(cx.src.symbols.bytes(member.name.sym), span));
            let value = cx.code.emit(Op::Field(record, member.field), ty, span);
            cx.callees().prelude_call("model_field", &[ty], &[model, name, value], span);
        }
    }
    Operand::void(span)
}
