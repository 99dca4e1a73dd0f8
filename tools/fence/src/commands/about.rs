//! The commands that describe `fence` itself: `completions`, `man` and `version`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::cli::Cli;
use crate::error::{Context, Result, print};

/// Print a script that completes fence's commands in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  fence completions bash > ~/.local/share/bash-completion/completions/fence")]
pub struct Completions {
    shell: Shell,
}

/// Print fence's man page, or write one for each command
#[derive(Args)]
#[command(after_help = "Examples:\n  fence man | man -l -\n  fence man ~/.local/share/man/man1")]
pub struct Man {
    /// The folder to write the pages in
    folder: Option<PathBuf>,
}

/// Print the version
#[derive(Args)]
#[command(after_help = "Example:\n  fence version")]
pub struct Version {}

impl Completions {
    pub fn run(self) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "fence", &mut script);
        print(script).map(|()| ExitCode::SUCCESS)
    }
}

impl Man {
    pub fn run(self) -> Result<ExitCode> {
        if let Some(folder) = &self.folder {
            fs::create_dir_all(folder).cannot("make", folder)?;
            clap_mangen::generate_to(Cli::command(), folder).cannot("write in", folder)?;
        } else {
            let mut page = Vec::new();
            clap_mangen::Man::new(Cli::command()).render(&mut page).cannot("write", "the page")?;
            print(page)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Version {
    pub fn run(self) -> Result<ExitCode> {
        print(Cli::command().render_version()).map(|()| ExitCode::SUCCESS)
    }
}
