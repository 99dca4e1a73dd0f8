//! Formats Ludic source, and holds it to a project's `lint` rules. It writes no file.
//!
//! Invariant: an [`Edit`] puts white space in place of white space, and never joins or splits a line. So every token and
//! comment stays as it was. Formatting what has been formatted gives no edit.
//!
//! `roles` learns from the parser what the few ambiguous tokens are, `spacing` says what goes between two tokens, and
//! `layout` indents. None of them knows a statement or a declaration by name. `markdown` finds the code in a page.

pub mod baseline;
mod layout;
pub mod lint;
mod markdown;
mod roles;
mod spacing;

use std::ops::Range;
use std::path::{Path, PathBuf};

use fence_project::{LOCK_FILE, MANIFEST_FILE, MODULES_FOLDER, VENDOR_FOLDER};
use fence_syntax::{Dialect, File, SyntaxError};
use walkdir::{DirEntry, WalkDir};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Source,
    Resource,
    Markdown,
    /// A manifest or a lock. It ends in `.ludic`, but holds no Ludic.
    Manifest,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            _ if path.ends_with(MANIFEST_FILE) || path.ends_with(LOCK_FILE) => Some(Self::Manifest),
            "ludic" => Some(Self::Source),
            "lres" => Some(Self::Resource),
            "md" | "markdown" => Some(Self::Markdown),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
}

/// A file's syntax. One that only the library could hold, such as a file of the prelude, counts as sound.
pub fn parse(source: &[u8], kind: Kind) -> File {
    match kind {
        Kind::Resource => File::parse(source, Dialect::Resource),
        Kind::Markdown | Kind::Manifest => File::parse(b"", Dialect::Program),
        Kind::Source => {
            let file = File::parse(source, Dialect::Program);
            let of_library = (!file.errors.is_empty()).then(|| File::parse(source, Dialect::Prelude));
            of_library.filter(|file| file.errors.is_empty()).unwrap_or(file)
        }
    }
}

/// In order, and none overlaps another.
pub fn edits(source: &[u8], kind: Kind) -> Result<Vec<Edit>, Vec<SyntaxError>> {
    match kind {
        Kind::Manifest => Ok(Vec::new()),
        Kind::Markdown => Ok(markdown::edits(source)),
        Kind::Source | Kind::Resource => {
            let file = parse(source, kind);
            if file.errors.is_empty() { Ok(layout::edits(source, &file, 0..source.len())) } else { Err(file.errors) }
        }
    }
}

pub fn format(source: &[u8], kind: Kind) -> Result<Vec<u8>, Vec<SyntaxError>> {
    edits(source, kind).map(|edits| apply(source, &edits))
}

pub fn apply(source: &[u8], edits: &[Edit]) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::with_capacity(source.len()), 0);
    for Edit { bytes, text } in edits {
        result.extend_from_slice(&source[copied..bytes.start]);
        result.extend_from_slice(text.as_bytes());
        copied = bytes.end;
    }
    result.extend_from_slice(&source[copied..]);
    result
}

/// The project's own files below a folder, in order: none that is hidden, built, fetched, or behind a link.
pub fn files_under(folder: &Path) -> impl Iterator<Item = walkdir::Result<(PathBuf, Kind)>> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_made = match &*name {
            "build" | VENDOR_FOLDER => entry.depth() == 1 || entry.path().with_file_name(MANIFEST_FILE).exists(),
            name => name == MODULES_FOLDER,
        };
        entry.depth() == 0 || !(name.starts_with('.') || is_made)
    };
    let known = |entry: DirEntry| {
        let kind = Kind::of(entry.path()).filter(|_| entry.file_type().is_file())?;
        Some((entry.path().strip_prefix(".").unwrap_or(entry.path()).into(), kind))
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_own);
    entries.filter_map(move |entry| entry.map(known).transpose())
}
