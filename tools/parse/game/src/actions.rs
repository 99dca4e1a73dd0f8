//! Actions and reducers.
//!
//! A queued action is its number in the prelude's queue, and one element in a list for each of its fields. Its record
//! is only made by the drain, so that it stays on the stack unless a reducer keeps it.

use fence_check::{Builder, Checker, ERROR, Expansion, Lowering, Operand};
use fence_schema::ast::*;
use fence_syntax::{
    Arg, Attr, Decl, DeclKind, Function, GameStmt, Initializer, List, Name, Record, RecordKind, Reducer, Stmt, StmtKind,
};
use rustc_hash::FxHashMap;

use crate::helpers::Helper;
use crate::routines::Routine;
use crate::{helpers, routines};

pub const LOWERING: Lowering = Lowering { expand, declare, define, statement, function, ..Lowering::NONE };

#[derive(Default)]
struct Actions {
    all: Vec<Action>,
    numbers: FxHashMap<ShapeId, usize>,
}

struct Action {
    name: Name,
    shape: ShapeId,
    /// One list for each field.
    queued: Vec<GlobalId>,
    /// How many of their elements the drain has taken.
    taken: GlobalId,
    /// Each with its state, in byte order of the states' names.
    reducers: Vec<(Name, ShapeId, FuncId)>,
}

fn expand(program: &mut Expansion) {
    program.sources.need(["actions_add", "actions_drain"]);
}

fn declare(cx: &mut Checker, decl: &Decl) {
    if let DeclKind::Record(record @ Record { kind: RecordKind::Action, .. }) = &decl.kind {
        declare_action(cx, record);
    }
}

fn define(cx: &mut Checker, decl: &Decl) {
    if let DeclKind::Reducer(reducer) = &decl.kind {
        declare_reducer(cx, reducer, decl.attrs);
    }
}

fn statement(cx: &mut Checker, stmt: Stmt) -> Option<()> {
    let StmtKind::Game(GameStmt::Dispatch(action)) = stmt.kind else { return None };
    dispatch(cx, action, stmt.span);
    Some(())
}

fn function(cx: &mut Checker, called: Name, args: List<Arg>) -> Option<Operand> {
    if cx.src.text(called.sym) == "drain_actions" {
        drain_actions(cx, called.span);
        cx.no_arguments(called, args);
        return Some(Operand::void(called.span));
    }
    let (name, params) = (helpers::left_by_prelude(cx, called)?, &[TypeId::INT]);
    let func = match name {
        "action_name" => Helper { name, params, result: TypeId::STRING }.func(cx, write_action_name),
        "reduce" => Helper { name, params, result: TypeId::VOID }.once(cx, |cx, func, _| {
            // Reducers are frame code by way of `dispatch`, and not because a drain calls them.
            cx.code.funcs[func] =
                Func { role: Role::Closed, library: false, span: cx.src.name.span, ..cx.code.funcs[func] };
            cx.defer(func, write_reduce);
        }),
        _ => return None,
    };
    Some(helpers::call_for_prelude(cx, func, args, called.span))
}

fn enqueue(cx: &mut Checker, action: usize, fields: &[Value], span: Span) {
    let shape = cx.table::<Actions>().all[action].shape;
    let params: Vec<TypeId> = cx.types.stored_members(shape).iter().map(|member| member.slot).collect();
    let helper = Helper {
        name: &format!("dispatch_{}", helpers::shape_symbol(cx, shape)),
        params: &params,
        result: TypeId::VOID,
    };
    helper.call(cx, fields, span, move |cx, span| write_enqueue(cx, action, span));
}

fn declare_action(cx: &mut Checker, record: &Record) {
    let (name, shape) = (record.name, cx.types.declared_record(record));
    let symbol = helpers::shape_symbol(cx, shape);
    let mut queued = Vec::new();
    for member in cx.types.stored_members(shape) {
        let list = cx.types.slice_of(member.slot);
        queued.push(helpers::hidden_global(
            cx,
            &format!("{symbol}.{} queued", cx.src.text(member.name.sym)),
            list,
            name.span,
        ));
    }
    let taken = helpers::hidden_global(cx, &format!("{symbol} taken"), TypeId::INT, name.span);
    let actions = cx.table_mut::<Actions>();
    actions.numbers.insert(shape, actions.all.len());
    actions.all.push(Action { name, shape, queued, taken, reducers: Vec::new() });
}

