//! Places in the source, and operators. The compiler shares these types with its artifacts, and the runtime, which
//! reads `.lres` files, has plain twins of them.

#[cfg(feature = "artifact")]
pub use fence_schema::ast::{Binary, FileId, Span};
#[cfg(not(feature = "artifact"))]
pub use plain::{Binary, FileId, Span};

#[cfg(not(feature = "artifact"))]
mod plain {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FileId(u16);

    impl FileId {
        pub const fn of(number: u32) -> Self {
            Self(number as u16)
        }
    }

    /// Lines and columns count from 1, and columns count characters.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Span {
        file: FileId,
        col: u16,
        line: u32,
    }

    impl Span {
        pub fn new(file: FileId, line: u32, col: u32) -> Self {
            Self { file, col: col.try_into().unwrap_or(u16::MAX), line }
        }

        pub fn line(self) -> u32 {
            self.line
        }

        pub fn col(self) -> u32 {
            self.col.into()
        }
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Binary {
        Add,
        Sub,
        Mul,
        Div,
        Rem,
        And,
        Or,
        Xor,
        Shl,
        Shr,
        Eq,
        Ne,
        Lt,
        Le,
        Gt,
        Ge,
    }
}
