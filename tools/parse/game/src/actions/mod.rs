//! Actions and reducers.
//!
//! A queued action is its number in the prelude's queue, followed by its fields of up to 32 bits. Each other field is one
//! element in a list of its own. Its record is only made by the drain, so that it stays on the stack unless a reducer
//! keeps it.

pub mod reducers;
mod row_rules;
pub mod rows;

use fence_check::{Builder, Checker, Expansion, Lowering, Member, Operand};
use fence_schema::ast::*;
use fence_syntax::{Arg, Decl, DeclKind, GameStmt, Initializer, List, Name, Record, RecordKind, Stmt, StmtKind};
use rustc_hash::FxHashMap;

use self::reducers::Reducer;
use crate::by_name;
use crate::helpers::{self, Helper, declared_record};

pub const LOWERING: Lowering = Lowering {
    expand,
    declare,
    define,
    link: row_rules::link,
    body: row_rules::body,
    statement,
    function,
    ..Lowering::NONE
};

#[derive(Default)]
pub struct Actions {
    /// In read order, which gives each its number.
    pub all: Vec<Action>,
    pub numbers: FxHashMap<ShapeId, usize>,
}

pub struct Action {
    pub name: Name,
    pub shape: ShapeId,
    /// Its field that holds a row's handle.
    pub target: Option<Member>,
    /// In the order that they run.
    pub reducers: Vec<Reducer>,
    /// Set if it is `@Net`.
    pub wire: Option<Wire>,
    /// For each field, its list, unless it is in the queue itself.
    queued: Vec<Option<GlobalId>>,
    /// How many of their elements the drain has taken.
    taken: GlobalId,
}

/// What takes the queue's place for an action that crosses the network.
#[derive(Clone, Copy)]
pub struct Wire {
    pub write_dispatch: fn(&mut Checker, usize, Span),
    /// What the drain runs for it, besides its reducers.
    pub also_run: fn(&mut Checker, usize) -> Vec<FuncId>,
}

fn expand(program: &mut Expansion) {
    program.sources.need(["actions_add", "actions_take", "actions_drain"]);
    if program.sources.symbols.find("tb_row").is_some() {
        program.sources.need(["actions_row_is_gone"]);
    }
}

fn declare(cx: &mut Checker, decl: &Decl) {
    if let DeclKind::Record(record @ Record { kind: RecordKind::Action, .. }) = &decl.kind {
        declare_action(cx, record);
    } else if let DeclKind::Record(record) = &decl.kind {
        rows::refuse_targets(cx, record);
    }
}

fn define(cx: &mut Checker, decl: &Decl) {
    if let DeclKind::Reducer(reducer) = &decl.kind {
        reducers::declare(cx, reducer, decl.attrs);
    } else if let DeclKind::Function(function) = &decl.kind {
        row_rules::note_verb(cx, function, decl.attrs);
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
        "reduce" => part_of_drain(cx, Helper { name, params: &[TypeId::INT; 2], result: TypeId::INT }, write_reduce),
        _ => return None,
    };
    Some(helpers::call_for_prelude(cx, func, args, called.span))
}

/// A helper that runs the user's code. That is frame code by way of `dispatch`, and not because a drain calls it.
pub fn part_of_drain(cx: &mut Checker, helper: Helper, write: fn(&mut Checker)) -> FuncId {
    helper.once(cx, |cx, func, _| {
        cx.code.funcs[func] =
            Func { role: Role::Closed, library: false, span: cx.src.name.span, ..cx.code.funcs[func] };
        cx.defer(func, write);
    })
}

fn enqueue(cx: &mut Checker, action: usize, fields: &[Value], span: Span) {
    let shape = cx.table::<Actions>().all[action].shape;
    let params: Vec<TypeId> = cx.types.stored_members(shape).iter().map(|member| member.slot).collect();
    let helper = Helper {
        name: &format!("dispatch_{}", helpers::shape_symbol(cx, shape)),
        params: &params,
        result: TypeId::VOID,
    };
    let write = match cx.table::<Actions>().all[action].wire {
        Some(wire) => wire.write_dispatch,
        None => write_enqueue,
    };
    helper.call(cx, fields, span, move |cx, span| write(cx, action, span));
}

fn declare_action(cx: &mut Checker, record: &Record) {
    let (name, shape) = (record.name, cx.types.declared_record(record));
    let symbol = helpers::shape_symbol(cx, shape);
    let mut queued = Vec::new();
    for member in cx.types.stored_members(shape) {
        let has_list = !by_name::has_bits(member.slot) || member.slot == TypeId::LONG;
        queued.push(has_list.then(|| {
            let list = cx.types.slice_of(member.slot);
            helpers::hidden_global(cx, &format!("{symbol}.{} queued", cx.src.text(member.name.sym)), list, name.span)
        }));
    }
    let taken = helpers::hidden_global(cx, &format!("{symbol} taken"), TypeId::INT, name.span);
    let target = rows::target_of(cx, name, shape);
    let actions = cx.table_mut::<Actions>();
    actions.numbers.insert(shape, actions.all.len());
    actions.all.push(Action { name, shape, target, queued, taken, reducers: Vec::new(), wire: None });
}

