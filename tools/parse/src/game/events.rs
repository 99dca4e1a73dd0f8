//! Events: an `emit` calls one function, which passes the fields to each listener and then to any C callbacks.

use fence_schema::ast::*;
use rustc_hash::FxHashMap;

use super::helpers::Helper;
use crate::check::{Checker, Header, Member, Operand};
use crate::syntax::{Arg, List, Name, RecordKind, Sym};

/// An emit that is made while so many are running is dropped.
const MOST_NESTED_EMITS: i64 = 32;

/// In place of the entity whose despawn removes a callback.
const NO_OWNER: i64 = -1;

pub struct Event {
    pub name: Name,
    /// Also the payload that C code sees.
    pub shape: ShapeId,
    pub listeners: Vec<FuncId>,
    /// The flag of the innermost emit of a cancellable event.
    cancelled: Option<GlobalId>,
    /// C code has registered a callback at some time, so that a payload is worth making.
    heard_from_c: GlobalId,
}

fn is_event(kind: RecordKind) -> bool {
    matches!(kind, RecordKind::Event { .. })
}

impl Checker<'_> {
    pub(super) fn declare_events(&mut self) {
        let mut namesakes = FxHashMap::<Sym, u32>::default();
        self.plain_records(is_event).for_each(|record| *namesakes.entry(record.name.sym).or_default() += 1);
        if !namesakes.is_empty() {
            self.game.emit_depth = self.hidden_global("emits running", TypeId::INT, self.src.name.span);
        }
        for record in self.plain_records(is_event) {
            let (name, shape, event) = (record.name, self.declared_record(record), self.game.events.len());
            let symbol = self.shape_symbol(shape).to_owned();
            let cancelled = (record.kind == RecordKind::Event { cancellable: true })
                .then(|| self.hidden_global(&format!("{symbol} cancelled"), TypeId::INT, name.span));
            let heard_from_c = self.hidden_global(&format!("{symbol} heard from C"), TypeId::BOOL, name.span);
            self.game.events.push(Event { name, shape, listeners: Vec::new(), cancelled, heard_from_c });
            self.game.event_numbers.insert(shape, event);
            // Private events that share a name are told apart in C by their modules'.
            let c_name = if namesakes[&name.sym] > 1 { symbol.replace('.', "_") } else { self.text(name.sym).into() };
            self.export_entry_points(event, &c_name);
        }
    }

    fn export_entry_points(&mut self, event: usize, c_name: &str) {
        use TypeId as T;
        let Event { name: Name { span, .. }, heard_from_c, .. } = self.game.events[event];
        let entry_points = [
            ("on", &[T::POINTER][..], T::INT),
            ("on_entity", &[T::INT, T::POINTER], T::INT),
            ("off", &[T::INT], T::VOID),
        ];
        for (verb, params, result) in entry_points {
            let name = &format!("ludic_{verb}_{c_name}");
            let func = self.reserve(Header { name, symbol: &format!("game.{name}"), params, result, span });
            let made = &mut self.program.funcs[func];
            (made.export, made.hidden) = (made.name, true);
            self.build(func, |checker| {
                let (number, last) =
                    (checker.constant(event as i64, T::INT, span), checker.param(params.len() - 1, span));
                if result == T::VOID {
                    checker.call_prelude("foreign_event_off", &[number, last], span);
                    return;
                }
                let owner =
                    if params.len() > 1 { checker.param(0, span) } else { checker.constant(NO_OWNER, T::INT, span) };
                checker.set_global_to(heard_from_c, 1, span);
                let token = checker.call_prelude("foreign_event_on", &[number, owner, last], span);
                checker.act(Op::Return(token), span);
            });
        }
    }

    pub(super) fn event_named(&mut self, name: Name) -> Option<usize> {
        let shape = self.record_of_kind(name, "event", is_event)?;
        self.game.event_numbers.get(&shape).copied()
    }

    /// An event that `prepare` declared, after all of the user's own.
    pub(super) fn public_event(&self, name: &str) -> Option<usize> {
        let sym = self.src.symbols.find(name)?;
        self.game.events.iter().rposition(|event| event.name.sym == sym)
    }

    /// The fields that the user wrote.
    fn event_fields(&mut self, event: usize) -> Vec<Member> {
        let mut fields = self.stored_members(self.game.events[event].shape);
        if self.game.events[event].cancelled.is_some() {
            fields.pop();
        }
        fields
    }

    pub(super) fn event_types(&mut self, event: usize) -> Vec<TypeId> {
        self.event_fields(event).iter().map(|field| field.slot).collect()
    }

    pub(super) fn bind_event_fields(&mut self, event: usize, span: Span) {
        self.body.game.cancelled = self.game.events[event].cancelled;
        for (index, field) in self.event_fields(event).into_iter().enumerate() {
            self.bind_parameter(field.name, index, field.slot, span);
        }
    }

    pub fn game_emit(&mut self, name: Name, args: List<Arg>) -> Operand {
        let Some(event) = self.event_named(name) else { return Operand::error(name.span) };
        let mut values = self.field_values(self.game.events[event].shape, args, name.span);
        if self.game.events[event].cancelled.is_some() {
            values.pop();
        }
        Operand::made(self.call_helper(Helper::Emit(event), &values, name.span), TypeId::INT, name.span)
    }

    /// Emits a public event, if there is one.
    pub(super) fn announce(&mut self, event: Option<usize>, args: &[Value], span: Span) {
        if let Some(event) = event {
            self.call_helper(Helper::Emit(event), args, span);
        }
    }

    pub(super) fn cancel(&mut self, span: Span) {
        match self.body.game.cancelled {
            Some(flag) => self.set_global_to(flag, 1, span),
            None => {
                let help = "declare the event as `event cancellable Name { .. }`";
                self.refuse(span, "`cancel` is only allowed in a listener of a cancellable event", help);
            }
        }
    }

    pub(super) fn write_emit(&mut self, event: usize, span: Span) {
        let Event { cancelled, heard_from_c, .. } = self.game.events[event];
        let depth = self.load_global(self.game.emit_depth, span);
        let too_deep = self.compare_int(Binary::Ge, depth, MOST_NESTED_EMITS, span);
        self.when(too_deep, span, |checker| checker.return_int(0, span));
        let deeper = self.int_plus(depth, 1, span);
        self.act(Op::SetGlobal(self.game.emit_depth, deeper), span);
        let outer = cancelled.map(|flag| {
            let outer = self.load_global(flag, span);
            self.set_global_to(flag, 0, span);
            (flag, outer)
        });

        let fields: Vec<_> = (0..self.event_fields(event).len()).map(|index| self.param(index, span)).collect();
        for listener in self.game.events[event].listeners.clone() {
            self.call_func(listener, &fields, span);
        }
        let heard = self.load_global(heard_from_c, span);
        self.when(heard, span, |checker| {
            checker.construct(Op::Block(Region::Quiet), span, |checker, _| checker.call_back(event, fields, span))
        });

        self.act(Op::SetGlobal(self.game.emit_depth, depth), span);
        let Some((flag, outer)) = outer else { return self.return_int(0, span) };
        let result = self.load_global(flag, span);
        self.act(Op::SetGlobal(flag, outer), span);
        self.act(Op::Return(result), span);
    }

    fn call_back(&mut self, event: usize, mut fields: Vec<Value>, span: Span) {
        let Event { shape, cancelled, .. } = self.game.events[event];
        fields.extend(cancelled.map(|flag| self.load_global(flag, span)));
        let fields = self.operands(&fields);
        let payload = self.emit(Op::New(shape, fields), self.program.shapes[shape].ty, span);
        let address = self.emit(Op::Cast { raw: false, value: payload }, TypeId::POINTER, span);
        let number = self.constant(event as i64, TypeId::INT, span);
        self.call_prelude("foreign_event_call", &[number, address], span);
        if let Some((flag, last)) = cancelled.zip(self.stored_members(shape).pop()) {
            let written = self.emit(Op::Field(payload, last.field), TypeId::INT, span);
            let is_set = self.compare_int(Binary::Ne, written, 0, span);
            let is_set = self.emit(Op::Convert(is_set), TypeId::INT, span);
            self.act(Op::SetGlobal(flag, is_set), span);
        }
    }
}
