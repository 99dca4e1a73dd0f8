//! The text keys that a program uses, and how far each language has come.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fence_project::Sources;

use super::json::{Json, list, object};
use crate::text_keys::{self, po::Catalog};

pub fn describe(sources: &Sources) -> Option<Json> {
    let read = |path: &Path| Catalog::parse(path, &sources.disk.read(path).ok()?).ok();
    let code = |path: &Path| path.file_stem().map(|stem| stem.to_string_lossy().into_owned());
    let own = sources.lang.as_deref()?;
    let source = read(own).unwrap_or_default();
    let mut used = BTreeMap::<_, BTreeSet<_>>::new();
    for (key, kind, at) in text_keys::uses(sources) {
        used.entry(key).or_default().insert((at.file, at.line, at.col, kind));
    }
    let keys = used.iter().map(|(&key, sites)| {
        let entry = source.entries.get(key);
        object! {
            key: key,
            kind: sites.first().map(|site| site.3),
            sites: list(sites.iter().map(|(file, line, col, _)| format!("{file}:{line}:{col}"))),
            english: entry.and_then(|entry| entry.forms.first().cloned()),
            plural: entry.is_some_and(|entry| entry.plural),
            description: entry.map(|entry| entry.comments.description.join("\n")),
        }
    });
    let keys_of = |catalog: &Catalog, wanted: &dyn Fn(&str) -> bool| {
        list(BTreeSet::from_iter(catalog.entries.keys().map(String::as_str).filter(|key| wanted(key))))
    };
    let languages = sources.languages.iter().filter(|path| path.as_path() != own).filter_map(|path| {
        let other = read(path)?;
        Some(object! {
            code: code(path),
            missing: keys_of(&source, &|key| other.entries.get(key).is_none_or(|entry| !entry.is_translated())),
            fuzzy: keys_of(&other, &|key| other.entries[key].comments.fuzzy),
            extra: keys_of(&other, &|key| !source.entries.contains_key(key)),
        })
    });
    // The schema reads no map, so it cannot tell which of their rows' keys are used.
    let is_of_a_map = |key: &str| !sources.map_tables.is_empty() && key.starts_with("maps.");
    Some(object! {
        source: code(own),
        keys: list(keys),
        unused: keys_of(&source, &|key| !used.contains_key(key) && !is_of_a_map(key)),
        undescribed: keys_of(&source, &|key| source.entries[key].comments.description.is_empty()),
        split: source.splits(),
        languages: list(languages),
    })
}
