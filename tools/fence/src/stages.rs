//! Runs the stages as one pipe, and gathers what they say.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::path::{Path, PathBuf};
use std::process::Output;
use std::thread;

use clap::ValueEnum;
use fence_project::Asks;
use fence_schema::container::Artifact;
use fence_schema::diagnostic::Diagnostic;
use fence_schema::options::Options;
use fence_schema::stage::Work;
use fence_schema::summary::Summary;

use crate::error::{Context, Error, Result, say};

pub const NAMES: [&str; 4] = ["fence-parse", "fence-escape", "fence-frame", "fence-emit"];

/// What is wanted from the end of the pipe.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Nothing but the parser's verdict.
    Check,
    Ast,
    /// The artifact of `fence-frame`, which the manifest's `arena strict` does not stand in the way of.
    Findings,
    /// The same as a build makes it.
    Frames,
    Ir,
    Units,
}

impl Goal {
    fn stages(self) -> Vec<Stage> {
        let (count, flag) = match self {
            Self::Check | Self::Ast => (1, None),
            Self::Findings => (3, Some("--report-only")),
            Self::Frames => (3, None),
            Self::Ir => (4, None),
            Self::Units => (4, Some("--units")),
        };
        let mut stages: Vec<_> = NAMES[..count].iter().map(|name| Stage { name, arguments: Vec::new() }).collect();
        stages[count - 1].arguments.extend(flag.map(OsString::from));
        stages
    }
}

struct Stage {
    name: &'static str,
    arguments: Vec<OsString>,
}

/// A program and how to build it, with what the stages have said about it so far.
pub struct Pipeline {
    /// None for the entry of the package here.
    pub file: Option<PathBuf>,
    /// A file, and the unsaved text that is read in its place.
    pub buffer: Option<(PathBuf, Vec<u8>)>,
    pub options: Options,
    pub asks: Asks,
    pub work: Work,
    pub summary: Summary,
    pub warnings: Vec<Diagnostic>,
}

impl Pipeline {
    pub fn new(file: Option<PathBuf>, options: Options, work: Work) -> Self {
        Self {
            file,
            buffer: None,
            options,
            asks: Asks::default(),
            work,
            summary: Summary::default(),
            warnings: Vec::new(),
        }
    }

    pub fn artifact(&mut self, goal: Goal) -> Result<Artifact> {
        self.run(goal, |output| Artifact::read(output))?.cannot("read", "what the stages wrote")
    }

    pub fn bytes(&mut self, goal: Goal) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.run(goal, |output| output.read_to_end(&mut bytes))?.cannot("read", "what the stages wrote")?;
        Ok(bytes)
    }

    /// Takes what [`Goal::Ast`] gave through the other stages.
    pub fn units_of<T>(&mut self, parsed: &Artifact, read: impl FnOnce(&mut PipeReader) -> T) -> Result<T> {
        let (reader, mut writer) = io::pipe().cannot("make a pipe for", NAMES[1])?;
        thread::scope(|scope| {
            // If this fails, the stage has stopped, and says why.
            scope.spawn(move || parsed.write(&mut writer));
            self.pipe(&Goal::Units.stages()[1..], Some(reader), read)
        })
    }

    /// Has `read` take the output while the stages run. Their errors come before any of its own.
    pub fn run<T>(&mut self, goal: Goal, read: impl FnOnce(&mut PipeReader) -> T) -> Result<T> {
        let mut stages = if goal == Goal::Findings && self.options.arena_strict { Goal::Frames } else { goal }.stages();
        stages[0].arguments.extend(option_flags(&self.options));
        stages[0]
            .arguments
            .extend(Asks { check: goal == Goal::Check, ..self.asks.clone() }.flags().map(OsString::from));
        stages[0].arguments.push("--summary=-".into());
        stages[0].arguments.extend(self.buffer.iter().map(|(file, _)| flag("--stdin-file=", file)));
        stages[0].arguments.extend(self.file.iter().flat_map(|file| ["--".into(), file.into()]));
        self.warnings.clear();
        self.pipe(&stages, None, read)
    }

    fn pipe<T>(
        &mut self,
        stages: &[Stage],
        mut upstream: Option<PipeReader>,
        read: impl FnOnce(&mut PipeReader) -> T,
    ) -> Result<T> {
        let mut running = Vec::new();
        for stage in stages {
            let path = locate(stage.name)?;
            let (reader, writer) = io::pipe().cannot("make a pipe for", &path)?;
            let command = duct::cmd(&path, work_flags(&self.work).iter().chain(&stage.arguments));
            let command = match upstream.replace(reader) {
                Some(input) => command.stdin_file(input),
                None if let Some((_, text)) = &self.buffer => command.stdin_bytes(text.clone()),
                None => command.stdin_null(),
            };
            running.push(command.stdout_file(writer).stderr_capture().unchecked().start().cannot("run", &path)?);
        }
        let product = read(&mut upstream.expect("a goal has a stage"));
        // Every stage is waited for, but those after a failure only complain of their empty input.
        let outputs: Vec<_> = running.into_iter().map(duct::Handle::into_output).collect();
        for (stage, output) in stages.iter().zip(outputs) {
            self.hear(stage.name, &output.cannot("wait for", stage.name)?)?;
        }
        Ok(product)
    }

    /// Keeps a stage's diagnostics and summary, and passes on the rest of what it says, such as timings.
    fn hear(&mut self, name: &str, output: &Output) -> Result<()> {
        for line in String::from_utf8_lossy(&output.stderr).lines() {
            if let Ok(diagnostics) = serde_json::from_str::<Vec<Diagnostic>>(line) {
                self.warnings.extend(diagnostics);
            } else if let Ok(summary) = serde_json::from_str(line) {
                self.summary = summary;
            } else {
                say(line);
            }
        }
        if output.status.success() {
            Ok(())
        } else if self.warnings.iter().any(Diagnostic::is_error) {
            Err(Error::Program(std::mem::take(&mut self.warnings)))
        } else {
            Err(Error::Failed(format!("{name} stopped unexpectedly ({})", output.status)))
        }
    }
}

