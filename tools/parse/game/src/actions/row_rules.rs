//! Keeps a row inside the reducer, guard or enter that was given it, and a machine's field for its transitions.
//!
//! The rules are checked on a body's code, where the row is the first parameter, so no scope has to be followed again.

use fence_check::{Checker, ERROR, Reserved};
use fence_schema::ast::*;
use fence_schema::table::Id;
use fence_syntax::{Attr, Function, List, Name, TypeKind, sym};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rows;
use crate::helpers;

/// The functions that may be given a row, by the places of their names.
#[derive(Default)]
struct Takers(FxHashMap<Span, Taker>);

#[derive(Clone, Default)]
struct Taker {
    is_verb: bool,
    is_guard: bool,
    /// It takes its row as `mut`.
    writes: bool,
    /// The machines that name it.
    machines: Vec<usize>,
}

fn taker<'c>(cx: &'c mut Checker, function: &Function) -> &'c mut Taker {
    let writes = cx.tree[function.params].first().is_some_and(|row| row.mutable);
    cx.table_mut::<Takers>().0.entry(function.name.span).or_insert(Taker { writes, ..Taker::default() })
}

pub fn note_verb(cx: &mut Checker, function: &Function, attrs: List<Attr>) {
    if cx.tree.attr(attrs, sym::ROW_VERB).is_none() {
        return;
    }
    taker(cx, function).is_verb = true;
    let (name, first) = (cx.src.text(function.name.sym), cx.tree[function.params].first());
    let record = first.and_then(|first| match cx.tree[first.ty].kind {
        TypeKind::Named(sym::ROW, args) => cx.tree[args].first().copied(),
        _ => None,
    });
    let Some(record) = record else {
        let message = format!("the @RowVerb {name} must take a Row<T> first");
        cx.report.refuse(function.name.span, message, "write `(r: mut Row<Record>, ..)`");
        return;
    };
    let ty = if function.type_params.is_empty() { cx.types.resolve_type(record) } else { ERROR };
    if let Some(shape) = cx.types.shape_of(ty)
        && let Some(owner) = helpers::foreign_module(cx.src, function.name.span, cx.types.shapes[shape].span)
    {
        let message = format!("the @RowVerb {name} is outside the module that owns {}", cx.types.type_name(ty));
        cx.report.refuse(function.name.span, message, format!("move it to module `{owner}`"));
    }
}

/// Reserves each machine's field, and notes its functions.
pub fn link(cx: &mut Checker) {
    let src = cx.src;
    for (number, machine) in src.machines.iter().enumerate() {
        let Some((shape, _)) = cx.types.record_named(machine.record) else { continue };
        let [registry, record, field] =
            [machine.registry, machine.record, machine.field].map(|name| src.text(name.sym));
        let refusal = format!(
            "{record}.{field} is the machine {registry}'s (@Machine({record}.{field})) - it changes only by a transition in its table"
        );
        if let Some(member) = rows::member_named(cx, shape, field) {
            cx.types.reserved.insert(member.field, Reserved { writers: machine.at, refusal });
        }
        for (names, is_guard) in [(&machine.guards, true), (&machine.enters, false)] {
            names.iter().for_each(|&name| note_machine_function(cx, name, number, shape, is_guard));
        }
    }
}

/// A name that is no function has its error where the registry's row is checked.
fn note_machine_function(cx: &mut Checker, name: Name, machine: usize, record: ShapeId, is_guard: bool) {
    let Shape { ty, span: declared, .. } = cx.types.shapes[record];
    let Some(found) = cx.callees().declared_function(name, &[ty]) else { return };
    let (function, role) = (found.function, if is_guard { "guard" } else { "enter" });
    let title =
        format!("the {role} {} of {}", cx.src.text(name.sym), cx.src.text(cx.src.machines[machine].registry.sym));
    if let Some(owner) = helpers::foreign_module(cx.src, function.name.span, declared) {
        let message = format!("{title} is outside the module that owns {}", cx.types.type_name(ty));
        cx.report.refuse(name.span, message, format!("move it to module `{owner}`"));
    }
    if found.params.first().is_some_and(|&first| cx.types.is_state(first)) {
        cx.report.error(function.name.span, format!("{title} takes its row first, and then the states it reads"));
        return;
    }
    for state in cx.tree[function.params].iter().skip(1).filter(|param| param.mutable) {
        let message = format!("{title} only reads states, and {} is mut", cx.src.text(state.name.sym));
        cx.report.refuse(state.name.span, message, "dispatch an action that the state's own reducer takes");
    }
    let taker = taker(cx, function);
    taker.is_guard |= is_guard;
    taker.machines.push(machine);
}