fn action_named(cx: &mut Checker, name: Name) -> Option<usize> {
    let shape = helpers::record_of_kind(cx, name, "action", |kind| kind == RecordKind::Action)?;
    cx.table::<Actions>().numbers.get(&shape).copied()
}

fn dispatch(cx: &mut Checker, part: Initializer, span: Span) {
    let Some(action) = action_named(cx, part.name) else { return };
    let values = cx.field_values(cx.table::<Actions>().all[action].shape, part.fields, span);
    enqueue(cx, action, &values, span);
    reach(cx, action, span);
}

/// Tells the frame report of all that the drain runs for an action.
pub fn reach(cx: &mut Checker, action: usize, span: Span) {
    let reducers: Vec<_> = cx.table::<Actions>().all[action].reducers.iter().map(|reducer| reducer.func).collect();
    let others = cx.table::<Actions>().all[action].wire.map(|wire| (wire.also_run)(cx, action));
    for func in reducers.into_iter().chain(others.unwrap_or_default()) {
        cx.code.act(Op::Reach(func), span);
    }
}

pub fn drain_actions(cx: &mut Checker, span: Span) {
    if !cx.table::<Actions>().all.is_empty() {
        cx.callees().call_prelude("actions_drain", &[], span);
    }
}

impl Action {
    /// How many numbers it takes in the queue.
    fn width(&self) -> i64 {
        1 + self.queued.iter().filter(|list| list.is_none()).count() as i64
    }
}

fn write_enqueue(cx: &mut Checker, action: usize, span: Span) {
    let own = &cx.table::<Actions>().all[action];
    let (shape, queued, width) = (own.shape, own.queued.clone(), own.width());
    let mut numbers = vec![cx.code.constant(action as i64, TypeId::INT, span)];
    for (index, (queued, member)) in queued.into_iter().zip(cx.types.stored_members(shape)).enumerate() {
        let item = cx.code.param(index, span);
        let Some(queued) = queued else {
            numbers.push(by_name::to_bits(cx, item, member.slot, span));
            continue;
        };
        cx.construct(Op::Block(Region::Declared), span, |cx, _| {
            make_list_if_null(cx, queued, span);
            let list = cx.code.load_global(queued, span);
            cx.code.act(Op::Push { quiet: true, list, item }, span);
        });
    }
    let width = cx.code.constant(width, TypeId::INT, span);
    let at = cx.callees().call_prelude("actions_room", &[width], span);
    // The last goes first, so that its bounds check serves them all.
    for (offset, bits) in numbers.into_iter().enumerate().rev() {
        let offset = cx.code.constant(offset as i64, TypeId::INT, span);
        cx.callees().call_prelude("actions_put", &[at, offset, bits], span);
    }
}

/// A hidden global has no set-up code, so its first use makes the list.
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

/// It is given an action's number and its place in the queue, and gives how much of the queue that took.
fn write_reduce(cx: &mut Checker) {
    for action in 0..cx.table::<Actions>().all.len() {
        let span = cx.table::<Actions>().all[action].name.span;
        let number = cx.code.param(0, span);
        cx.return_when_equal(number, action, span, |cx| {
            if cx.table::<Actions>().all[action].wire.is_some() {
                cx.callees().call_prelude("net_reduce", &[number], span);
                return Some(cx.code.constant(1, TypeId::INT, span));
            }
            let record = take_queued(cx, action, span);
            for reducer in cx.table::<Actions>().all[action].reducers.clone() {
                reducer.run(cx, record, span, |_, _| {});
            }
            let width = cx.table::<Actions>().all[action].width();
            Some(cx.code.constant(width, TypeId::INT, span))
        });
    }
    cx.code.act(Op::Unreachable, cx.src.name.span);
}

/// Makes the record of the oldest queued action of one kind. The lists are emptied with their last element.
fn take_queued(cx: &mut Checker, action: usize, span: Span) -> Value {
    let Action { shape, taken, ref queued, .. } = cx.table::<Actions>().all[action];
    let (queued, at, index) = (queued.clone(), cx.code.param(1, span), cx.code.load_global(taken, span));
    let last = cx.code.constant(cx.table::<Actions>().all[action].width() - 1, TypeId::INT, span);
    // Read only for its bounds check, which then serves every field.
    cx.callees().call_prelude("actions_take", &[at, last], span);
    let (mut lists, mut values) = (Vec::new(), Vec::new());
    for (queued, member) in queued.into_iter().zip(cx.types.stored_members(shape)) {
        values.push(match queued {
            Some(queued) => {
                lists.push(cx.code.load_global(queued, span));
                cx.code.emit(Op::Index(lists[lists.len() - 1], index), member.slot.loaded(), span)
            }
            None => {
                let offset = cx.code.constant((1 + values.len() - lists.len()) as i64, TypeId::INT, span);
                let bits = cx.callees().call_prelude("actions_take", &[at, offset], span);
                by_name::from_bits(cx, bits, member.slot, span)
            }
        });
    }
    let record = declared_record(cx, shape, span, |cx| {
        let values = cx.code.operands(&values);
        cx.code.emit(Op::New(shape, values), cx.types.shapes[shape].ty, span)
    });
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
