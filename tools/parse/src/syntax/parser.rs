//! The parser's cursor, and the pieces of grammar that the rest shares: lists, types, parameters and attributes.

use std::borrow::Cow;

use fence_schema::ast::{Binary, FileId, Span};
use smallvec::SmallVec;

use super::lexer::{Tok, Token, lex};
use super::*;
use crate::limits;

pub struct SyntaxError {
    pub span: Span,
    pub message: String,
}

pub(super) type Parsed<T> = Result<T, Box<SyntaxError>>;

/// What is being read, where that changes the grammar.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Dialect {
    #[default]
    Program,
    Prelude,
    Resource,
    QueryAttribute,
}

/// A file for the parser.
pub enum Input<'a> {
    Source(Cow<'a, [u8]>),
    Lexed(Lexed),
}

impl Input<'_> {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Source(source) => source.len(),
            Self::Lexed(lexed) => lexed.bytes,
        }
    }
}

/// Reads any number of files into one tree.
#[derive(Default)]
pub struct Parser {
    pub tree: Tree,
    pub symbols: Symbols,
    pub(super) dialect: Dialect,
    tokens: Vec<Token>,
    at: usize,
    fault: Option<String>,
    pub(super) depth: usize,
    /// The names that the current declaration has assigned to so far.
    pub(super) assigned: Vec<Sym>,
}

impl Parser {
    pub fn source(&mut self, input: Input, file: FileId, prelude: bool) -> Parsed<Vec<Decl>> {
        self.start(input, file, if prelude { Dialect::Prelude } else { Dialect::Program });
        self.file()
    }

    /// The `key { fields }` entries of a resource file.
    pub fn resource(&mut self, input: Input, file: FileId) -> Parsed<List<Part>> {
        self.start(input, file, Dialect::Resource);
        self.list_until(Tok::End, Self::part)
    }

    fn start(&mut self, input: Input, file: FileId, dialect: Dialect) {
        self.fault = match input {
            Input::Source(source) => lex(&source, file, &mut self.symbols, &mut self.tokens),
            Input::Lexed(lexed) => lexed.adopt(file, &mut self.symbols, &mut self.tokens),
        };
        (self.at, self.depth, self.dialect) = (0, 0, dialect);
    }

    pub(super) fn tok(&self) -> Tok {
        self.tokens[self.at].tok
    }

    pub(super) fn ahead(&self, count: usize) -> Tok {
        self.tokens.get(self.at + count).map_or(Tok::End, |token| token.tok)
    }

    pub(super) fn span(&self) -> Span {
        self.tokens[self.at].span
    }

    /// Moves on, but never past the last token.
    pub(super) fn bump(&mut self) {
        self.at += usize::from(self.at + 1 < self.tokens.len());
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, tok: Tok) -> bool {
        let found = self.tok() == tok;
        if found {
            self.bump();
        }
        found
    }

    pub(super) fn at_mark(&self, mark: u8) -> bool {
        matches!(self.tok(), Tok::Mark(found) if found == mark)
    }

    #[inline(always)]
    pub(super) fn eat_mark(&mut self, mark: u8) -> bool {
        self.eat(Tok::Mark(mark))
    }

    #[inline(always)]
    pub(super) fn eat_word(&mut self, word: Sym) -> bool {
        self.eat(Tok::Name(word))
    }

    pub(super) fn skip_lines(&mut self) {
        while matches!(self.tok(), Tok::Line) {
            self.bump();
        }
    }

