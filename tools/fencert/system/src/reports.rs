//! The files in which the runtime tells a developer about a run. Every program links these, so they know no packs.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

pub use fence_files::replace;

/// Makes the file if it is missing.
pub fn append(path: &Path, content: &[u8]) -> io::Result<()> {
    File::options().append(true).create(true).open(path)?.write_all(content)
}

/// An empty file that can be read while it is written, as a log is.
pub fn start_log(path: &Path) -> io::Result<Box<dyn Write>> {
    Ok(Box::new(File::create(path)?))
}
