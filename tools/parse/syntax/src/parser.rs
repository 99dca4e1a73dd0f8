//! The parser's cursor over tokens, and what it notes on the way: errors, and the extents of constructs.

use std::borrow::Cow;
use std::ops::Range;

use crate::handle::List;
use crate::lexer::{Lexed, Lexer};
use crate::nodes::{Block, Decl, ExprId, Initializer, Name, TypeRef};
use crate::place::{FileId, Span};
use crate::retired;
use crate::symbols::{Sym, Symbols, sym};
use crate::token::{Tok, Token, spell};
use crate::tree::Tree;

/// The most blocks, brackets, types and prefix operators within one another.
pub const NESTING: usize = 1000;

#[derive(Debug)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
}

/// What was wrong with a file.
#[derive(Default)]
pub struct Faults {
    pub errors: Vec<SyntaxError>,
    /// The names that the text which was skipped may have declared.
    pub lost_names: Vec<Sym>,
    /// So much was lost that what did parse cannot be judged.
    pub is_partial: bool,
}

/// The error has been noted.
#[derive(Clone, Copy)]
pub(crate) struct Failed;

pub(crate) type Parsed<T> = Result<T, Failed>;

/// A construct, and its bytes from the first of its tokens to the last.
#[derive(Clone)]
pub struct Extent {
    pub construct: Construct,
    pub bytes: Range<usize>,
}

#[derive(Clone, Copy)]
pub enum Construct {
    /// With its attributes. A namespace's member and a scene's part count too.
    Declaration,
    Attribute,
    /// One of a list: an argument, parameter, field, variant, element, arm or row.
    Item,
    /// Type parameters or arguments, with their `<` and `>`.
    Angled,
    Block,
    Statement,
    Expr(ExprId),
    Type(TypeRef),
    /// What an error made the parser pass over.
    Skipped,
}

/// What a word of a template stands for.
#[derive(Clone, Copy)]
pub enum Splice {
    /// The name keeps its own span, and is never a keyword.
    Name(Name),
    Expr(ExprId),
    Type(TypeRef),
    /// The statements join the block that the word stands in.
    Statements(Block),
    Int(i32),
    /// A string literal.
    Text(Sym),
}

/// What is being read, where that changes the grammar.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Program,
    Prelude,
    Resource,
    /// The arguments of `@Queries`.
    QueryAttribute,
}

/// A file for the parser.
pub enum Input<'a> {
    Source(Cow<'a, [u8]>),
    Lexed(Lexed),
    /// Some whole lines of a file, and the number of the first.
    Lines(&'a [u8], u32),
}

impl Input<'_> {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Source(source) => source.len(),
            Self::Lines(source, _) => source.len(),
            Self::Lexed(lexed) => lexed.bytes,
        }
    }
}

/// Reads one file into a tree, which may hold others.
pub struct Parser<'a> {
    pub(crate) tree: &'a mut Tree,
    pub(crate) symbols: &'a mut Symbols,
    pub(crate) dialect: Dialect,
    pub(crate) tokens: Vec<Token>,
    pub(crate) at: usize,
    pub(crate) depth: usize,
    /// The names that the current declaration has assigned to so far.
    pub(crate) assigned: Vec<Sym>,
    pub(crate) splices: Vec<Splice>,
    /// The tokens of each construct, if those are wanted.
    pub(crate) extents: Option<Vec<(Construct, Range<usize>)>>,
    pub(crate) faults: Faults,
    /// How many times the parser has had to skip.
    pub(crate) failures: usize,
    /// The first token of the declaration that is being read, and the column at which its line starts.
    pub(crate) declaration: usize,
    pub(crate) margin: u32,
    /// A `}` is missing, and all that is open is being closed.
    pub(crate) unwinding: bool,
    /// An error has shown that the braces do not match, so that needs no second one.
    pub(crate) unbalanced: bool,
    /// An error would only mean that another rule applies.
    pub(crate) is_guessing: bool,
}

impl<'a> Parser<'a> {
    pub fn new(tree: &'a mut Tree, symbols: &'a mut Symbols) -> Self {
        let (dialect, tokens, at, depth, assigned, splices, extents, faults) = Default::default();
        let (failures, declaration, margin, unwinding, unbalanced, is_guessing) = Default::default();
        Self {
            tree,
            symbols,
            dialect,
            tokens,
            at,
            depth,
            assigned,
            splices,
            extents,
            faults,
            failures,
            declaration,
            margin,
            unwinding,
            unbalanced,
            is_guessing,
        }
    }

    pub fn source(mut self, input: Input, file: FileId, dialect: Dialect) -> (Vec<Decl>, Faults) {
        self.start(input, file, dialect);
        (self.file(), self.faults)
    }

    /// The `key { fields }` entries of a resource file.
    pub fn resource(mut self, input: Input, file: FileId) -> (List<Initializer>, Faults) {
        self.start(input, file, Dialect::Resource);
        (self.rows(), self.faults)
    }

    fn start(&mut self, input: Input, file: FileId, dialect: Dialect) {
        match input {
            Input::Source(source) => {
                self.tokens.reserve(source.len() / 3);
                Lexer::new(&source, file, self.symbols, &mut self.tokens).run()
            }
            Input::Lines(source, first) => {
                Lexer::new(source, file, self.symbols, &mut self.tokens).at_line(first).run()
            }
            Input::Lexed(lexed) => lexed.adopt(file, self.symbols, &mut self.tokens),
        }
        self.dialect = dialect;
    }