    /// Takes `else`, and the newlines on either side, if it comes next.
    pub(super) fn eat_else(&mut self) -> bool {
        let before = self.at;
        self.skip_lines();
        let found = self.eat_word(sym::ELSE);
        if found {
            self.skip_lines()
        } else {
            self.at = before
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, tok: Tok) -> Parsed<()> {
        if self.eat(tok) { Ok(()) } else { self.lacks(tok) }
    }

    #[cold]
    fn lacks(&self, tok: Tok) -> Parsed<()> {
        self.expected(&self.describe(tok))
    }

    #[inline(always)]
    pub(super) fn mark(&mut self, mark: u8) -> Parsed<()> {
        self.expect(Tok::Mark(mark))
    }

    pub(super) fn word(&mut self, word: Sym) -> Parsed<()> {
        self.expect(Tok::Name(word))
    }

    pub(super) fn open_brace(&mut self) -> Parsed<()> {
        self.skip_lines();
        self.mark(b'{')
    }

    pub(super) fn name(&mut self) -> Parsed<Name> {
        let Token { tok: Tok::Name(sym), span } = self.tokens[self.at] else { return self.expected("a name") };
        self.bump();
        Ok(Name { sym, span })
    }

    pub(super) fn string(&mut self) -> Parsed<Sym> {
        let Tok::Str(text) = self.tok() else { return self.expected("a string in double quotes") };
        self.bump();
        Ok(text)
    }

    /// What follows `tok`, if that comes next.
    #[inline(always)]
    pub(super) fn after<T>(&mut self, tok: Tok, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.eat(tok) { item(self).map(Some) } else { Ok(None) }
    }

    pub(super) fn fail<T>(&self, span: Span, message: impl Into<String>) -> Parsed<T> {
        Err(Box::new(SyntaxError { span, message: message.into() }))
    }

    #[cold]
    pub(super) fn expected<T>(&self, what: &str) -> Parsed<T> {
        match (&self.fault, self.tok()) {
            (Some(fault), Tok::Bad) => self.fail(self.span(), fault),
            (_, found) => {
                let advice = retired::advice(&self.tokens, self.at, &self.symbols).map(|advice| format!(": {advice}"));
                self.fail(
                    self.span(),
                    format!("expected {what}, found {}{}", self.describe(found), advice.unwrap_or_default()),
                )
            }
        }
    }

    fn describe(&self, tok: Tok) -> String {
        match tok {
            Tok::Name(name) => format!("`{}`", self.symbols.text(name)),
            Tok::Int(_) | Tok::Long(_) | Tok::Decimal(_) => "a number".into(),
            Tok::Str(_) | Tok::TextKey => "a string".into(),
            Tok::Backtick => "a backtick".into(),
            Tok::Line => "the end of the line".into(),
            Tok::Op(op) => format!("`{}`", spell(op)),
            Tok::Assign(op) => format!("`{}=`", op.map_or("", spell)),
            Tok::Mark(mark) => format!("`{}`", char::from(mark)),
            Tok::DotDot => "`..`".into(),
            Tok::Arrow => "`->`".into(),
            Tok::FatArrow => "`=>`".into(),
            Tok::Bad | Tok::End => "the end of the file".into(),
        }
    }

    /// Counts one more level of nesting. The caller puts `depth` back.
    #[inline(always)]
    pub(super) fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > limits::NESTING { self.too_deep() } else { Ok(()) }
    }

    #[cold]
    fn too_deep(&self) -> Parsed<()> {
        self.fail(self.span(), format!("this nests deeper than the limit of {} levels", limits::NESTING))
    }

    /// Items up to `close`, with optional commas and newlines between them.
    pub(super) fn each_until(&mut self, close: Tok, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        loop {
            self.skip_lines();
            if self.eat(close) {
                return Ok(());
            }
            if self.tok() == Tok::End {
                return self.expect(close);
            }
            item(self)?;
            self.skip_lines();
            self.eat_mark(b',');
        }
    }

