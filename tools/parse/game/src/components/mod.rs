//! `component` and `view`, which hand a template's engine (the package ludic.ui) a model to read and members to call.
//!
//! Each member becomes a function that takes the header's states and then the instance, and `scope` rewrites the bare
//! names in it. `bridge` writes the functions that the package calls, `files` reads the template and the styles, and
//! `typed` has the parts that need types.

mod bridge;
mod files;
mod members;
mod scope;
mod typed;

use fence_check::{Expansion, Lowering};
use fence_project::Sources;
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::*;
use rustc_hash::FxHashMap;

use self::members::Writer;
pub use self::typed::inferred_type;
use crate::index::{self, Index, Replacements};

pub const LOWERING: Lowering = Lowering { expand, function: typed::function, ..Lowering::NONE };

fn expand(Expansion { sources, inputs, diagnostics }: &mut Expansion) {
    let is_sugar = |kind: &DeclKind| matches!(kind, DeclKind::Component(_));
    if !sources.decls.iter().any(|decl| is_sugar(&decl.kind)) {
        return;
    }
    sources.need(typed::PRELUDE);
    index::replace(sources, is_sugar, |sources, index| {
        let (mut seen, mut replacements) = (FxHashMap::default(), Replacements::default());
        for (place, decl) in index.decls.iter().enumerate() {
            let DeclKind::Component(component @ Component { is_view, name, .. }) = &decl.kind else { continue };
            if let Some(first) = seen.insert((is_view, name.sym), name.span) {
                diagnostics.push(twice(sources, component, first));
                continue;
            }
            let template = (!is_view).then(|| files::read(sources, inputs, *name));
            let template = template.and_then(|read| read.map_err(|fault| diagnostics.push(*fault)).ok());
            let interface = interface(sources, index, component).map_err(|fault| diagnostics.push(*fault)).ok();
            let mut writer = Writer::new(sources, index, component, diagnostics);
            writer.members();
            match (interface, &template) {
                (Some(class), Some(template)) => writer.register(class, template),
                (Some(view), None) if *is_view => writer.view(view),
                _ => {}
            }
            replacements.insert(place, writer.finish());
            sources.templates.extend(template);
        }
        replacements
    });
}

fn keyword(component: &Component) -> &'static str {
    if component.is_view { "view" } else { "component" }
}

fn twice(sources: &Sources, component: &Component, first: Span) -> Diagnostic {
    let (name, [one, other]) = (component.name, [first, component.name.span].map(|span| sources.locate(span).file));
    let message =
        format!("the {} `{}` is declared twice, in {one} and in {other}", keyword(component), sources.text(name.sym));
    sources.twice(message, name.span, first)
}

/// The package's record that describes a component or a view to it.
fn interface<'a>(
    sources: &mut Sources,
    index: &Index<'a>,
    component: &Component,
) -> Result<&'a Record, Box<Diagnostic>> {
    let (wanted, span) = (if component.is_view { "UiView" } else { "UiClass" }, component.name.span);
    let name = sources.new_name(wanted, span);
    index.record(sources, name).ok_or_else(|| {
        let message = format!("a `{}` needs the package ludic.ui, which declares `{wanted}`", keyword(component));
        sources.error(span, message).help("write `import \"ludic.ui\"`").into()
    })
}
