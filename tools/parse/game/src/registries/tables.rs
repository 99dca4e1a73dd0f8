//! Gathers each registry's rows from its `def`s.

use std::collections::hash_map::Entry;

use fence_project::{ModuleId, Sources};
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::*;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::index::Index;

pub struct Table<'a> {
    pub place: usize,
    pub decl: &'a Decl,
    pub registry: &'a Registry,
    /// None if the program declares no such record, which the checker reports.
    pub record: Option<&'a Record>,
    /// In the order of their indexes.
    pub rows: Vec<Initializer>,
}

pub type Tables<'a> = IndexMap<Sym, Table<'a>, FxBuildHasher>;

pub fn gather<'a>(sources: &Sources, index: &Index<'a>, errors: &mut Vec<Diagnostic>) -> Tables<'a> {
    let mut tables = Tables::default();
    for (place, decl) in index.decls.iter().enumerate() {
        let DeclKind::Registry(registry) = &decl.kind else { continue };
        let table =
            Table { place, decl, registry, record: index.record_of_type(sources, registry.record), rows: Vec::new() };
        let first = tables.entry(registry.name.sym).or_insert(table);
        if first.place != place {
            let message = format!("the registry `{}` is declared twice", sources.text(registry.name.sym));
            errors.push(sources.twice(message, registry.name.span, first.registry.name.span));
        }
    }
    let mut keys = FxHashMap::default();
    for decl in index.decls {
        let DeclKind::Def(Def { registry: name, rows, .. }) = decl.kind else { continue };
        let Some(table) = tables.get_mut(&name.sym) else {
            errors.push(sources.error(name.span, format!("there is no registry `{}`", sources.text(name.sym))));
            continue;
        };
        errors.extend(table.refuses(sources, name));
        for row in &sources.tree[rows] {
            match keys.entry((name.sym, row.name.sym)) {
                Entry::Vacant(free) => {
                    free.insert(row.name.span);
                    table.rows.push(*row);
                }
                Entry::Occupied(first) => {
                    let message =
                        format!("`{}` already has the key `{}`", sources.text(name.sym), sources.text(row.name.sym));
                    errors.push(sources.twice(message, row.name.span, *first.get()));
                }
            }
        }
    }
    for table in tables.values_mut() {
        let own = module_at(sources, table.decl.span);
        table.rows.sort_by_key(|row| {
            let module = module_at(sources, row.name.span);
            (module != own).then(|| sources.module_name(module))
        });
    }
    tables
}

/// A package with no module line is in no module here.
fn module_at(sources: &Sources, span: Span) -> ModuleId {
    sources.modules.private_to(span.file(), false)
}

impl Table<'_> {
    /// The error, if the `def` that names this registry at `name` may not add to it.
    fn refuses(&self, sources: &Sources, name: Name) -> Option<Diagnostic> {
        let own = module_at(sources, self.decl.span);
        if self.registry.open || own == ModuleId::NONE || own == module_at(sources, name.span) {
            return sources.forbidden(name, self.decl.span, self.decl.exported);
        }
        let message =
            format!("`{}` takes no `def` from outside module `{}`", sources.text(name.sym), sources.module_name(own));
        let error = sources.error(name.span, message).label(sources.locate(self.decl.span), "it is declared here");
        Some(error.help("declare it as `export open registry`"))
    }

    /// `key`, if the record stores a string under that name.
    pub fn key_field(&self, sources: &Sources) -> Option<Sym> {
        let is_key = |field: &&FieldDecl| {
            sources.text(field.name.sym) == "key"
                && sources.tree.is_string(field.ty)
                && sources.tree.attr(field.attrs, sym::COMPUTED).is_none()
        };
        sources.tree[self.record?.fields].iter().find(is_key).map(|field| field.name.sym)
    }
}
