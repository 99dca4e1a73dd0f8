//! Temporary files and folders, which are removed when they are dropped.

use std::env::temp_dir;

use tempfile::{NamedTempFile, TempDir};

use crate::error::{Context, Result};

pub fn file() -> Result<NamedTempFile> {
    NamedTempFile::new().cannot("write in", temp_dir())
}

pub fn folder() -> Result<TempDir> {
    TempDir::new().cannot("write in", temp_dir())
}
