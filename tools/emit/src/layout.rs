//! Where each field lies, and how big each object is.

use fence_abi::{HEADER_BYTES, Slice};
use fence_schema::ast::*;
use fence_schema::placement::{LENT_ROOM_BYTES, Outlet};
use fence_schema::table::Table;

use crate::operand::Ty;

pub const HEADER: u32 = HEADER_BYTES as u32;
pub const SLICE_BLOCK: u32 = HEADER + size_of::<Slice>() as u32;
/// A slice in the arena is born with room for this many elements.
pub const FIRST_ELEMENTS: u32 = 8;

pub struct Layout<'a> {
    ast: &'a Ast,
    pub offsets: Table<FieldId, u32>,
    /// Without the header.
    pub sizes: Table<ShapeId, u32>,
    /// The biggest block of each record, enum and function type.
    biggest: Table<TypeId, u32>,
}

impl<'a> Layout<'a> {
    pub fn new(ast: &'a Ast) -> Self {
        let (offsets, biggest) = (vec![0; ast.fields.len()].into(), vec![0; ast.types.len()].into());
        let mut layout = Self { ast, offsets, sizes: Table::default(), biggest };
        for (id, shape) in ast.shapes.iter() {
            let mut size: u32 = match shape.kind {
                ShapeKind::Variant => 4,
                ShapeKind::Closure(_) => 8,
                _ => 0,
            };
            let mut alignment = size.max(1);
            for field in shape.fields.ids::<FieldId>() {
                let ty = layout.stored(ast.fields[field].ty);
                alignment = alignment.max(ty.alignment());
                layout.offsets[field] = size.next_multiple_of(ty.alignment());
                size = layout.offsets[field] + ty.bytes();
            }
            layout.sizes.push(size.next_multiple_of(alignment));
            layout.biggest[shape.ty] = layout.biggest[shape.ty].max(layout.block(id));
        }
        layout
    }

    /// The type of a value in a register.
    pub fn held(&self, ty: TypeId) -> Ty {
        match self.ast.types[ty] {
            Type::Void => Ty::Void,
            Type::Bool => Ty::I1,
            Type::Byte | Type::Int | Type::Fixed => Ty::I32,
            Type::Long => Ty::I64,
            Type::Float => Ty::Float,
            Type::Double => Ty::Double,
            Type::Value(shape) => Ty::Words(self.ast.shapes[shape].fields.len.get()),
            _ => Ty::Ptr,
        }
    }

    /// The type of a value in memory.
    pub fn stored(&self, ty: TypeId) -> Ty {
        match ty {
            TypeId::BYTE => Ty::I8,
            TypeId::BOOL => Ty::I32,
            _ => self.held(ty),
        }
    }

    /// The type of a value that crosses to or from C.
    pub fn foreign(&self, ty: TypeId) -> Ty {
        match self.held(ty) {
            Ty::I1 => Ty::I32,
            Ty::Words(count) => Ty::Longs(count.div_ceil(2)),
            held => held,
        }
    }

    /// An object with its header. Even one with no fields takes room, so that its address is its own.
    pub fn block(&self, shape: ShapeId) -> u32 {
        HEADER + self.sizes[shape].max(1).next_multiple_of(8)
    }

    pub fn room(&self, element: TypeId, capacity: u32) -> u64 {
        (u64::from(capacity) * u64::from(self.stored(element).bytes())).next_multiple_of(8)
    }

    pub fn lent_capacity(&self, element: TypeId) -> u32 {
        LENT_ROOM_BYTES / self.stored(element).bytes()
    }

    /// The storage that a caller lends for this outlet.
    pub fn loan(&self, outlet: &Outlet) -> u64 {
        match (self.ast.element(outlet.ty), outlet.shape.some()) {
            (Some(_), _) => SLICE_BLOCK.into(),
            (_, Some(shape)) => self.block(shape).into(),
            _ => self.biggest[outlet.ty].into(),
        }
    }

    /// From one row of a component's column to the next.
    pub fn stride(&self, shape: ShapeId) -> u32 {
        if self.ast.holds_references(shape) { self.block(shape) } else { self.sizes[shape].max(1) }
    }
}
