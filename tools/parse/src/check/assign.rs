//! Places that can be stored to, assignment, and the rules of what is read-only.

use fence_schema::ast::*;

use super::names::{Def, Space};
use super::records::EnumId;
use super::scopes::Storage;
use super::{Checker, ERROR, Member, Operand};
use crate::syntax::{DataKind, Expr, ExprId, ExprKind, Name};

/// Somewhere to store, whose record, or slice and index, have been evaluated.
#[derive(Clone, Copy)]
pub struct Place {
    target: Target,
    pub slot: TypeId,
    pub enumeration: Option<EnumId>,
    /// Its declaration names its type.
    pub annotated: bool,
}

#[derive(Clone, Copy)]
enum Target {
    Local { local: LocalId, binding: usize },
    Global(GlobalId),
    Field(Value, FieldId),
    Element(Value, Value),
}

impl Place {
    fn new(target: Target, slot: TypeId, enumeration: Option<EnumId>) -> Self {
        Self { target, slot, enumeration, annotated: true }
    }
}

impl Checker<'_> {
    pub(super) fn assign(&mut self, target: ExprId, op: Option<Binary>, value: ExprId, span: Span) {
        let Some(place) = self.place(target) else {
            self.expr_in(value, ERROR);
            return;
        };
        let value = match op {
            None => self.expr_in(value, place.slot),
            Some(op) => {
                let (right, old) = (self.expr(value), self.read(place, span));
                self.binary(op, old, right, span)
            }
        };
        self.write(place, value, span);
    }

    pub(super) fn read(&mut self, place: Place, span: Span) -> Operand {
        let op = match place.target {
            Target::Local { local, .. } => Op::Get(local),
            Target::Global(global) => Op::GetGlobal(global),
            Target::Field(object, field) => Op::Field(object, field),
            Target::Element(list, index) => Op::Index(list, index),
        };
        self.make(op, place.slot.loaded(), span)
    }

    pub(super) fn write(&mut self, place: Place, operand: Operand, span: Span) {
        let value = self.coerce(operand, place.slot);
        let op = match place.target {
            Target::Local { local, binding } => {
                self.note_local_value(binding, operand.read_only);
                Op::Set(local, value)
            }
            Target::Global(global) => Op::SetGlobal(global, value),
            Target::Field(object, field) => Op::SetField(object, field, value),
            Target::Element(list, index) => Op::SetIndex(list, index, value),
        };
        self.act(op, span);
    }

    /// A variable is read-only while it may hold something that is. Only a store on every path clears that.
    fn note_local_value(&mut self, index: usize, read_only: bool) {
        let slot = self.scopes.binding(index).slot;
        if self.is_shared(slot) && (read_only || self.scopes.in_innermost_block(index)) {
            self.scopes.binding(index).read_only = read_only;
        }
    }

    /// The place that an expression names. None, after an error, if it cannot be stored to.
    pub(super) fn place(&mut self, target: ExprId) -> Option<Place> {
        let Expr { kind, span } = self.tree[target];
        match kind {
            ExprKind::Name(sym) => return self.named_place(Name { sym, span }),
            ExprKind::Field(base, sym) if self.qualifier(base).is_none() => {
                let object = self.expr(base);
                let member = self.member(object, Name { sym, span })?;
                return self.field_place(object, member, span);
            }
            ExprKind::Index(list, index) => {
                let (place, list) = self.element_place(list, index, span)?;
                if list.ty != TypeId::STRING {
                    return self.require_writable(list).then_some(place);
                }
                self.refuse(span, "a string cannot be changed", "build a new one, or use a `[]byte`")
            }
            _ if self.expr(target).is_error() => return None,
            _ => self.refuse(span, "this cannot be assigned to", "only a variable, a field or an element can"),
        };
        None
    }

    fn named_place(&mut self, name: Name) -> Option<Place> {
        let (text, span) = (self.text(name.sym), name.span);
        if let Some(index) = self.find_local(name.sym) {
            let binding = *self.scopes.binding(index);
            match binding.storage {
                _ if index < self.body.first_own => {
                    let message = format!("a closure holds a copy of `{text}`, and cannot assign to it");
                    self.refuse(span, message, "keep the value in a record's field, which the copy shares")
                }
                Storage::Fixed(_) | Storage::Function(_) => {
                    self.refuse(span, format!("`{text}` cannot be reassigned"), "declare it with `var`")
                }
                Storage::Variable(local) => {
                    let place = Place::new(Target::Local { local, binding: index }, binding.slot, binding.enumeration);
                    return Some(Place { annotated: binding.annotated, ..place });
                }
                Storage::Field(record, member) => {
                    let record = Operand::made(record, self.program.shapes[member.shape].ty, span);
                    return self.field_place(Operand { read_only: binding.read_only, ..record }, member, span);
                }
            };
            return None;
        }
        if let Some(Def::Datum(id)) = self.find(Space::Value, name)
            && let decl = self.datum(id).decl
            && decl.kind == DataKind::Var
        {
            let (global, slot) = (self.global_of(id), self.datum_slot(id));
            return Some(Place::new(Target::Global(global), slot, self.enumeration_of(decl.ty, slot)));
        }
        if !self.name(name, ERROR).is_error() {
            self.refuse(
                span,
                format!("`{text}` is read-only"),
                "what changes while the program runs belongs in a `state`",
            );
        }
        None
    }

    fn field_place(&mut self, object: Operand, member: Member, span: Span) -> Option<Place> {
        if member.field == FieldId::NONE {
            self.error(span, format!("`{}` is `@Computed`, so it cannot be set", self.text(member.name.sym)));
        } else if let Type::Value(_) = self.kind(object.ty) {
            let name = self.type_name(object.ty);
            self.refuse(span, format!("the fields of `{name}` cannot be changed"), format!("assign `{name}.make(..)`"));
        } else if self.require_writable(Operand { span, ..object }) {
            return Some(Place::new(Target::Field(self.value(object), member.field), member.slot, member.enumeration));
        }
        None
    }

    /// `list[index]`, and the list.
    pub(super) fn element_place(&mut self, list: ExprId, index: ExprId, span: Span) -> Option<(Place, Operand)> {
        let list = self.expr(list);
        let target = Target::Element(self.value(list), self.index(index));
        let slot = match self.kind(list.ty) {
            Type::Slice(element) => element,
            Type::String => TypeId::BYTE,
            Type::Pointer => {
                self.require_unsafe(span, "indexing a `pointer`");
                TypeId::BYTE
            }
            _ => {
                self.wrong_type(list, "only a slice or a string can be indexed");
                return None;
            }
        };
        Some((Place::new(target, slot, None), list))
    }

    /// Whether a record or slice may be changed. If not, that is reported.
    pub(super) fn require_writable(&mut self, object: Operand) -> bool {
        if object.read_only {
            let help = "a state is changed through a `mut` parameter, and a module-level `let` or `const` never";
            self.refuse(object.span, "this is reached from a read-only name, and cannot be changed", help);
        }
        !object.read_only
    }
}
