//! Loads and stores, with their alias classes and null checks.

use fence_schema::ast::*;
use fence_schema::facts::Fact;
use fence_schema::optimisation::Optimisation;

use super::numbers;
use super::writer::Writer;
use crate::ir::{Class, Conversion, Operation, Ty, Typed, tag};
use crate::piece::Need;

impl<'a> Writer<'a> {
    /// One of the classes that `operations.ll` defines.
    pub fn class(&self, number: u32) -> Class {
        Class(self.program.options.uses(Optimisation::AliasClasses).then_some(number))
    }

    pub fn element_class(&mut self, list: TypeId, element: TypeId) -> Class {
        let element = if self.program.facts.types[list].loose { TypeId::POINTER } else { element };
        self.own_class(list, Need::ElementClass(element), self.program.symbols.type_numbers[element])
    }

    fn own_class(&mut self, holder: TypeId, need: Need, number: u32) -> Class {
        if !self.program.facts.types[holder].classed {
            return Class::ANY;
        }
        self.need(need);
        Class(Some(number))
    }

    pub fn field_address(&mut self, object: Typed<'a>, field: FieldId) -> (Typed<'a>, Class) {
        let (holder, number) =
            (self.ast.shapes[self.ast.fields[field].shape].ty, self.program.symbols.field_numbers[field]);
        (self.ir.offset(object, self.layout.offsets[field]), self.own_class(holder, Need::FieldClass(field), number))
    }

    /// The value, once it is known not to be null.
    pub fn not_null(&mut self, value: Value) -> Typed<'a> {
        if !self.program.is_never_null(self.id, value) {
            self.check_not_null(self.values[value]);
        }
        self.values[value]
    }

    pub fn check_not_null(&mut self, reference: Typed<'a>) {
        if !self.flow.knows_not_null(reference) {
            let [origin, line] = self.here();
            self.ir.perform(Operation::NotNull, &[reference, origin, line]);
            self.flow.note_not_null(reference);
        }
    }

    /// Notes that a new reference is not null.
    pub fn fresh(&mut self, reference: Typed<'a>) -> Typed<'a> {
        self.flow.note_not_null(reference);
        reference
    }

    pub fn load(&mut self, ty: TypeId, address: Typed<'a>, class: Class) -> Typed<'a> {
        if let Some(bytes) = self.program.readable_bytes(ty) {
            return self.ir.load_readable(address, class, bytes, !self.program.is_never_null(self.id, self.at));
        }
        let loaded = self.ir.load(self.layout.stored(ty), address, class);
        match ty {
            TypeId::BYTE => self.ir.convert(Conversion::ZeroExtend, loaded, Ty::I32),
            TypeId::BOOL => numbers::int_to_bool(&mut self.ir, loaded),
            _ => loaded,
        }
    }

    pub fn store(&mut self, ty: TypeId, address: Typed<'a>, value: Typed<'a>, class: Class) {
        let stored = match ty {
            TypeId::BYTE => self.ir.convert(Conversion::Truncate, value, Ty::I8),
            _ => numbers::bool_to_int(&mut self.ir, value),
        };
        self.ir.store(stored, address, class);
    }

    /// Starts a block with a header that has no flags.
    pub fn store_header(&mut self, site: Typed<'a>, block: Typed<'a>, class: Class) {
        let header = if self.layout.is_narrow() { self.ir.convert(Conversion::Address, site, Ty::I64) } else { site };
        self.ir.store(header, block, class);
    }

    pub fn copy_fields(&mut self, shape: ShapeId, from: Typed<'a>, to: Typed<'a>) {
        for field in self.ast.shapes[shape].fields.ids::<FieldId>() {
            let (ty, (from, _), (to, class)) =
                (self.ast.fields[field].ty, self.field_address(from, field), self.field_address(to, field));
            let value = self.load(ty, from, class);
            self.store(ty, to, value, class);
        }
    }

    pub fn get_global(&mut self, global: GlobalId) -> Typed<'a> {
        let address = self.global(global);
        self.load(self.ast.globals[global].ty, address, self.class(tag::GLOBAL))
    }

    /// Every collection scans the globals, so they need no barrier.
    pub fn set_global(&mut self, global: GlobalId, value: Typed<'a>) {
        let address = self.global(global);
        self.store(self.ast.globals[global].ty, address, value, self.class(tag::GLOBAL));
    }

    fn global(&mut self, global: GlobalId) -> Typed<'a> {
        self.need(Need::Global(global));
        Typed::symbol(&self.program.symbols.globals[global])
    }

    /// Whether the store of `value` that is being written must tell the collector.
    pub fn is_watched(&self, value: Value) -> bool {
        let adds = || !self.values[value].is_constant() && !self.has_fact(Fact::AddsNothing);
        self.ast.is_reference(self.type_of(value))
            && !self.has_fact(Fact::OffHeap)
            && (self.program.watches_drops() || adds())
    }
}
