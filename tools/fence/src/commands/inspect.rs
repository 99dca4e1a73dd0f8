//! The commands that show what the stages found: `explain`, `deps`, `report` and `dump`. `fence-views` does the showing.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use fence_schema::container::{Artifact, Damage};
use fence_schema::diagnostic::{self, Diagnostic, Location};
use fence_schema::stage::DiagnosticFormat;
use fence_views::explain::Focus;
use fence_views::{deps, dump, explain, report, sarif};

use crate::Bundle;
use crate::build::{self, Destination};
use crate::cli::{Flags, conclude};
use crate::error::{Context, Error, Result, say};
use crate::native::Toolchain;
use crate::paths::same_file;
use crate::scratch;
use crate::stages::{Goal, Pipeline};

const FENCE_WARM: &str = "R3D_ALLOC_WARM";
const FENCE_MODE: &str = "R3D_ALLOC_FENCE";

/// Show where each allocation lives, and what put it there
#[derive(Args)]
#[command(
    after_help = "Examples:\n  fence explain\n  fence explain src/hud.ludic:12\n  fence explain game.ludic --json"
)]
pub struct Explain {
    /// The program or one of its files, and perhaps a line (default: the entry of the package here)
    #[arg(value_name = "[FILE][:LINE]")]
    focus: Option<String>,
    #[command(flatten)]
    view: explain::Args,
    #[command(flatten)]
    flags: Flags,
}

/// Count what frames allocate and keep and how tangled the modules are, and hold the counts to a baseline
#[derive(Args)]
#[command(
    after_help = "Examples:\n  fence deps --keeps\n  fence deps --baseline deps.txt\n  fence deps --check deps.txt"
)]
pub struct Deps {
    /// The program (default: the entry of the package here)
    file: Option<PathBuf>,
    #[command(flatten)]
    view: deps::Args,
    #[command(flatten)]
    flags: Flags,
}

/// Run a program, and write one HTML page of its placements, findings and frames
#[derive(Args)]
#[command(after_help = "Examples:
  fence report -o report.html
  echo wwssq | fence report game.ludic --headless --trace trace.json")]
pub struct Report {
    /// The program (default: the entry of the package here)
    file: Option<PathBuf>,
    /// The page to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "build/report.html")]
    output: PathBuf,
    /// Do not run the program, and so draw no charts
    #[arg(long, conflicts_with_all = ["recording", "trace"])]
    no_run: bool,
    #[command(flatten)]
    view: report::Args,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    flags: Flags,
}

/// Print an artifact as text or JSON, or verify it
#[derive(Args)]
#[command(
    after_help = "Examples:\n  fence-parse game.ludic | fence dump --function step\n  fence dump game.placed --verify"
)]
pub struct Dump {
    /// What a stage wrote (default: standard input)
    artifact: Option<PathBuf>,
    #[command(flatten)]
    view: dump::Args,
}

impl Explain {
    pub fn run(self) -> Result<ExitCode> {
        let focus = Focus::parse(self.focus.as_deref());
        let mut pipeline = self.flags.pipeline(focus.file.clone());
        let mut analysed = pipeline.artifact(Goal::Findings);
        if let (Some(file), Err(_)) = (&focus.file, &analysed) {
            // It may be no program, but a file that the package's entry imports.
            let mut package = self.flags.pipeline(None);
            let whole = package.artifact(Goal::Findings);
            if package.summary.inputs.iter().any(|input| same_file(input, file)) {
                (pipeline, analysed) = (package, whole);
            }
        }
        let artifact = before_view(&mut pipeline, analysed)?;
        show(|out| explain::run(&artifact.open(), &self.view, &focus, out)).map(|()| ExitCode::SUCCESS)
    }
}

