//! Renames a declaration in every program that has it.
//!
//! The edited programs are compiled before the edit is given. It is refused unless each name then means what it did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use fence_format::Edit;
use fence_syntax::{Span, Tok};
use serde_json::{Value, json};

use super::{Answer, Asked, Refusal, navigation};
use crate::declarations::Sort;
use crate::index::Index;
use crate::programs;
use crate::text::{Text, in_name};

/// The namespaces that find a record, field, model or event by a string.
const REFLECTIVE: [&str; 3] = ["World", "Reflect", "Query"];

struct Target {
    file: PathBuf,
    byte: usize,
    name: String,
    sort: Sort,
}

/// For each file, its text and where the old name starts in it.
type Places = BTreeMap<PathBuf, (Arc<Text>, BTreeSet<usize>)>;

fn refuse<T>(why: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal(why.into()))
}

pub fn prepare(asked: &Asked) -> Answer {
    target(asked)?;
    Ok(asked.word().map(|word| json!(asked.text.selection(asked.text.words()[word].bytes.clone()))).into())
}

fn target(asked: &Asked) -> Result<Target, Refusal> {
    let found = asked.view().zip(asked.word()).and_then(|(view, word)| Some((view.index, view.checked(word)?)));
    let Some((index, meaning, at)) = found.and_then(|(index, meaning)| Some((index, meaning, meaning.declared?)))
    else {
        return refuse("there is no name here that the program declares");
    };
    let (file, name) = (index.file(at), index.spelling(at));
    if file.is_library || file.is_packaged {
        return refuse(format!("`{}` belongs to the library or to another package", meaning.name));
    }
    if name != meaning.name {
        return refuse(format!("`{}` is made from `{name}`, and has no declaration of its own", meaning.name));
    }
    Ok(Target { file: file.path.clone(), byte: index.bytes(at).start, name: name.into(), sort: meaning.sort })
}

pub fn rename(asked: &Asked) -> Answer {
    let (target, new) = (target(asked)?, asked.params["newName"].as_str().unwrap_or_default());
    if !new.chars().all(in_name) || !new.starts_with(|first: char| !first.is_ascii_digit()) {
        return refuse("a name holds only ASCII letters, digits and `_`, and starts with no digit");
    }
    let mut snapshot = asked.workspace.snapshot();
    let mut entries = BTreeSet::from_iter(asked.document.entry.clone());
    if entries.iter().any(|entry| entry.is_loose) && target.sort != Sort::Local {
        return refuse("no program imports this file, so the uses of this name cannot be found");
    }
    if target.sort != Sort::Local {
        entries.extend(programs::reading(&target.file, &snapshot));
    }

    let (mut places, mut programs) = (Places::new(), Vec::new());
    for entry in &entries {
        let Some(index) = Index::new(&snapshot, entry).filter(|index| !index.is_partial) else {
            return refuse(format!("mend the syntax errors of {} first", entry.path.display()));
        };
        target.find_in(&index, &mut places)?;
        programs.push((entry, index));
    }
    let mut changes = serde_json::Map::new();
    for (path, (text, starts)) in &places {
        let edits =
            Vec::from_iter(starts.iter().map(|&at| Edit { bytes: at..at + target.name.len(), text: new.into() }));
        let edited = String::from_utf8_lossy(&fence_format::apply(text.string.as_bytes(), &edits)).into();
        snapshot.buffers.insert(path.clone(), Text::new(path, edited).into());
        let edits = edits.into_iter().map(|edit| json!({ "range": text.selection(edit.bytes), "newText": new }));
        changes.insert(asked.workspace.uri(path), Value::from_iter(edits));
    }
    let growth = new.len() as isize - target.name.len() as isize;
    for (entry, before) in programs {
        let Some(after) = Index::new(&snapshot, entry) else { return refuse("the program would no longer parse") };
        if after.errors.len() > before.errors.len() {
            let error = after.errors.iter().find(|error| !before.errors.contains(error)).unwrap_or(&after.errors[0]);
            return refuse(format!("this would cause an error: {error}"));
        }
        if bindings(&before, &places, growth) != bindings(&after, &Places::new(), 0) {
            return refuse(format!("`{new}` already means something where this name is used"));
        }
    }
    Ok(json!({ "changes": changes }))
}

impl Target {
    fn find_in(&self, index: &Index, places: &mut Places) -> Result<(), Refusal> {
        let Some((id, file)) = index.files().find(|(_, file)| file.path == self.file) else { return Ok(()) };
        let (line, col) = file.text.line_and_col(self.byte);
        let declared = Span::new(id, line, col);
        if index.spelling(declared) != self.name {
            return refuse(format!("{} has changed; try again", self.file.display()));
        }
        for at in navigation::uses(index, declared, &self.name) {
            let file = index.file(at);
            let (_, starts) = places.entry(file.path.clone()).or_insert_with(|| (file.text.clone(), BTreeSet::new()));
            starts.insert(index.bytes(at).end - self.name.len());
        }
        let reflects = matches!(self.sort, Sort::Record | Sort::Field | Sort::Model | Sort::Event)
            && index
                .references
                .iter()
                .map(|one| index.name(one))
                .any(|name| REFLECTIVE.contains(&name) || name.starts_with("world_"));
        for (id, file) in index.files().filter(|(_, file)| !file.is_library && file.text.string.contains(&self.name)) {
            let (text, shown) = (&file.text, file.path.display());
            if reflects && text.string.contains(&format!("\"{}\"", self.name)) {
                return refuse(format!("{shown} may find `{}` by its name in a string", self.name));
            }
            if index.errors.is_empty() || text.file().errors.is_empty() {
                continue;
            }
            for word in (0..text.words().len()).filter(|&word| text.spelling(word) == self.name) {
                let (line, col) = text.line_and_col(text.words()[word].bytes.start);
                let at = Span::new(id, line, col);
                if matches!(text.tok(word), Tok::Name(_)) && at != declared && index.reference(at).is_none() {
                    return refuse(format!("mend the syntax errors first: they hide what {shown}:{line} means"));
                }
            }
        }
        Ok(())
    }
}

/// Each use and its declaration, by file and byte, as they will be once the names at `places` have grown.
fn bindings(index: &Index, places: &Places, growth: isize) -> Vec<[(u32, usize); 2]> {
    let moved = |at: Span| {
        let byte = index.bytes(at).start;
        let earlier = places.get(&index.file(at).path).map_or(0, |(_, starts)| starts.range(..byte).count());
        (at.file().get(), byte.saturating_add_signed(earlier as isize * growth))
    };
    index.references.iter().map(|one| [one.at, index.origin(one)].map(moved)).collect()
}
