//! `fence clean`: removes what builds have left.

use std::path::Path;
use std::process::ExitCode;
use std::{fs, io};

use clap::Args;

use crate::cache::Cache;
use crate::error::{Context, Result, say};
use crate::paths::BUILD_FOLDER;

/// Remove this project's build/ folder, and empty the build cache
#[derive(Args)]
#[command(after_help = "Example:\n  fence clean && fence build --timings")]
pub struct Clean {}

impl Clean {
    pub fn run(self) -> Result<ExitCode> {
        remove(&Cache::open().folder)?;
        let has_source = |pattern| glob::glob(pattern).is_ok_and(|mut found| found.next().is_some());
        if ["*.ludic", "src/*.ludic"].into_iter().any(has_source) {
            remove(BUILD_FOLDER.as_ref())?;
        } else if Path::new(BUILD_FOLDER).exists() {
            say(format_args!("fence: left {BUILD_FOLDER}/ alone, since there is no Ludic source here"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn remove(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.cannot("remove", folder),
    }
}
