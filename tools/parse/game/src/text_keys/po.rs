//! Reads the source language's `.po` file, in gettext's format.

use std::path::Path;

use fence_schema::diagnostic::{Diagnostic, Location};
use fence_syntax::{lookalike, text_of};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Default)]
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
    pub comments: Comments,
    /// Its text, or each plural form.
    pub forms: Vec<String>,
}

#[derive(Default)]
pub struct Comments {
    /// Its `#.` lines, which are for the translator.
    pub description: Vec<String>,
    pub fuzzy: bool,
}

impl Entry {
    pub fn is_translated(&self) -> bool {
        self.forms.iter().any(|form| !form.is_empty())
    }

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
    comments: Comments,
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

    /// The keys of each text that has more than one, in the file's order.
    pub fn splits(&self) -> Vec<Vec<&str>> {
        let mut by_text = FxHashMap::<_, Vec<&str>>::default();
        for (key, entry) in self.entries.iter().filter(|(_, entry)| entry.is_translated()) {
            by_text.entry(&entry.forms).or_default().push(key);
        }
        let mut splits = Vec::from_iter(by_text.into_values().filter(|keys| keys.len() > 1));
        splits.sort();
        splits
    }

    pub fn lacks(&self, at: Location, key: &str) -> Diagnostic {
        let error = Diagnostic::error(at, format!("the text key {key} is not in {}", self.path));
        error.help(format!("add `msgid {key:?}` there, with its text as the `msgstr`"))
    }

    pub fn locate(&self, line: u32) -> Location {
        Location { file: self.path.clone(), line, col: 1 }
    }

    fn add_all(&mut self, statements: Vec<Statement>) -> Result<(), Fault> {
        let (mut entries, mut of_context) = (Vec::<(String, Entry)>::new(), None);
        for Statement { line, keyword, text, comments } in statements {
            let is_form = keyword == "msgstr" || keyword.starts_with("msgstr[") && keyword.ends_with(']');
            match (keyword, entries.last_mut()) {
                ("msgctxt", _) => of_context = Some(comments),
                ("msgid", _) => {
                    let comments = of_context.take().unwrap_or(comments);
                    entries.push((text, Entry { line, comments, ..Entry::default() }));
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
    let (mut statements, mut comments) = (Vec::<Statement>::new(), Comments::default());
    for (text, line) in file.lines().map(str::trim).zip(1..).filter(|(text, _)| !text.is_empty()) {
        if let Some(comment) = text.strip_prefix('#') {
            match comment.split_at_checked(1) {
                // The comments before an obsolete entry are that entry's.
                Some(("~", _)) => comments = Comments::default(),
                Some((".", words)) => comments.description.push(words.trim().into()),
                Some((",", flags)) => comments.fuzzy |= flags.split(',').any(|flag| flag.trim() == "fuzzy"),
                _ => {}
            }
            continue;
        }
        let (keyword, strings) = text.split_at(text.find(['"', ' ', '\t']).unwrap_or(text.len()));
        let text = unquote(strings).map_err(|message| (line, text.chars().find_map(lookalike).unwrap_or(message)))?;
        match statements.last_mut() {
            Some(open) if keyword.is_empty() => open.text += &text,
            _ => statements.push(Statement { line, keyword, text, comments: std::mem::take(&mut comments) }),
        }
    }
    Ok(statements)
}

/// The strings of one line, joined.
fn unquote(strings: &str) -> Result<String, String> {
    let (mut text, mut inside, mut letters) = (String::new(), false, strings.chars());
    while let Some(letter) = letters.next() {
        match (letter, inside) {
            ('"', _) => inside = !inside,
            ('\\', true) => text.extend(letters.next().map(|escaped| match escaped {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                other => other,
            })),
            (_, true) => text.push(letter),
            ('#', false) => break,
            (' ' | '\t', false) => {}
            _ => return Err("expected a string in double quotes; write `\\\"` for a quote inside one".into()),
        }
    }
    if inside { Err("this string has no closing `\"`".into()) } else { Ok(text) }
}
