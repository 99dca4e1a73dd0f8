//! Source text to a syntax tree.
//!
//! Invariant: the tree nests no deeper than [`crate::limits::NESTING`], but for the left operands of a chain of binary
//! operators. This module knows no names, types or files.

mod decl;
mod expr;
mod lexer;
mod parser;
mod retired;
mod stmt;
mod symbols;
mod tree;

pub use lexer::{Lexed, lookalike, text_of};
pub use parser::{Input, Parser, SyntaxError, holds_program, spell};
pub use symbols::{Sym, Symbols, sym};
pub use tree::*;
