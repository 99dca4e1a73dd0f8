//! The requests that the server answers, and what each needs first.

mod builtins;
mod colours;
mod completion;
mod describe;
mod hover;
mod navigation;
mod outline;
mod rename;
mod signature;

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::text::{Position, Text};
use crate::uri;
use crate::view::View;
use crate::workspace::{Document, Program, Task, Workspace};

/// Why a request cannot be met, for the user to read.
pub struct Refusal(pub String);

pub type Answer = Result<Value, Refusal>;

pub struct Feature {
    method: &'static str,
    pub needs: &'static [Task],
    /// In a large program, an answer from before the last edit is better than a wait.
    pub is_hurried: bool,
    pub answer: fn(&Asked) -> Answer,
}

const fn exact(method: &'static str, needs: &'static [Task], answer: fn(&Asked) -> Answer) -> Feature {
    Feature { method, needs, is_hurried: false, answer }
}

const fn hurried(method: &'static str, needs: &'static [Task], answer: fn(&Asked) -> Answer) -> Feature {
    Feature { method, needs, is_hurried: true, answer }
}

const NAMES: &[Task] = &[Task::Index];
const RESOLVE: &str = "completionItem/resolve";

const FEATURES: &[Feature] = &[
    hurried("textDocument/completion", NAMES, |asked| Ok(completion::complete(asked).into())),
    exact(RESOLVE, &[], |asked| Ok(completion::resolve(asked))),
    hurried("textDocument/hover", &[Task::Index, Task::Place], |asked| Ok(hover::hover(asked).into())),
    hurried("textDocument/signatureHelp", NAMES, |asked| Ok(signature::help(asked).into())),
    exact("textDocument/inlayHint", &[Task::Place], |asked| Ok(hover::hints(asked).into())),
    exact("textDocument/definition", NAMES, |asked| Ok(navigation::definition(asked).into())),
    exact("textDocument/references", NAMES, |asked| Ok(navigation::references(asked).into())),
    exact("textDocument/documentHighlight", NAMES, |asked| Ok(navigation::highlights(asked).into())),
    exact("textDocument/prepareRename", NAMES, rename::prepare),
    exact("textDocument/rename", NAMES, rename::rename),
    exact("textDocument/semanticTokens/full", NAMES, |asked| Ok(colours::tokens(asked))),
    exact("textDocument/documentSymbol", &[], |asked| Ok(outline::symbols(asked.text))),
    exact("textDocument/foldingRange", &[], |asked| Ok(outline::folds(asked.text))),
    exact("textDocument/formatting", &[], |asked| Ok(formatting(asked.text).into())),
];

pub fn named(method: &str) -> Option<&'static Feature> {
    FEATURES.iter().find(|feature| feature.method == method)
}

pub fn capabilities() -> Value {
    const INCREMENTAL: u8 = 2;
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": INCREMENTAL, "save": true },
        "completionProvider": { "triggerCharacters": ["."], "resolveProvider": true },
        "hoverProvider": true,
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "inlayHintProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": { "prepareProvider": true },
        "semanticTokensProvider": { "legend": { "tokenTypes": colours::TYPES, "tokenModifiers": [] }, "full": true },
        "documentSymbolProvider": true,
        "foldingRangeProvider": true,
        "documentFormattingProvider": true,
    })
}

impl Feature {
    /// The answer for a file that is not open.
    pub fn about_nothing(&self, params: Value) -> Value {
        if self.method == RESOLVE { params } else { Value::Null }
    }
}

/// A request about an open buffer.
pub struct Asked<'a> {
    workspace: &'a Workspace,
    params: &'a Value,
    path: PathBuf,
    pub document: &'a Document,
    text: &'a Text,
    pub program: Option<&'a Program>,
}

impl<'a> Asked<'a> {
    pub fn new(workspace: &'a Workspace, params: &'a Value) -> Option<Self> {
        let path = uri::path(params["textDocument"]["uri"].as_str().or(params["data"]["uri"].as_str())?);
        let document = workspace.documents.get(&path)?;
        let program = document.entry.as_ref().and_then(|entry| workspace.program(entry));
        Some(Self { workspace, params, path, document, text: &document.text, program })
    }

    fn cursor(&self) -> Option<usize> {
        Position::deserialize(&self.params["position"]).ok().map(|position| self.text.byte(position))
    }

    /// The name at the cursor.
    fn word(&self) -> Option<usize> {
        self.text.name_at(self.cursor()?)
    }

    fn view(&self) -> Option<View<'a>> {
        Some(View::new(self.program?.index.as_ref()?, &self.path, self.text))
    }
}

fn markdown(text: impl Into<String>) -> Value {
    json!({ "kind": "markdown", "value": text.into() })
}

/// None for a buffer that does not parse.
fn formatting(text: &Text) -> Option<Vec<Value>> {
    let edits = fence_format::edits(text.string.as_bytes(), text.kind).ok()?.into_iter();
    Some(edits.map(|edit| json!({ "range": text.selection(edit.bytes), "newText": edit.text })).collect())
}
