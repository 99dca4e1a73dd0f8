//! The form of a manifest and of a lock: one directive a line, in bare or double-quoted words.

use std::path::Path;

use fence_schema::diagnostic::{Diagnostic, Location};
use fence_syntax::{lookalike, text_of};

pub struct Directive {
    pub at: Location,
    /// Those before the fault, if there is one.
    pub words: Vec<String>,
    /// From its `#` on.
    pub comment: String,
    pub fault: Option<Diagnostic>,
}

/// The lines that hold more than a comment.
pub fn directives(path: &Path, bytes: &[u8]) -> Result<Vec<Directive>, Box<Diagnostic>> {
    let at = |line| Location { file: path.display().to_string(), line, col: 1 };
    let text = String::from_utf8_lossy(text_of(bytes).map_err(|message| Diagnostic::error(at(1), message))?);
    let lines = text.lines().zip(1..).map(|(text, line)| directive(text, at(line)));
    Ok(lines.filter(|line| !line.words.is_empty() || line.fault.is_some()).collect())
}

/// A word as it is written.
pub fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
}

fn directive(line: &str, at: Location) -> Directive {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let (mut fault, mut comment) = (None, String::new());
    let mut letters = line.chars().zip(1..).peekable();
    while let Some((letter, col)) = letters.next() {
        match (letter, quote) {
            ('"', Some(_)) => quote = None,
            ('"', None) => (quote, word) = (Some(col), Some(word.unwrap_or_default())),
            ('\\', Some(_)) => {
                let escaped = letters.next_if(|&(next, _)| next == '"' || next == '\\');
                word.get_or_insert_default().push(escaped.map_or('\\', |(next, _)| next));
            }
            ('#', None) => comment = std::iter::once('#').chain(letters.by_ref().map(|(next, _)| next)).collect(),
            (' ' | '\t' | '\r', None) => words.extend(word.take()),
            (_, None) if let Some(message) = lookalike(letter) => {
                fault = Some((col, message));
                break;
            }
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    let fault = fault.or(quote.map(|col| (col, "this string has no closing `\"`".into())));
    let fault = fault.map(|(col, message)| Diagnostic::error(Location { col, ..at.clone() }, message));
    Directive { at, words, comment, fault }
}
