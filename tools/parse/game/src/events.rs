//! Events: an `emit` calls one function, which passes the fields to each listener and then to any C callbacks.

use fence_check::{Builder, Checker, Expansion, Header, Lowering, Member, Operand};
use fence_schema::ast::*;
use fence_syntax::{
    Arg, Decl, DeclKind, Expr, ExprKind, GameStmt, List, Name, Record, RecordKind, Stmt, StmtKind, Sym,
};
use rustc_hash::FxHashMap;

use crate::helpers::Helper;
use crate::routines::Routine;
use crate::{helpers, network, routines};

pub const LOWERING: Lowering = Lowering { expand, begin, statement, expression, ..Lowering::NONE };

/// An emit that is made while so many are running is dropped.
const MOST_NESTED_EMITS: i64 = 32;

/// In place of the entity whose despawn removes a callback.
const NO_OWNER: i64 = -1;

/// The last field of a cancellable event, whose record is the payload that C code sees.
const CANCEL_FLAG: &str = "(cancelled)";

#[derive(Default)]
struct Events {
    all: Vec<Event>,
    numbers: FxHashMap<ShapeId, usize>,
    /// How many emits are running.
    depth: GlobalId,
    /// For each listener of a cancellable event, that event's flag.
    cancels: FxHashMap<FuncId, GlobalId>,
}

struct Event {
    name: Name,
    /// Also the payload that C code sees.
    shape: ShapeId,
    listeners: Vec<FuncId>,
    /// The flag of the innermost emit of a cancellable event.
    cancelled: Option<GlobalId>,
    /// C code has registered a callback at some time, so that a payload is worth making.
    heard_from_c: GlobalId,
}

fn is_event(kind: RecordKind) -> bool {
    matches!(kind, RecordKind::Event { .. })
}

fn expand(Expansion { sources, .. }: &mut Expansion) {
    sources.need(["foreign_event_on", "foreign_event_off", "foreign_event_call"]);
    for index in 0..sources.decls.len() {
        let Decl { kind: DeclKind::Record(event), span, .. } = sources.decls[index] else { continue };
        if event.kind == (RecordKind::Event { cancellable: true }) {
            let flag = sources.quote(span).with_name("flag", CANCEL_FLAG).fields("{ $flag: int }");
            let fields = sources.tree.add_all(&[&sources.tree[event.fields], &sources.tree[flag]].concat());
            sources.decls[index].kind = DeclKind::Record(Record { fields, ..event });
        }
    }
}

fn statement(cx: &mut Checker, stmt: Stmt) -> Option<()> {
    matches!(stmt.kind, StmtKind::Game(GameStmt::Cancel)).then(|| cancel(cx, stmt.span))
}

fn expression(cx: &mut Checker, Expr { kind, span }: Expr) -> Option<Operand> {
    let ExprKind::Emit(name, args) = kind else { return None };
    Some(emit_expression(cx, cx.names.references.at_keyword(cx.tree[name], span), args))
}

/// Declares a handler that is given the event's fields under their names.
pub fn add_listener(cx: &mut Checker, event: usize, routine: Routine) {
    let (Name { sym, span }, params) = (routine.function.name, event_types(cx, event));
    let bind_fields = move |cx: &mut Checker| {
        for (index, field) in event_fields(cx, event).into_iter().enumerate() {
            routines::bind_parameter(cx, field.name, index, field.slot, span);
        }
    };
    let listener =
        routine.declare_given(cx, cx.src.text(sym), &params, bind_fields, move |cx| cx.bind_states(&routine.function));
    let events = cx.table_mut::<Events>();
    events.all[event].listeners.push(listener);
    events.cancels.extend(events.all[event].cancelled.map(|flag| (listener, flag)));
}

fn emit(cx: &mut Checker, event: usize, fields: &[Value], span: Span) -> Value {
    let name = &format!("emit_{}", helpers::shape_symbol(cx, cx.table::<Events>().all[event].shape));
    let helper = Helper { name, params: &event_types(cx, event), result: TypeId::INT };
    helper.call(cx, fields, span, move |cx, span| write_emit(cx, event, span))
}

