//! Records that are copied: into a variable that owns its record, and over the one that a store recycles.

use fence_abi::OWNED;
use fence_schema::ast::*;
use fence_schema::placement::Home;

use super::Writer;
use crate::layout::HEADER;
use crate::lower::{Operation, tag};
use crate::operand::{Operand, Ty};

impl<'a> Writer<'a> {
    /// An owning local is null while its header is.
    pub(super) fn read_owned(&mut self, block: Operand<'a>) -> Operand<'a> {
        let header = value!(self, "load ptr, ptr {block}");
        let (empty, record) = (value!(self, "icmp eq ptr {header}, null"), self.offset(block, HEADER));
        value!(self, "select i1 {empty}, ptr null, ptr {record}")
    }

    pub(super) fn write_owned(&mut self, block: Operand<'a>, ty: TypeId, record: Operand<'a>) {
        let Type::Record(shape) = self.ast.types[ty] else { return };
        let (number, site) = (self.name(), self.shape_descriptor(shape));
        let empty = value!(self, "icmp eq ptr {record}, null");
        let header = value!(self, "select i1 {empty}, ptr null, ptr {site}");
        act!(self, "store ptr {header}, ptr {block}");
        act!(self, "br i1 {empty}, label %e{number}, label %b{number}");
        self.label('b', number);
        let own = self.offset(block, HEADER);
        self.copy_fields(shape, record, own);
        self.jump('e', number);
        self.label('e', number);
    }

    /// Its labels: `b` has a record to store, `r` reuses the old one, `n` makes a new one, and `o` stores null.
    pub(super) fn recycle(&mut self, object: Value, field: FieldId, value: Value, home: Home) {
        let Type::Record(shape) = self.ast.types[self.body.type_of(value)] else { return };
        let (old, draft, number) = (self.field(object, field), self.values[value], self.name());
        let empty = value!(self, "icmp eq ptr {draft}, null");
        act!(self, "br i1 {empty}, label %o{number}, label %b{number}{}", tag::UNLIKELY);
        self.label('o', number);
        self.set_field(object, field, value, Operand::Null);
        self.jump('e', number);

        self.label('b', number);
        let (header, class) = (value!(self, "getelementptr i8, ptr {draft}, i64 -{HEADER}"), self.class(tag::HEADER));
        let site = value!(self, "load ptr, ptr {header}{class}");
        let site = (Ty::Ptr, value!(self, "getelementptr i8, ptr {site}, i64 {OWNED}"));
        let is_alike = self.operate(Operation::WasMadeAt, Ty::I1, &[(Ty::Ptr, old), site]);
        act!(self, "br i1 {is_alike}, label %r{number}, label %n{number}{}", tag::LIKELY);
        self.label('r', number);
        self.copy_fields(shape, draft, old);
        self.jump('e', number);

        self.label('n', number);
        let bytes = self.program.layout.block(shape);
        let placed = self.place_in(home, Some(bytes.into()));
        let record = self.take_block(placed, bytes, [site, (Ty::Ptr, Operand::Null)]);
        self.copy_fields(shape, draft, record);
        self.set_field(object, field, value, record);
        self.jump('e', number);
        self.label('e', number);
    }

    fn copy_fields(&mut self, shape: ShapeId, from: Operand<'a>, to: Operand<'a>) {
        for field in self.ast.shapes[shape].fields.ids::<FieldId>() {
            let (ty, offset) = (self.ast.fields[field].ty, self.program.layout.offsets[field]);
            let (from, to, class) = (self.offset(from, offset), self.offset(to, offset), self.field_class(field));
            let value = self.load(ty, from, class);
            self.store(ty, to, value, class);
        }
    }
}
