//! Remembers what a build read and wrote, so that the same build with no change runs no stage.
//!
//! Files are compared by content, never by age. A clock serves only to refuse a stamp when a file changed during the
//! build, since the parser may then have read something else.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use fence_schema::diagnostic::Diagnostic;
use fence_schema::summary::Summary;
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, Key, key};

/// A reading of the clock that the kernel dates files by, which lags behind the real one.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Moment(i64, i64);

impl Moment {
    pub fn now() -> Self {
        tempfile::tempfile().and_then(|file| file.metadata()).map_or(Self(0, 0), |found| Self::of_change(&found))
    }

    fn of_change(file: &Metadata) -> Self {
        Self(file.ctime(), file.ctime_nsec())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Stamp {
    pub summary: Summary,
    pub warnings: Vec<Diagnostic>,
    pub output: PathBuf,
    /// From [`settled_inputs`].
    pub inputs: Key,
    /// The [`fingerprint`] of the output.
    pub product: Key,
}

impl Stamp {
    /// The stamp of the last build for `request`, if it still holds.
    pub fn load(cache: &Cache, request: Key) -> Option<Self> {
        let stamp: Self = serde_json::from_slice(&cache.get(request)?).ok()?;
        (stamp.inputs == inputs(&stamp.summary) && stamp.product == fingerprint(&stamp.output)).then_some(stamp)
    }

    pub fn save(&self, cache: &Cache, request: Key) {
        if let Ok(json) = serde_json::to_vec(self) {
            cache.put(request, &json);
        }
    }
}

/// A hash of all that a build read, unless some of it has changed since the build `began`.
pub fn settled_inputs(summary: &Summary, began: Moment) -> Option<Key> {
    let hash = inputs(summary);
    let changed = |path: &PathBuf| path.metadata().is_ok_and(|found| Moment::of_change(&found) >= began);
    (!paths(summary).any(changed)).then_some(hash)
}

fn paths(summary: &Summary) -> impl Iterator<Item = &PathBuf> {
    summary.inputs.iter().chain(&summary.options.link)
}

pub fn inputs(summary: &Summary) -> Key {
    key(paths(summary).map(|path| fingerprint(path)).collect::<Vec<_>>())
}

/// A hash of a file's content, of the sources and folders in a folder, or of why there is neither.
pub fn fingerprint(path: &Path) -> Key {
    let Ok(entries) = fs::read_dir(path) else {
        return key(path.is_file().then(|| fs::read(path).map_err(|error| error.kind())));
    };
    let matters = |path: &PathBuf| path.extension().is_some_and(|end| end == "ludic" || end == "lres") || path.is_dir();
    let mut names: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(matters).collect();
    names.sort_unstable();
    key(("folder", names))
}
