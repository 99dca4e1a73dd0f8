//! Turns each registry and its `def`s into a list, its constants and its `find` function.

use std::collections::hash_map::Entry;

use fence_schema::ast::{Binary, Span};
use fence_schema::diagnostic::Diagnostic;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Expansions, Index, ModuleId, constant, declaration};
use crate::load::{RegistryKeys, Sources};
use crate::syntax::*;

/// The most rows that one function makes. LLVM's time grows faster than a function's length.
const ROWS_AT_ONCE: usize = 32;

pub struct Table<'a> {
    place: usize,
    decl: &'a Decl,
    pub registry: &'a Registry,
    /// None if the program declares no such record, which the checker reports.
    pub record: Option<&'a Record>,
    /// In the order of their indexes.
    pub rows: Vec<Part>,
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

pub fn expand(sources: &mut Sources, tables: &Tables, errors: &mut Vec<Diagnostic>) -> Expansions {
    let mut prefixes = FxHashMap::default();
    let mut constants = FxHashMap::default();
    let mut expansions = Expansions::default();
    for table in tables.values() {
        let Registry { name, prefix, .. } = *table.registry;
        sources.registries.push(RegistryKeys { name, keys: table.rows.iter().map(|row| row.name.sym).collect() });
        let prefix =
            prefix.map_or_else(|| sources.text(name.sym).to_ascii_uppercase(), |given| sources.text(given.sym).into());
        let owner = *prefixes.entry(prefix.clone()).or_insert(name);
        if owner.sym != name.sym {
            let message = format!("the registry `{}` already has the prefix `{prefix}`", sources.text(owner.sym));
            errors.push(sources.twice(message, name.span, owner.span).help("choose another with `as`"));
        }
        let (mut kinds, mut fillers) = (Vec::new(), Vec::new());
        let int = sources.new_type(Name { sym: sym::INT, ..name });
        let count = (sources.new_name("count", name.span), table.rows.len());
        for (key, value) in [count].into_iter().chain(table.rows.iter().map(|row| row.name).zip(0..)) {
            let text = format!("{prefix}_{}", sources.text(key.sym).to_ascii_uppercase());
            let declared = sources.new_name(&text, name.span);
            match constants.insert(declared.sym, key.span) {
                None => kinds.push(constant(declared, int, sources.new_expr(ExprKind::Int(value as i32), name.span))),
                Some(_) if owner.sym != name.sym => {}
                Some(first) => {
                    errors.push(sources.twice(format!("this declares `{text}` a second time"), key.span, first))
                }
            }
        }
        kinds.push(table.list(sources, &mut fillers));
        if table.has_key(sources) {
            kinds.push(table.finder(sources, int));
        }
        let attrs =
            sources.tree.add_all(&[Attr { name: Name { sym: sym::ONCE, ..name }, args: List::EMPTY, opaque: false }]);
        let declare = |kind| declaration(kind, table.decl.exported, table.decl.span);
        let fillers = fillers.into_iter().map(|kind| Decl { attrs, ..declare(kind) });
        expansions.insert(table.place, kinds.into_iter().map(declare).chain(fillers).collect());
    }
    expansions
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

    fn has_key(&self, sources: &Sources) -> bool {
        let is_key = |field: &FieldDecl| {
            field.name.sym == sym::KEY
                && sources.tree.is_string(field.ty)
                && sources.tree.attr(field.attrs, sym::COMPUTED).is_none()
        };
        self.record.is_some_and(|record| sources.tree[record.fields].iter().any(is_key))
    }

    /// `let Name: []Record = [new Record { .. }, ..]`.
    fn list(&self, sources: &mut Sources, fillers: &mut Vec<DeclKind>) -> DeclKind {
        let Registry { name, record, .. } = *self.registry;
        let has_key = self.has_key(sources);
        let mut records = Vec::new();
        for &Part { name: key, mut fields } in &self.rows {
            if has_key && sources.tree.field(fields, sym::KEY).is_none() {
                let value = sources.new_expr(ExprKind::Str(key.sym), key.span);
                let given =
                    [&[Arg { label: Some(Name { sym: sym::KEY, ..key }), value }], &sources.tree[fields]].concat();
                fields = sources.tree.add_all(&given);
            }
            records.push(sources.new_expr(ExprKind::New(record, fields), key.span));
        }
        let ty = sources.tree.add(TypeExpr { kind: TypeKind::Slice(record), span: name.span });
        let value = match records.len() {
            0 => ExprKind::New(ty, List::EMPTY),
            1..=ROWS_AT_ONCE => ExprKind::List(sources.tree.add_all(&records)),
            _ => in_batches(sources, name, ty, &records, fillers),
        };
        let value = Some(sources.new_expr(value, name.span));
        DeclKind::Data(Data { kind: DataKind::Let, name, ty, value })
    }

    /// `function name_find(key: string) -> int { for i in 0 .. COUNT { if Name[i].key == key { return i } }; return -1 }`.
    fn finder(&self, sources: &mut Sources, int: TypeRef) -> DeclKind {
        let Name { sym: list, span } = self.registry.name;
        let name = sources.new_name(&format!("{}_find", sources.text(list).to_ascii_lowercase()), span);
        let (row, string) = (sources.new_name("row.index", span), sources.new_type(Name { sym: sym::STRING, span }));
        let mut expr = |kind| sources.new_expr(kind, span);
        let [list, at, found, wanted] = [list, row.sym, row.sym, sym::KEY].map(|name| expr(ExprKind::Name(name)));
        let [from, to, missing] = [0, self.rows.len() as i32, -1].map(|value| expr(ExprKind::Int(value)));
        let entry = expr(ExprKind::Index(list, at));
        let key = expr(ExprKind::Field(entry, sym::KEY));
        let test = expr(ExprKind::Binary(BinaryOp::Eager(Binary::Eq), key, wanted));

        let stmt = |kind| Stmt { kind, span };
        let body = sources.tree.add_all(&[stmt(StmtKind::Return(Some(found)))]);
        let branches = sources.tree.add_all(&[Branch { test, body }]);
        let body = sources.tree.add_all(&[stmt(StmtKind::If(branches, None))]);
        let body =
            [StmtKind::For { name: row, assigned: false, from, to, body }, StmtKind::Return(Some(missing))].map(stmt);
        sources.new_function(name, Some((Name { sym: sym::KEY, span }, string)), Some(int), &body)
    }
}

