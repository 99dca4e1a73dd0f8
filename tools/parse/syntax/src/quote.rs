//! Syntax that nobody wrote, made from a template in Ludic.
//!
//! In a template, `$word` stands for what [`Quote::with`] gave that word. One that was given nothing is a name that no
//! program can write, so it clashes with none. The user's own text only ever goes in as a [`Splice`].

use crate::handle::List;
use crate::lexer::Lexer;
use crate::nodes::{Block, Decl, ExprId, FieldDecl, Name, TypeRef};
use crate::parser::{Dialect, Parsed, Parser, Splice};
use crate::place::{FileId, Span};
use crate::symbols::{Sym, Symbols};
use crate::token::Tok;
use crate::tree::Tree;

pub struct Quote<'a> {
    parser: Parser<'a>,
    span: Span,
    words: Vec<Sym>,
}

macro_rules! splice_from {
    ($($variant:ident($node:ty))*) => {$(
        impl From<$node> for Splice {
            fn from(node: $node) -> Self {
                Self::$variant(node)
            }
        }
    )*};
}

splice_from!(Name(Name) Expr(ExprId) Type(TypeRef) Statements(Block) Int(i32));

impl<'a> Quote<'a> {
    /// All that the template itself spells stands at `span`: its names are resolved from there, and its errors shown there.
    pub fn new(tree: &'a mut Tree, symbols: &'a mut Symbols, span: Span) -> Self {
        Self { parser: Parser::new(tree, symbols), span, words: Vec::new() }
    }

    pub fn with(mut self, word: &str, splice: impl Into<Splice>) -> Self {
        self.words.push(self.parser.symbols.intern(format!("${word}")));
        self.parser.splices.push(splice.into());
        self
    }

    /// Has `$word` stand for the name `text`, which may hold any characters.
    pub fn with_name(self, word: &str, text: &str) -> Self {
        let name = Name { sym: self.parser.symbols.intern(text), span: self.span };
        self.with(word, name)
    }

    pub fn decls(self, template: &'static str) -> Vec<Decl> {
        self.parse(template, |parser| Ok(parser.file()))
    }

    pub fn decl(self, template: &'static str) -> Decl {
        self.parse(template, Parser::decl)
    }

    /// The template is a block, with its braces.
    pub fn block(self, template: &'static str) -> Block {
        self.parse(template, Parser::block)
    }

    pub fn expr(self, template: &'static str) -> ExprId {
        self.parse(template, Parser::expr)
    }

    pub fn ty(self, template: &'static str) -> TypeRef {
        self.parse(template, Parser::type_expr)
    }

    /// The template is the braces of a record's declaration.
    pub fn fields(self, template: &'static str) -> List<FieldDecl> {
        self.parse(template, Parser::fields)
    }

    /// Panics if the template is wrong, which no input can bring about.
    fn parse<T>(self, template: &'static str, rule: impl FnOnce(&mut Parser<'a>) -> Parsed<T>) -> T {
        let Self { mut parser, span, words } = self;
        Lexer::new(template.as_bytes(), FileId::of(0), parser.symbols, &mut parser.tokens).of_template().run();
        for token in &mut parser.tokens {
            token.span = span;
            if let Some(index) = words.iter().position(|&word| token.tok == Tok::Name(word)) {
                token.tok = match parser.splices[index] {
                    Splice::Int(value) => Tok::Int(value),
                    Splice::Text(text) => Tok::Str(text),
                    _ => Tok::Spliced(index as u32),
                };
            }
        }
        parser.dialect = Dialect::Prelude;
        let parsed = rule(&mut parser).and_then(|node| parser.expect(Tok::End).map(|()| node));
        match (parsed, parser.faults.errors.first()) {
            (Ok(node), None) => node,
            (_, error) => panic!("the compiler's template `{template}` is wrong: {error:?}"),
        }
    }
}
