//! The compiler's errors and warnings, in the protocol's terms.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fence_format::Kind;
use fence_parse::Goal;
use fence_project::real_path;
use fence_schema::diagnostic::{Diagnostic, Location};
use serde_json::{Value, json};

use crate::programs::Entry;
use crate::snapshot::{Compiled, Snapshot, Texts};
use crate::text::{Drift, Text};
use crate::uri;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const HINT: u8 = 4;

pub struct Checked {
    pub problems: Vec<Problem>,
    pub has_errors: bool,
    pub inputs: Vec<PathBuf>,
    pub source_bytes: usize,
}

pub struct Problem {
    /// A real path.
    pub file: PathBuf,
    text: Arc<Text>,
    bytes: Range<usize>,
    /// All of the protocol's diagnostic but its range.
    pub json: Value,
}

pub fn check(snapshot: &Snapshot, entry: &Entry) -> Checked {
    let Compiled { outcome, texts } = snapshot.compile(entry, Goal::Diagnostics);
    let problems = match snapshot.text(&entry.path).filter(|_| entry.is_loose) {
        Some(text) => of_loose_file(&entry.path, text),
        None => outcome.diagnostics.iter().map(|one| Problem::new(one, &texts, &entry.path)).collect(),
    };
    Checked {
        problems,
        has_errors: entry.is_loose || outcome.diagnostics.iter().any(Diagnostic::is_error),
        inputs: outcome.summary.inputs,
        source_bytes: texts.values().map(|text| text.string.len()).sum(),
    }
}

fn of_loose_file(path: &Path, text: Arc<Text>) -> Vec<Problem> {
    let texts = Texts::from([(path.into(), text.clone())]);
    let at = |line, col| Location { file: path.display().to_string(), line, col };
    let errors =
        text.file().errors.iter().map(|one| Diagnostic::error(at(one.span.line(), one.span.col()), &one.message));
    let mut problems: Vec<_> = errors.map(|error| Problem::new(&error, &texts, path)).collect();
    if problems.is_empty() && text.kind == Kind::Source && !text.file().decls.is_empty() {
        let note = Diagnostic::warning(at(1, 1), "no program imports this file, so only its syntax is checked");
        problems.push(Problem::new(&note, &texts, path));
        problems[0].json["severity"] = HINT.into();
    }
    problems
}

fn find(at: &Location, texts: &Texts) -> Option<(PathBuf, Arc<Text>, Range<usize>)> {
    let text = texts.get(Path::new(&at.file))?;
    Some((real_path(at.file.as_ref()), text.clone(), text.run_from(text.byte_at(at.line, at.col))))
}

impl Problem {
    /// One that is in no file of the user's stands at the first label that is, or else at the top of the entry.
    pub fn new(diagnostic: &Diagnostic, texts: &Texts, entry: &Path) -> Self {
        let Diagnostic { at, help, labels, .. } = diagnostic;
        let mut message = diagnostic.message.clone();
        let (file, text, bytes) = find(at, texts).unwrap_or_else(|| {
            message = format!("{}: {message}", at.file);
            let top = || (entry.into(), texts.get(entry).cloned().unwrap_or(Text::saved(entry, b"").into()), 0..0);
            labels.iter().find_map(|label| find(&label.at, texts)).unwrap_or_else(top)
        });
        message.extend(help.iter().map(|help| format!("\nhelp: {help}")));
        let related = labels.iter().filter_map(|label| {
            let (file, text, bytes) = find(&label.at, texts)?;
            let location = json!({ "uri": uri::of(&file), "range": text.selection(bytes) });
            Some(json!({ "location": location, "message": label.message }))
        });
        let severity = if diagnostic.is_error() { ERROR } else { WARNING };
        let mut json = json!({ "severity": severity, "source": "fence", "message": message });
        json["relatedInformation"] = related.collect();
        Self { file, text, bytes, json }
    }

    /// None if its place has been edited in the buffer.
    pub fn shown(&self, buffer: Option<&Text>) -> Option<Value> {
        let range = match buffer.filter(|&buffer| !std::ptr::eq(buffer, &*self.text)) {
            Some(buffer) => buffer.selection(Drift::between(&self.text, buffer).forward(self.bytes.clone())?),
            None => self.text.selection(self.bytes.clone()),
        };
        let mut json = self.json.clone();
        json["range"] = json!(range);
        Some(json)
    }
}