/// Whether one of Ludic's variables for a report from the compiler is set. Only stages that run can give one.
pub fn asks_for(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// The stages are installed beside this executable, which keeps versions from mixing.
pub fn locate(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe().cannot("find", name)?.with_file_name(name))
}

fn flag(name: &str, path: &Path) -> OsString {
    [name.as_ref(), path.as_os_str()].into_iter().collect()
}

fn switches<const N: usize>(flags: [(bool, &str); N]) -> Vec<OsString> {
    flags.into_iter().filter(|(on, _)| *on).map(|(_, name)| name.into()).collect()
}

fn work_flags(work: &Work) -> Vec<OsString> {
    let mut flags = switches([(true, "--diagnostics=json"), (work.timings, "--timings"), (work.stats, "--stats")]);
    flags.extend(work.jobs.map(|jobs| format!("--jobs={jobs}").into()));
    flags
}

/// The command line that gives `options`.
fn option_flags(options: &Options) -> Vec<OsString> {
    fn word(value: &impl ValueEnum) -> Option<String> {
        value.to_possible_value().map(|value| value.get_name().into())
    }

    let mut flags = switches([
        (options.headless, "--headless"),
        (options.windowed, "--windowed"),
        (options.allow_unsafe, "--unsafe"),
        (options.globals, "--globals"),
        (options.arena, "--arena"),
        (options.arena_strict, "--arena-strict"),
        (options.dev, "--dev"),
        (options.sealed, "--sealed"),
        (options.debug, "--debug"),
        (options.release, "--release"),
        (options.coverage, "--coverage"),
        (options.emit_module, "--emit-module"),
    ]);
    let values = [
        ("fence", options.fence.as_ref().and_then(word)),
        ("fence-warm", options.fence_warm.map(|frames| frames.to_string())),
        ("fence-census", options.fence_census.clone()),
        ("target", word(&options.target)),
        ("place", word(&options.place)),
        ("title", options.title.clone()),
    ];
    flags.extend(values.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?).into())));
    flags.extend(options.without.iter().map(|off| format!("--without={}", off.name()).into()));
    flags.extend(options.link.iter().map(|path| flag("--link=", path)));
    flags
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use fence_schema::optimisation::Optimisation;
    use fence_schema::options::{FenceMode, Machine, Place};

    use super::*;

    #[derive(Parser)]
    #[command(no_binary_name = true)]
    struct Flags {
        #[command(flatten)]
        options: Options,
    }

    #[test]
    fn every_option_reaches_the_parser() {
        let all = Options {
            headless: true,
            windowed: false,
            target: Machine::Wasm32,
            allow_unsafe: true,
            globals: true,
            fence: Some(FenceMode::Warn),
            fence_warm: Some(-1),
            fence_census: Some("a b".into()),
            arena: true,
            arena_strict: true,
            place: Place::Heap,
            without: vec![Optimisation::LateClosures, Optimisation::All],
            dev: true,
            sealed: false,
            debug: true,
            release: true,
            source_folder: None,
            coverage: true,
            emit_module: false,
            title: Some("--debug".into()),
            link: vec!["-x.o".into(), "y.c".into()],
        };
        let sealed = Options { dev: true, sealed: true, ..Options::default() };
        for options in [all, sealed, Options { windowed: true, emit_module: true, ..Options::default() }] {
            assert_eq!(Flags::parse_from(option_flags(&options)).options, options);
        }
    }
}
