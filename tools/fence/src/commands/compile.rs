//! `fence run`, `fence build` and `fence check`.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::Args;
use fence_project::read_within_limit;
use fence_schema::stage::{DiagnosticFormat, Work};
use fence_schema::summary::Summary;

use super::{inspect, schema};
use crate::Bundle;
use crate::build::{self, Destination};
use crate::cli::{Flags, conclude};
use crate::error::{Context, Error, Result, print, say};
use crate::native::Toolchain;
use crate::stages::{self, Goal, Pipeline};
use crate::web;

/// Build a program and run it
#[derive(Args)]
#[command(after_help = "Examples:\n  fence run\n  echo wwssq | fence run game.ludic --headless -- --level 3")]
pub struct Run {
    #[command(flatten)]
    recipe: Recipe,
}

/// Build an optimised executable
#[derive(Args)]
#[command(after_help = "Examples:\n  fence build game.ludic -o game\n  fence build --debug -o game && gdb ./game")]
pub struct Build {
    /// Stop at LLVM IR, and write that (`-o -` prints it)
    #[arg(long, conflicts_with_all = ["check", "run"])]
    emit_llvm: bool,
    /// Make every check and write nothing, as `fence check` does
    #[arg(long, conflicts_with = "run")]
    check: bool,
    /// Write the schema, as `fence schema` does; without `-o`, `--emit-llvm` or `--run`, build nothing
    #[arg(long, value_name = "FILE")]
    emit_schema: Option<PathBuf>,
    /// Only check, with standard input as the text of this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["run", "emit_llvm"])]
    stdin_file: Option<PathBuf>,
    /// Run the program afterwards
    #[arg(long)]
    run: bool,
    #[command(flatten)]
    recipe: Recipe,
}

/// Report a program's errors, and write nothing
#[derive(Args)]
#[command(after_help = "Examples:\n  fence check\n  fence check game.ludic --arena-strict --diagnostics=json")]
pub struct Check {
    /// The program (default: the entry of the package here)
    file: Option<PathBuf>,
    /// Also write the errors and the findings as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Take standard input as the text of this file, such as an editor's unsaved buffer
    #[arg(long, value_name = "FILE")]
    stdin_file: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
#[command(about = None, long_about = None)]
struct Recipe {
    /// The program (default: the entry of the package here)
    file: Option<PathBuf>,
    /// The file to write, or the folder for wasm32 (default for a build: build/NAME, or build/NAME_headless)
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Keep the LLVM IR too, beside the output
    #[arg(long)]
    save_temps: bool,
    /// Print each allocation's placement first, as `fence explain` does
    #[arg(long)]
    escape_report: bool,
    /// Arguments for the program, when it is run
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    flags: Flags,
}

impl Run {
    pub fn run(self, bundle: Bundle) -> Result<ExitCode> {
        self.recipe.must_be_a_program()?;
        let (program, summary) = self.recipe.executable(bundle, Destination::Cache)?;
        become_program(&program, &summary, &self.recipe.arguments)
    }
}

impl Build {
    pub fn run(self, bundle: Bundle) -> Result<ExitCode> {
        let recipe = self.recipe;
        if let Some(output) = &self.emit_schema {
            schema::write(&recipe.flags, recipe.file.clone(), output)?;
            if recipe.output.is_none() && !self.emit_llvm && !self.run && !self.check && self.stdin_file.is_none() {
                return Ok(ExitCode::SUCCESS);
            }
        }
        if self.check || self.stdin_file.is_some() {
            return Check { file: recipe.file, sarif: None, stdin_file: self.stdin_file, flags: recipe.flags }.run();
        }
        if self.emit_llvm {
            let mut pipeline = recipe.flags.pipeline(recipe.file);
            let written = write_ir(&mut pipeline, recipe.output);
            conclude(&mut pipeline, written)?.inspect(|file| recipe.flags.tell_of(file));
            return Ok(ExitCode::SUCCESS);
        }
        if self.run {
            recipe.must_be_a_program()?;
        }
        let (program, summary) = recipe.executable(bundle, Destination::BuildFolder)?;
        if self.run {
            return become_program(&program, &summary, &recipe.arguments);
        }
        recipe.flags.tell_of(&program);
        Ok(ExitCode::SUCCESS)
    }
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let mut pipeline = self.flags.pipeline(self.file);
        if let Some(file) = self.stdin_file {
            pipeline.buffer = Some((file, read_within_limit(io::stdin(), 0).cannot("read", "standard input")?));
        }
        let checked = check(&mut pipeline);
        if let Some(path) = &self.sarif {
            let said = if let Err(Error::Program(errors)) = &checked { errors } else { &pipeline.warnings };
            let mut lenient = Pipeline::new(pipeline.file.clone(), pipeline.options.clone(), Work::default());
            lenient.options.arena_strict = false;
            lenient.buffer.clone_from(&pipeline.buffer);
            inspect::write_sarif(path, said, lenient.artifact(Goal::Findings).ok().as_ref())?;
        }
        conclude(&mut pipeline, checked).map(|()| ExitCode::SUCCESS)
    }
}

