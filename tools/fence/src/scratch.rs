//! Temporary folders. One is removed when it is dropped, or by a later command if this one is killed.

use std::env::temp_dir;

pub use fence_files::Draft as Folder;

use crate::error::{Context, Result};

pub fn folder() -> Result<Folder> {
    Folder::folder(&temp_dir()).cannot("write in", temp_dir())
}
