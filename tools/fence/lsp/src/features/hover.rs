//! Hover, and the inlay hints that say where memory lives.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Asked, describe, markdown};
use crate::text::Selection;

pub fn hover(asked: &Asked) -> Option<Value> {
    let (text, cursor) = (asked.text, asked.cursor()?);
    let word = asked.word().or_else(|| text.word_from(cursor + 1).checked_sub(1))?;
    let bytes = Some(text.words()[word].bytes.clone()).filter(|bytes| cursor <= bytes.end)?;
    let described = asked.view().and_then(|view| describe::word(&view, word)).map(|found| found.markdown());

    // A site's reasons are shown on its first word, and on the `Dot` of `new Dot` or the `upper` of `Text.upper`.
    let first = match text.spelling(word.wrapping_sub(1)) {
        "new" => word - 1,
        "." => word.saturating_sub(2),
        _ => word,
    };
    let own = text.words()[first].bytes.start..bytes.end;
    let sites = asked.program?.placed.iter().flat_map(|placed| placed.sites(&asked.path, text));
    let reasons = sites.filter(|(at, _)| own.contains(&at.start)).map(|(_, site)| site.reasons.clone());
    let parts = Vec::from_iter(reasons.chain(described));
    (!parts.is_empty())
        .then(|| json!({ "contents": markdown(parts.join("\n\n---\n\n")), "range": text.selection(bytes) }))
}

pub fn hints(asked: &Asked) -> Option<Vec<Value>> {
    let (text, range) = (asked.text, Selection::deserialize(&asked.params["range"]).ok()?);
    let wanted = text.byte(range.start)..=text.byte(range.end);
    let sites = asked.program?.placed.iter().flat_map(|placed| placed.sites(&asked.path, text));
    let hints = sites.filter(|(at, _)| wanted.contains(&at.start)).map(|(at, site)| {
        let position = text.position(at.start);
        json!({ "position": position, "label": site.label, "tooltip": markdown(&site.reasons), "paddingRight": true })
    });
    Some(hints.collect())
}
