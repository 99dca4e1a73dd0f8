//! The files in which the runtime tells a developer about a run. Every program links these, so they know no packs.

use std::io::{self, Write};
use std::path::Path;

use crate::os::disk;
pub use crate::os::disk::{append, replace};

/// An empty file that can be read while it is written, as a log is.
pub fn start_log(path: &Path) -> io::Result<Box<dyn Write>> {
    Ok(Box::new(disk::create(path)?))
}
