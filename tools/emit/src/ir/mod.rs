//! LLVM's text, with no knowledge of Ludic: typed values, instructions, and the abstract operations that code calls.

mod builder;
mod operation;
mod scopes;
mod spell;
mod text;
mod value;

pub use builder::{Arith, Builder, Class, Conversion, Label, Labels, Odds, Test};
pub use operation::{Operation, Tally, home, tag};
pub use scopes::{Scopes, Subprogram, Variable};
pub(crate) use text::put;
pub use text::{CString, Escaped, commas};
pub use value::{Operand, Ty, Typed, TypedList};
