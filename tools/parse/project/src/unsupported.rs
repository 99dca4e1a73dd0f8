//! Refuses, by name and all at once, the features of Ludic that Fence lacks.

use fence_schema::ast::Span;
use fence_schema::diagnostic::{Diagnostic, Location};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::sources::Sources;
use fence_syntax::*;

const PLATFORM_LIBRARIES: &str = "platform libraries";

/// Each feature, and the names that belong to it.
type Names = &'static [(&'static str, &'static [&'static str])];

/// A method of one of these that the program declares is its own.
const NAMESPACES: Names = &[(PLATFORM_LIBRARIES, &["Gl", "Vk"])];

/// Each old spelling of a function or type, and today's.
const RETIRED: [(&str, &str); 7] = [
    ("str", "string"),
    ("ptr", "pointer"),
    ("ptrs", "pointers"),
    ("fx", "fixed"),
    ("flr", "floor"),
    ("print_int", "print"),
    ("font_load", "Font.load"),
];

/// Each feature, and its bare names. One that ends in `_` is a prefix.
const BARE_NAMES: [(&str, &str); 1] = [(PLATFORM_LIBRARIES, "gl_ GL_ vk_ VK_")];

/// Today's spelling of a bare name that Ludic once had.
pub fn retired(name: &str) -> Option<&'static str> {
    RETIRED.iter().find(|(old, _)| *old == name).map(|(_, today)| *today)
}

/// The feature that a bare name belongs to, where nothing declares it.
pub fn feature_of(name: &str) -> Option<&'static str> {
    let covers = |word: &str| word == name || word.ends_with('_') && name.starts_with(word);
    BARE_NAMES.iter().find(|(_, words)| words.split(' ').any(covers)).map(|(feature, _)| *feature)
}

pub fn refusal(at: Location, what: &str, feature: &str) -> Diagnostic {
    Diagnostic::error(at, format!("{what} is not supported: Fence has no {feature}"))
}

pub fn refuse(sources: &Sources) -> Vec<Diagnostic> {
    let mut finder = Finder { sources, errors: Vec::new() };
    finder.expressions();
    finder.errors
}

struct Finder<'a> {
    sources: &'a Sources,
    errors: Vec<Diagnostic>,
}

impl Finder<'_> {
    fn refuse(&mut self, span: Span, what: &str, feature: &str) {
        if !self.sources.file(span.file()).prelude {
            self.errors.push(refusal(self.sources.locate(span), what, feature));
        }
    }

    /// The feature of each of these names that the program mentions.
    fn features(&self, names: Names) -> FxHashMap<Sym, &'static str> {
        let pairs = names.iter().flat_map(|&(feature, names)| names.iter().map(move |name| (name, feature)));
        pairs.filter_map(|(name, feature)| Some((self.sources.symbols.find(name)?, feature))).collect()
    }

    /// The same, without the names that the program has declared for itself.
    fn undeclared(&self, names: Names) -> FxHashMap<Sym, &'static str> {
        let mut features = self.features(names);
        let named = self.sources.decls.iter().filter(|decl| !matches!(decl.kind, DeclKind::Namespace(..)));
        for name in named.filter_map(Decl::name) {
            features.remove(&name.sym);
        }
        features
    }

    fn expressions(&mut self) {
        let (sources, namespaces) = (self.sources, self.undeclared(NAMESPACES));
        let mut suspects = Vec::new();
        for expr in sources.tree.all::<Expr>() {
            if let ExprKind::Field(owner, method) = expr.kind
                && let Some(owner) = sources.tree.name(owner)
                && let Some(feature) = namespaces.get(&owner.sym)
            {
                suspects.push((owner, method, feature));
            }
        }
        suspects.retain(|(owner, ..)| !sources.file(owner.span.file()).prelude);
        if suspects.is_empty() {
            return;
        }
        let (methods, locals) = (self.methods(), self.locals());
        for (owner, method, feature) in suspects {
            let [namespace, name] = [owner.sym, method].map(|sym| sources.text(sym));
            let declared = methods.contains(&(owner.sym, Some(method))) || methods.contains(&(owner.sym, None));
            if !declared && !locals.contains(&(owner.span.file().get(), owner.sym)) {
                self.refuse(owner.span, &format!("`{namespace}.{name}`"), feature);
            }
        }
    }

    /// Each namespace with each of its members, and with None if `@Namespace` opens it to any function.
    fn methods(&self) -> FxHashSet<(Sym, Option<Sym>)> {
        let Sources { tree, decls, .. } = self.sources;
        let mut methods = FxHashSet::default();
        for decl in decls {
            if let DeclKind::Namespace(owner, members) = &decl.kind {
                methods.extend(
                    members.iter().filter_map(|member| member.decl.name()).map(|name| (owner.sym, Some(name.sym))),
                );
            } else if let Some(attr) = tree.attr(decl.attrs, sym::IN_NAMESPACE)
                && let Some(owner) = tree[attr.args].first().and_then(|arg| tree.name(arg.value))
            {
                methods.insert((owner.sym, None));
            }
        }
        methods
    }

    /// The names of locals and parameters, each with its file.
    fn locals(&self) -> FxHashSet<(u32, Sym)> {
        let tree = &self.sources.tree;
        let lets = tree
            .all::<Stmt>()
            .iter()
            .filter_map(|stmt| if let StmtKind::Let { name, .. } = stmt.kind { Some(name) } else { None });
        let names = lets.chain(tree.all::<Param>().iter().map(|param| param.name));
        names.map(|name| (name.span.file().get(), name.sym)).collect()
    }
}
