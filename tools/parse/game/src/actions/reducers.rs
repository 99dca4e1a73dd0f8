//! Declares reducers, of a state or of one row of its table, and puts each action's in order.

use fence_check::{Checker, ERROR};
use fence_schema::ast::*;
use fence_syntax::{self as syntax, Attr, Function, List, Param, RecordKind, sym};

use super::rows::{Aim, Rows};
use super::{Action, Actions, action_named, row_rules};
use crate::coupling::Titles;
use crate::routines::Routine;
use crate::{helpers, routines};

#[derive(Clone)]
pub struct Reducer {
    pub func: FuncId,
    pub state: ShapeId,
    /// The table, if it reduces a row.
    pub rows: Option<Rows>,
    /// The place of its own `@Predicted`.
    pub predicted: Option<Span>,
    /// Its state's name, its table's path, and whether it is a machine's.
    order: (String, String, bool),
}

impl Reducer {
    /// What it changes: its state, or the record of a row.
    pub fn subject(&self) -> ShapeId {
        self.rows.as_ref().map_or(self.state, |rows| rows.record)
    }

    /// Runs it on an action's record, unless the row is gone. `before` is given what it is about to change.
    pub fn run(&self, cx: &mut Checker, record: Value, span: Span, before: impl FnOnce(&mut Checker, Value)) {
        match &self.rows {
            Some(rows) => rows.reduce(cx, self.func, record, span, before),
            None => {
                let state = cx.code.emit(Op::State(self.state), cx.types.shapes[self.state].ty, span);
                before(cx, state);
                cx.code.call_func(self.func, &[record], span);
            }
        }
    }
}

pub(super) fn declare(cx: &mut Checker, reducer: &syntax::Reducer, attrs: List<Attr>) {
    let (src, function, path) = (cx.src, reducer.function, &cx.tree[reducer.table]);
    let state_name = path.first().copied().unwrap_or(function.name);
    let state = helpers::record_of_kind(cx, state_name, "state", |kind| kind == RecordKind::State);
    check_attributes(cx, attrs);
    let Some((state, action)) = state.zip(action_named(cx, reducer.action)) else { return };
    let (own, on) = (src.text(function.name.sym), src.text(reducer.action.sym));
    let table = path.iter().map(|name| src.text(name.sym)).collect::<Vec<_>>().join(".");
    let machine = src.machines.iter().find(|machine| machine.at == function.name.span);
    let subject = if path.is_empty() { own.into() } else { format!("{own} in {table}") };
    let title = format!("reducer {subject} on {on}");
    let order = (src.text(state_name.sym).to_string(), table, machine.is_some());
    let is_twin = |other: &Reducer| other.state == state && other.order == order && machine.is_none();
    if cx.table::<Actions>().all[action].reducers.iter().any(is_twin) {
        cx.report.error(function.name.span, format!("`{subject}` already has a reducer on `{on}`"));
    }
    let Action { name, shape, target, .. } = cx.table::<Actions>().all[action];
    let aim = Aim { name, shape, target };
    let rows = if path.is_empty() { None } else { Rows::of(cx, reducer, state, aim, &title) };
    let ty = cx.types.shapes[shape].ty;
    let params = match &rows {
        Some(rows) => vec![cx.types.shapes[rows.view].ty, ty],
        None if path.is_empty() && check_ends(cx, reducer, cx.types.shapes[state].ty, ty) => vec![ty],
        None => return,
    };
    let name = match machine {
        Some(machine) => format!("{}_on_{on}", src.text(machine.registry.sym)),
        None => format!("{}_on_{on}", subject.replace(' ', "_")),
    };
    let (given, is_ruled) = (params.clone(), rows.is_some() && machine.is_none());
    let of_machine = machine.map(|machine| format!(" (machine {})", src.text(machine.registry.sym)));
    let (rules_title, listed_as) = (title.clone(), title.clone() + &of_machine.unwrap_or_default());
    let func = Routine { function, attrs, role: Role::Plain }.declare_checked(
        cx,
        &name,
        &params,
        move |cx| bind_parameters(cx, &function, &given, &title),
        move |cx| {
            if is_ruled {
                row_rules::check_reducer(cx, &function, &rules_title)
            }
        },
    );
    cx.table_mut::<Titles>().0.insert(func, listed_as);
    let predicted = cx.tree.attr(attrs, sym::PREDICTED).map(|attr| attr.name.span);
    let reducers = &mut cx.table_mut::<Actions>().all[action].reducers;
    let place = reducers.partition_point(|other| other.order <= order);
    reducers.insert(place, Reducer { func, state, rows, predicted, order });
}

/// Whether only an action may have it.
pub fn is_mark(attr: &Attr) -> bool {
    matches!(attr.name.sym, sym::NET | sym::BROADCAST | sym::VALIDATE)
}

fn check_attributes(cx: &Checker, attrs: List<Attr>) {
    let allowed = [sym::PREDICTED, sym::ALLOC_OK, sym::DETERMINISTIC, sym::QUERIES];
    // The three that only an action takes have a message of their own.
    let is_stray = |attr: &&Attr| !allowed.contains(&attr.name.sym) && !is_mark(attr);
    for attr in cx.tree[attrs].iter().filter(is_stray) {
        let message = format!("`@{}` does not go on a reducer", cx.src.text(attr.name.sym));
        cx.report.refuse(attr.name.span, message, "a reducer takes only `@Predicted`, and what any body takes");
    }
}

/// Whether its parameters start with its state and end with its action.
fn check_ends(cx: &mut Checker, reducer: &syntax::Reducer, state: TypeId, action: TypeId) -> bool {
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

/// `given` holds the types of what the drain passes: perhaps a row, and then the action.
fn bind_parameters(cx: &mut Checker, function: &Function, given: &[TypeId], title: &str) {
    let params = &cx.tree[function.params];
    let ([first, reads @ .., last], [row @ .., action]) = (params, given) else { return };
    match row {
        [row] => routines::bind_parameter(cx, first.name, 0, *row, first.name.span),
        _ => cx.bind_state_params(&[*first]),
    }
    cx.bind_state_params(reads);
    for Param { name, ty, .. } in reads.iter().filter(|param| param.mutable) {
        let ty = cx.types.resolve_type(*ty);
        if cx.types.is_state(ty) {
            let (own, param, state) = (cx.src.text(function.name.sym), cx.src.text(name.sym), cx.types.type_name(ty));
            let message = match row {
                [] => format!("a reducer of `{own}` changes no other state, so `{param}` cannot be `mut`"),
                _ => format!("{title}: a row reducer writes its one row, and {param} is a mut {state}"),
            };
            cx.report.refuse(name.span, message, "give that state a reducer of its own on this action");
        }
    }
    routines::bind_parameter(cx, last.name, row.len(), *action, last.name.span);
}
