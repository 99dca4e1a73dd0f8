//! The manifest's `ref` lines, by which a game points a package's field at a registry of its own.

use fence_check::{Expansion, Lowering};
use fence_project::{RefLine, Sources};
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::*;

use crate::index::Index;

pub const LOWERING: Lowering = Lowering { expand, ..Lowering::NONE };

fn expand(Expansion { sources, diagnostics, .. }: &mut Expansion) {
    for mut line in std::mem::take(&mut sources.ref_lines) {
        match field_of(sources, &line) {
            Ok(Some((record, field))) => {
                line.field_at = point(sources, record, field, &line.registry);
                sources.ref_lines.push(line);
            }
            Ok(None) => {}
            Err(fault) => diagnostics.push(*fault),
        }
    }
}

/// The record's place among the declarations, and the field's in the record. None if the line is not for this program.
fn field_of(sources: &Sources, line: &RefLine) -> Result<Option<(usize, usize)>, Box<Diagnostic>> {
    let (index, RefLine { owner, field, registry, at, .. }) = (Index::new(&sources.decls), line);
    let named = |text: &str| sources.symbols.find(text).into_iter().flat_map(|name| index.namesakes(name));
    let refuse = |message: String| Diagnostic::error(at.clone(), message);
    // A test or a tool that imports a part of the game lacks the rest.
    let lacks = |what: String| match sources.is_part {
        true => Ok(None),
        false => Err(refuse(format!("this `ref` line names {what} that the program declares")).into()),
    };
    let record = named(owner).find_map(|decl| match &decl.kind {
        DeclKind::Registry(table) => index.record_of_type(sources, table.record),
        DeclKind::Record(record) => Some(record),
        _ => None,
    });
    let Some(record) = record else { return lacks(format!("`{owner}`, which is no registry or record")) };
    if !named(registry).any(|decl| matches!(decl.kind, DeclKind::Registry(_))) {
        return lacks(format!("`{registry}`, which is no registry"));
    }
    let fields = &sources.tree[record.fields];
    let Some(number) = fields.iter().position(|own| sources.text(own.name.sym) == field) else {
        return Err(refuse(format!("`{}` has no field `{field}`", sources.text(record.name.sym))).into());
    };
    if let Some(first) = sources.ref_lines.iter().find(|other| other.field_at == fields[number].name.span) {
        let error = refuse(format!("two `ref` lines set `{}.{field}`", sources.text(record.name.sym)));
        return Err(error.label(first.at.clone(), "the first is here").into());
    }
    let is_it = |decl: &Decl| matches!(decl.kind, DeclKind::Record(own) if own.name.span == record.name.span);
    Ok(sources.decls.iter().position(is_it).map(|place| (place, number)))
}

/// Gives a field `@Ref(registry)` in place of any that it has, and returns the place of its name.
fn point(sources: &mut Sources, place: usize, number: usize, registry: &str) -> Span {
    let DeclKind::Record(record) = sources.decls[place].kind else { unreachable!("`field_of` found a record") };
    let mut fields = sources.tree[record.fields].to_vec();
    let (span, mut attrs) = (fields[number].name.span, sources.tree[fields[number].attrs].to_vec());
    // The name is the game's, and the package could not see it.
    let (kind, named_at) = (ExprKind::Name(sources.symbols.intern(registry)), sources.name.span);
    let value = sources.tree.add(Expr { kind, span: named_at });
    let args = sources.tree.add_all(&[Arg { label: None, value }]);
    attrs.retain(|attr| attr.name.sym != sym::REF);
    attrs.push(Attr { name: Name { sym: sym::REF, span }, args, opaque: false });
    fields[number].attrs = sources.tree.add_all(&attrs);
    sources.decls[place].kind = DeclKind::Record(Record { fields: sources.tree.add_all(&fields), ..record });
    span
}
