//! Ludic source to tokens, a tree and errors. It knows no names, types or other files.
//!
//! Invariants: parsing never fails, and the lexemes of a [`File`] cover each of its bytes once, whatever they are. A
//! tree nests no deeper than [`NESTING`], but for the left operands of a chain of binary operators.
//!
//! [`File`] reads one file with its trivia and ranges, for a formatter or an editor. [`Rows`] reads a `.lres` file.
//! The compiler uses [`Parser`] itself, to put many files in one [`Tree`] and keep no trivia. [`Quote`] makes syntax
//! from a template. `recovery` has the rules for going on after an error.

mod common;
mod component;
mod decl;
mod encoding;
mod expr;
mod file;
mod handle;
mod lexer;
mod nodes;
mod parser;
mod place;
mod quote;
mod recovery;
mod retired;
mod stmt;
mod symbols;
mod token;
mod tree;
mod widgets;

pub use encoding::{lookalike, text_of};
pub use file::{File, Rows, holds_program};
pub use handle::{Id, List};
pub use lexer::Lexed;
pub use nodes::*;
pub use parser::{Construct, Dialect, Extent, Faults, Input, NESTING, Parser, Splice, SyntaxError};
pub use place::{Binary, FileId, Span};
pub use quote::Quote;
pub use recovery::MOST_ERRORS;
pub use symbols::{Sym, Symbols, basic_types, keywords, sym};
pub use token::{Lexeme, LexemeKind, Tok, spell};
pub use tree::{Node, Tree};
