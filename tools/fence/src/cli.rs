//! The command line: which commands there are, and the flags that they share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use fence_project::{Asks, Manifest, real_path};
use fence_schema::diagnostic::{self, Diagnostic, Excerpts, Location};
use fence_schema::options::Options;
use fence_schema::stage::{DiagnosticFormat, Work};

use crate::Bundle;
use crate::commands::*;
use crate::error::{Error, Result, print, say};
use crate::stages::Pipeline;

/// Build Ludic games, and see where every allocation lives.
#[derive(Parser)]
#[command(name = "fence", version, propagate_version = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The command's name, which is the event that its hooks name.
    #[arg(skip)]
    event: String,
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
    Fmt(fmt::Fmt),
    Lsp(lsp::Lsp),
    #[command(flatten)]
    Packages(packages::Packages),
    Script(scripts::Script),
    Scripts(scripts::Scripts),
    Pack(ship::Pack),
    Bundle(ship::Bundle),
    Explain(inspect::Explain),
    Deps(inspect::Deps),
    Schema(schema::Schema),
    Report(inspect::Report),
    Dump(inspect::Dump),
    Link(link::Link),
    BuildLib(libraries::BuildLib),
    LinkFlags(libraries::LinkFlags),
    Clean(clean::Clean),
    Completions(about::Completions),
    Man(about::Man),
    Version(about::Version),
}

const BUILD_FLAGS: &[&str] = &["-o", "--emit-llvm", "--emit-module", "--emit-schema", "--check", "--run"];

pub fn parse() -> Cli {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    // `ludic FILE` runs a program, and `ludicc FILE` with any of these flags builds it.
    if words.get(1).is_some_and(|word| Path::new(word).extension().is_some_and(|end| end == "ludic")) {
        let builds = |word: &OsString| BUILD_FLAGS.iter().any(|flag| word == flag);
        let command = if words.iter().take_while(|word| *word != "--").any(builds) { "build" } else { "run" };
        words.insert(1, command.into());
    }
    let grammar = Cli::command();
    let is_own = |word: &&str| *word == "help" || word.starts_with('-') || grammar.find_subcommand(word).is_some();
    let is_script = |word| Manifest::on_disk_near_here().is_some_and(|it| it.package.script(word).is_some());
    if words.get(1).and_then(|word| word.to_str()).filter(|word| !is_own(word)).is_some_and(is_script) {
        words.insert(1, "script".into());
    }
    let matches = grammar.get_matches_from(words);
    let event = matches.subcommand_name().unwrap_or_default().into();
    Cli { event, ..Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()) }
}

/// The manifest of the project that the working folder is in.
pub fn manifest() -> Result<Manifest> {
    Manifest::on_disk_near_here()
        .ok_or_else(|| Error::Failed("there is no package.ludic here, or in the folders above".into()))
}

impl Cli {
    pub fn run(self, bundle: Bundle) -> Result<ExitCode> {
        match self.command {
            // A script runs its own hooks, and an editor that opens a project must run none of that project's commands.
            command @ (Command::Script(_) | Command::Scripts(_) | Command::Lsp(_)) => command.run(bundle),
            command => scripts::with_hooks(&self.event, || command.run(bundle)),
        }
    }
}

impl Command {
    fn run(self, bundle: Bundle) -> Result<ExitCode> {
        match self {
            Command::Run(command) => command.run(bundle),
            Command::Build(command) => command.run(bundle),
            Command::Check(command) => command.run(),
            Command::Test(command) => command.run(bundle),
            Command::Dev(command) => command.run(bundle),
            Command::Fmt(command) => command.run(),
            Command::Lsp(command) => command.run(bundle),
            Command::New(command) => command.run(),
            Command::Packages(command) => command.run(),
            Command::Script(command) => command.run(),
            Command::Scripts(command) => command.run(),
            Command::Pack(command) => command.run(),
            Command::Bundle(command) => command.run(bundle),
            Command::Explain(command) => command.run(),
            Command::Deps(command) => command.run(),
            Command::Schema(command) => command.run(),
            Command::Report(command) => command.run(bundle),
            Command::Dump(command) => command.run(),
            Command::Link(command) => command.run(bundle),
            Command::BuildLib(command) => command.run(bundle),
            Command::LinkFlags(command) => command.run(),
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
    /// Check every map's tables, even for a program that is not its package's entry
    #[arg(long, overrides_with = "no_maps")]
    maps: bool,
    /// Leave the maps unchecked
    #[arg(long, overrides_with = "maps")]
    no_maps: bool,
}

impl Flags {
    pub fn pipeline(&self, file: Option<PathBuf>) -> Pipeline {
        let asks = Asks { maps: self.maps, no_maps: self.no_maps, ..Asks::default() };
        Pipeline { asks, ..Pipeline::new(file, self.options.clone(), self.work.clone()) }
    }
}

/// Reports what a build said: as text on standard error, or as one JSON array on standard output.
pub fn conclude<T>(pipeline: &mut Pipeline, outcome: Result<T>) -> Result<T> {
    let mut said = std::mem::take(&mut pipeline.warnings);
    if pipeline.work.diagnostics != DiagnosticFormat::Json {
        let Some((file, text)) = &pipeline.buffer else {
            diagnostic::report(&said, false);
            return outcome;
        };
        // The lines that are quoted must be the buffer's, and not the saved file's.
        let mut excerpts = Excerpts::new(&std::io::stderr());
        let names = pipeline.summary.inputs.iter().chain([&pipeline.summary.entry]);
        names
            .filter(|name| real_path(name) == real_path(file))
            .for_each(|name| excerpts.set(&name.to_string_lossy(), text));
        let outcome = outcome.map_err(|mut error| {
            if let Error::Program(diagnostics) = &mut error {
                said.append(diagnostics);
            }
            error
        });
        said.iter().for_each(|one| say(one.render(&mut excerpts).trim_end()));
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
