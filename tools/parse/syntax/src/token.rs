//! Tokens, and the trivia between them.

use std::ops::Range;

use crate::place::{Binary, Span};
use crate::symbols::Sym;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tok {
    Name(Sym),
    Int(i32),
    /// Its eight bytes, interned to keep tokens small.
    Long(Sym),
    Decimal(Sym),
    Str(Sym),
    /// Its marker byte, and then its name.
    TextKey(Sym),
    /// Between two of these come `Str` pieces, and holes in `{` and `}`.
    Backtick,
    /// A newline or `;`.
    Line,
    Op(Binary),
    /// `=`, or an operator and `=`.
    Assign(Option<Binary>),
    /// One of `( ) [ ] { } , : . @ ~`.
    Mark(u8),
    DotDot,
    Arrow,
    FatArrow,
    /// Bytes that are no token, and the message for them.
    Bad(Sym),
    /// In a template, this one of the parser's splices.
    Spliced(u32),
    End,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub tok: Tok,
    pub span: Span,
}

const _: () = assert!(size_of::<Token>() == 16);

/// A token or a piece of trivia, and its bytes in the source.
#[derive(Clone, Debug)]
pub struct Lexeme {
    pub kind: LexemeKind,
    pub bytes: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LexemeKind {
    Token(Tok, Span),
    /// Spaces, tabs and carriage returns.
    Space,
    /// From its `#` to just before the line's end.
    Comment,
    ByteOrderMark,
}

/// An operator as it is written.
pub fn spell(op: Binary) -> &'static str {
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">="][op as usize]
}
