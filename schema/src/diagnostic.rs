//! Errors and warnings: data until the last moment, then text or JSON.

use std::io::{IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::ast::{Ast, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// Lines and columns count from 1. Line 0 stands for the whole file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub col: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Label {
    #[serde(flatten)]
    pub at: Location,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Diagnostic {
    #[serde(flatten)]
    pub at: Location,
    pub severity: Severity,
    pub message: String,
    /// What to write instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<Label>,
}

impl Location {
    pub fn whole(file: impl Into<String>) -> Self {
        Self { file: file.into(), line: 0, col: 0 }
    }
}

impl Ast {
    pub fn locate(&self, span: Span) -> Location {
        Location { file: self.path(span).into(), line: span.line(), col: span.col() }
    }
}

impl Diagnostic {
    pub fn error(at: Location, message: impl Into<String>) -> Self {
        Self { at, severity: Severity::Error, message: message.into(), help: None, labels: Vec::new() }
    }

    pub fn warning(at: Location, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(at, message) }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn label(mut self, at: Location, message: impl Into<String>) -> Self {
        self.labels.push(Label { at, message: message.into() });
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Ludic's `file:line: error: message`, then the source lines that `excerpts` can find.
    pub fn render(&self, excerpts: &mut Excerpts) -> String {
        let Location { file, line, .. } = &self.at;
        let place = if *line == 0 { file.clone() } else { format!("{file}:{line}") };
        let (word, level) = match self.severity {
            Severity::Error => ("error", Level::ERROR),
            Severity::Warning => ("warning", Level::WARNING),
        };
        let mut text = format!("{place}: {word}: {}\n", self.message);
        text += &excerpts.show(&self.at, level);
        for Label { at, message } in &self.labels {
            text += &format!("{}:{}: note: {message}\n", at.file, at.line);
            text += &excerpts.show(at, Level::NOTE);
        }
        if let Some(help) = &self.help {
            text += &format!("  help: {help}\n");
        }
        text
    }
}

/// Shows source lines, reading each file once.
pub struct Excerpts {
    renderer: Renderer,
    files: std::collections::HashMap<String, Vec<String>>,
}

impl Excerpts {
    /// Colours its output only if that goes to a terminal, and `NO_COLOR` is not set.
    pub fn new(output: &impl IsTerminal) -> Self {
        let colour = output.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self { renderer: if colour { Renderer::styled() } else { Renderer::plain() }, files: Default::default() }
    }

    /// Gives a file this text, whatever the disk has.
    pub fn set(&mut self, file: &str, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        self.files.insert(file.into(), text.trim_start_matches('\u{feff}').lines().map(String::from).collect());
    }

    pub fn line(&mut self, at: &Location) -> Option<&str> {
        let index = at.line.checked_sub(1)? as usize;
        if !self.files.contains_key(&at.file) {
            self.set(&at.file, &std::fs::read(&at.file).unwrap_or_default());
        }
        self.files[&at.file].get(index).map(String::as_str)
    }

    /// The line with the word at its column underlined; nothing if the file cannot be read, or the line is too long to show.
    fn show(&mut self, at: &Location, level: Level) -> String {
        let Some(line) = self.line(at).filter(|line| line.len() <= 500).map(String::from) else {
            return String::new();
        };
        let start = line.char_indices().nth(at.col.saturating_sub(1) as usize).map_or(line.len(), |(start, _)| start);
        let word = line[start..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(line.len() - start);
        let end = start + word.max(line[start..].chars().next().map_or(0, char::len_utf8));
        let mark = AnnotationKind::Primary.span(start..end);
        let snippet = Snippet::source(&line).line_start(at.line as usize).annotation(mark);
        self.renderer.render(&[Group::with_level(level).element(snippet)]) + "\n"
    }
}

/// Prints to standard error: as text, or as one JSON array on one line.
pub fn report(diagnostics: &[Diagnostic], json: bool) {
    let mut out = std::io::stderr().lock();
    // There is nowhere left to say that standard error failed.
    if json {
        let _ = writeln!(out, "{}", serde_json::json!(diagnostics));
    } else {
        let mut excerpts = Excerpts::new(&out);
        let _ = diagnostics.iter().try_for_each(|one| out.write_all(one.render(&mut excerpts).as_bytes()));
    }
}
