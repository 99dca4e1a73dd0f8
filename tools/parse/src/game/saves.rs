//! What a saved game needs of the compiler: the module-level `var`s, and for each field that it cannot hold, a warning
//! and the code that gives it its default after a load.
//!
//! fencert decides what it saves by the rule of [`Checker::can_save`], from the same types.

use fence_schema::ast::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::prepare::HOLDER;
use crate::check::{Checker, ERROR, Member};
use crate::syntax::RecordKind;

/// What is done between each module-level `var` and the state that holds it in a saved game.
#[derive(Clone, Copy, PartialEq)]
pub enum Holding {
    Fill,
    Restore,
    Empty,
}

impl Checker<'_> {
    pub(super) fn hold_variables(&mut self, step: Holding, span: Span) {
        let variables: FxHashMap<_, _> = self.data_globals().collect();
        for record in self.plain_records(|kind| kind == RecordKind::State) {
            let Some(&global) = variables.get(&record.name.span) else { continue };
            let shape = self.declared_record(record);
            let Some(member) = self.stored_members(shape).pop().filter(|only| self.can_save(only.slot)) else {
                continue;
            };
            let holder = self.emit(Op::State(shape), self.program.shapes[shape].ty, span);
            let op = match step {
                Holding::Fill => Op::SetField(holder, member.field, self.load_global(global, span)),
                Holding::Empty => Op::SetField(holder, member.field, self.zero(member.slot, span)),
                Holding::Restore => {
                    Op::SetGlobal(global, self.emit(Op::Field(holder, member.field), member.slot.loaded(), span))
                }
            };
            self.act(op, span);
        }
    }

    /// Its parameter is a loaded record, of any type that has such fields.
    pub(super) fn write_default_unsaved(&mut self, span: Span) {
        let loaded = self.param(0, span);
        for (shape, unsaved) in self.find_unsaved_fields() {
            let ty = self.program.shapes[shape].ty;
            let zeros: Vec<_> = self.stored_members(shape).iter().map(|member| self.zero(member.slot, span)).collect();
            let sample = match self.is_state(ty) {
                true => Op::State(shape),
                false => Op::New(shape, self.operands(&zeros)),
            };
            let sample = self.emit(sample, ty, span);
            let sample = self.emit(Op::Cast { raw: false, value: sample }, TypeId::POINTER, span);
            let is_one = self.call_prelude("same_type", &[loaded, sample], span);
            self.return_when(is_one, span, |checker| {
                let record = checker.emit(Op::Cast { raw: false, value: loaded }, ty, span);
                for member in unsaved {
                    let default = checker.default_value(member, span);
                    checker.act(Op::SetField(record, member.field, default), span);
                }
                None
            });
        }
    }

    /// Walks all the types that saved components and states lead to, and warns as it goes.
    fn find_unsaved_fields(&mut self) -> Vec<(ShapeId, Vec<Member>)> {
        let mut roots = if self.game.saves_states { self.states() } else { Vec::new() };
        roots.extend(self.program.columns.rows.iter().filter_map(|column| column.shape.some()));
        // Each type comes with the last field of the user's that led to it.
        let mut pending: Vec<_> =
            roots.iter().map(|&root| (self.program.shapes[root].ty, self.src.name.span)).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some((ty, via)) = pending.pop() {
            match self.kind(ty) {
                _ if !seen.insert(ty) => {}
                Type::Record(shape) => {
                    let mut unsaved = Vec::new();
                    for member in self.stored_members(shape) {
                        let via = if self.in_prelude(member.name.span) { via } else { member.name.span };
                        if self.can_save(member.slot) {
                            pending.push((member.slot, via));
                        } else {
                            self.warn_unsaved(ty, member, via);
                            unsaved.push(member);
                        }
                    }
                    found.extend((!unsaved.is_empty()).then_some((shape, unsaved)));
                }
                _ => pending.extend(self.held_types(ty).into_iter().map(|held| (held, via))),
            }
        }
        found
    }

    fn warn_unsaved(&mut self, owner: TypeId, member: Member, at: Span) {
        let (owner, field) = (self.type_name(owner), self.text(member.name.sym));
        let message = match owner.starts_with(HOLDER) {
            true => format!("`{field}` cannot be saved, and a load leaves it as it is"),
            false => format!("`{owner}.{field}` cannot be saved, and loads as its default"),
        };
        self.warn_at(
            at,
            message,
            "a saved game holds no function value or `pointer`: save a number that stands for it",
        );
    }

    /// False for a function value or `pointer`, and for a slice or enum with one inside.
    fn can_save(&self, ty: TypeId) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![ty]);
        while let Some(ty) = pending.pop() {
            if matches!(self.kind(ty), Type::Pointer | Type::Func { .. }) {
                return false;
            }
            if ty != ERROR && seen.insert(ty) {
                pending.extend(self.held_types(ty));
            }
        }
        true
    }

    /// A slice's element, or an enum's payloads.
    fn held_types(&self, ty: TypeId) -> Vec<TypeId> {
        let Program { shapes, fields, .. } = &self.program;
        match self.kind(ty) {
            Type::Slice(element) => vec![element],
            Type::Enum { variants, .. } => shapes
                .run(variants)
                .iter()
                .flat_map(|variant| fields.run(variant.fields))
                .map(|field| field.ty)
                .collect(),
            _ => Vec::new(),
        }
    }
}
