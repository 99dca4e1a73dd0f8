//! Reads the source language's `.po` file, in gettext's format.

use std::path::Path;

use fence_schema::diagnostic::{Diagnostic, Location};
use fence_syntax::{lookalike, text_of};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub struct Catalog {
    pub path: String,
    /// By key. Obsolete entries and the header are left out.
    pub entries: IndexMap<String, Entry, FxBuildHasher>,
}

#[derive(Default)]
pub struct Entry {
    /// That of its `msgid`.
    pub line: u32,
    pub plural: bool,
    /// It has a `#.` comment for the translator.
    pub described: bool,
    /// Its text, or each plural form.
    pub forms: Vec<String>,
}

impl Entry {
    /// The greatest `n` of a `{n}` in its text.
    pub fn holes(&self) -> usize {
        let after_braces = self.forms.iter().flat_map(|form| form.split('{').skip(1));
        after_braces.filter_map(|rest| rest.split_once('}')?.0.parse().ok()).max().unwrap_or(0)
    }
}

/// A keyword, and the strings after it joined.
struct Statement<'a> {
    line: u32,
    keyword: &'a str,
    text: String,
    described: bool,
}

impl Catalog {
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Box<Diagnostic>> {
        let mut catalog = Self { path: path.display().to_string(), entries: IndexMap::default() };
        let text = text_of(bytes).map(String::from_utf8_lossy).map_err(|message| (1, message.into()));
        match text.and_then(|text| catalog.add_all(statements(&text)?)) {
            Ok(()) => Ok(catalog),
            Err((line, message)) => Err(Diagnostic::error(catalog.locate(line), message).into()),
        }
    }

    pub fn locate(&self, line: u32) -> Location {
        Location { file: self.path.clone(), line, col: 1 }
    }

    fn add_all(&mut self, statements: Vec<Statement>) -> Result<(), Fault> {
        let (mut entries, mut context_is_described) = (Vec::<(String, Entry)>::new(), false);
        for Statement { line, keyword, text, described } in statements {
            let is_form = keyword == "msgstr" || keyword.starts_with("msgstr[") && keyword.ends_with(']');
            match (keyword, entries.last_mut()) {
                ("msgctxt", _) => context_is_described = described,
                ("msgid", _) => {
                    let described = described | std::mem::take(&mut context_is_described);
                    entries.push((text, Entry { line, described, ..Entry::default() }));
                }
                ("msgid_plural", Some((_, entry))) => entry.plural = true,
                (_, Some((_, entry))) if is_form => entry.forms.push(text),
                _ => return Err((line, format!("expected `msgid`, and found `{keyword}`"))),
            }
        }
        for (key, entry) in entries.into_iter().filter(|(key, _)| !key.is_empty()) {
            self.entries.entry(key).or_insert(entry);
        }
        Ok(())
    }
}

/// A line, and what is wrong with it.
type Fault = (u32, String);

fn statements(file: &str) -> Result<Vec<Statement<'_>>, Fault> {
    let (mut statements, mut described) = (Vec::<Statement>::new(), false);
    for (text, line) in file.lines().map(str::trim).zip(1..).filter(|(text, _)| !text.is_empty()) {
        if let Some(comment) = text.strip_prefix('#') {
            // The comments before an obsolete entry are that entry's.
            described = !comment.starts_with('~') && (described || comment.starts_with('.'));
            continue;
        }
        let (keyword, strings) = text.split_at(text.find(['"', ' ', '\t']).unwrap_or(text.len()));
        let text = unquote(strings).map_err(|message| (line, text.chars().find_map(lookalike).unwrap_or(message)))?;
        match statements.last_mut() {
            Some(open) if keyword.is_empty() => open.text += &text,
            _ => statements.push(Statement { line, keyword, text, described: std::mem::take(&mut described) }),
        }
    }
    Ok(statements)
}

/// The strings of one line, joined. Only an escaped quote or backslash is undone, since no key holds another.
fn unquote(strings: &str) -> Result<String, String> {
    let (mut text, mut inside, mut letters) = (String::new(), false, strings.chars().peekable());
    while let Some(letter) = letters.next() {
        match (letter, inside) {
            ('"', _) => inside = !inside,
            ('\\', true) => text.push(letters.next_if(|next| matches!(next, '"' | '\\')).unwrap_or('\\')),
            (_, true) => text.push(letter),
            ('#', false) => break,
            (' ' | '\t', false) => {}
            _ => return Err("expected a string in double quotes; write `\\\"` for a quote inside one".into()),
        }
    }
    if inside { Err("this string has no closing `\"`".into()) } else { Ok(text) }
}
