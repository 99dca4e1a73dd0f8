//! Actions and reducers.
//!
//! A queued action is its number in the prelude's queue, and one element in a list for each of its fields. Its record
//! is only made by the drain, so that it stays on the stack unless a reducer keeps it.

use fence_schema::ast::*;

use super::handlers::{Given, Routine};
use super::helpers::Helper;
use crate::check::{Checker, ERROR};
use crate::syntax::{Attr, Function, List, Name, Part, Record, RecordKind, Reducer};

pub struct Action {
    name: Name,
    pub shape: ShapeId,
    /// One list for each field.
    queued: Vec<GlobalId>,
    /// How many of their elements the drain has taken.
    taken: GlobalId,
    /// Each with its state, in byte order of the states' names.
    reducers: Vec<(Name, ShapeId, FuncId)>,
}

impl<'s> Checker<'s> {
    pub(super) fn declare_action(&mut self, record: &'s Record) {
        let (name, shape) = (record.name, self.declared_record(record));
        let symbol = self.shape_symbol(shape).to_owned();
        let mut queued = Vec::new();
        for member in self.stored_members(shape) {
            let list = self.slice_of(member.slot);
            queued.push(self.hidden_global(
                &format!("{symbol}.{} queued", self.text(member.name.sym)),
                list,
                name.span,
            ));
        }
        let taken = self.hidden_global(&format!("{symbol} taken"), TypeId::INT, name.span);
        self.game.action_numbers.insert(shape, self.game.actions.len());
        self.game.actions.push(Action { name, shape, queued, taken, reducers: Vec::new() });
    }

    fn action_named(&mut self, name: Name) -> Option<usize> {
        let shape = self.record_of_kind(name, "action", |kind| kind == RecordKind::Action)?;
        self.game.action_numbers.get(&shape).copied()
    }

    pub(super) fn declare_reducer(&mut self, reducer: &'s Reducer, attrs: List<Attr>) {
        let (function, state_name) = (&reducer.function, reducer.function.name);
        let state = self.record_of_kind(state_name, "state", |kind| kind == RecordKind::State);
        let Some((state, action)) = state.zip(self.action_named(reducer.action)) else { return };
        let (own, on) = (self.text(state_name.sym), self.text(reducer.action.sym));
        if self.game.actions[action].reducers.iter().any(|&(_, other, _)| other == state) {
            self.error(state_name.span, format!("`{own}` already has a reducer on `{on}`"));
        }
        let ty = self.program.shapes[self.game.actions[action].shape].ty;
        if !self.check_reducer_ends(reducer, self.program.shapes[state].ty, ty) {
            return;
        }
        let routine = Routine { function, attrs, scene: None, given: Given::Action(ty) };
        let func = self.reserve_routine(&format!("{own}_on_{on}"), &[ty], Role::Plain, routine);
        let (src, reducers) = (self.src, &mut self.game.actions[action].reducers);
        reducers.insert(reducers.partition_point(|(other, ..)| src.text(other.sym) <= own), (state_name, state, func));
    }

    /// Whether its parameters start with its state and end with its action.
    fn check_reducer_ends(&mut self, reducer: &Reducer, state: TypeId, action: TypeId) -> bool {
        let ends = match self.tree[reducer.function.params] {
            [first, .., last] => Some((self.resolve_type(first.ty), self.resolve_type(last.ty), last.mutable)),
            _ => None,
        };
        if ends != Some((state, action, false)) && ends.is_none_or(|(first, last, _)| first != ERROR && last != ERROR) {
            let (own, on) = (self.text(reducer.function.name.sym), self.text(reducer.action.sym));
            let message = "a reducer takes its own state first, then any read-only states, then its action";
            self.refuse(
                reducer.function.name.span,
                message,
                format!("write `reducer {own} on {on}(s: mut {own}, a: {on})`"),
            );
        }
        ends == Some((state, action, false))
    }

    pub(super) fn bind_reducer_parameters(&mut self, function: &Function, action: TypeId) {
        let Some((last, states)) = self.tree[function.params].split_last() else { return };
        self.bind_state_params(states);
        for param in states.iter().skip(1).filter(|param| param.mutable) {
            let ty = self.resolve_type(param.ty);
            if self.is_state(ty) {
                let (own, name) = (self.text(function.name.sym), self.text(param.name.sym));
                let message = format!("a reducer of `{own}` changes no other state, so `{name}` cannot be `mut`");
                self.refuse(param.name.span, message, "give that state a reducer of its own on this action");
            }
        }
        self.bind_parameter(last.name, 0, action, last.name.span);
    }

