//! The program's files as they were written.

use std::ops::Range;

use fence_check::Checker;
use fence_syntax::*;
use rustc_hash::FxHashMap;

use super::json::{Json, object, sorted};

/// One file. Its tree and symbols are its own, and its spans name no file.
pub struct Page<'a> {
    pub id: FileId,
    pub path: &'a str,
    /// Empty if it is in none.
    pub module: &'a str,
    pub tree: Tree,
    pub decls: Vec<Decl>,
    symbols: Symbols,
    source: Vec<u8>,
    bytes_of_exprs: FxHashMap<u32, Range<usize>>,
    /// By line: each comment's bytes, and whether it is alone there.
    comments: FxHashMap<u32, (Range<usize>, bool)>,
}

pub struct Pages<'a, 's> {
    pub cx: &'a Checker<'s>,
    /// Indexed by `FileId`, without the prelude.
    pub all: Vec<Page<'s>>,
    /// The page and the place in it of each declaration, by its name.
    by_name: FxHashMap<String, Vec<(usize, usize)>>,
}

impl<'a, 's> Pages<'a, 's> {
    pub fn read(cx: &'a Checker<'s>) -> Self {
        let own = cx.src.files.iter().take_while(|file| !file.prelude);
        let all: Vec<Page> = (0..).zip(own).map(|(id, _)| Page::read(cx, FileId::of(id))).collect();
        let mut by_name = FxHashMap::<String, Vec<_>>::default();
        for (number, page) in all.iter().enumerate() {
            for (place, name) in page.decls.iter().enumerate().filter_map(|(place, decl)| Some((place, decl.name()?))) {
                by_name.entry(page.text(name).into()).or_default().push((number, place));
            }
        }
        Self { cx, all, by_name }
    }

    pub fn decls(&self) -> impl Iterator<Item = (&Page<'s>, &Decl)> {
        self.all.iter().flat_map(|page| page.decls.iter().map(move |decl| (page, decl)))
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = (&Page<'s>, &Decl)> {
        let places = self.by_name.get(name).into_iter().flatten();
        places.map(|&(page, place)| (&self.all[page], &self.all[page].decls[place]))
    }

    /// The record that a name means in `from`'s module.
    pub fn record(&self, from: &Page, name: &str) -> Option<(&Page<'s>, &Decl, &Record)> {
        let records = self.named(name).filter_map(|(page, decl)| match &decl.kind {
            DeclKind::Record(record) => Some((page, decl, record)),
            _ => None,
        });
        records.min_by_key(|(page, decl, _)| (page.module != from.module, !decl.exported))
    }

    /// What `describe` says of each declaration, after its name. The list is in order of names, and then of places.
    pub fn by_name(&self, describe: impl Fn(&Page, &Decl) -> Option<(Name, Json)>) -> Json {
        sorted(self.decls().filter_map(|(page, decl)| {
            let (name, rest) = describe(page, decl)?;
            Some(((page.text(name), page.order(name.span)), object! { name: page.text(name) }.and(rest)))
        }))
    }
}

impl<'s> Page<'s> {
    fn read(cx: &Checker<'s>, id: FileId) -> Self {
        let (about, source) = (cx.src.file(id), cx.src.read_again(id));
        let dialect = if about.resource { Dialect::Resource } else { Dialect::Program };
        let File { tree, symbols, lexemes, extents, decls, .. } = File::parse(&source, dialect);
        let of_expr = |Extent { construct, bytes }| match construct {
            Construct::Expr(expr) => Some((expr.number(), bytes)),
            _ => None,
        };
        let (mut comments, mut line, mut last_token_line) = (FxHashMap::default(), 1, 0);
        for Lexeme { kind, bytes } in lexemes {
            let breaks = source[bytes.clone()].iter().filter(|&&byte| byte == b'\n').count() as u32;
            match kind {
                LexemeKind::Comment => _ = comments.insert(line, (bytes, last_token_line != line)),
                LexemeKind::Token(tok, _) if tok != Tok::Line => last_token_line = line + breaks,
                _ => {}
            }
            line += breaks;
        }
        let (module, bytes_of_exprs) =
            (cx.src.module_name(cx.src.modules.of(id)), extents.into_iter().filter_map(of_expr).collect());
        Self { id, path: &about.path, module, tree, decls, symbols, source, bytes_of_exprs, comments }
    }

