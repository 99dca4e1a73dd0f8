//! Records, variants, closures and by-value aggregates.

use fence_abi::{SIZE_CLASSES, SiteKind, size_class};
use fence_schema::ast::*;
use fence_schema::placement::Home;

use super::Writer;
use super::sites::Placed;
use crate::data::tag_of;
use crate::layout::HEADER;
use crate::lower::{Operation, tag};
use crate::operand::{Operand, Ty, Typed};
use crate::piece::Need;
use crate::recycling::Part;

impl<'a> Writer<'a> {
    pub(super) fn instance(&mut self, shape: ShapeId) -> Operand<'a> {
        self.need(Need::Instance(shape));
        let instance = Operand::Symbol(&self.program.symbols.instances[shape], HEADER);
        if let ShapeKind::Closure(code) = self.ast.shapes[shape].kind {
            self.closure_code(instance, code);
        }
        instance
    }

    fn closure_code(&mut self, closure: Operand<'a>, func: FuncId) -> Operand<'a> {
        let code = Operand::Symbol(&self.program.symbols.funcs[func], 0);
        self.need(Need::Func(func));
        self.note_code(closure, code);
        code
    }

    pub(super) fn new_object(&mut self, shape: ShapeId, values: &[Value]) -> Operand<'a> {
        let row = self.ast.shapes[shape];
        if row.kind == ShapeKind::Value {
            let ty = self.program.layout.held(row.ty);
            let fields: Vec<Operand> = values.iter().map(|&field| self.values[field]).collect();
            let add = |whole, (index, field)| value!(self, "insertvalue {ty} {whole}, i32 {field}, {index}");
            return fields.into_iter().enumerate().fold(Operand::Zeros, add);
        }
        if self.ast.is_constant(shape) {
            return self.instance(shape);
        }
        let descriptor = self.shape_descriptor(shape);
        let object = self.allocate(descriptor, self.program.layout.block(shape));
        let class = self.class(tag::KIND);
        match row.kind {
            ShapeKind::Variant => act!(self, "store i32 {}, ptr {object}{class}", tag_of(self.ast, shape)),
            ShapeKind::Closure(code) => {
                let code = self.closure_code(object, code);
                act!(self, "store ptr {code}, ptr {object}{class}");
            }
            _ => {}
        }
        for (field, &value) in row.fields.ids().zip(values) {
            self.store_field(object, field, self.values[value]);
        }
        object
    }

    /// An object in a block of `bytes`, with only its header set.
    pub(super) fn allocate(&mut self, descriptor: Operand<'a>, bytes: u32) -> Operand<'a> {
        let placed = self.place(0, Some(bytes.into()));
        let object = if self.home(0) == Home::Stack {
            // In plain sight, LLVM's first pass turns it into registers.
            act!(self, "store ptr {descriptor}, ptr {}{}", placed.loan, self.class(tag::HEADER));
            self.offset(placed.loan, HEADER)
        } else {
            let blame = self.blame(descriptor, SiteKind::New);
            self.take_block(placed, bytes, blame)
        };
        self.fresh(object)
    }

    pub(super) fn take_block(&mut self, placed: Placed<'a>, bytes: u32, blame: [(Ty, Operand<'a>); 2]) -> Operand<'a> {
        let (Placed { home, loan }, [site, at], class) = (placed, blame, size_class(bytes as usize));
        let [bytes, pooled, pool] = [bytes as usize, class.map_or(0, |class| SIZE_CLASSES[class]), class.unwrap_or(0)]
            .map(|number| (Ty::I64, Operand::Int(number as i64)));
        self.operate(Operation::New, Ty::Ptr, &[(Ty::I32, home), (Ty::Ptr, loan), bytes, pooled, pool, site, at])
    }

    fn store_field(&mut self, object: Operand<'a>, field: FieldId, value: Operand<'a>) -> Operand<'a> {
        let (address, class) = (self.offset(object, self.program.layout.offsets[field]), self.field_class(field));
        self.store(self.ast.fields[field].ty, address, value, class);
        self.cap(field, value);
        address
    }

    pub(super) fn field(&mut self, object: Value, field: FieldId) -> Operand<'a> {
        let (row, offset) = (self.ast.fields[field], self.program.layout.offsets[field]);
        if let (ty @ Ty::Words(_), whole) = self.typed(object) {
            return value!(self, "extractvalue {ty} {whole}, {}", offset / 4);
        }
        let object = self.not_null(object);
        let (address, class) = (self.offset(object, offset), self.field_class(field));
        let loaded = self.load(row.ty, address, class);
        self.cap_loaded(field, loaded);
        if self.part() == Some(Part::Disowns) {
            self.operate(Operation::Disown, Ty::Void, &[(Ty::Ptr, loaded)]);
        }
        loaded
    }

    /// Stores `value`, or the copy of it that is `stored`.
    pub(super) fn set_field(&mut self, object: Value, field: FieldId, value: Value, stored: Operand<'a>) {
        let parent = self.not_null(object);
        self.uncap(parent, field);
        let args = [(Ty::Ptr, parent), (Ty::Ptr, self.store_field(parent, field, stored))];
        if !self.is_watched(object, value) {
            return;
        }
        if self.program.survey.types[self.body.type_of(object)].raw {
            act!(self, "call void @fence_raw_barrier({})", Typed(&args));
        } else {
            self.operate(Operation::Barrier, Ty::Void, &args);
        }
    }

    pub(super) fn tag(&mut self, variant: Value) -> Operand<'a> {
        let variant = self.not_null(variant);
        value!(self, "load i32, ptr {variant}{}", self.class(tag::KIND))
    }

    pub(super) fn keep(&mut self, object: Value) -> Operand<'a> {
        let descriptor = self.type_descriptor(self.body.type_of(object));
        let [site, at] = self.blame(descriptor, SiteKind::Keep);
        self.operate(Operation::Keep, Ty::Ptr, &[site, at, self.typed(object)])
    }

    /// A slice is checked as each element is read.
    pub(super) fn cast(&mut self, raw: bool, value: Value, to: TypeId) -> Operand<'a> {
        let reference = self.values[value];
        if self.ast.element(to).is_none() {
            self.check_type(reference, to, raw);
        }
        reference
    }

    pub(super) fn check_type(&mut self, pointer: Operand<'a>, wanted: TypeId, raw: bool) {
        if wanted != TypeId::POINTER && pointer != Operand::Null {
            let raw = raw || wanted == TypeId::STRING && self.program.survey.c_strings;
            let (wanted, here) = (self.type_descriptor(wanted), self.here());
            act!(
                self,
                "call void @fence_check_cast(ptr {pointer}, ptr {wanted}, i32 {}, {})",
                u8::from(raw),
                Typed(&here)
            );
        }
    }
}