    pub(super) fn dispatch(&mut self, part: Part, span: Span) {
        let Some(action) = self.action_named(part.name) else { return };
        let values = self.field_values(self.game.actions[action].shape, part.fields, span);
        self.call_helper(Helper::Enqueue(action), &values, span);
        for (.., reducer) in self.game.actions[action].reducers.clone() {
            self.act(Op::Reach(reducer), span);
        }
    }

    pub(super) fn drain_actions(&mut self, span: Span) {
        if !self.game.actions.is_empty() {
            self.call_prelude("actions_drain", &[], span);
        }
    }

    pub(super) fn write_enqueue(&mut self, action: usize, span: Span) {
        self.construct(Op::Block(Region::Declared), span, |checker, _| {
            for (index, queued) in checker.game.actions[action].queued.clone().into_iter().enumerate() {
                checker.make_list_if_null(queued, span);
                let (list, item) = (checker.load_global(queued, span), checker.param(index, span));
                checker.act(Op::Push { quiet: true, list, item }, span);
            }
            let number = checker.constant(action as i64, TypeId::INT, span);
            checker.call_prelude("actions_add", &[number], span);
        });
    }

    /// A module-level `let` may dispatch, so no set-up code could be sure to come first.
    fn make_list_if_null(&mut self, global: GlobalId, span: Span) {
        let ty = self.program.globals[global].ty;
        let (list, null) = (self.load_global(global, span), self.zero(ty, span));
        let missing = self.compare(Binary::Eq, list, null, span);
        self.when(missing, span, |checker| {
            let nothing = checker.operands(&[]);
            let list = checker.emit(Op::List(nothing), ty, span);
            checker.act(Op::SetGlobal(global, list), span);
        });
    }

    pub(super) fn write_reduce(&mut self) {
        for action in 0..self.game.actions.len() {
            let span = self.game.actions[action].name.span;
            let number = self.param(0, span);
            self.return_when_equal(number, action, span, |checker| {
                let record = checker.declared_action(action, span);
                for (.., reducer) in checker.game.actions[action].reducers.clone() {
                    checker.call_func(reducer, &[record], span);
                }
                None
            });
        }
    }

    /// The record is part of the queue, and so declared even if a reducer keeps it.
    fn declared_action(&mut self, action: usize, span: Span) -> Value {
        let ty = self.program.shapes[self.game.actions[action].shape].ty;
        let null = self.zero(ty, span);
        let record = self.temporary(null, ty, span);
        self.construct(Op::Block(Region::Declared), span, |checker, _| {
            let made = checker.take_queued(action, span);
            checker.act(Op::Set(record, made), span);
        });
        self.get(record, span)
    }

    /// Makes the record of the oldest queued action of one kind. The lists are emptied with their last element.
    fn take_queued(&mut self, action: usize, span: Span) -> Value {
        let Action { shape, taken, ref queued, .. } = self.game.actions[action];
        let lists: Vec<_> = queued.clone().into_iter().map(|list| self.load_global(list, span)).collect();
        let index = self.load_global(taken, span);
        let members = lists.iter().zip(self.stored_members(shape));
        let values: Vec<_> =
            members.map(|(&list, member)| self.emit(Op::Index(list, index), member.slot.loaded(), span)).collect();
        let values = self.operands(&values);
        let record = self.emit(Op::New(shape, values), self.program.shapes[shape].ty, span);
        if let Some(&first) = lists.first() {
            let (next, count) = (self.int_plus(index, 1, span), self.emit(Op::Len(first), TypeId::INT, span));
            self.act(Op::SetGlobal(taken, next), span);
            let last = self.compare(Binary::Eq, next, count, span);
            self.when(last, span, |checker| {
                let none = checker.zero(TypeId::INT, span);
                checker.act(Op::SetGlobal(taken, none), span);
                for list in lists {
                    checker.act(Op::Truncate(list, none), span);
                }
            });
        }
        record
    }

    pub(super) fn write_action_name(&mut self, span: Span) {
        let number = self.param(0, span);
        for action in 0..self.game.actions.len() {
            let name = self.text(self.game.actions[action].name.sym);
            self.return_when_equal(number, action, span, |checker| Some(checker.literal(name.as_bytes(), span)));
        }
        self.act(Op::Unreachable, span);
    }
}
