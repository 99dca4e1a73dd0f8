//! Operands and their types.

use std::fmt::{self, Write};

use super::spell::{Spell, displayed};

displayed!(Operand<'_>, Ty, Typed<'_>, TypedList<'_, '_>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand<'a> {
    /// Of an instruction that makes no value, or never runs.
    None,
    Temp(u32),
    /// A parameter or a stack slot.
    Named(&'static str, u32),
    Bool(bool),
    Int(i64),
    /// The bits of a `double`, which is also how LLVM spells a `float`.
    Real(u64),
    Null,
    Zeros,
    /// So many bytes into a global.
    Symbol(&'a str, u32),
    /// A function's own constant: the function's hash, and a number.
    Private(u64, u32),
}

impl Spell for Operand<'_> {
    fn spell(&self, out: &mut impl Write) -> fmt::Result {
        match *self {
            Self::None => out.write_str("poison"),
            Self::Temp(number) => ('%', number).spell(out),
            Self::Named(prefix, number) => (prefix, number).spell(out),
            Self::Bool(truth) => out.write_str(if truth { "true" } else { "false" }),
            Self::Int(number) => number.spell(out),
            Self::Real(bits) => write!(out, "0x{bits:016X}"),
            Self::Null => out.write_str("null"),
            Self::Zeros => out.write_str("zeroinitializer"),
            Self::Symbol(name, 0) => out.write_str(name),
            Self::Symbol(name, offset) => write!(out, "getelementptr inbounds (i8, ptr {name}, i64 {offset})"),
            Self::Private(func, number) => write!(out, "@k{func:x}.{number}"),
        }
    }
}

/// An LLVM type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    I1,
    I8,
    I32,
    I64,
    I128,
    Float,
    Double,
    Ptr,
    /// A by-value aggregate of so many `i32`s.
    Words(u32),
    /// Such an aggregate as C passes it, in one or two registers.
    Longs(u32),
}

impl Ty {
    pub fn is_real(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub const fn of(self, operand: Operand) -> Typed {
        Typed { ty: self, operand }
    }

    pub fn int(self, number: impl Into<i64>) -> Typed<'static> {
        self.of(Operand::Int(number.into()))
    }

    pub fn real(self, number: f64) -> Typed<'static> {
        self.of(Operand::Real(number.to_bits()))
    }

    pub const fn named(self, prefix: &'static str, number: u32) -> Typed<'static> {
        self.of(Operand::Named(prefix, number))
    }
}

impl Spell for Ty {
    fn spell(&self, out: &mut impl Write) -> fmt::Result {
        match self {
            Self::Void => out.write_str("void"),
            Self::I1 => out.write_str("i1"),
            Self::I8 => out.write_str("i8"),
            Self::I32 => out.write_str("i32"),
            Self::I64 => out.write_str("i64"),
            Self::I128 => out.write_str("i128"),
            Self::Float => out.write_str("float"),
            Self::Double => out.write_str("double"),
            Self::Ptr => out.write_str("ptr"),
            Self::Words(count) => write!(out, "[{count} x i32]"),
            Self::Longs(count) => write!(out, "[{count} x i64]"),
        }
    }
}

/// An operand with its type, which is what every instruction takes and gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Typed<'a> {
    pub ty: Ty,
    pub operand: Operand<'a>,
}

impl<'a> Typed<'a> {
    pub const NONE: Self = Ty::Void.of(Operand::None);
    pub const NULL: Self = Ty::Ptr.of(Operand::Null);
    pub const TRUE: Self = Ty::I1.of(Operand::Bool(true));
    pub const FALSE: Self = Ty::I1.of(Operand::Bool(false));

    pub fn symbol(name: &'a str) -> Self {
        Ty::Ptr.of(Operand::Symbol(name, 0))
    }

    pub fn is_constant(self) -> bool {
        !matches!(self.operand, Operand::Temp(_) | Operand::Named(..))
    }

    /// Whether one instruction may take both. What was never made has no type.
    pub fn suits(self, other: Typed) -> bool {
        self.ty == other.ty || self.ty == Ty::Void || other.ty == Ty::Void
    }

    pub fn as_int(self) -> Option<i64> {
        if let Operand::Int(number) = self.operand { Some(number) } else { None }
    }
}

impl Spell for Typed<'_> {
    fn spell(&self, out: &mut impl Write) -> fmt::Result {
        (self.ty, ' ', self.operand).spell(out)
    }
}

/// Typed operands with commas between them.
pub struct TypedList<'s, 'a>(pub &'s [Typed<'a>]);

impl Spell for TypedList<'_, '_> {
    fn spell(&self, out: &mut impl Write) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(
            |(index, value)| {
                if index == 0 { value.spell(out) } else { (", ", *value).spell(out) }
            },
        )
    }
}
