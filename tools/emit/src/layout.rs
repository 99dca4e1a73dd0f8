//! Where each field lies, how big each object is, and how C takes its arguments, on one target.

use std::fmt::{self, Display};

use fence_abi::{self as abi, Described, Form, Formed, HEADER_BYTES, SiteKind, Struct, Target};
use fence_schema::ast::*;
use fence_schema::placement::Outlet;
use fence_schema::table::Table;

use crate::ir::{Operand, Ty, Typed, commas};

pub const HEADER: u32 = HEADER_BYTES as u32;
/// A slice in the arena is born with room for this many elements.
pub const FIRST_ELEMENTS: u32 = 8;

pub struct Layout<'a> {
    ast: &'a Ast,
    pub target: Target,
    pub offsets: Table<FieldId, u32>,
    /// Without the header.
    pub sizes: Table<ShapeId, u32>,
    /// A slice with its header.
    pub slice_block: u32,
    pub site_alignment: u32,
    /// The biggest block of each record, enum and function type.
    pub biggest: Table<TypeId, u32>,
}

impl<'a> Layout<'a> {
    pub fn new(ast: &'a Ast, target: Target) -> Self {
        let (offsets, biggest) = (Table::filled(ast.fields.len(), 0), Table::filled(ast.types.len(), 0));
        let (slice_block, site_alignment) = (HEADER + abi::SLICE_BYTES as u32, target.alignment(abi::Site::FORM));
        let mut layout = Self { ast, target, offsets, sizes: Table::default(), slice_block, site_alignment, biggest };
        for (id, shape) in ast.shapes.iter() {
            let mut size = match shape.kind {
                ShapeKind::Variant => layout.bytes(Ty::I32),
                ShapeKind::Closure(_) => layout.bytes(Ty::Ptr),
                _ => 0,
            };
            let mut alignment = size.max(1);
            for field in shape.fields.ids::<FieldId>() {
                let ty = layout.stored(ast.fields[field].ty);
                alignment = alignment.max(layout.alignment(ty));
                layout.offsets[field] = size.next_multiple_of(layout.alignment(ty));
                size = layout.offsets[field] + layout.bytes(ty);
            }
            layout.sizes.push(size.next_multiple_of(alignment));
            layout.biggest[shape.ty] = layout.biggest[shape.ty].max(layout.block(id));
        }
        layout
    }

    /// The room that a value takes in an object.
    pub fn bytes(&self, ty: Ty) -> u32 {
        match ty {
            Ty::Void => 0,
            Ty::I1 | Ty::I8 => 1,
            Ty::I32 | Ty::Float => 4,
            Ty::I64 | Ty::Double => 8,
            Ty::I128 => 16,
            Ty::Ptr => abi::REFERENCE_BYTES as u32,
            Ty::Words(count) => 4 * count,
            Ty::Longs(count) => 8 * count,
        }
    }

    fn alignment(&self, ty: Ty) -> u32 {
        if let Ty::Words(_) = ty { 4 } else { self.bytes(ty).max(1) }
    }

