//! Finds the user's records and data by name, for the work that comes before the checker.

use fence_schema::diagnostic::Diagnostic;
use rustc_hash::FxHashMap;

use crate::load::Sources;
use crate::syntax::*;

pub struct Index<'a> {
    pub decls: &'a [Decl],
    /// All but the functions, which are many and are never asked for.
    by_name: FxHashMap<Sym, Vec<&'a Decl>>,
}

impl<'a> Index<'a> {
    pub fn new(decls: &'a [Decl]) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for decl in decls.iter().filter(|decl| !matches!(decl.kind, DeclKind::Function(_))) {
            if let Some(name) = decl.name() {
                by_name.entry(name.sym).or_default().push(decl);
            }
        }
        Self { decls, by_name }
    }

    /// What `pick` takes of the declaration that `name` means where it is written.
    pub fn find<T>(&self, sources: &Sources, name: Name, pick: impl Fn(&'a DeclKind) -> Option<T>) -> Option<T> {
        let distance = |decl: &Decl| {
            let foreign = sources.modules.of(decl.span.file()) != sources.modules.of(name.span.file());
            (
                foreign,
                !sources.modules.is_public(decl.span.file(), decl.exported),
                !sources.may_reach(name, decl.span, decl.exported),
            )
        };
        let found = self.by_name.get(&name.sym)?.iter().filter_map(|decl| Some((distance(decl), pick(&decl.kind)?)));
        found.min_by_key(|(distance, _)| *distance).map(|(_, picked)| picked)
    }

    pub fn record(&self, sources: &Sources, name: Name) -> Option<&'a Record> {
        self.find(sources, name, |kind| if let DeclKind::Record(record) = kind { Some(record) } else { None })
    }

    pub fn record_of_type(&self, sources: &Sources, ty: TypeRef) -> Option<&'a Record> {
        let TypeExpr { kind: TypeKind::Named(sym, _), span } = sources.tree[ty] else { return None };
        self.record(sources, Name { sym, span })
    }

    /// The world knows a component by its bare name, so no other module may have a private record of that name.
    pub fn shared_component_names(&self, sources: &Sources) -> Vec<Diagnostic> {
        let models = self
            .decls
            .iter()
            .filter_map(|decl| if let DeclKind::Model(model) = &decl.kind { Some(model) } else { None });
        let mut errors = Vec::new();
        for (_, component) in models.flat_map(|model| &model.components) {
            let named = self.by_name.get(&component.sym).into_iter().flatten();
            let mut records = named.filter(|decl| matches!(decl.kind, DeclKind::Record(_)));
            let Some(first) = records.next() else { continue };
            let scope = |decl: &Decl| sources.modules.private_to(decl.span.file(), decl.exported);
            // The checker reports those that share a scope.
            for later in records.filter(|later| scope(later) != scope(first)) {
                let message =
                    format!("`{}` is declared twice, and is a model's component", sources.text(component.sym));
                errors.push(
                    sources
                        .twice(message, later.span, first.span)
                        .help("rename one: a component's name is never private"),
                );
            }
        }
        errors
    }

    pub fn data(&self, sources: &Sources, name: Name) -> Option<&'a Data> {
        self.find(sources, name, |kind| if let DeclKind::Data(data) = kind { Some(data) } else { None })
    }
}