    pub fn text(&self, name: Name) -> &str {
        self.word(name.sym)
    }

    pub fn word(&self, sym: Sym) -> &str {
        self.symbols.text(sym)
    }

    pub fn written(&self, expr: ExprId) -> String {
        let bytes = self.bytes_of_exprs.get(&expr.number()).cloned().unwrap_or_default();
        String::from_utf8_lossy(&self.source[bytes]).replace("\r\n", "\n")
    }

    /// With no spaces, and with every function's result, so that equal types have equal text.
    pub fn spell(&self, ty: TypeRef) -> String {
        match self.tree[ty].kind {
            TypeKind::Named(name, args) if args.is_empty() => self.word(name).into(),
            TypeKind::Named(name, args) => format!("{}<{}>", self.word(name), self.spell_all(&self.tree[args])),
            TypeKind::Slice(element) => format!("[]{}", self.spell(element)),
            TypeKind::Func(params, result) => self.spell_function(&self.tree[params], result),
        }
    }

    pub fn spell_function(&self, params: &[TypeRef], result: Option<TypeRef>) -> String {
        format!("fn({})->{}", self.spell_all(params), self.spell_result(result))
    }

    pub fn spell_result(&self, result: Option<TypeRef>) -> String {
        result.map_or("void".into(), |ty| self.spell(ty))
    }

    fn spell_all(&self, types: &[TypeRef]) -> String {
        Vec::from_iter(types.iter().map(|&ty| self.spell(ty))).join(",")
    }

    pub fn attr(&self, attrs: List<Attr>, name: &str) -> Option<&Attr> {
        self.tree[attrs].iter().find(|attr| self.text(attr.name) == name)
    }

    pub fn has(&self, attrs: List<Attr>, name: &str) -> bool {
        self.attr(attrs, name).is_some()
    }

    /// An attribute's first argument, as it was written.
    pub fn argument(&self, attrs: List<Attr>, name: &str) -> Option<String> {
        Some(self.written(self.tree[self.attr(attrs, name)?.args].first()?.value))
    }

    /// The comment lines above something and its attributes, or else the comment that ends its line.
    pub fn doc(&self, attrs: List<Attr>, span: Span) -> String {
        let words = |(bytes, _): &(Range<usize>, bool)| {
            String::from_utf8_lossy(&self.source[bytes.clone()]).trim_start_matches('#').trim().to_owned()
        };
        let first = self.tree[attrs].iter().map(|attr| attr.name.span.line()).fold(span.line(), u32::min);
        let above = (1..first).rev().map_while(|line| self.comments.get(&line).filter(|(_, is_alone)| *is_alone));
        let mut lines = Vec::from_iter(above.map(words));
        lines.reverse();
        if lines.is_empty() { self.comments.get(&span.line()).map(words).unwrap_or_default() } else { lines.join("\n") }
    }

    pub fn order(&self, span: Span) -> (&'s str, u32, u32) {
        (self.path, span.line(), span.col())
    }

    /// The place in the whole program.
    pub fn span(&self, span: Span) -> Span {
        Span::new(self.id, span.line(), span.col())
    }

    pub fn place(&self, span: Span) -> Json {
        object! { file: self.path, line: span.line(), col: span.col() }
    }

    pub fn at(&self, span: Span) -> String {
        format!("{}:{}:{}", self.path, span.line(), span.col())
    }

    /// Where something is, as the code map says it.
    pub fn site(&self, span: Span) -> Json {
        object! { module: self.module, at: self.at(span) }
    }
}
