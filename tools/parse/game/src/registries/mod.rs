//! Turns each registry and its `def`s into a list, its constants and its `find` function.
//!
//! The parts keep the spans that they were written at, since a name is always resolved from its span's file.

mod editor;
mod finder;
mod reload;
mod rows;
pub mod tables;

use fence_check::{Expansion, Lowering};
use fence_project::{RegistryKeys, Sources};
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::*;
use rustc_hash::FxHashMap;

use self::editor::Editor;
pub use self::editor::UNITS;
use self::tables::{Table, Tables};
use crate::index::{self, Replacements};

pub const LOWERING: Lowering = Lowering { expand, function: reload::copy_fields, ..Lowering::NONE };

/// The most rows that one function makes. LLVM's time grows faster than a function's length.
const ROWS_AT_ONCE: usize = 32;

fn expand(Expansion { sources, inputs, diagnostics }: &mut Expansion) {
    let is_sugar = |kind: &DeclKind| matches!(kind, DeclKind::Registry(_) | DeclKind::Def(_));
    index::replace(sources, is_sugar, |sources, index| {
        let tables = tables::gather(sources, index, diagnostics);
        for decl in index.decls {
            if let DeclKind::Def(def) = &decl.kind {
                sources
                    .mentions
                    .extend(tables.get(&def.registry.sym).map(|own| (def.registry, own.registry.name.span)));
            }
        }
        let replacements = declarations(sources, &tables, diagnostics);
        diagnostics.extend(Editor::new(sources, index, &tables, &replacements).check(inputs, &sources.maps));
        replacements
    });
}

fn declarations(sources: &mut Sources, tables: &Tables, errors: &mut Vec<Diagnostic>) -> Replacements {
    let (mut prefixes, mut constants) = (FxHashMap::default(), FxHashMap::default());
    let mut replacements = Replacements::default();
    for table in tables.values() {
        let Registry { name, prefix, .. } = *table.registry;
        let (keys, places) = table.rows.iter().map(|row| (row.name.sym, row.name.span)).unzip();
        sources.registries.push(RegistryKeys { name, keys, places });
        let prefix =
            prefix.map_or_else(|| sources.text(name.sym).to_ascii_uppercase(), |given| sources.text(given.sym).into());
        let owner = *prefixes.entry(prefix.clone()).or_insert(name);
        if owner.sym != name.sym {
            let message = format!("the registry `{}` already has the prefix `{prefix}`", sources.text(owner.sym));
            errors.push(sources.twice(message, name.span, owner.span).help("choose another with `as`"));
        }
        let (mut decls, mut fillers) = (Vec::new(), Vec::new());
        let count = (sources.new_name("count", name.span), table.rows.len() as i32);
        for (key, value) in [count].into_iter().chain(table.rows.iter().map(|row| row.name).zip(0..)) {
            let text = format!("{prefix}_{}", sources.text(key.sym).to_ascii_uppercase());
            let constant = sources.new_name(&text, name.span);
            match constants.insert(constant.sym, key.span) {
                None => decls.push(
                    sources.quote(name.span).with("NAME", constant).with("n", value).decl("const $NAME: int = $n"),
                ),
                Some(_) if owner.sym != name.sym => {}
                Some(first) => {
                    errors.push(sources.twice(format!("this declares `{text}` a second time"), key.span, first))
                }
            }
        }
        decls.push(list(sources, table, &mut fillers));
        decls.extend(table.key_field(sources).map(|key| finder::declare(sources, table, key)));
        let Decl { exported, span, .. } = *table.decl;
        replacements.insert(
            table.place,
            decls.into_iter().chain(fillers).map(|decl| Decl { exported, span, ..decl }).collect(),
        );
    }
    replacements
}

/// The `let` of a registry's rows. `fillers` gets the functions that a long list needs.
fn list(sources: &mut Sources, table: &Table, fillers: &mut Vec<Decl>) -> Decl {
    let (Registry { name, record, .. }, key_field) = (*table.registry, table.key_field(sources));
    let mut records = Vec::new();
    for &Initializer { name: key, mut fields } in &table.rows {
        if let Some(sym) = key_field.filter(|&field| sources.tree.field(fields, field).is_none()) {
            let value = sources.tree.add(Expr { kind: ExprKind::Str(key.sym), span: key.span });
            let given = [&[Arg { label: Some(Name { sym, ..key }), value }], &sources.tree[fields]].concat();
            fields = sources.tree.add_all(&given);
        }
        records.push(sources.tree.add(Expr { kind: ExprKind::New(record, fields), span: key.span }));
    }
    let rows = match records.len() {
        0 => sources.quote(name.span).with("Row", record).expr("new []$Row"),
        1..=ROWS_AT_ONCE => {
            let kind = ExprKind::List(sources.tree.add_all(&records));
            sources.tree.add(Expr { kind, span: name.span })
        }
        _ => in_batches(sources, table.registry, &records, fillers),
    };
    let rows = if sources.options.dev { reload::reloadable(sources, table, rows, fillers) } else { rows };
    sources.quote(name.span).with("name", name).with("Row", record).with("rows", rows).decl("let $name: []$Row = $rows")
}

/// The call of a function that makes the list, and has other functions each push a batch of `records` on it.
fn in_batches(sources: &mut Sources, registry: &Registry, records: &[ExprId], fillers: &mut Vec<Decl>) -> ExprId {
    let (span, prefix) = (registry.name.span, format!("{}.rows", sources.text(registry.name.sym)));
    let (list, push) = (sources.new_name("row.list", span), sources.library_name("push"));
    let function = |sources: &mut Sources, name: Name, body: &[Stmt], template| {
        let (body, once) = (sources.tree.add_all(body), Name { sym: sym::ONCE, span });
        let quote = sources.quote(span).with("once", once).with("name", name).with("Row", registry.record);
        quote.with("list", list).with("body", body).decl(template)
    };
    let mut calls = Vec::new();
    for (number, batch) in records.chunks(ROWS_AT_ONCE).enumerate() {
        let (name, mut pushes) = (sources.new_name(&format!("{prefix}.{number}"), span), Vec::new());
        for &row in batch {
            let call =
                sources.quote(span).with("push", push).with("list", list).with("row", row).expr("$push($list, $row)");
            pushes.push(Stmt { kind: StmtKind::Expr(call), span });
        }
        fillers.push(function(sources, name, &pushes, "@$once function $name($list: []$Row) { $body }"));
        let call = sources.quote(span).with("fill", name).with("list", list).expr("$fill($list)");
        calls.push(Stmt { kind: StmtKind::Expr(call), span });
    }
    let maker = sources.new_name(&prefix, span);
    let template = "@$once function $name() -> []$Row { let $list = new []$Row; $body; return $list }";
    fillers.push(function(sources, maker, &calls, template));
    sources.quote(span).with("make", maker).expr("$make()")
}