    /// Notes that the tokens from `first` to the last one taken are this construct.
    #[inline(always)]
    pub(crate) fn note(&mut self, construct: Construct, first: usize) {
        if let Some(extents) = &mut self.extents
            && first < self.at
        {
            extents.push((construct, first..self.at));
        }
    }

    pub(crate) fn tok(&self) -> Tok {
        self.tokens[self.at].tok
    }

    pub(crate) fn ahead(&self, count: usize) -> Tok {
        self.tokens.get(self.at + count).map_or(Tok::End, |token| token.tok)
    }

    pub(crate) fn span(&self) -> Span {
        self.tokens[self.at].span
    }

    /// Moves on, but never past the last token.
    pub(crate) fn bump(&mut self) {
        self.at += usize::from(self.at + 1 < self.tokens.len());
    }

    #[inline(always)]
    pub(crate) fn eat(&mut self, tok: Tok) -> bool {
        let found = self.tok() == tok;
        if found {
            self.bump();
        }
        found
    }

    pub(crate) fn at_mark(&self, mark: u8) -> bool {
        matches!(self.tok(), Tok::Mark(found) if found == mark)
    }

    #[inline(always)]
    pub(crate) fn eat_mark(&mut self, mark: u8) -> bool {
        self.eat(Tok::Mark(mark))
    }

    #[inline(always)]
    pub(crate) fn eat_word(&mut self, word: Sym) -> bool {
        self.eat(Tok::Name(word))
    }

    pub(crate) fn skip_lines(&mut self) {
        while matches!(self.tok(), Tok::Line) {
            self.bump();
        }
    }

    /// Takes `else`, and the newlines on either side, if it comes next.
    pub(crate) fn eat_else(&mut self) -> bool {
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
    pub(crate) fn expect(&mut self, tok: Tok) -> Parsed<()> {
        if self.eat(tok) { Ok(()) } else { self.lacks(tok) }
    }

    #[cold]
    fn lacks(&mut self, tok: Tok) -> Parsed<()> {
        self.expected(&self.describe(tok))
    }

    #[inline(always)]
    pub(crate) fn mark(&mut self, mark: u8) -> Parsed<()> {
        self.expect(Tok::Mark(mark))
    }

    pub(crate) fn word(&mut self, word: Sym) -> Parsed<()> {
        self.expect(Tok::Name(word))
    }

    pub(crate) fn open_brace(&mut self) -> Parsed<()> {
        self.skip_lines();
        self.mark(b'{')
    }

    pub(crate) fn name(&mut self) -> Parsed<Name> {
        let name = match self.tokens[self.at] {
            Token { tok: Tok::Name(sym), span } => Name { sym, span },
            _ if let Some(Splice::Name(name)) = self.splice() => name,
            _ => return self.expected("a name"),
        };
        self.bump();
        Ok(name)
    }

    pub(crate) fn splice(&self) -> Option<Splice> {
        if let Tok::Spliced(index) = self.tok() { Some(self.splices[index as usize]) } else { None }
    }

    pub(crate) fn string(&mut self) -> Parsed<Sym> {
        let Tok::Str(text) = self.tok() else { return self.expected("a string in double quotes") };
        self.bump();
        Ok(text)
    }

    /// What follows `tok`, if that comes next.
    #[inline(always)]
    pub(crate) fn after<T>(&mut self, tok: Tok, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.eat(tok) { item(self).map(Some) } else { Ok(None) }
    }

    /// Notes an error, unless an earlier one is likely its cause.
    #[cold]
    pub(crate) fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Parsed<T> {
        let is_new = self.faults.errors.last().is_none_or(|last| last.span.line() < span.line());
        if is_new && !self.unwinding && !(self.unbalanced && matches!(self.tok(), Tok::End | Tok::Mark(b'}'))) {
            self.faults.errors.push(SyntaxError { span, message: message.into() });
        }
        Err(Failed)
    }

    #[cold]
    pub(crate) fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        let message = match self.tok() {
            Tok::Bad(message) => self.symbols.text(message).into(),
            found => {
                let advice = retired::advice(&self.tokens, self.at, self.symbols).map(|advice| format!(": {advice}"));
                format!("expected {what}, found {}{}", self.describe(found), advice.unwrap_or_default())
            }
        };
        self.fail(self.span(), message)
    }

    fn describe(&self, tok: Tok) -> String {
        match tok {
            Tok::Name(name) => format!("`{}`", self.symbols.text(name)),
            Tok::Int(_) | Tok::Long(_) | Tok::Decimal(_) => "a number".into(),
            Tok::Str(_) | Tok::TextKey(_) => "a string".into(),
            Tok::Backtick => "a backtick".into(),
            Tok::Line => "the end of the line".into(),
            Tok::Op(op) => format!("`{}`", spell(op)),
            Tok::Assign(op) => format!("`{}=`", op.map_or("", spell)),
            Tok::Mark(mark) => format!("`{}`", char::from(mark)),
            Tok::DotDot => "`..`".into(),
            Tok::Arrow => "`->`".into(),
            Tok::FatArrow => "`=>`".into(),
            Tok::Spliced(_) => "a splice".into(),
            Tok::Bad(_) | Tok::End => "the end of the file".into(),
        }
    }

    /// Counts one more level of nesting. The caller puts `depth` back.
    #[inline(always)]
    pub(crate) fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > NESTING { self.too_deep() } else { Ok(()) }
    }

    #[cold]
    fn too_deep(&mut self) -> Parsed<()> {
        self.fail(self.span(), format!("this nests deeper than the limit of {} levels", NESTING))
    }
}
