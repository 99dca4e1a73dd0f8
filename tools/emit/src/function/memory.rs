//! Loads and stores, with their alias classes and null checks.

use std::fmt::{self, Display, Formatter};

use fence_schema::ast::*;

use super::Writer;
use crate::lower::{Operation, tag};
use crate::operand::{Operand, Ty};
use crate::piece::Need;

/// The metadata number of an alias class. An access with none may touch anything.
#[derive(Clone, Copy)]
pub struct Class(pub Option<u32>);

impl Display for Class {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Some(number) = self.0 else { return Ok(()) };
        out.write_str(", !tbaa !")?;
        out.write_str(itoa::Buffer::new().format(number))
    }
}

impl<'a> Writer<'a> {
    /// Only the optimiser reads classes.
    pub(super) fn class(&self, number: u32) -> Class {
        Class((!self.program.options.debug).then_some(number))
    }

    pub(super) fn field_class(&mut self, field: FieldId) -> Class {
        // Raw memory can be any record, and several at once.
        if self.program.survey.types[self.ast.shapes[self.ast.fields[field].shape].ty].raw {
            return Class(None);
        }
        self.need(Need::FieldClass(field));
        self.class(self.program.symbols.field_numbers[field])
    }

    pub(super) fn element_class(&mut self, list: TypeId, element: TypeId) -> Class {
        let element = if self.program.survey.types[list].loose { TypeId::POINTER } else { element };
        self.need(Need::ElementClass(element));
        self.class(self.program.symbols.type_numbers[element])
    }

    pub(super) fn not_null(&mut self, value: Value) -> Operand<'a> {
        if self.program.nulls.is_never_null(self.ast, self.id, value) {
            self.values[value]
        } else {
            self.check_not_null(self.values[value])
        }
    }

    pub(super) fn check_not_null(&mut self, reference: Operand<'a>) -> Operand<'a> {
        if !self.flow.knows_not_null(reference) {
            let [origin, line] = self.here();
            self.operate(Operation::NotNull, Ty::Void, &[(Ty::Ptr, reference), origin, line]);
            self.flow.note_not_null(reference);
        }
        reference
    }

    /// Notes that a new reference is not null.
    pub(super) fn fresh(&mut self, reference: Operand<'a>) -> Operand<'a> {
        self.flow.note_not_null(reference);
        reference
    }

    pub(super) fn offset(&mut self, base: Operand<'a>, bytes: u32) -> Operand<'a> {
        match base {
            _ if bytes == 0 => base,
            Operand::Symbol(name, offset) => Operand::Symbol(name, offset + bytes),
            _ => value!(self, "getelementptr inbounds i8, ptr {base}, i64 {bytes}"),
        }
    }

    pub(super) fn load(&mut self, ty: TypeId, address: Operand<'a>, class: Class) -> Operand<'a> {
        let or_null = if self.program.nulls.is_never_null(self.ast, self.id, self.at) { "" } else { "_or_null" };
        let loaded = match self.program.readable_bytes(ty) {
            Some(bytes) => value!(
                self,
                "load ptr, ptr {address}{class}, !dereferenceable{or_null} !{{i64 {bytes}}}, !align {}",
                tag::WORD_ALIGNED
            ),
            None => value!(self, "load {}, ptr {address}{class}", self.program.layout.stored(ty)),
        };
        match ty {
            TypeId::BYTE => value!(self, "zext i8 {loaded} to i32"),
            _ => self.taken_from_c(ty, loaded),
        }
    }

    pub(super) fn store(&mut self, ty: TypeId, address: Operand<'a>, value: Operand<'a>, class: Class) {
        let stored =
            if ty == TypeId::BYTE { value!(self, "trunc i32 {value} to i8") } else { self.given_to_c(ty, value) };
        act!(self, "store {} {stored}, ptr {address}{class}", self.program.layout.stored(ty));
    }

    /// A `bool` is an `int` in memory and in C.
    pub(super) fn given_to_c(&mut self, ty: TypeId, value: Operand<'a>) -> Operand<'a> {
        if ty == TypeId::BOOL { self.convert(value, ty, TypeId::INT) } else { value }
    }

    pub(super) fn taken_from_c(&mut self, ty: TypeId, value: Operand<'a>) -> Operand<'a> {
        if ty == TypeId::BOOL { value!(self, "icmp ne i32 {value}, 0") } else { value }
    }

    pub(super) fn get_global(&mut self, global: GlobalId) -> Operand<'a> {
        let address = self.global(global);
        self.load(self.ast.globals[global].ty, address, self.class(tag::GLOBAL))
    }

    /// Every collection scans the globals, so they need no barrier.
    pub(super) fn set_global(&mut self, global: GlobalId, value: Value) {
        let address = self.global(global);
        self.store(self.ast.globals[global].ty, address, self.values[value], self.class(tag::GLOBAL));
    }

    fn global(&mut self, global: GlobalId) -> Operand<'a> {
        self.need(Need::Global(global));
        Operand::Symbol(&self.program.symbols.globals[global], 0)
    }

    /// Whether the store of `value` that is being written must tell the collector.
    pub(super) fn is_watched(&self, parent: Value, value: Value) -> bool {
        let on_heap = |value: Value| self.program.survey.types[self.body.type_of(value)].on_heap;
        let unwatched = &self.program.plan.unwatched[self.plan.unwatched.range()];
        let adds = || !self.values[value].is_constant() && unwatched.binary_search(&self.at).is_err();
        self.ast.is_reference(self.body.type_of(value))
            && on_heap(parent)
            && on_heap(value)
            && (self.program.watches_drops() || adds())
    }
}
