//! What the fuzz targets share. Invariant: any input gives a result or an error, and never a panic or a hang.

#[path = "../../tests/tools/damaged/stages.rs"]
pub mod stages;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fence_schema::container::Artifact;

pub static SAMPLES: LazyLock<[Artifact; 3]> = LazyLock::new(stages::samples);

/// Writes the input to a file, for a reader that takes a path. `fuzz/run` starts each target in a scratch folder.
pub fn as_file(name: &str, input: &[u8]) -> PathBuf {
    std::fs::write(name, input).unwrap();
    Path::new(name).into()
}