    fn list_until<T: Node + Copy>(
        &mut self,
        close: Tok,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<List<T>> {
        let mut items = SmallVec::<[T; 8]>::new();
        self.each_until(close, |parser| item(parser).map(|item| items.push(item)))?;
        Ok(self.tree.add_all(&items))
    }

    /// A list in the brackets that `open` starts.
    pub(super) fn list<T: Node + Copy>(
        &mut self,
        open: u8,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<List<T>> {
        if open == b'{' {
            self.skip_lines();
        }
        self.mark(open)?;
        self.list_until(Tok::Mark(closer(open)), item)
    }

    /// A list in `<` and `>`, if one comes next.
    pub(super) fn angled<T: Node + Copy>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<List<T>> {
        if !self.eat(Tok::Op(Binary::Lt)) {
            return Ok(List::EMPTY);
        }
        let mut items = SmallVec::<[T; 4]>::new();
        loop {
            let token = &mut self.tokens[self.at];
            match token.tok {
                Tok::Op(Binary::Gt) => self.bump(),
                Tok::Op(Binary::Shr) => token.tok = Tok::Op(Binary::Gt),
                Tok::Op(Binary::Ge) => token.tok = Tok::Assign(None),
                _ => {
                    items.push(item(self)?);
                    self.eat_mark(b',');
                    continue;
                }
            }
            return Ok(self.tree.add_all(&items));
        }
    }

    pub(super) fn type_expr(&mut self) -> Parsed<TypeRef> {
        self.descend()?;
        let span = self.span();
        let kind = match self.tok() {
            Tok::Mark(b'[') => {
                self.bump();
                self.mark(b']')?;
                TypeKind::Slice(self.type_expr()?)
            }
            Tok::Name(sym::FN) if self.ahead(1) == Tok::Mark(b'(') => {
                self.bump();
                TypeKind::Func(self.list(b'(', Self::type_expr)?, self.after(Tok::Arrow, Self::type_expr)?)
            }
            Tok::Name(name) => {
                self.bump();
                TypeKind::Named(name, self.angled(Self::type_expr)?)
            }
            _ => return self.expected("a type"),
        };
        self.depth -= 1;
        Ok(self.tree.add(TypeExpr { kind, span }))
    }

    /// Parameters in parentheses, if they come next. [`Self::with_body`] puts them in the tree.
    pub(super) fn params(&mut self, needed: bool) -> Parsed<Vec<Param>> {
        let mut params = Vec::new();
        if needed || self.at_mark(b'(') {
            self.mark(b'(')?;
            self.each_until(Tok::Mark(b')'), |parser| {
                let name = parser.name()?;
                parser.mark(b':')?;
                let (mutable, ty) = (parser.eat_word(sym::MUT), parser.type_expr()?);
                let default = parser.after(Tok::Assign(None), Self::expr)?;
                params.push(Param { name, mutable, assigned: false, ty, default });
                Ok(())
            })?;
        }
        Ok(params)
    }

    pub(super) fn with_body(
        &mut self,
        name: Name,
        mut params: Vec<Param>,
        result: Option<TypeRef>,
    ) -> Parsed<Function> {
        let before = self.assigned.len();
        let body = self.block()?;
        params.iter_mut().for_each(|param| param.assigned = self.assigned[before..].contains(&param.name.sym));
        let params = self.tree.add_all(&params);
        Ok(Function { name, type_params: List::EMPTY, params, result, body, is_unsafe: false, symbol: None })
    }

    /// Adds the attributes that come next to `attrs`.
    pub(super) fn more_attrs(&mut self, attrs: &mut Vec<Attr>) -> Parsed<()> {
        while self.eat_mark(b'@') {
            attrs.push(self.attr()?);
            self.skip_lines();
        }
        Ok(())
    }

    pub(super) fn attrs(&mut self) -> Parsed<List<Attr>> {
        let mut attrs = Vec::new();
        self.more_attrs(&mut attrs)?;
        Ok(self.tree.add_all(&attrs))
    }

    fn attr(&mut self) -> Parsed<Attr> {
        let mut attr = Attr { name: self.name()?, args: List::EMPTY, opaque: false };
        if !self.at_mark(b'(') {
            return Ok(attr);
        }
        let before = (self.at, self.depth, self.dialect);
        if attr.name.sym == sym::QUERIES {
            self.dialect = Dialect::QueryAttribute;
            attr.args = self.args()?;
            self.dialect = before.2;
        } else if let Ok(args) = self.args() {
            attr.args = args;
        } else {
            (self.at, self.depth, self.dialect) = before;
            self.skip_balanced(b'(')?;
            attr.opaque = true;
        }
        Ok(attr)
    }

    /// Skips from `open` to the bracket that closes it.
    pub(super) fn skip_balanced(&mut self, open: u8) -> Parsed<()> {
        self.mark(open)?;
        let mut depth = 1usize;
        while depth > 0 {
            match self.tok() {
                Tok::Mark(mark) if mark == open => depth += 1,
                Tok::Mark(mark) if mark == closer(open) => depth -= 1,
                Tok::End | Tok::Bad => return self.mark(closer(open)),
                _ => {}
            }
            self.bump();
        }
        Ok(())
    }
}

/// Whether a file has a `program Name {` line, whatever else is wrong with it.
pub fn holds_program(source: &[u8]) -> bool {
    let mut tokens = Vec::new();
    lex(source, FileId::of(0), &mut Symbols::default(), &mut tokens);
    let toks: Vec<Tok> = tokens.iter().map(|token| token.tok).collect();
    toks.windows(3).any(|toks| matches!(toks, [Tok::Name(sym::PROGRAM), Tok::Name(_), Tok::Mark(b'{') | Tok::Line]))
}

fn closer(open: u8) -> u8 {
    match open {
        b'(' => b')',
        b'[' => b']',
        _ => b'}',
    }
}

/// An operator as it is written.
pub fn spell(op: Binary) -> &'static str {
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">="][op as usize]
}
