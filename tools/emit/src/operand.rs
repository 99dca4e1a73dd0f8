//! The words of LLVM's text: operands, types and quoted strings.

use std::fmt::{self, Display, Formatter, Write};

/// Appends to a `String`, which cannot fail.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $text, format_args!($($format)*));
    }};
}

pub(crate) use put;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand<'a> {
    /// Of an instruction that makes no value, or never runs.
    None,
    Temp(u32),
    /// A parameter or a stack slot.
    Named(&'static str, u32),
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

impl Operand<'_> {
    pub fn is_constant(self) -> bool {
        !matches!(self, Self::Temp(_) | Self::Named(..))
    }
}

impl Display for Operand<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Self::None => out.write_str("poison"),
            Self::Temp(number) => {
                out.write_char('%')?;
                out.write_str(itoa::Buffer::new().format(number))
            }
            Self::Named(prefix, number) => {
                out.write_str(prefix)?;
                out.write_str(itoa::Buffer::new().format(number))
            }
            Self::Int(number) => out.write_str(itoa::Buffer::new().format(number)),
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
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ty {
    Void,
    I1,
    I8,
    I32,
    I64,
    Float,
    Double,
    Ptr,
    /// A by-value aggregate of so many `i32`s.
    Words(u32),
    /// Such an aggregate as C passes it, in one or two registers.
    Longs(u32),
}

impl Ty {
    pub fn bytes(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::I1 | Self::I8 => 1,
            Self::I32 | Self::Float => 4,
            Self::I64 | Self::Double | Self::Ptr => 8,
            Self::Words(count) => 4 * count,
            Self::Longs(count) => 8 * count,
        }
    }

    pub fn alignment(self) -> u32 {
        if let Self::Words(_) = self { 4 } else { self.bytes().max(1) }
    }
}

impl Display for Ty {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Void => "void",
            Self::I1 => "i1",
            Self::I8 => "i8",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::Float => "float",
            Self::Double => "double",
            Self::Ptr => "ptr",
            Self::Words(count) => return write!(out, "[{count} x i32]"),
            Self::Longs(count) => return write!(out, "[{count} x i64]"),
        })
    }
}

/// Any bytes, as they stand between LLVM's quotes.
pub struct Escaped<T>(pub T);

impl<T: AsRef<[u8]>> Display for Escaped<T> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.0.as_ref().iter().try_for_each(|&byte| match byte {
            b'"' | b'\\' | ..b' ' | 0x7F.. => write!(out, "\\{byte:02X}"),
            _ => out.write_char(byte.into()),
        })
    }
}

/// The type and value of a zero-terminated constant.
pub struct CString<'a>(pub &'a str);

impl Display for CString<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "[{} x i8] c\"{}\\00\"", self.0.len() + 1, Escaped(self.0))
    }
}

/// Typed operands with commas between them.
pub struct Typed<'s, 'a>(pub &'s [(Ty, Operand<'a>)]);

impl Display for Typed<'_, '_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, (ty, operand))| {
            out.write_str(if index == 0 { "" } else { ", " })?;
            ty.fmt(out)?;
            out.write_char(' ')?;
            operand.fmt(out)
        })
    }
}

pub fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