fn action_named(cx: &mut Checker, name: Name) -> Option<usize> {
    let shape = helpers::record_of_kind(cx, name, "action", |kind| kind == RecordKind::Action)?;
    cx.table::<Actions>().numbers.get(&shape).copied()
}

fn declare_reducer(cx: &mut Checker, reducer: &Reducer, attrs: List<Attr>) {
    let (function, state_name) = (reducer.function, reducer.function.name);
    let state = helpers::record_of_kind(cx, state_name, "state", |kind| kind == RecordKind::State);
    let Some((state, action)) = state.zip(action_named(cx, reducer.action)) else { return };
    let (own, on) = (cx.src.text(state_name.sym), cx.src.text(reducer.action.sym));
    if cx.table::<Actions>().all[action].reducers.iter().any(|&(_, other, _)| other == state) {
        cx.report.error(state_name.span, format!("`{own}` already has a reducer on `{on}`"));
    }
    let ty = cx.types.shapes[cx.table::<Actions>().all[action].shape].ty;
    if !check_reducer_ends(cx, reducer, cx.types.shapes[state].ty, ty) {
        return;
    }
    let bind = move |cx: &mut Checker| bind_reducer_parameters(cx, &function, ty);
    let func = Routine { function, attrs, role: Role::Plain }.declare_given(
        cx,
        &format!("{own}_on_{on}"),
        &[ty],
        |_| {},
        bind,
    );
    let (src, reducers) = (cx.src, &mut cx.table_mut::<Actions>().all[action].reducers);
    reducers.insert(reducers.partition_point(|(other, ..)| src.text(other.sym) <= own), (state_name, state, func));
}

/// Whether its parameters start with its state and end with its action.
fn check_reducer_ends(cx: &mut Checker, reducer: &Reducer, state: TypeId, action: TypeId) -> bool {
    let ends = match cx.tree[reducer.function.params] {
        [first, .., last] => Some((cx.types.resolve_type(first.ty), cx.types.resolve_type(last.ty), last.mutable)),
        _ => None,
    };
    if ends != Some((state, action, false)) && ends.is_none_or(|(first, last, _)| first != ERROR && last != ERROR) {
        let (own, on) = (cx.src.text(reducer.function.name.sym), cx.src.text(reducer.action.sym));
        let message = "a reducer takes its own state first, then any read-only states, then its action";
        cx.report.refuse(
            reducer.function.name.span,
            message,
            format!("write `reducer {own} on {on}(s: mut {own}, a: {on})`"),
        );
    }
    ends == Some((state, action, false))
}

fn bind_reducer_parameters(cx: &mut Checker, function: &Function, action: TypeId) {
    let Some((last, states)) = cx.tree[function.params].split_last() else { return };
    cx.bind_state_params(states);
    for param in states.iter().skip(1).filter(|param| param.mutable) {
        let ty = cx.types.resolve_type(param.ty);
        if cx.types.is_state(ty) {
            let (own, name) = (cx.src.text(function.name.sym), cx.src.text(param.name.sym));
            let message = format!("a reducer of `{own}` changes no other state, so `{name}` cannot be `mut`");
            cx.report.refuse(param.name.span, message, "give that state a reducer of its own on this action");
        }
    }
    routines::bind_parameter(cx, last.name, 0, action, last.name.span);
}

fn dispatch(cx: &mut Checker, part: Initializer, span: Span) {
    let Some(action) = action_named(cx, part.name) else { return };
    let values = cx.field_values(cx.table::<Actions>().all[action].shape, part.fields, span);
    enqueue(cx, action, &values, span);
    for (.., reducer) in cx.table::<Actions>().all[action].reducers.clone() {
        cx.code.act(Op::Reach(reducer), span);
    }
}

pub fn drain_actions(cx: &mut Checker, span: Span) {
    if !cx.table::<Actions>().all.is_empty() {
        cx.callees().call_prelude("actions_drain", &[], span);
    }
}

