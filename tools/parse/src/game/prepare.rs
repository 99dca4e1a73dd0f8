//! Adds the declarations that a game implies, before any name is entered.

use fence_schema::ast::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::handlers::triggers;
use crate::load::Sources;
use crate::syntax::*;

/// The local that `self()` reads. No program can spell it.
pub(super) const OWN_ENTITY: &str = "self()";

/// How the name of the state that saves a module-level `var` starts.
pub(super) const HOLDER: &str = "var ";

/// The last field of a cancellable event, whose record is the payload that C code sees.
const CANCEL_FLAG: &str = "(cancelled)";

pub(super) fn scene_event(scene: &str, entering: bool) -> String {
    format!("scene_{scene}_{}", if entering { "enter" } else { "exit" })
}

pub(super) fn layer_event(layer: &str, showing: bool) -> String {
    format!("layer_{layer}_{}", if showing { "show" } else { "hide" })
}

pub fn prepare(sources: &mut Sources) {
    sources.symbols.intern(OWN_ENTITY);
    let mut decls = std::mem::take(&mut sources.decls);
    for decl in &mut decls {
        if let DeclKind::Record(event @ Record { kind: RecordKind::Event { cancellable: true }, .. }) = &mut decl.kind {
            let mut fields = sources.tree[event.fields].to_vec();
            fields.push(int_field(sources, CANCEL_FLAG, decl.span));
            event.fields = sources.tree.add_all(&fields);
        }
    }
    let mut seen = FxHashSet::default();
    for (event, fields, span) in public_events(sources, &decls) {
        let name = Name { sym: sources.symbols.intern(event), span };
        if seen.insert(name.sym) {
            let fields: Vec<_> = fields.iter().map(|field| int_field(sources, field, span)).collect();
            let (kind, fields) = (RecordKind::Event { cancellable: false }, sources.tree.add_all(&fields));
            let kind = DeclKind::Record(Record { kind, name, type_params: List::EMPTY, fields });
            decls.push(Decl { attrs: List::EMPTY, exported: true, span, kind });
        }
    }
    if mentions_saves(sources) {
        let holders = variable_holders(sources, &decls);
        decls.extend(holders);
    }
    sources.decls = decls;
}

fn mentions_saves(sources: &Sources) -> bool {
    let names = ["save", "load", "Save"].map(|name| sources.symbols.find(name));
    let is_one = |expr: &&Expr| matches!(expr.kind, ExprKind::Name(sym) if names.contains(&Some(sym)));
    sources.options.globals
        && sources.tree.all::<Expr>().iter().filter(is_one).any(|expr| !sources.file(expr.span.file()).prelude)
}

/// A state for each module-level `var`, with its span and one field, which holds its value during a save or a load.
fn variable_holders(sources: &mut Sources, decls: &[Decl]) -> Vec<Decl> {
    let (mut holders, mut namesakes) = (Vec::new(), FxHashMap::<Sym, u32>::default());
    for decl in decls {
        let DeclKind::Data(Data { kind: DataKind::Var, name, ty, .. }) = decl.kind else { continue };
        let number = namesakes.entry(name.sym).and_modify(|number| *number += 1).or_default();
        let sym = sources.symbols.intern(format!("{HOLDER}{} {number}", sources.text(name.sym)));
        let fields = sources.tree.add_all(&[FieldDecl { attrs: decl.attrs, name, ty, default: None }]);
        let record = Record { kind: RecordKind::State, name: Name { sym, ..name }, type_params: List::EMPTY, fields };
        holders.push(Decl { attrs: List::EMPTY, exported: true, span: decl.span, kind: DeclKind::Record(record) });
    }
    holders
}

fn int_field(sources: &mut Sources, name: &str, span: Span) -> FieldDecl {
    let ty = sources.tree.add(TypeExpr { kind: TypeKind::Named(sym::INT, List::EMPTY), span });
    FieldDecl { attrs: List::EMPTY, name: Name { sym: sources.symbols.intern(name), span }, ty, default: None }
}

/// The name, fields and place of each event that `@Public` or `public` declares.
fn public_events(sources: &Sources, decls: &[Decl]) -> Vec<(String, &'static [&'static str], Span)> {
    let mut events = Vec::new();
    for decl in decls {
        match &decl.kind {
            DeclKind::Handler(handler) => events.extend(triggers(sources, handler).next().and_then(|trigger| {
                Some((trigger.public_event(sources, handler)?, trigger.event_fields(), decl.span))
            })),
            DeclKind::Scene(scene) => {
                let mut add = |name: Name, event: fn(&str, bool) -> String| {
                    events.extend([true, false].map(|on| (event(sources.text(name.sym), on), &[][..], name.span)));
                };
                if scene.public {
                    add(scene.name, scene_event);
                }
                scene.layers.iter().filter(|layer| layer.public).for_each(|layer| add(layer.name, layer_event));
            }
            _ => {}
        }
    }
    events
}