fn begin(cx: &mut Checker) {
    let mut namesakes = FxHashMap::<Sym, u32>::default();
    helpers::plain_records(cx, is_event).for_each(|record| *namesakes.entry(record.name.sym).or_default() += 1);
    if !namesakes.is_empty() {
        cx.table_mut::<Events>().depth = helpers::hidden_global(cx, "emits running", TypeId::INT, cx.src.name.span);
    }
    for record in helpers::plain_records(cx, is_event) {
        let (name, shape, event) = (record.name, cx.types.declared_record(record), cx.table::<Events>().all.len());
        let symbol = helpers::shape_symbol(cx, shape);
        let cancelled = (record.kind == RecordKind::Event { cancellable: true })
            .then(|| helpers::hidden_global(cx, &format!("{symbol} cancelled"), TypeId::INT, name.span));
        let heard_from_c = helpers::hidden_global(cx, &format!("{symbol} heard from C"), TypeId::BOOL, name.span);
        cx.table_mut::<Events>().all.push(Event { name, shape, listeners: Vec::new(), cancelled, heard_from_c });
        cx.table_mut::<Events>().numbers.insert(shape, event);
        // Private events that share a name are told apart in C by their modules'.
        let c_name = if namesakes[&name.sym] > 1 { symbol.replace('.', "_") } else { cx.src.text(name.sym).into() };
        export_entry_points(cx, event, &c_name);
    }
}

fn export_entry_points(cx: &mut Checker, event: usize, c_name: &str) {
    use TypeId as T;
    let Event { name: Name { span, .. }, heard_from_c, .. } = cx.table::<Events>().all[event];
    let entry_points =
        [("on", &[T::POINTER][..], T::INT), ("on_entity", &[T::INT, T::POINTER], T::INT), ("off", &[T::INT], T::VOID)];
    for (verb, params, result) in entry_points {
        let name = &format!("ludic_{verb}_{c_name}");
        let func = cx.code.reserve(Header { name, symbol: &format!("game.{name}"), params, result, span });
        let made = &mut cx.code.funcs[func];
        (made.export, made.hidden) = (made.name, true);
        cx.write_body(func, |cx| {
            let (number, last) = (cx.code.constant(event as i64, T::INT, span), cx.code.param(params.len() - 1, span));
            if result == T::VOID {
                cx.callees().call_prelude("foreign_event_off", &[number, last], span);
                return;
            }
            let owner =
                if params.len() > 1 { cx.code.param(0, span) } else { cx.code.constant(NO_OWNER, T::INT, span) };
            cx.code.set_global_to(heard_from_c, 1, span);
            let token = cx.callees().call_prelude("foreign_event_on", &[number, owner, last], span);
            cx.code.act(Op::Return(token), span);
        });
    }
}

pub fn event_named(cx: &mut Checker, name: Name) -> Option<usize> {
    let shape = helpers::record_of_kind(cx, name, "event", is_event)?;
    cx.table::<Events>().numbers.get(&shape).copied()
}

/// An event that `public_events` declared, after all of the user's own.
pub fn public_event(cx: &Checker, name: &str) -> Option<usize> {
    let sym = cx.src.symbols.find(name)?;
    cx.table::<Events>().all.iter().rposition(|event| event.name.sym == sym)
}

pub fn count(cx: &Checker) -> usize {
    cx.table::<Events>().all.len()
}

pub fn declared_at(cx: &Checker, event: usize) -> Span {
    cx.table::<Events>().all[event].name.span
}

/// Whether the event's declaration has this attribute.
pub fn is_marked(cx: &Checker, event: usize, mark: &str) -> bool {
    let declared = cx.types.record_decl(cx.table::<Events>().all[event].shape);
    declared.is_some_and(|(decl, _)| network::has_mark(cx, decl.attrs, mark))
}

/// The fields that the user wrote.
fn event_fields(cx: &mut Checker, event: usize) -> Vec<Member> {
    let mut fields = cx.types.stored_members(cx.table::<Events>().all[event].shape);
    if cx.table::<Events>().all[event].cancelled.is_some() {
        fields.pop();
    }
    fields
}