pub fn body(cx: &mut Checker, function: &Function) {
    if cx.src.machines.is_empty() {
        return;
    }
    if let Some(taker) = cx.table::<Takers>().0.get(&function.name.span).filter(|taker| !taker.machines.is_empty()) {
        let (role, machine) = (if taker.is_guard { "guard" } else { "enter" }, &cx.src.machines[taker.machines[0]]);
        let title = format!("the {role} {} of {}", cx.src.text(function.name.sym), cx.src.text(machine.registry.sym));
        check(cx, function, &title, &taker.clone());
    }
}

pub fn check_reducer(cx: &mut Checker, function: &Function, title: &str) {
    check(cx, function, title, &Taker::default());
}

fn check(cx: &mut Checker, function: &Function, title: &str, own: &Taker) {
    let (body, Some(param)) = (cx.code.so_far().clone(), cx.tree[function.params].first()) else { return };
    let row = cx.src.text(param.name.sym);
    let refuse = |cx: &Checker, span, fault: String| _ = cx.report.error(span, format!("{title}: {fault}"));
    // The locals and values that are the row, the values that are its record, and all that is reached from it.
    let (mut locals, mut rows) = (FxHashSet::from_iter([LocalId::new(0)]), FxHashSet::default());
    let (mut records, mut reached) = (FxHashSet::default(), FxHashSet::default());
    for (value, &Inst { op, span, .. }) in body.code.iter() {
        let mut uses_row = false;
        op.each_operand(&body.operands, |operand| uses_row |= rows.contains(&operand));
        let field_name = |field: FieldId| cx.types.fields.get(field).map(|field| cx.pool.text(field.name));
        match op {
            Op::Get(local) if locals.contains(&local) => _ = (rows.insert(value), reached.insert(value)),
            Op::Declare(local, _) if uses_row && span == param.name.span => _ = locals.insert(local),
            Op::Field(_, field) if uses_row => match field_name(field).unwrap_or_default().as_str() {
                "rec" => _ = (records.insert(value), reached.insert(value)),
                name @ ("tb" | "row") if !own.is_verb => refuse(
                    cx,
                    span,
                    format!(
                        "{row}.{name} reaches the table, which is for a @RowVerb - only {row}.rec and {row}.h are in reach"
                    ),
                ),
                _ => _ = reached.insert(value),
            },
            Op::Field(object, _) | Op::Index(object, _) if reached.contains(&object) => _ = reached.insert(value),
            Op::SetField(object, ..) | Op::SetIndex(object, ..) | Op::Push { list: object, .. }
                if own.is_guard && reached.contains(&object) =>
            {
                refuse(cx, span, "a guard asks, and writes nothing through its row".into())
            }
            Op::Call(callee, _) if uses_row => {
                let Func { name, span: declared, .. } = cx.code.funcs[callee];
                let (name, taker) = (cx.pool.text(name), cx.table::<Takers>().0.get(&declared));
                let is_fellow = |taker: &Taker| taker.machines.iter().any(|machine| own.machines.contains(machine));
                if !own.is_verb && !taker.is_some_and(|taker| taker.is_verb || is_fellow(taker)) {
                    refuse(cx, span, format!("the row {row} goes only to a @RowVerb, and {name} is not one"));
                } else if own.is_guard && taker.is_some_and(|taker| taker.writes && !taker.is_guard) {
                    refuse(
                        cx,
                        span,
                        format!("a guard asks, and writes nothing through its row, but {name} takes it as mut"),
                    );
                }
            }
            _ if own.is_verb => {}
            Op::Set(local, _) if locals.contains(&local) => refuse(cx, span, format!("the row {row} is not assigned")),
            Op::SetField(object, ..) if rows.contains(&object) => {
                refuse(cx, span, format!("the row {row} is not assigned - write the fields of {row}.rec"))
            }
            Op::Binary(..) => {}
            _ if uses_row => refuse(
                cx,
                span,
                format!(
                    "the row {row} is not stored or copied, and goes only to a @RowVerb - keep {row}.h, its handle"
                ),
            ),
            Op::SetField(object, field, _) if records.contains(&object) => {
                let Some(member) = cx.types.member_of(field) else { continue };
                if cx.tree.attr(member.decl.attrs, sym::COLUMN).is_some() {
                    let record = cx.types.type_name(body.code[object].ty);
                    let field = cx.src.text(member.name.sym);
                    let fault = "is mirrored by a column of the table (@Column) - write it through a @RowVerb";
                    refuse(cx, span, format!("{record}.{field} {fault}"));
                }
            }
            _ => {}
        }
    }
}