fn write_enqueue(cx: &mut Checker, action: usize, span: Span) {
    cx.construct(Op::Block(Region::Declared), span, |cx, _| {
        for (index, queued) in cx.table::<Actions>().all[action].queued.clone().into_iter().enumerate() {
            make_list_if_null(cx, queued, span);
            let (list, item) = (cx.code.load_global(queued, span), cx.code.param(index, span));
            cx.code.act(Op::Push { quiet: true, list, item }, span);
        }
        let number = cx.code.constant(action as i64, TypeId::INT, span);
        cx.callees().call_prelude("actions_add", &[number], span);
    });
}

/// A module-level `let` may dispatch, so no set-up code could be sure to come first.
fn make_list_if_null(cx: &mut Checker, global: GlobalId, span: Span) {
    let ty = cx.code.globals[global].ty;
    let (list, null) = (cx.code.load_global(global, span), cx.code.zero(ty, span));
    let missing = cx.code.compare(Binary::Eq, list, null, span);
    cx.when(missing, span, |cx| {
        let nothing = cx.code.operands(&[]);
        let list = cx.code.emit(Op::List(nothing), ty, span);
        cx.code.act(Op::SetGlobal(global, list), span);
    });
}

fn write_reduce(cx: &mut Checker) {
    for action in 0..cx.table::<Actions>().all.len() {
        let span = cx.table::<Actions>().all[action].name.span;
        let number = cx.code.param(0, span);
        cx.return_when_equal(number, action, span, |cx| {
            let record = declared_action(cx, action, span);
            for (.., reducer) in cx.table::<Actions>().all[action].reducers.clone() {
                cx.code.call_func(reducer, &[record], span);
            }
            None
        });
    }
}

/// The record is part of the queue, and so declared even if a reducer keeps it.
fn declared_action(cx: &mut Checker, action: usize, span: Span) -> Value {
    let ty = cx.types.shapes[cx.table::<Actions>().all[action].shape].ty;
    let null = cx.code.zero(ty, span);
    let record = cx.code.temporary(null, ty, span);
    cx.construct(Op::Block(Region::Declared), span, |cx, _| {
        let made = take_queued(cx, action, span);
        cx.code.act(Op::Set(record, made), span);
    });
    cx.code.get(record, span)
}

/// Makes the record of the oldest queued action of one kind. The lists are emptied with their last element.
fn take_queued(cx: &mut Checker, action: usize, span: Span) -> Value {
    let Action { shape, taken, ref queued, .. } = cx.table::<Actions>().all[action];
    let lists: Vec<_> = queued.clone().into_iter().map(|list| cx.code.load_global(list, span)).collect();
    let index = cx.code.load_global(taken, span);
    let members = lists.iter().zip(cx.types.stored_members(shape));
    let values: Vec<_> =
        members.map(|(&list, member)| cx.code.emit(Op::Index(list, index), member.slot.loaded(), span)).collect();
    let values = cx.code.operands(&values);
    let record = cx.code.emit(Op::New(shape, values), cx.types.shapes[shape].ty, span);
    if let Some(&first) = lists.first() {
        let (next, count) = (cx.code.int_plus(index, 1, span), cx.code.emit(Op::Len(first), TypeId::INT, span));
        cx.code.act(Op::SetGlobal(taken, next), span);
        let last = cx.code.compare(Binary::Eq, next, count, span);
        cx.when(last, span, |cx| {
            let none = cx.code.zero(TypeId::INT, span);
            cx.code.act(Op::SetGlobal(taken, none), span);
            for list in lists {
                cx.code.act(Op::Truncate(list, none), span);
            }
        });
    }
    record
}

fn write_action_name(cx: &mut Checker, span: Span) {
    let number = cx.code.param(0, span);
    for action in 0..cx.table::<Actions>().all.len() {
        let name = cx.src.text(cx.table::<Actions>().all[action].name.sym);
        cx.return_when_equal(number, action, span, |cx| Some(cx.code.literal(name.as_bytes(), span)));
    }
    cx.code.act(Op::Unreachable, span);
}
