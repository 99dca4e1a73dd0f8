//! `fence lsp`.

use std::process::ExitCode;

use clap::Args;
use fence_schema::options::Options;

use crate::Bundle;
use crate::cache::Cache;
use crate::error::{Context, Result};

/// Serve an editor, with the Language Server Protocol on standard input and output
#[derive(Args)]
#[command(after_help = "Examples:\n  fence lsp\n  fence lsp --unsafe --globals")]
pub struct Lsp {
    /// Some editors add this to every server's command
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    options: Options,
}

impl Lsp {
    pub fn run(self, bundle: Bundle) -> Result<ExitCode> {
        let was_shut_down =
            (bundle.language_server)(self.options, Cache::open().folder).cannot("serve", "the editor")?;
        Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
