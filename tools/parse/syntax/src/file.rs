//! One file, read by itself.

use std::ops::Range;

use crate::handle::List;
use crate::lexer::Lexer;
use crate::nodes::{Decl, Initializer};
use crate::parser::{Dialect, Extent, Input, Parser, SyntaxError};
use crate::place::{FileId, Span};
use crate::symbols::{Symbols, sym};
use crate::token::{Lexeme, LexemeKind, Tok};
use crate::tree::Tree;

/// All that there is to know of a file's syntax.
pub struct File {
    pub tree: Tree,
    pub symbols: Symbols,
    /// Tokens and trivia, in order. Together they are the source.
    pub lexemes: Vec<Lexeme>,
    /// The bytes of each construct. An inner one comes before the one around it.
    pub extents: Vec<Extent>,
    pub decls: Vec<Decl>,
    /// What a resource file has in place of declarations.
    pub rows: List<Initializer>,
    pub errors: Vec<SyntaxError>,
}

impl File {
    pub fn parse(source: &[u8], dialect: Dialect) -> Self {
        let (mut tree, mut symbols, mut lexemes, mut tokens) = Default::default();
        Lexer::new(source, FileId::of(0), &mut symbols, &mut tokens).keeping(&mut lexemes).run();
        let mut parser = Parser::new(&mut tree, &mut symbols);
        (parser.tokens, parser.dialect, parser.extents) = (tokens, dialect, Some(Vec::new()));
        let (decls, rows) = match dialect {
            Dialect::Resource => (Vec::new(), parser.rows()),
            _ => (parser.file(), List::EMPTY),
        };
        let is_token = |lexeme: &&Lexeme| matches!(lexeme.kind, LexemeKind::Token(..));
        let tokens: Vec<&Lexeme> = lexemes.iter().filter(is_token).collect();
        let extent = |(construct, taken): (_, Range<usize>)| Extent {
            construct,
            bytes: tokens[taken.start].bytes.start..tokens[taken.end - 1].bytes.end,
        };
        let extents = parser.extents.take().into_iter().flatten().map(extent).collect();
        let errors = parser.faults.errors;
        Self { tree, symbols, lexemes, extents, decls, rows, errors }
    }

    /// The bytes of the token that a node's span or an error's points at.
    pub fn token_at(&self, span: Span) -> Option<Range<usize>> {
        let is_it = |lexeme: &&Lexeme| matches!(lexeme.kind, LexemeKind::Token(_, own) if own == span);
        self.lexemes.iter().find(is_it).map(|lexeme| lexeme.bytes.clone())
    }

    /// The constructs that hold this byte, the innermost first.
    pub fn around(&self, byte: usize) -> impl Iterator<Item = &Extent> {
        self.extents.iter().filter(move |extent| extent.bytes.contains(&byte))
    }
}

/// The `key { fields }` entries of a `.lres` file, for a reader that needs no trivia.
pub struct Rows {
    pub tree: Tree,
    pub symbols: Symbols,
    pub rows: List<Initializer>,
    pub errors: Vec<SyntaxError>,
}

impl Rows {
    pub fn parse(source: &[u8]) -> Self {
        let (mut tree, mut symbols) = Default::default();
        let (rows, faults) = Parser::new(&mut tree, &mut symbols).resource(Input::Source(source.into()), FileId::of(0));
        Self { tree, symbols, rows, errors: faults.errors }
    }
}

/// Whether a file has a `program Name {` line, whatever else is wrong with it.
pub fn holds_program(source: &[u8]) -> bool {
    let mut tokens = Vec::new();
    Lexer::new(source, FileId::of(0), &mut Symbols::default(), &mut tokens).run();
    let toks: Vec<Tok> = tokens.iter().map(|token| token.tok).collect();
    toks.windows(3).any(|toks| matches!(toks, [Tok::Name(sym::PROGRAM), Tok::Name(_), Tok::Mark(b'{') | Tok::Line]))
}
