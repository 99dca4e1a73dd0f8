//! Spawning, despawning, and changing what an entity has.
//!
//! A hook or a field's value may despawn the entity that is being made. So a presence bit is only ever set to whether
//! its entity is alive, which keeps dead entities out of every column.

use fence_schema::ast::*;
use fence_schema::table::Id;

use super::helpers::Helper;
use super::models::{Change, Hook, Listed, Template};
use crate::check::{Checker, Member, Operand, is_number};
use crate::syntax::{Arg, ExprId, List, Name, Part, RecordKind};

/// The prelude's enum of this name.
#[derive(Clone, Copy)]
pub enum EndReason {
    Despawned = 0,
    Quit = 2,
}

impl Checker<'_> {
    pub fn game_spawn(&mut self, name: Name, parts: List<Part>) -> Operand {
        let (model, prefab) = match self.template(name) {
            Some(Template::Model(model)) => (Some(model), None),
            Some(Template::Prefab(prefab)) => (self.game.prefabs[prefab].model, Some(prefab)),
            None => (None, None),
        };
        let listed = self.listed_components(&self.tree[parts], model);
        Operand::made(self.spawn(model, prefab, &listed, name.span), TypeId::INT, name.span)
    }

    fn spawn(&mut self, model: Option<usize>, prefab: Option<usize>, listed: &[Listed], span: Span) -> Value {
        self.alive_column();
        let entity = self.call_prelude("entity_new", &[], span);
        let Some(model) = model else {
            listed.iter().for_each(|(shape, given)| self.seed(*shape, entity, given, None, span));
            return entity;
        };
        let (column, components) = (self.game.models[model].column, self.game.models[model].components.clone());
        let present = self.constant(1, TypeId::BOOL, span);
        self.act(Op::SetHas(column, entity, present), span);
        for &shape in &components {
            let given = listed.iter().find(|(own, _)| *own == shape).map_or(&[][..], |(_, given)| given);
            self.seed(shape, entity, given, prefab, span);
        }
        // The values of a component that the model lacks are checked, and never run.
        for &(member, value) in
            listed.iter().filter(|(shape, _)| !components.contains(shape)).flat_map(|(_, given)| given)
        {
            let never = self.constant(0, TypeId::BOOL, span);
            self.when(never, span, |checker| checker.expr_as(value, member.slot));
        }
        self.run_hooks_if_present(&self.game.models[model].on_spawn.clone(), column, entity, span);
        entity
    }

    /// Marks a component present, sets every field, and runs `@OnAttach`.
    fn seed(&mut self, shape: ShapeId, entity: Value, given: &[(Member, ExprId)], prefab: Option<usize>, span: Span) {
        let column = self.column_of(shape);
        self.mark_present(column, entity, span);
        let row = self.row(shape, entity, span);
        let row = self.value(row);
        for member in self.stored_members(shape) {
            let value = match (given.iter().find(|(own, _)| own.field == member.field), self.preset(prefab, member)) {
                (Some(&(_, value)), _) => self.expr_as(value, member.slot),
                (None, Some(preset)) => self.call_func(preset, &[], span),
                (None, None) => self.default_value(member, span),
            };
            self.act(Op::SetField(row, member.field, value), span);
        }
        let hooks = self.component(shape).hooks[Change::Attach as usize].clone();
        self.run_hooks_if_present(&hooks, column, entity, span);
    }

    fn preset(&self, prefab: Option<usize>, member: Member) -> Option<FuncId> {
        let chain = std::iter::successors(prefab, |&prefab| self.game.prefabs[prefab].base);
        let mut presets = chain.flat_map(|prefab| &self.game.prefabs[prefab].presets);
        presets.find(|(field, _)| *field == member.field).map(|&(_, preset)| preset)
    }

    fn mark_present(&mut self, column: ColumnId, entity: Value, span: Span) {
        let alive = self.has(ColumnId::ALIVE, entity, span);
        self.act(Op::SetHas(column, entity, alive), span);
    }

    fn mark_absent(&mut self, column: ColumnId, entity: Value, span: Span) {
        let absent = self.constant(0, TypeId::BOOL, span);
        self.act(Op::SetHas(column, entity, absent), span);
    }

    pub(super) fn has(&mut self, column: ColumnId, entity: Value, span: Span) -> Value {
        self.emit(Op::Has(column, entity), TypeId::BOOL, span)
    }

    pub(super) fn row(&mut self, shape: ShapeId, entity: Value, span: Span) -> Operand {
        let column = self.column_of(shape);
        self.make(Op::Row(column, entity), self.program.shapes[shape].ty, span)
    }

    fn run_hooks(&mut self, hooks: &[Hook], args: &[Value], span: Span) {
        for hook in hooks {
            self.call_func(hook.func, args, span);
            self.announce(hook.event, args, span);
        }
    }

    fn run_hooks_if_present(&mut self, hooks: &[Hook], column: ColumnId, entity: Value, span: Span) {
        for hook in hooks {
            let present = self.has(column, entity, span);
            self.when(present, span, |checker| checker.run_hooks(&[*hook], &[entity], span));
        }
    }

    fn run_change_hooks(&mut self, shape: ShapeId, change: Change, entity: Value, span: Span) {
        let hooks = self.component(shape).hooks[change as usize].clone();
        self.run_hooks(&hooks, &[entity], span);
    }

    /// The operands of `attach`, `detach`, `enable` and `disable`.
    fn component_on(&mut self, property: Name, entity: ExprId) -> Option<(ShapeId, ColumnId, Value)> {
        let (shape, entity) = (self.component_named(property), self.expr_as(entity, TypeId::INT));
        shape.map(|shape| (shape, self.column_of(shape), entity))
    }

    pub(super) fn attach(&mut self, part: Part, entity: ExprId, span: Span) {
        let Some((shape, column, entity)) = self.component_on(part.name, entity) else { return };
        let (given, present) = (self.written_values(shape, part.fields), self.has(column, entity, span));
        let absent = self.not(present, span);
        self.when(absent, span, |checker| checker.seed(shape, entity, &given, None, span));
    }

    pub(super) fn detach(&mut self, property: Name, entity: ExprId, span: Span) {
        let Some((shape, column, entity)) = self.component_on(property, entity) else { return };
        let present = self.has(column, entity, span);
        self.when(present, span, |checker| {
            if checker.component(shape).hooks[Change::Detach as usize].is_empty() {
                return checker.mark_absent(column, entity, span);
            }
            checker.unless_ending(column, entity, span, |checker| {
                checker.run_change_hooks(shape, Change::Detach, entity, span);
                checker.mark_absent(column, entity, span);
            });
        });
    }

    /// Runs `end`, unless the hooks of an outer detach or despawn are taking the entity out of this column already.
    pub(super) fn unless_ending(&mut self, column: ColumnId, entity: Value, span: Span, end: impl FnOnce(&mut Self)) {
        let column = self.constant(column.index() as i64, TypeId::INT, span);
        let begun = self.call_prelude("ending_begin", &[column, entity], span);
        self.when(begun, span, |checker| {
            end(checker);
            checker.call_prelude("ending_finish", &[], span);
        });
    }

    pub(super) fn switch_component(&mut self, property: Name, entity: ExprId, on: bool, span: Span) {
        let Some((shape, column, entity)) = self.component_on(property, entity) else { return };
        let (mark, change): (fn(&mut Self, _, _, _), _) =
            if on { (Self::mark_present, Change::Enable) } else { (Self::mark_absent, Change::Disable) };
        mark(self, column, entity, span);
        self.run_change_hooks(shape, change, entity, span);
    }

    pub(super) fn has_despawn_hooks(&self) -> bool {
        self.game.models.iter().any(|model| !model.on_despawn.is_empty())
    }

    pub(super) fn despawn(&mut self, entity: Value, span: Span) {
        match self.has_despawn_hooks() {
            true => self.call_helper(Helper::Despawn, &[entity], span),
            false => self.call_prelude("entity_free", &[entity], span),
        };
    }

    pub(super) fn write_despawn(&mut self, span: Span) {
        let entity = self.param(0, span);
        self.unless_ending(ColumnId::ALIVE, entity, span, |checker| {
            checker.end_entity(entity, EndReason::Despawned, span);
            checker.call_prelude("entity_free", &[entity], span);
        });
    }

    pub(super) fn end_entity(&mut self, entity: Value, reason: EndReason, span: Span) {
        let reason = self.constant(reason as i64, TypeId::INT, span);
        self.call_helper(Helper::EndEntity, &[entity, reason], span);
    }

    pub(super) fn write_end_entity(&mut self, span: Span) {
        let (entity, reason) = (self.param(0, span), self.param(1, span));
        let models = self.game.models.iter().filter(|model| !model.on_despawn.is_empty());
        for (column, hooks) in models.map(|model| (model.column, model.on_despawn.clone())).collect::<Vec<_>>() {
            let is_one = self.has(column, entity, span);
            self.return_when(is_one, span, |checker| {
                checker.run_hooks(&hooks, &[entity, reason], span);
                None
            });
        }
    }

    pub(super) fn write_spawn_model(&mut self, span: Span) {
        let number = self.param(0, span);
        for model in 0..self.game.models.len() {
            self.return_when_equal(number, model + 1, span, |checker| {
                Some(checker.spawn(Some(model), None, &[], span))
            });
        }
        self.return_int(-1, span);
    }

    pub(super) fn write_spawn_prefab(&mut self, span: Span) {
        let wanted = self.param(0, span);
        for prefab in 0..self.game.prefabs.len() {
            let (name, model) = (self.game.prefabs[prefab].name, self.game.prefabs[prefab].model);
            let name = self.literal(self.text(name.sym).as_bytes(), span);
            let chosen = self.compare(Binary::Eq, wanted, name, span);
            self.return_when(chosen, span, |checker| Some(checker.spawn(model, Some(prefab), &[], span)));
        }
        self.return_int(-1, span);
    }

    /// An entity with no `Position` is left as it is, and so is an `x` or a `y` that is not a number.
    pub(super) fn write_place(&mut self, span: Span) {
        for record in self.plain_records(|kind| kind == RecordKind::Property) {
            if self.text(record.name.sym) != "Position" {
                continue;
            }
            let (shape, entity) = (self.declared_record(record), self.param(0, span));
            let column = self.column_of(shape);
            let present = self.has(column, entity, span);
            self.when(present, span, |checker| {
                let row = checker.row(shape, entity, span);
                let row = checker.value(row);
                for member in checker.stored_members(shape) {
                    let axis = ["x", "y"].iter().position(|&axis| axis == checker.text(member.name.sym));
                    if let Some(axis) = axis.filter(|_| is_number(member.slot.loaded())) {
                        let given = Operand::made(checker.param(1 + axis, span), TypeId::INT, span);
                        let value = checker.coerce(given, member.slot);
                        checker.act(Op::SetField(row, member.field, value), span);
                    }
                }
            });
        }
    }

    /// `P.of(e)`, `P.has(e)`, `P.count()` or `P.despawn_all()`, if the owner is a property of the user's.
    pub fn game_method(&mut self, owner: Name, method: Name, args: List<Arg>) -> Option<Operand> {
        let (called, span) = (self.text(method.sym), method.span);
        if !matches!(called, "of" | "has" | "count" | "despawn_all") || self.in_prelude(span) {
            return None;
        }
        let (shape, record) = self.record_named(owner)?;
        if record.kind != RecordKind::Property || self.in_prelude(record.name.span) {
            return None;
        }
        let column = self.column_of(shape);
        if matches!(called, "of" | "has") {
            let Some([entity]) = self.positional::<1>(method, args) else { return Some(Operand::error(span)) };
            let entity = self.expr_as(entity, TypeId::INT);
            return Some(match called {
                "of" => self.row(shape, entity, span),
                _ => self.make(Op::Has(column, entity), TypeId::BOOL, span),
            });
        }
        self.no_arguments(method, args);
        if called == "count" {
            return Some(self.count_entities(column, span));
        }
        self.each_entity(vec![column], span, |checker, entity| checker.despawn(entity, span));
        Some(Operand::void(span))
    }

    fn count_entities(&mut self, column: ColumnId, span: Span) -> Operand {
        let none = self.zero(TypeId::INT, span);
        let count = self.temporary(none, TypeId::INT, span);
        self.each_entity(vec![column], span, |checker, _| {
            let so_far = checker.get(count, span);
            let more = checker.int_plus(so_far, 1, span);
            checker.act(Op::Set(count, more), span);
        });
        self.make(Op::Get(count), TypeId::INT, span)
    }
}
