//! `fence build-lib` and `fence link-flags`: making a binary module, and naming those that a project links.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use crate::Bundle;
use crate::build::{self, Destination};
use crate::cli::{self, Flags, conclude};
use crate::error::{Context, Result, print};
use crate::native::Toolchain;

/// Build a binary module, as lib/TARGET/libNAME.so
#[derive(Args)]
#[command(after_help = "Example:\n  fence build-lib mana.ludic")]
pub struct BuildLib {
    /// The module's program
    file: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

/// Print a --link flag for each library of the project's prebuilt packages
#[derive(Args)]
#[command(after_help = "Example:\n  fence link game.ll $(fence link-flags) -o game")]
pub struct LinkFlags {}

impl BuildLib {
    pub fn run(self, bundle: Bundle) -> Result<ExitCode> {
        let folder = Path::new("lib").join(fence_project::native_target());
        fs::create_dir_all(&folder).cannot("make", &folder)?;
        let output = folder.join(format!("lib{}.so", self.file.file_stem().unwrap_or_default().display()));
        let mut pipeline = self.flags.pipeline(Some(self.file));
        pipeline.options.emit_module = true;
        let built = build::executable(&Toolchain::find(bundle)?, &mut pipeline, &Destination::Named(output));
        conclude(&mut pipeline, built).map(|_| ExitCode::SUCCESS)
    }
}

impl LinkFlags {
    pub fn run(self) -> Result<ExitCode> {
        let libraries = fence_project::prebuilt_libraries_on_disk(&cli::manifest()?);
        print(String::from_iter(libraries.iter().map(|library| format!("--link={}\n", library.display()))))?;
        Ok(ExitCode::SUCCESS)
    }
}
