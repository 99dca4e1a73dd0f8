//! For lowerings that turn declarations into others: finds the user's records and data by name, before the checker can.

use rustc_hash::FxHashMap;

use fence_project::Sources;
use fence_syntax::*;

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

    pub fn namesakes(&self, name: Sym) -> impl Iterator<Item = &'a Decl> {
        self.by_name.get(&name).into_iter().flatten().copied()
    }

    pub fn data(&self, sources: &Sources, name: Name) -> Option<&'a Data> {
        self.find(sources, name, |kind| if let DeclKind::Data(data) = kind { Some(data) } else { None })
    }
}

/// What some declarations turn into, by their places in the read order.
pub type Replacements = FxHashMap<usize, Vec<Decl>>;

/// Lends the declarations to `expand`, and then puts what it gives in the place of each that `is_sugar` picks.
pub fn replace(
    sources: &mut Sources,
    is_sugar: fn(&DeclKind) -> bool,
    expand: impl FnOnce(&mut Sources, &Index) -> Replacements,
) {
    let decls = std::mem::take(&mut sources.decls);
    let mut replacements = expand(sources, &Index::new(&decls));
    if !decls.iter().any(|decl| is_sugar(&decl.kind)) {
        sources.decls = decls;
        return;
    }
    sources.decls.reserve(decls.len());
    for (place, decl) in decls.into_iter().enumerate() {
        match is_sugar(&decl.kind) {
            true => sources.decls.extend(replacements.remove(&place).into_iter().flatten()),
            false => sources.decls.push(decl),
        }
    }
}
