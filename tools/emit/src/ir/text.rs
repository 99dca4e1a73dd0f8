//! Quoted strings and lists.

use std::fmt::{self, Display, Formatter, Write};

/// Appends to a `String`, which cannot fail.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $text, format_args!($($format)*));
    }};
}

pub(crate) use put;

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

pub fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