    pub fn stored_bytes(&self, ty: TypeId) -> u32 {
        self.bytes(self.stored(ty))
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

    /// Whether an address leaves half of a header unfilled.
    pub fn is_narrow(&self) -> bool {
        self.target.pointer_bytes < HEADER
    }

    /// The type and the value of an object in static memory, from those of what follows its header.
    pub fn static_object(&self, header: impl Display, ty: &str, fields: &str) -> String {
        let [rest, zero] = if self.is_narrow() { [" i32,", " i32 0,"] } else { [""; 2] };
        format!("{{ ptr,{rest} {ty} }} {{ ptr {header},{zero} {ty} {fields} }}")
    }

    /// An object with its header. Even one with no fields takes room, so that its address is its own.
    pub fn block(&self, shape: ShapeId) -> u32 {
        HEADER + self.sizes[shape].max(1).next_multiple_of(8)
    }

    /// The storage that a caller lends for this outlet.
    pub fn loan(&self, outlet: &Outlet) -> u64 {
        match (self.ast.element(outlet.ty), outlet.shape.some()) {
            (Some(_), _) => self.slice_block.into(),
            (_, Some(shape)) => self.block(shape).into(),
            _ => self.biggest[outlet.ty].into(),
        }
    }

    /// From one row of a component's column to the next.
    pub fn stride(&self, shape: ShapeId) -> u32 {
        if self.ast.holds_references(shape) { self.block(shape) } else { self.sizes[shape].max(1) }
    }

    /// Puts arguments in the order in which LLVM passes them as C does.
    ///
    /// On x86-64 a struct that needs two registers goes whole on the stack if only one is left, where LLVM would split
    /// it. So the next integer, or else `filler`, moves in front to take that register.
    pub fn in_c_order<'t>(&self, mut args: Vec<Typed<'t>>, filler: Operand<'t>) -> Vec<Typed<'t>> {
        let registers = |arg: &Typed| match arg.ty {
            Ty::Float | Ty::Double => 0,
            Ty::Longs(count) => count,
            _ => 1,
        };
        let mut used = 0;
        let split = args.iter().position(|arg| {
            used += registers(arg);
            registers(arg) == 2 && Some(used - 1) == self.target.splitting_registers
        });
        if let Some(split) = split {
            let next = args[split..].iter().position(|arg| registers(arg) == 1);
            let taker = next.map_or(Ty::I64.of(filler), |next| args.remove(split + next));
            args.insert(split, taker);
        }
        args
    }

    /// LLVM's types for the structs of fence-abi that a program has constants of.
    pub fn struct_types(&self) -> String {
        use abi::*;
        let structs = [
            Origin::STRUCT,
            Bound::STRUCT,
            Call::STRUCT,
            Site::STRUCT,
            Type::STRUCT,
            Field::STRUCT,
            Column::STRUCT,
            Global::STRUCT,
            LineCount::STRUCT,
            Program::STRUCT,
        ];
        let definition = |own: &'static Struct| {
            let fields = own.fields.iter().map(|&(_, form)| form).chain(self.padding(own));
            format!("%{} = type {{ {} }}\n", own.name, commas(fields.map(|form| self.spell(form))))
        };
        structs.map(definition).concat()
    }

    /// A constant of one of those structs, with its type. A value has no type of its own, unless it is such a constant.
    pub fn record<T: Described>(&self, values: &[&dyn Display]) -> impl Display {
        assert_eq!(values.len(), T::STRUCT.fields.len(), "a constant of `{}` needs each field", T::STRUCT.name);
        fmt::from_fn(move |out| {
            write!(out, "%{} {{", T::STRUCT.name)?;
            for (index, (&(_, form), value)) in T::STRUCT.fields.iter().zip(values).enumerate() {
                out.write_str(if index == 0 { " " } else { ", " })?;
                match form {
                    Form::Struct(_) => value.fmt(out)?,
                    _ => write!(out, "{} {value}", self.spell(form))?,
                }
            }
            self.padding(T::STRUCT).try_for_each(|form| write!(out, ", {} 0", self.spell(form)))?;
            out.write_str(" }")
        })
    }

    pub fn site(&self, ty: Operand, origin: Operand, line: u32, kind: SiteKind) -> impl Display {
        fmt::from_fn(move |out| self.record::<abi::Site>(&[&ty, &origin, &line, &(kind as u32)]).fmt(out))
    }

    /// What brings a struct with a `repr(align)` up to its size, since LLVM's types have no alignment of their own.
    fn padding(&self, own: &'static Struct) -> impl Iterator<Item = Form> + use<> {
        let spare = self.target.bytes(Form::Struct(own)) - self.target.end_of(own, own.fields.len());
        std::iter::repeat_n(Form::Bits64, spare as usize / 8)
    }

    fn spell(&self, form: Form) -> impl Display {
        fmt::from_fn(move |out| match form {
            Form::Pointer => Ty::Ptr.fmt(out),
            Form::Word | Form::Bits32 | Form::Bits64 => write!(out, "i{}", self.target.bytes(form) * 8),
            Form::Array(..) => write!(out, "[{} x i8]", self.target.bytes(form)),
            Form::Struct(own) => write!(out, "%{}", own.name),
        })
    }
}
