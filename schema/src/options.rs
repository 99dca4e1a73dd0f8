//! The build options, which `fence-parse` takes and every later stage finds in the container.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::optimisation::Optimisation;

/// Opens the line of a `.ll` file that holds its [`Options`] as JSON, for `fence link`.
pub const LL_OPTIONS_PREFIX: &str = "; fence-options: ";

/// Under `--dev`, this and a registry's name make that of the exported function which gives it its new values.
pub const RELOAD_PREFIX: &str = "reload.";

/// In an artifact these are settled: `package.ludic` is merged in, and exactly one of `headless` and `windowed` is set.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(next_help_heading = "Build options", about = None, long_about = None)]
pub struct Options {
    /// Read keys from standard input and open no window
    #[arg(long, overrides_with = "windowed")]
    pub headless: bool,
    /// Open a window (the default for a program with handlers)
    #[arg(long, overrides_with = "headless")]
    pub windowed: bool,
    /// The machine to build for: native, or wasm32 for a browser (with --headless, for Node)
    #[arg(long, value_name = "MACHINE", default_value = "native", value_parser = machine)]
    pub target: Machine,
    /// Allow `unsafe` outside packages
    #[arg(long = "unsafe")]
    pub allow_unsafe: bool,
    /// Allow module-level `var`
    #[arg(long)]
    pub globals: bool,
    /// How the run is judged: by lasting growth, or frame by frame
    #[arg(long, value_name = "MODE")]
    pub fence: Option<FenceMode>,
    /// Quiet frames that end the warm-up
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub fence_warm: Option<i32>,
    /// Write a census of the heap to FILE at exit
    #[arg(long, value_name = "FILE")]
    pub fence_census: Option<String>,
    /// Accepted for Ludic's sake: the frame arena is always on
    #[arg(long)]
    pub arena: bool,
    /// Make each `fkeep` finding an error
    #[arg(long)]
    pub arena_strict: bool,
    /// Where allocations live
    #[arg(long, value_name = "WHERE", default_value = "auto")]
    pub place: Place,
    /// Leave out an optimisation, or all, to find one that is at fault
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub without: Vec<Optimisation>,
    /// Call named functions through cells, so that `fence dev` can swap them
    #[arg(long)]
    pub dev: bool,
    /// With --dev, use cells only in code that may go on running after a swap. `fence dev` makes such a build by itself.
    #[arg(long, hide = true, requires = "dev")]
    pub sealed: bool,
    /// Build fast, with debug information
    #[arg(long)]
    pub debug: bool,
    /// Optimise, even with --debug (the default, but for `fence dev`), and make `Build.schema_hash()` 0
    #[arg(long)]
    pub release: bool,
    /// Under `--debug`, the folder that the paths of sources start from. Other builds do not tell where they were made.
    #[arg(skip)]
    pub source_folder: Option<String>,
    /// Build a binary module: a library that a program links, with no world of its own
    #[arg(long, conflicts_with_all = ["dev", "coverage"])]
    pub emit_module: bool,
    /// Count the lines that run
    #[arg(long)]
    pub coverage: bool,
    /// The window's title
    #[arg(long)]
    pub title: Option<String>,
    /// Link an object, a library or a C file of your own
    #[arg(long, value_name = "FILE")]
    pub link: Vec<PathBuf>,
}

impl Options {
    pub fn is_wasm(&self) -> bool {
        self.target == Machine::Wasm32
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Machine {
    #[default]
    Native,
    Wasm32,
}

/// This machine may also be named by its triple.
fn machine(name: &str) -> Result<Machine, String> {
    use std::env::consts::{ARCH, OS};

    let short = if ARCH == "x86_64" { "x64" } else { "arm64" };
    match name {
        "wasm32" | "wasm32-unknown-unknown" => Ok(Machine::Wasm32),
        _ if name == "native" || name.contains(OS) && (name.contains(ARCH) || name.contains(short)) => {
            Ok(Machine::Native)
        }
        _ => Err(format!("Fence builds only for the machine it runs on ({ARCH}-{OS}), and for wasm32")),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FenceMode {
    Off,
    Count,
    Warn,
    Fail,
    Growth,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    /// Stack, frame arena or heap, as the analysis finds
    #[default]
    Auto,
    /// Everything on the heap
    Heap,
}
