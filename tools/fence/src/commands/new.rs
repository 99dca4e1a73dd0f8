//! `fence new`: a project that builds and plays.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use crate::error::{Context, Error, Result, print};

macro_rules! template {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../template/", $name)))),*] };
}

const TEMPLATE: [(&str, &str); 5] =
    template!["package.ludic", "src/main.ludic", "src/rules.ludic", "tests/rules.ludic", "Makefile"];
const EXTRAS: [(&str, &str); 2] =
    [(".gitignore", include_str!("../../template/gitignore")), ("fence.mk", include_str!("../../../../fence.mk"))];

/// Start a project: a small game, a test and a Makefile
#[derive(Args)]
#[command(after_help = "Example:\n  fence new pong && cd pong && fence run")]
pub struct New {
    /// The folder to make, which must be new or empty
    name: PathBuf,
}

impl New {
    pub fn run(self) -> Result<ExitCode> {
        let folder = &self.name;
        fs::create_dir_all(folder).cannot("make", folder)?;
        if fs::read_dir(folder).cannot("read", folder)?.next().is_some() {
            return Err(Error::Failed(format!("{} already has files; choose another name", folder.display())));
        }
        let real = folder.canonicalize().cannot("find", folder)?;
        let name = plain_name(&real.file_name().unwrap_or_default().to_string_lossy());
        for (file, text) in TEMPLATE.into_iter().chain(EXTRAS) {
            let path = folder.join(file);
            path.parent().map_or(Ok(()), fs::create_dir_all).cannot("write", &path)?;
            fs::write(&path, text.replace("{{name}}", &name)).cannot("write", &path)?;
        }
        print(format!(
            "Made {}. In that folder, play with `fence run`, and test with `fence test`.\n",
            folder.display()
        ))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// A name that means nothing special in a manifest or a Makefile.
fn plain_name(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_")
}