/// The stages after the parser matter only for `arena strict`, and for the lines that `LUDIC_DEPS` asks for.
fn check(pipeline: &mut Pipeline) -> Result<()> {
    pipeline.bytes(Goal::Check)?;
    if pipeline.options.arena_strict || pipeline.summary.options.arena_strict || stages::asks_for("LUDIC_DEPS") {
        pipeline.bytes(Goal::Frames)?;
    }
    Ok(())
}

impl Recipe {
    fn must_be_a_program(&self) -> Result<()> {
        match self.flags.options.emit_module {
            true => Err(Error::Usage(
                "a binary module cannot be run: build it, and give it to a program with --link".into(),
            )),
            false => Ok(()),
        }
    }

    fn executable(&self, bundle: Bundle, default: Destination) -> Result<(PathBuf, Summary)> {
        let mut pipeline = self.flags.pipeline(self.file.clone());
        let destination = self.output.clone().map_or(default, Destination::Named);
        let built = self.build(bundle, &mut pipeline, &destination);
        Ok((conclude(&mut pipeline, built)?, pipeline.summary))
    }

    fn build(&self, bundle: Bundle, pipeline: &mut Pipeline, destination: &Destination) -> Result<PathBuf> {
        if self.escape_report {
            inspect::explain_all(pipeline)?;
        }
        if self.save_temps {
            write_ir(pipeline, self.output.as_ref().map(|output| output.with_added_extension("ll")))?;
        }
        build::executable(&Toolchain::find(bundle)?, pipeline, destination)
    }
}

impl Flags {
    /// Says what a build wrote, unless a program is reading what is said, or the output is a stream.
    fn tell_of(&self, output: &Path) {
        if self.work.diagnostics != DiagnosticFormat::Json && (output.is_file() || output.is_dir()) {
            say(format_args!("fence: wrote {}", output.display()));
        }
    }
}

/// Gives the file, unless that is standard output.
fn write_ir(pipeline: &mut Pipeline, output: Option<PathBuf>) -> Result<Option<PathBuf>> {
    let ir = pipeline.bytes(Goal::Ir)?;
    let output = output.unwrap_or_else(|| build::default_output(pipeline).with_added_extension("ll"));
    if output == *"-" {
        return print(ir).map(|()| None);
    }
    build::prepare(&output, pipeline.summary.inputs.iter())?;
    build::save(&output, &ir).map(|()| Some(output))
}

/// The program takes this process's place, so its status and signals need no passing on.
fn become_program(program: &Path, summary: &Summary, arguments: &[OsString]) -> Result<ExitCode> {
    if summary.options.is_wasm() {
        return web::run(program, summary, arguments);
    }
    Err(Command::new(Path::new(".").join(program)).args(arguments).exec()).cannot("run", program)
}