/// The call of a function that makes a list of type `ty`, and has other functions each push a batch of `records` on it.
fn in_batches(
    sources: &mut Sources,
    registry: Name,
    ty: TypeRef,
    records: &[ExprId],
    fillers: &mut Vec<DeclKind>,
) -> ExprKind {
    let span = registry.span;
    let call = |sources: &mut Sources, callee: Sym, values: &[ExprId]| {
        let args: Vec<_> = values.iter().map(|&value| Arg { label: None, value }).collect();
        ExprKind::Call(sources.new_expr(ExprKind::Name(callee), span), sources.tree.add_all(&args))
    };
    let stmt = |kind| Stmt { kind, span };
    let call_stmt = |sources: &mut Sources, callee, values: &[ExprId]| {
        let call = call(sources, callee, values);
        stmt(StmtKind::Expr(sources.new_expr(call, span)))
    };
    let prefix = format!("{}.rows", sources.text(registry.sym));
    let (maker, local) = (sources.new_name(&prefix, span), sources.new_name("row.list", span));
    let [list, empty] =
        [ExprKind::Name(local.sym), ExprKind::New(ty, List::EMPTY)].map(|kind| sources.new_expr(kind, span));
    let mut body = vec![stmt(StmtKind::Let { mutable: false, name: local, ty: None, value: Some(empty) })];
    for (number, batch) in records.chunks(ROWS_AT_ONCE).enumerate() {
        let name = sources.new_name(&format!("{prefix}.{number}"), span);
        let pushes: Vec<_> = batch.iter().map(|&record| call_stmt(sources, sym::PUSH, &[list, record])).collect();
        fillers.push(sources.new_function(name, Some((local, ty)), None, &pushes));
        body.push(call_stmt(sources, name.sym, &[list]));
    }
    body.push(stmt(StmtKind::Return(Some(list))));
    fillers.push(sources.new_function(maker, None, Some(ty), &body));
    call(sources, maker.sym, &[])
}
