//! Gives each `@Text` field that a registry's row leaves out its key, and finds those that are still English.

use fence_project::Sources;
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::*;

use super::po::Catalog;
use crate::helpers;
use crate::index::Index;

/// Gives the English that is left.
pub fn derive_keys(sources: &mut Sources, catalog: Option<&Catalog>, errors: &mut Vec<Diagnostic>) -> Vec<Diagnostic> {
    check_prefixes(sources, errors);
    let is_used = |&mark: &Sym| sources.tree.all::<Attr>().iter().any(|attr| attr.name.sym == mark);
    let Some(mark) = sources.symbols.find("Text").filter(is_used) else { return Vec::new() };
    let mut decls = std::mem::take(&mut sources.decls);
    let mut walk = Walk { sources, index: &Index::new(&decls), catalog, english: Vec::new(), mark };
    let filled: Vec<_> = decls.iter().map(|decl| walk.def(decl)).collect();
    let english = walk.english;
    for (decl, filled) in decls.iter_mut().zip(filled) {
        if let (DeclKind::Def(def), Some(rows)) = (&mut decl.kind, filled) {
            def.rows = rows;
        }
    }
    sources.decls = decls;
    english
}

/// What the keys of a registry's rows call it.
pub fn text_name(sources: &Sources, decl: &Decl, name: Name) -> String {
    match given_prefix(&sources.tree, decl) {
        Some((_, prefix)) => sources.text(prefix).into(),
        None => helpers::snake_case(sources.text(name.sym)),
    }
}

/// What a registry's `@TextKey` says.
fn given_prefix(tree: &Tree, decl: &Decl) -> Option<(Span, Sym)> {
    let attr = tree.attr(decl.attrs, sym::TEXT_KEY)?;
    match (&decl.kind, &tree[attr.args]) {
        (DeclKind::Registry(_), [only]) if let ExprKind::Str(prefix) = tree[only.value].kind => {
            Some((attr.name.span, prefix))
        }
        _ => None,
    }
}

fn check_prefixes(sources: &Sources, errors: &mut Vec<Diagnostic>) {
    let tree = &sources.tree;
    for attr in tree.all::<Attr>().iter().filter(|attr| attr.name.sym == sym::TEXT_KEY) {
        if !sources.decls.iter().filter_map(|decl| given_prefix(tree, decl)).any(|(at, _)| at == attr.name.span) {
            let error = sources.error(attr.name.span, "`@TextKey` takes one string, and goes on a registry");
            errors.push(error.help("write `@TextKey(\"steps\") registry StepKinds of StepKind`"));
        }
    }
}

struct Walk<'a> {
    sources: &'a mut Sources,
    index: &'a Index<'a>,
    catalog: Option<&'a Catalog>,
    english: Vec<Diagnostic>,
    /// The name of the attribute `@Text`.
    mark: Sym,
}

