//! From a name to its declaration, and back to all its uses.

use fence_syntax::Span;
use serde_json::{Value, json};

use super::Asked;
use crate::index::{Index, order};
use crate::text::{Drift, Selection};

pub fn definition(asked: &Asked) -> Option<Value> {
    let view = asked.view()?;
    let meaning = view.meaning(asked.word()?)?;
    let row = view.index.declaration(meaning.declared?, meaning.name).and_then(|declaration| declaration.row);
    location(asked, view.index, row.or(meaning.declared)?)
}

pub fn references(asked: &Asked) -> Option<Vec<Value>> {
    let (index, declared, mut places) = uses_at_cursor(asked)?;
    places.retain(|&at| at != declared || asked.params["context"]["includeDeclaration"] != false);
    Some(places.into_iter().filter_map(|at| location(asked, index, at)).collect())
}

pub fn highlights(asked: &Asked) -> Option<Vec<Value>> {
    let (index, _, places) = uses_at_cursor(asked)?;
    let own = places.into_iter().filter(|&at| index.file(at).path == asked.path);
    Some(own.filter_map(|at| Some(json!({ "range": selection(asked, index, at)? }))).collect())
}

fn uses_at_cursor<'a>(asked: &Asked<'a>) -> Option<(&'a Index, Span, Vec<Span>)> {
    let view = asked.view()?;
    let meaning = view.meaning(asked.word()?)?;
    Some((view.index, meaning.declared?, uses(view.index, meaning.declared?, meaning.name)))
}

/// In order, with the declaration. `kiln_fire` is a use of `Kiln.fire`, but a registry's rows are no uses of each other.
pub fn uses(index: &Index, declared: Span, name: &str) -> Vec<Span> {
    let (own, suffix) = (index.spelling(declared), format!("_{}", index.spelling(declared)));
    let is_declared_name = |name: &str| name == own || name.ends_with(&suffix);
    let is_same = |other: &str| other == name || is_declared_name(name) && is_declared_name(other);
    let all = index.references.iter().filter(|one| is_same(index.name(one)) && index.origin(one) == declared);
    let mut places = Vec::from_iter(all.map(|one| one.at).chain(is_declared_name(name).then_some(declared)));
    places.sort_by_key(|&at| order(at));
    places.dedup();
    places
}

/// None if the word has been edited since the index was made.
fn selection(asked: &Asked, index: &Index, at: Span) -> Option<Selection> {
    let file = index.file(at);
    match asked.workspace.documents.get(&file.path).filter(|own| !std::sync::Arc::ptr_eq(&own.text, &file.text)) {
        Some(own) => Some(own.text.selection(Drift::between(&file.text, &own.text).forward(index.bytes(at))?)),
        None => Some(file.text.selection(index.bytes(at))),
    }
}

fn location(asked: &Asked, index: &Index, at: Span) -> Option<Value> {
    let file = index.file(at);
    let path = if file.is_library { asked.workspace.library_copy(&file.path, &file.text)? } else { file.path.clone() };
    Some(json!({ "uri": asked.workspace.uri(&path), "range": selection(asked, index, at)? }))
}
