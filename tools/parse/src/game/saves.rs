//! What a saved game needs of the compiler: the module-level `var`s, a warning for each field that it cannot hold, and
//! the code that gives a field its default when a load has no value for it.
//!
//! fencert decides what it saves by the rule of [`Checker::can_save`], from the same types.

use fence_schema::ast::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::prepare::HOLDER;
use crate::check::{Checker, ERROR, Member};
use crate::syntax::{RecordKind, sym};

/// The fields of all the types that saved components and states lead to.
#[derive(Default)]
pub struct Saved {
    /// The program calls `save` or `load`, and not only their kin in `World`.
    pub has_states: bool,
    pub fields: Vec<FieldId>,
    pub transient: Vec<FieldId>,
    /// Those whose default may be other than zero. A load asks for one by its place here.
    pub defaulted: Vec<Member>,
}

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
            let is_saved =
                |checker: &Self, only: &Member| checker.can_save(only.slot) && !checker.is_transient(shape, only);
            let Some(member) = self.stored_members(shape).pop().filter(|only| is_saved(self, only)) else {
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

    /// Its parameters are a loaded record, and the number of one of its fields in [`Saved::defaulted`].
    pub(super) fn write_default_field(&mut self, span: Span) {
        let (loaded, wanted) = (self.param(0, span), self.param(1, span));
        self.find_saved_fields();
        for (number, member) in self.game.saved.defaulted.clone().into_iter().enumerate() {
            self.return_when_equal(wanted, number, span, |checker| {
                let shape = checker.program.fields[member.field].shape;
                let ty = checker.program.shapes[shape].ty;
                if let Some(setup) = checker.variable_setup(shape) {
                    checker.call_func(setup, &[], span);
                    return None;
                }
                let record = match checker.is_state(ty) {
                    true => checker.emit(Op::State(shape), ty, span),
                    // A component's row may have no header to check.
                    false => checker.emit(Op::Cast { raw: true, value: loaded }, ty, span),
                };
                let default = checker.default_value(member, span);
                checker.act(Op::SetField(record, member.field, default), span);
                None
            });
        }
    }

    /// What gives a `var` its first value, if this is the state that holds one.
    fn variable_setup(&self, shape: ShapeId) -> Option<FuncId> {
        let Shape { name, span, .. } = self.program.shapes[shape];
        self.program.names[name].starts_with(HOLDER).then(|| self.setup_at(span))?
    }

    fn is_transient(&self, shape: ShapeId, member: &Member) -> bool {
        let of_record = self.record_decl(shape).map(|(decl, _)| decl.attrs);
        of_record.into_iter().chain([member.decl.attrs]).any(|attrs| self.tree.attr(attrs, sym::TRANSIENT).is_some())
    }

    /// Walks all the types that saved components and states lead to, and warns as it goes.
    fn find_saved_fields(&mut self) {
        let mut roots = if self.game.saved.has_states { self.states() } else { Vec::new() };
        roots.extend(self.program.columns.rows.iter().filter_map(|column| column.shape.some()));
        // Each type comes with the last field of the user's that led to it.
        let mut pending: Vec<_> =
            roots.iter().map(|&root| (self.program.shapes[root].ty, self.src.name.span)).collect();
        let mut seen = FxHashSet::default();
        while let Some((ty, via)) = pending.pop() {
            if ty == ERROR || !seen.insert(ty) {
                continue;
            }
            let Type::Record(shape) = self.kind(ty) else {
                self.game.saved.fields.extend(self.payloads(ty));
                pending.extend(self.held_types(ty).into_iter().map(|held| (held, via)));
                continue;
            };
            for member in self.stored_members(shape) {
                let via = if self.in_prelude(member.name.span) { via } else { member.name.span };
                let mut has_default = member.decl.default.is_some();
                if self.is_transient(shape, &member) {
                    self.game.saved.transient.push(member.field);
                } else if self.can_save(member.slot) {
                    has_default |= self.variable_setup(shape).is_some();
                    self.game.saved.fields.push(member.field);
                    pending.push((member.slot, via));
                } else {
                    self.warn_unsaved(ty, member, via);
                }
                self.game.saved.defaulted.extend(has_default.then_some(member));
            }
        }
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
            "a saved game holds no function value or `pointer`: save a number that stands for it, or mark it `@Transient`",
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
        let payloads = self.payloads(ty).into_iter().map(|payload| self.program.fields[payload].ty);
        self.element(ty).into_iter().chain(payloads).collect()
    }

    fn payloads(&self, ty: TypeId) -> Vec<FieldId> {
        let Type::Enum { variants, .. } = self.kind(ty) else { return Vec::new() };
        self.program.shapes.run(variants).iter().flat_map(|variant| variant.fields.ids()).collect()
    }
}