impl Walk<'_> {
    fn def(&mut self, decl: &Decl) -> Option<List<Initializer>> {
        let DeclKind::Def(Def { registry: name, rows, .. }) = decl.kind else { return None };
        let (decl, registry) = self.index.namesakes(name.sym).find_map(|decl| match &decl.kind {
            DeclKind::Registry(registry) => Some((decl, registry)),
            _ => None,
        })?;
        let record = self.index.record_of_type(self.sources, registry.record)?;
        let prefix = text_name(self.sources, decl, name);
        let mut rows = self.sources.tree[rows].to_vec();
        for row in &mut rows {
            let path = format!("{prefix}.{}", self.sources.text(row.name.sym));
            row.fields = self.record(record, row.fields, &path, row.name.span);
        }
        Some(self.sources.tree.add_all(&rows))
    }

    /// The fields that were given, and a key for each text that was not.
    fn record(&mut self, record: &Record, given: List<Arg>, path: &str, at: Span) -> List<Arg> {
        let (mut args, fields) = (self.sources.tree[given].to_vec(), self.sources.tree[record.fields].to_vec());
        for field in fields {
            let is_text = self.sources.tree.attr(field.attrs, self.mark).is_some();
            let path = || format!("{path}.{}", self.sources.text(field.name.sym));
            match args.iter_mut().find(|arg| arg.label.is_some_and(|label| label.sym == field.name.sym)) {
                Some(arg) if is_text || self.holds_fields(arg.value) => {
                    let path = path();
                    arg.value = self.value(field.ty, arg.value, &path, is_text);
                }
                None if is_text => {
                    let (path, label) = (path(), Some(Name { span: at, ..field.name }));
                    args.extend(self.derived(field.ty, &path, at).map(|value| Arg { label, value }));
                }
                _ => {}
            }
        }
        self.sources.tree.add_all(&args)
    }

    fn holds_fields(&self, value: ExprId) -> bool {
        matches!(self.sources.tree[value].kind, ExprKind::List(_) | ExprKind::Record(_) | ExprKind::New(..))
    }

    fn value(&mut self, ty: TypeRef, value: ExprId, path: &str, is_text: bool) -> ExprId {
        let (Expr { kind, span }, record) = (self.sources.tree[value], self.index.record_of_type(self.sources, ty));
        let kind = match (kind, self.sources.tree[ty].kind, record) {
            (ExprKind::List(items), TypeKind::Slice(element), _) => {
                let mut items = self.sources.tree[items].to_vec();
                for (number, item) in items.iter_mut().enumerate() {
                    *item = self.value(element, *item, &format!("{path}.{number}"), is_text);
                }
                ExprKind::List(self.sources.tree.add_all(&items))
            }
            (ExprKind::Record(given), _, Some(record)) => ExprKind::Record(self.record(record, given, path, span)),
            (ExprKind::New(ty, given), _, Some(record)) => ExprKind::New(ty, self.record(record, given, path, span)),
            (ExprKind::Str(text), ..) if is_text && self.sources.tree.is_string(ty) => {
                self.refuse_english(text, path, span);
                return value;
            }
            _ => return value,
        };
        self.sources.tree.add(Expr { kind, span })
    }

    fn refuse_english(&mut self, text: Sym, path: &str, at: Span) {
        let text = self.sources.text(text);
        if let Some(catalog) = self.catalog.filter(|_| text.contains(char::is_alphabetic)) {
            let error = self.sources.error(at, format!("English left: the `@Text` field {path} is still {text:?}"));
            let help =
                format!("make the field a `Key`, leave it out of the row, and add \"{path}\" to {}", catalog.path);
            self.english.push(error.help(help));
        }
    }

    fn is_key(&self, ty: TypeRef) -> bool {
        let is_type = |decl: &Decl| matches!(decl.kind, DeclKind::Record(_) | DeclKind::Enum(..));
        matches!(self.sources.tree[ty].kind, TypeKind::Named(sym::KEY_TYPE, _))
            && !self.index.namesakes(sym::KEY_TYPE).any(is_type)
    }

    /// The key of a `Key`, or for a `[]Key` as many keys as the source language has.
    fn derived(&mut self, ty: TypeRef, path: &str, span: Span) -> Option<ExprId> {
        let kind = match self.sources.tree[ty].kind {
            TypeKind::Slice(element) if self.is_key(element) => {
                let catalog = self.catalog;
                let paths = (0..).map(|number| format!("{path}.{number}"));
                let paths = paths.take_while(|path| catalog.is_some_and(|known| known.entries.contains_key(path)));
                let keys: Vec<_> = paths.filter_map(|path| self.derived(element, &path, span)).collect();
                match keys.is_empty() {
                    true => ExprKind::New(ty, List::EMPTY),
                    false => ExprKind::List(self.sources.tree.add_all(&keys)),
                }
            }
            _ if self.is_key(ty) => {
                ExprKind::TextKey(self.sources.symbols.intern([&[KEY_MARK], path.as_bytes()].concat()))
            }
            _ => return None,
        };
        Some(self.sources.tree.add(Expr { kind, span }))
    }
}
