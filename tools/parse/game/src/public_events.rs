//! Declares the events that `@Public` and `public` imply.

use fence_check::{Expansion, Lowering};
use fence_project::Sources;
use fence_schema::ast::*;
use fence_syntax::{Decl, DeclKind, Name};
use rustc_hash::FxHashSet;

use crate::triggers;

pub const LOWERING: Lowering = Lowering { expand, ..Lowering::NONE };

fn expand(Expansion { sources, .. }: &mut Expansion) {
    let mut seen = FxHashSet::default();
    for (event, template, span) in public_events(sources, &sources.decls) {
        if seen.insert(event.clone()) {
            let decl = sources.quote(span).with_name("event", &event).decl(template);
            sources.decls.push(decl);
        }
    }
}

/// By the number of fields.
const TEMPLATES: [&str; 3] = [
    "export event $event { }",
    "export event $event { entity: int }",
    "export event $event { entity: int, reason: int }",
];

pub fn scene_event(scene: &str, entering: bool) -> String {
    format!("scene_{scene}_{}", if entering { "enter" } else { "exit" })
}

pub fn layer_event(layer: &str, showing: bool) -> String {
    format!("layer_{layer}_{}", if showing { "show" } else { "hide" })
}

/// How many events these declarations imply.
pub fn count(sources: &Sources, decls: &[Decl]) -> usize {
    public_events(sources, decls).into_iter().map(|(event, ..)| event).collect::<FxHashSet<_>>().len()
}

/// The name, template and place of each event that `@Public` or `public` declares.
fn public_events(sources: &Sources, decls: &[Decl]) -> Vec<(String, &'static str, Span)> {
    let mut events = Vec::new();
    for decl in decls {
        match &decl.kind {
            DeclKind::Handler(handler) => {
                events.extend(triggers::of_handler(sources, handler).next().and_then(|trigger| {
                    Some((trigger.public_event(sources, handler)?, TEMPLATES[trigger.given()], decl.span))
                }))
            }
            DeclKind::Scene(scene) => {
                let mut add = |name: Name, event: fn(&str, bool) -> String| {
                    events.extend([true, false].map(|on| (event(sources.text(name.sym), on), TEMPLATES[0], name.span)));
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
