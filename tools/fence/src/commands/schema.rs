//! `fence schema`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::inspect::before_view;
use crate::build;
use crate::cli::Flags;
use crate::error::{Result, print};
use crate::stages::Goal;

/// Describe a program's records, registries and code as JSON, for an editor of its data
#[derive(Args)]
#[command(after_help = "Examples:\n  fence schema\n  fence schema game.ludic -o schema.json")]
pub struct Schema {
    /// The program (default: the entry of the package here)
    file: Option<PathBuf>,
    /// The file to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

impl Schema {
    pub fn run(self) -> Result<ExitCode> {
        write(&self.flags, self.file, &self.output).map(|()| ExitCode::SUCCESS)
    }
}

pub fn write(flags: &Flags, file: Option<PathBuf>, output: &Path) -> Result<()> {
    let mut pipeline = flags.pipeline(file);
    (pipeline.asks.schema, pipeline.asks.no_maps) = (true, true);
    let checked = pipeline.bytes(Goal::Check);
    before_view(&mut pipeline, checked)?;
    let schema = pipeline.summary.description.schema.take().unwrap_or_default();
    if output == "-" {
        return print(schema);
    }
    build::prepare(output, pipeline.summary.inputs.iter())?;
    build::save(output, schema.as_bytes())
}