impl Deps {
    pub fn run(self) -> Result<ExitCode> {
        let mut pipeline = self.flags.pipeline(self.file);
        pipeline.asks.coupling = true;
        let analysed = pipeline.artifact(Goal::Findings);
        if let (Some(path), Err(Error::Program(errors))) = (&self.view.sarif, &analysed) {
            write_sarif(path, errors, None)?;
        }
        let artifact = before_view(&mut pipeline, analysed)?;
        for output in self.view.baseline.iter().chain(&self.view.sarif) {
            build::prepare(output, pipeline.summary.inputs.iter().chain(&self.view.check))?;
        }
        let coupling = pipeline.summary.description.coupling.unwrap_or_default();
        let holds = show(|out| deps::run(&artifact.open(), &coupling, &self.view, out))?;
        Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

impl Report {
    pub fn run(mut self, bundle: Bundle) -> Result<ExitCode> {
        let mut pipeline = self.flags.pipeline(self.file.clone());
        let analysed = pipeline.artifact(Goal::Findings);
        let artifact = before_view(&mut pipeline, analysed)?;
        for output in self.view.trace.iter().chain([&self.output]) {
            build::prepare(output, pipeline.summary.inputs.iter().chain(&self.view.recording))?;
        }
        let scratch = scratch::folder()?;
        if !self.no_run && self.view.recording.is_none() {
            let recording = scratch.path().join("recording");
            match self.record(bundle, &mut pipeline, &artifact, &recording) {
                Ok(()) => self.view.recording = Some(recording),
                // What does not build or start can still be explained.
                Err(error) => {
                    error.show();
                    say("fence: warning: there is no run to chart");
                }
            }
        }
        let mut page = Vec::new();
        let summary = report::run(&artifact.open(), &self.view, &mut page)?;
        if self.output == Path::new("-") {
            return show(|out| Ok(out.write_all(&page)?)).map(|()| ExitCode::SUCCESS);
        }
        build::save(&self.output, &page)?;
        let summary = summary.map(|run| format!(" ({})\n{}", run.verdict, run.slowest_frames)).unwrap_or_default();
        say(format_args!("fence: wrote {}{}", self.output.display(), summary.trim_end()));
        Ok(ExitCode::SUCCESS)
    }

    /// A run that fails is as worth seeing as one that passes.
    fn record(&self, bundle: Bundle, pipeline: &mut Pipeline, artifact: &Artifact, recording: &Path) -> Result<()> {
        let program = build::executable(&Toolchain::find(bundle)?, pipeline, &Destination::Cache)?;
        let mut command = duct::cmd(&program, &self.arguments).env("FENCE_RECORD", recording).unchecked();
        // A window's default would judge nothing, and the frame judge's would stop at the first bad frame.
        if artifact.options.fence.is_none() && std::env::var_os(FENCE_MODE).is_none() {
            let asks = artifact.open().frames().is_ok_and(|frames| frames.asks.protocol);
            let by_frames = asks || artifact.options.fence_warm.is_some() || std::env::var_os(FENCE_WARM).is_some();
            command = command.env(FENCE_MODE, if by_frames { "count" } else { "growth" });
        }
        if self.output == Path::new("-") {
            command = command.stdout_to_stderr();
        }
        command.run().cannot("run", &program)?;
        recording.metadata().map(drop).cannot("read", "the program's recording")
    }
}

impl Dump {
    pub fn run(self) -> Result<ExitCode> {
        let path = self.artifact.filter(|path| path != "-");
        let read = match &path {
            Some(path) => {
                File::open(path).map_err(Damage::Unreadable).and_then(|file| Artifact::read(BufReader::new(file)))
            }
            None if io::stdin().is_terminal() => return Err(Error::Usage("name an artifact, or pipe one in".into())),
            None => Artifact::read(io::stdin().lock()),
        };
        let shown = read
            .map_err(fence_views::Error::Artifact)
            .and_then(|artifact| to_stdout(|out| dump::run(&artifact, &self.view, out)));
        match shown {
            Err(fence_views::Error::Artifact(damage)) => {
                let name = path.map_or("standard input".into(), |path| path.display().to_string());
                Err(Error::Program(vec![Diagnostic::error(Location::whole(name), damage.to_string())]))
            }
            other => Ok(other.map(|()| ExitCode::SUCCESS)?),
        }
    }
}

pub fn write_sarif(path: &Path, diagnostics: &[Diagnostic], findings: Option<&Artifact>) -> Result<()> {
    let mut log = Vec::new();
    sarif::write(diagnostics, findings.map(Artifact::open).as_ref(), &mut log)?;
    build::save(path, &log)
}

/// For `--escape-report`.
pub fn explain_all(pipeline: &mut Pipeline) -> Result<()> {
    let artifact = pipeline.artifact(Goal::Findings)?;
    show(|out| explain::run(&artifact.open(), &Default::default(), &Focus::default(), out))
}

/// Standard output is the view's, so warnings go to standard error even as JSON.
pub fn before_view<T>(pipeline: &mut Pipeline, analysed: Result<T>) -> Result<T> {
    if analysed.is_ok() && !pipeline.warnings.is_empty() {
        diagnostic::report(&pipeline.warnings, pipeline.work.diagnostics == DiagnosticFormat::Json);
    }
    analysed.or_else(|error| conclude(pipeline, Err(error)))
}

type Shown<T> = std::result::Result<T, fence_views::Error>;

fn show<T>(view: impl FnOnce(&mut dyn Write) -> Shown<T>) -> Result<T> {
    Ok(to_stdout(view)?)
}

fn to_stdout<T>(view: impl FnOnce(&mut dyn Write) -> Shown<T>) -> Shown<T> {
    let mut out = BufWriter::new(io::stdout().lock());
    let verdict = view(&mut out)?;
    match out.flush() {
        // The verdict stands, though the reader has left.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(verdict),
    }
}

impl From<fence_views::Error> for Error {
    fn from(error: fence_views::Error) -> Self {
        match error.status() {
            _ if error.is_closed_pipe() => Self::ClosedPipe,
            2 => Self::Usage(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}
