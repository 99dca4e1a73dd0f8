//! The command line: which commands there are, and the flags that they share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use fence_schema::diagnostic::{self, Diagnostic, Location};
use fence_schema::options::Options;
use fence_schema::stage::{DiagnosticFormat, Work};

use crate::Bundle;
use crate::commands::*;
use crate::error::{Error, Result, print};
use crate::stages::Pipeline;

/// Build Ludic games, and see where every allocation lives.
#[derive(Parser)]
#[command(name = "fence", version, propagate_version = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "Examples:
  fence new pong && cd pong && fence run
  fence build game.ludic --headless -o game
  fence explain game.ludic:12

Exit status: 0, 1 for errors in the input, 2 for wrong usage.";

#[derive(Subcommand)]
enum Command {
    Run(compile::Run),
    Build(compile::Build),
    Check(compile::Check),
    Test(test::Test),
    Dev(dev::Dev),
    New(new::New),
    Explain(inspect::Explain),
    Deps(inspect::Deps),
    Report(inspect::Report),
    Dump(inspect::Dump),
    Link(link::Link),
    Clean(clean::Clean),
    Completions(about::Completions),
    Man(about::Man),
    Version(about::Version),
}

pub fn parse() -> Cli {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    // `ludic FILE` runs a program, and `ludicc FILE` with any of these flags builds it.
    if words.get(1).is_some_and(|word| Path::new(word).extension().is_some_and(|end| end == "ludic")) {
        let builds = |word: &OsString| ["-o", "--emit-llvm", "--check", "--run"].iter().any(|flag| word == flag);
        let command = if words.iter().take_while(|word| *word != "--").any(builds) { "build" } else { "run" };
        words.insert(1, command.into());
    }
    Cli::parse_from(words)
}

impl Cli {
    pub fn run(self, bundle: Bundle) -> Result<ExitCode> {
        match self.command {
            Command::Run(command) => command.run(bundle),
            Command::Build(command) => command.run(bundle),
            Command::Check(command) => command.run(),
            Command::Test(command) => command.run(bundle),
            Command::Dev(command) => command.run(bundle),
            Command::New(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Deps(command) => command.run(),
            Command::Report(command) => command.run(bundle),
            Command::Dump(command) => command.run(),
            Command::Link(command) => command.run(bundle),
            Command::Clean(command) => command.run(),
            Command::Completions(command) => command.run(),
            Command::Man(command) => command.run(),
            Command::Version(command) => command.run(),
        }
    }
}

/// The flags of every command that compiles.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    #[command(flatten)]
    pub work: Work,
    #[command(flatten)]
    pub options: Options,
    /// Optimise (the default, but for `fence dev`)
    #[arg(long, conflicts_with = "debug")]
    pub release: bool,
    /// The machine to build for, which must be this one
    #[arg(long, value_name = "TRIPLE", value_parser = host_only)]
    target: Option<String>,
}

impl Flags {
    pub fn pipeline(&self, file: Option<PathBuf>) -> Pipeline {
        Pipeline::new(file, self.options.clone(), self.work.clone())
    }
}

fn host_only(target: &str) -> std::result::Result<String, String> {
    use std::env::consts::{ARCH, OS};

    let short = if ARCH == "x86_64" { "x64" } else { "arm64" };
    let is_host = target == "native" || target.contains(OS) && (target.contains(ARCH) || target.contains(short));
    is_host.then(|| target.into()).ok_or_else(|| format!("Fence builds only for the machine it runs on ({ARCH}-{OS})"))
}

/// Reports what a build said: as text on standard error, or as one JSON array on standard output.
pub fn conclude<T>(pipeline: &mut Pipeline, outcome: Result<T>) -> Result<T> {
    let mut said = std::mem::take(&mut pipeline.warnings);
    if pipeline.work.diagnostics != DiagnosticFormat::Json {
        diagnostic::report(&said, false);
        return outcome;
    }
    let outcome = outcome.map_err(|error| {
        match error {
            Error::Program(diagnostics) => said.extend(diagnostics),
            Error::Failed(message) => said.push(Diagnostic::error(Location::whole("fence"), message)),
            other => return other,
        }
        Error::Program(Vec::new())
    });
    let printed = print(format!("{}\n", serde_json::json!(said)));
    outcome.and_then(|value| printed.map(|()| value))
}
