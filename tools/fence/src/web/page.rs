//! The page that runs a module in a browser.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use fence_schema::summary::Summary;

use crate::error::{Error, Result};

/// The name and content of each file that goes in `folder` beside the module.
pub fn files(_folder: &Path, _module: &[u8], _summary: &Summary) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    Err(unsupported())
}

pub fn serve(_folder: &Path, _arguments: &[OsString]) -> Result<ExitCode> {
    Err(unsupported())
}

fn unsupported() -> Error {
    Error::Usage("--target wasm32 cannot open a window; add --headless".into())
}
