//! Variables: in a register, in a slot, or owning a copy of their record.

use fence_schema::ast::*;

use super::writer::{LocalHome, Writer};
use crate::debug_types::debug_type;
use crate::ir::{Class, Odds, Ty, Typed, Variable};
use crate::layout::HEADER;
use crate::piece::Need;

impl<'a> Writer<'a> {
    pub fn declare(&mut self, local: LocalId, first: Typed<'a>) {
        let row = self.body.locals[local];
        let shown = self.ir.scopes.as_ref().is_some_and(|scopes| scopes.in_full) && row.name.some().is_some();
        self.locals[local] = match self.ast.types[row.ty] {
            Type::Record(shape) if self.program.plan.owning_of(self.id).contains(&local) => {
                LocalHome::Owned(self.ir.storage(self.layout.block(shape).into()))
            }
            _ if self.assigned[local] || shown => LocalHome::Slot(self.ir.slot(self.layout.held(row.ty))),
            _ => LocalHome::Fixed(first),
        };
        if shown {
            self.describe(local);
        }
        self.set(local, first);
    }

    fn describe(&mut self, local: LocalId) {
        let row = self.body.locals[local];
        self.need(Need::DebugType(row.ty));
        let (slot, points_at) = match self.locals[local] {
            LocalHome::Owned(block) => (block, Some(HEADER)),
            LocalHome::Slot(slot) | LocalHome::Fixed(slot) => (slot, None),
        };
        let arg = if local.get() < self.func.params.get() { local.get() + 1 } else { 0 };
        let (name, ty) = (self.ast.name(row.name), debug_type(self.program, row.ty));
        self.ir.describe(slot, Variable { name, arg, ty, points_at });
    }

    pub fn get(&mut self, local: LocalId) -> Typed<'a> {
        match self.locals[local] {
            LocalHome::Fixed(value) => value,
            LocalHome::Slot(slot) => self.ir.load(self.layout.held(self.body.locals[local].ty), slot, Class::ANY),
            LocalHome::Owned(block) => self.read_owned(block),
        }
    }

    pub fn set(&mut self, local: LocalId, value: Typed<'a>) {
        match self.locals[local] {
            LocalHome::Fixed(_) => {}
            LocalHome::Slot(slot) => self.ir.store(value, slot, Class::ANY),
            LocalHome::Owned(block) => self.write_owned(block, self.body.locals[local].ty, value),
        }
    }

    /// An owning local is null while its header is.
    fn read_owned(&mut self, block: Typed<'a>) -> Typed<'a> {
        let header = self.ir.load(Ty::Ptr, block, Class::ANY);
        let (empty, record) = (self.ir.is_null(header), self.ir.offset(block, HEADER));
        self.ir.select(empty, Typed::NULL, record)
    }

    fn write_owned(&mut self, block: Typed<'a>, ty: TypeId, record: Typed<'a>) {
        let Type::Record(shape) = self.ast.types[ty] else { return };
        let (labels, site, empty) = (self.ir.labels(), self.shape_descriptor(shape), self.ir.is_null(record));
        let header = self.ir.select(empty, Typed::NULL, site);
        self.store_header(header, block, Class::ANY);
        self.ir.go_on_unless(empty, labels.end(), labels.begin(), Odds::Unknown);
        let own = self.ir.offset(block, HEADER);
        self.copy_fields(shape, record, own);
        self.ir.enter(labels.end());
    }
}
