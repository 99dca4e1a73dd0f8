//! Which programs a file is part of.

use std::fs;
use std::path::{Path, PathBuf};

use fence_format::Kind;
use fence_parse::{Goal, Manifest};
use fence_project::{MANIFEST_FILE, quoted, real_path};
use fence_syntax::holds_program;

use crate::snapshot::{Snapshot, leads_to};
use crate::text::Text;

/// How far above a file that is in no package its program may be.
const FOLDERS_ABOVE: usize = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub path: PathBuf,
    /// No program imports this file, so it is compiled by itself, and what it lacks is no error.
    pub is_loose: bool,
}

impl Entry {
    /// The program that imports a loose file, and where it pretends to be.
    pub fn stand_in(&self) -> Option<(PathBuf, String)> {
        let name = quoted(&self.path.file_name().filter(|_| self.is_loose)?.to_string_lossy());
        Some((self.path.with_file_name("<program>"), format!("program Loose {{ import {name} }}")))
    }
}

pub fn is_program(text: &Text) -> bool {
    text.kind == Kind::Source && text.string.contains("program") && holds_program(text.string.as_bytes())
}

/// The programs that read this file, the likeliest first.
pub fn reading(file: &Path, snapshot: &Snapshot) -> impl Iterator<Item = Entry> {
    let may_import = |text: &Text| ["import", "from"].iter().any(|word| text.string.contains(word));
    let is_candidate = move |path: &PathBuf| {
        snapshot
            .text(path)
            .is_some_and(|text| is_program(&text) && (may_import(&text) || file.ends_with(MANIFEST_FILE)))
    };
    let entries = near(file, snapshot).into_iter().filter(is_candidate).map(|path| Entry { path, is_loose: false });
    entries.filter(move |entry| {
        snapshot.compile(entry, Goal::Diagnostics).outcome.summary.inputs.iter().any(|input| leads_to(input, file))
    })
}

/// The sources of the packages around a file, or else those beside and above it; and then the open ones.
fn near(file: &Path, snapshot: &Snapshot) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for manifest in file.ancestors().skip(1).filter_map(Manifest::on_disk_in) {
        let mut own: Vec<_> = fence_format::files_under(&manifest.folder).flatten().map(|(path, _)| path).collect();
        own.sort_by_key(|path| !path.ends_with("main.ludic"));
        files.extend(manifest.entry.map(|(entry, _)| real_path(&entry)).into_iter().chain(own));
    }
    if files.is_empty() {
        let folders = file.ancestors().skip(1).take(1 + FOLDERS_ABOVE);
        for listing in folders.flat_map(|folder| [folder.into(), folder.join("tests")]).flat_map(fs::read_dir) {
            let first = files.len();
            files.extend(listing.flatten().map(|entry| entry.path()).filter(|path| path.is_file()));
            files[first..].sort();
        }
    }
    files.extend(snapshot.buffers.keys().cloned());
    let mut seen = rustc_hash::FxHashSet::default();
    let is_source = |path: &PathBuf| Kind::of(path) == Some(Kind::Source);
    files.retain(|path| is_source(path) && path != file && seen.insert(path.clone()));
    files
}