pub fn event_types(cx: &mut Checker, event: usize) -> Vec<TypeId> {
    event_fields(cx, event).iter().map(|field| field.slot).collect()
}

fn emit_expression(cx: &mut Checker, name: Name, args: List<Arg>) -> Operand {
    let Some(event) = event_named(cx, name) else { return Operand::error(name.span) };
    let mut values = cx.field_values(cx.table::<Events>().all[event].shape, args, name.span);
    if cx.table::<Events>().all[event].cancelled.is_some() {
        values.pop();
    }
    let result = match network::peer_of(cx, event) {
        Some(peer) => network::send_event(cx, event, peer, &values, name.span),
        None => emit(cx, event, &values, name.span),
    };
    Operand::made(result, TypeId::INT, name.span)
}

/// Emits a public event, if there is one.
pub fn announce(cx: &mut Checker, event: Option<usize>, args: &[Value], span: Span) {
    if let Some(event) = event {
        emit(cx, event, args, span);
    }
}

fn cancel(cx: &mut Checker, span: Span) {
    match cx.table::<Events>().cancels.get(&cx.context.routine).copied() {
        Some(flag) => cx.code.set_global_to(flag, 1, span),
        None => {
            let help = "declare the event as `event cancellable Name { .. }`";
            cx.report.refuse(span, "`cancel` is only allowed in a listener of a cancellable event", help);
        }
    }
}

fn write_emit(cx: &mut Checker, event: usize, span: Span) {
    let Event { cancelled, heard_from_c, .. } = cx.table::<Events>().all[event];
    let depth = cx.code.load_global(cx.table::<Events>().depth, span);
    let too_deep = cx.code.compare_int(Binary::Ge, depth, MOST_NESTED_EMITS, span);
    cx.when(too_deep, span, |cx| cx.code.return_int(0, span));
    let deeper = cx.code.int_plus(depth, 1, span);
    cx.code.act(Op::SetGlobal(cx.table::<Events>().depth, deeper), span);
    let outer = cancelled.map(|flag| {
        let outer = cx.code.load_global(flag, span);
        cx.code.set_global_to(flag, 0, span);
        (flag, outer)
    });

    let fields: Vec<_> = (0..event_fields(cx, event).len()).map(|index| cx.code.param(index, span)).collect();
    for listener in cx.table::<Events>().all[event].listeners.clone() {
        cx.code.call_func(listener, &fields, span);
    }
    let heard = cx.code.load_global(heard_from_c, span);
    cx.when(heard, span, |cx| cx.construct(Op::Block(Region::Quiet), span, |cx, _| call_back(cx, event, fields, span)));

    cx.code.act(Op::SetGlobal(cx.table::<Events>().depth, depth), span);
    let Some((flag, outer)) = outer else { return cx.code.return_int(0, span) };
    let result = cx.code.load_global(flag, span);
    cx.code.act(Op::SetGlobal(flag, outer), span);
    cx.code.act(Op::Return(result), span);
}

fn call_back(cx: &mut Checker, event: usize, mut fields: Vec<Value>, span: Span) {
    let Event { shape, cancelled, .. } = cx.table::<Events>().all[event];
    fields.extend(cancelled.map(|flag| cx.code.load_global(flag, span)));
    let fields = cx.code.operands(&fields);
    let payload = cx.code.emit(Op::New(shape, fields), cx.types.shapes[shape].ty, span);
    let address = cx.code.emit(Op::Cast { raw: false, value: payload }, TypeId::POINTER, span);
    let number = cx.code.constant(event as i64, TypeId::INT, span);
    cx.callees().call_prelude("foreign_event_call", &[number, address], span);
    if let Some((flag, last)) = cancelled.zip(cx.types.stored_members(shape).pop()) {
        let written = cx.code.emit(Op::Field(payload, last.field), TypeId::INT, span);
        let is_set = cx.code.compare_int(Binary::Ne, written, 0, span);
        let is_set = cx.code.emit(Op::Convert(is_set), TypeId::INT, span);
        cx.code.act(Op::SetGlobal(flag, is_set), span);
    }
}
