//! `fence add`, `remove`, `get`, `update`, `verify` and `vendor`.

use std::process::ExitCode;

use clap::Subcommand;
use fence_packages::{Locked, Project, Wanted};
use fence_project::Manifest;
use fence_schema::diagnostic;

use crate::cli::manifest;
use crate::error::{Error, Result, print, say};

#[derive(Subcommand)]
pub enum Packages {
    /// Require packages, and fetch them
    #[command(after_help = "Examples:\n  fence add example.com/studio/dice\n  fence add example.com/studio/dice@1.2.0")]
    Add {
        /// Without a version, the latest
        #[arg(required = true, value_name = "NAME[@VERSION]")]
        packages: Vec<Wanted>,
    },
    /// Stop requiring packages, and drop what only they needed
    #[command(after_help = "Example:\n  fence remove example.com/studio/dice")]
    Remove {
        #[arg(required = true, value_name = "NAME")]
        packages: Vec<Wanted>,
    },
    /// Fetch the packages that package.ludic requires, link them, and write the lock
    #[command(after_help = "Example:\n  fence get --locked && fence build")]
    Get {
        /// Fail if the lock would have to change
        #[arg(long)]
        locked: bool,
        /// Print what changed in the lock as JSON
        #[arg(long)]
        json: bool,
    },
    /// Raise packages to their latest versions
    #[command(after_help = "Examples:\n  fence update\n  fence update example.com/studio/dice")]
    Update {
        /// Default: all that package.ludic requires
        #[arg(value_name = "NAME")]
        packages: Vec<Wanted>,
    },
    /// Check every package against its hash in the lock
    #[command(after_help = "Example:\n  fence verify")]
    Verify,
    /// Copy the packages into vendor/, so that a clone builds with no network
    #[command(after_help = "Example:\n  fence vendor && git add vendor")]
    Vendor,
}

impl Packages {
    pub fn run(self) -> Result<ExitCode> {
        let manifest =
            if let Self::Add { .. } = self { Manifest::on_disk_near_here().unwrap_or_default() } else { manifest()? };
        let mut project = Project::open(manifest).map_err(Error::Program)?;
        let changes = match &self {
            Self::Add { packages } => project.add(packages),
            Self::Remove { packages } => project.remove(packages),
            Self::Get { locked, .. } => project.get(*locked),
            Self::Update { packages } => project.update(packages),
            Self::Vendor => project.vendor(),
            Self::Verify => {
                let sound = project.verify().map_err(Error::Program)?;
                return print(sound.into_iter().map(verdict).collect::<String>()).map(|()| ExitCode::SUCCESS);
            }
        };
        diagnostic::report(&project.warnings, false);
        let changes = changes.map_err(Error::Program)?;
        if let Self::Get { json: true, .. } = self {
            changes.text().lines().for_each(say);
            print(format!("{}\n", changes.json()))?;
        } else {
            print(changes.text())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn verdict(locked: &Locked) -> String {
    let caveat = if locked.our_hash().is_some() { "" } else { " (as it was fetched; the hash in the lock is Ludic's)" };
    format!("ok   {}{caveat}\n", locked.release)
}
