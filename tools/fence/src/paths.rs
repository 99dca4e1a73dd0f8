//! Where outputs go, and whether two paths lead to one file.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Where outputs go unless `-o` says otherwise.
pub const BUILD_FOLDER: &str = "build";

pub fn same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}
