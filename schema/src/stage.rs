//! What every stage's `main` shares: its arguments, its input and output, and how it fails.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
pub use fence_files::replace_with as write_atomically;

use crate::container::{Artifact, Content, Damage, Kind, Reader, Section};
use crate::diagnostic::{self, Diagnostic, Location};
use crate::meter::Meter;

/// Why a stage gives no output.
#[derive(Debug)]
pub enum Failure {
    /// Errors in the program, perhaps with warnings.
    Program(Vec<Diagnostic>),
    Input(Damage),
    Output(io::Error),
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self::Program(diagnostics)
    }
}

impl From<Damage> for Failure {
    fn from(damage: Damage) -> Self {
        Self::Input(damage)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum DiagnosticFormat {
    #[default]
    Text,
    Json,
}

/// Flags that change how a stage works, and never what it writes.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Work {
    /// Use N threads (default: one for each core)
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Print where the time went
    #[arg(long)]
    pub timings: bool,
    /// Print counts of what was made
    #[arg(long)]
    pub stats: bool,
    /// How errors and warnings are printed
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub diagnostics: DiagnosticFormat,
}

impl Work {
    pub fn threads(&self) -> usize {
        self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }

    /// Prints to standard error, if there is anything to print.
    pub fn report(&self, diagnostics: &[Diagnostic]) {
        if !diagnostics.is_empty() {
            diagnostic::report(diagnostics, self.diagnostics == DiagnosticFormat::Json);
        }
    }
}

#[derive(Args, Debug)]
#[command(about = None, long_about = None)]
pub struct StageIo {
    /// The file to read (default: standard input)
    pub input: Option<PathBuf>,
    /// The file to write (default: standard output)
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub work: Work,
}

impl StageIo {
    /// Runs a stage that adds a section to the artifact that it reads.
    pub fn extend<C: Content>(
        &self,
        name: &'static str,
        stage: impl FnOnce(&Reader, &mut Meter) -> Result<C, Failure>,
    ) -> ExitCode {
        self.extend_with(name, C::KIND, |input, meter| Ok([stage(input, meter)?.to_section()]))
    }

    /// Runs a stage that adds several sections, of which the first is a `first`.
    pub fn extend_with<const N: usize>(
        &self,
        name: &'static str,
        first: Kind,
        stage: impl FnOnce(&Reader, &mut Meter) -> Result<[Section; N], Failure>,
    ) -> ExitCode {
        self.run(name, |meter| {
            let mut artifact = meter.time("read", |_| self.read())?;
            if artifact.has(first) {
                return Err(Damage::Repeated(first).into());
            }
            let sections = stage(&artifact.open(), meter)?;
            meter.time("write", |_| {
                sections.into_iter().try_for_each(|section| artifact.append(section))?;
                self.write_artifact(&artifact)
            })
        })
    }

    /// Runs any stage, then prints its failure, timings and counts.
    pub fn run(&self, name: &'static str, stage: impl FnOnce(&mut Meter) -> Result<(), Failure>) -> ExitCode {
        let mut meter = Meter::default();
        let outcome = meter.time(name, stage);
        meter.print(&self.work);
        let about = |path: &Option<PathBuf>, message: String| {
            let file = path.as_ref().map_or(name.into(), |path| path.display().to_string());
            vec![Diagnostic::error(Location::whole(file), message)]
        };
        self.work.report(&match outcome {
            Ok(()) => return ExitCode::SUCCESS,
            // The reader has gone, and says why if that is a fault.
            Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
            Err(Failure::Output(error)) => about(&self.output, format!("cannot write the output: {error}")),
            Err(Failure::Input(damage)) => about(&self.input, damage.to_string()),
            Err(Failure::Program(diagnostics)) => diagnostics,
        });
        ExitCode::FAILURE
    }

    pub fn read(&self) -> Result<Artifact, Damage> {
        match &self.input {
            Some(path) if path != "-" => Artifact::read(BufReader::new(File::open(path).map_err(Damage::Unreadable)?)),
            _ if io::stdin().is_terminal() => Err(Damage::Unreadable(io::Error::other("name a file, or pipe one in"))),
            _ => Artifact::read(BufReader::with_capacity(BUFFER_BYTES, io::stdin().lock())),
        }
    }

    pub fn write_artifact(&self, artifact: &Artifact) -> Result<(), Failure> {
        if self.output.is_none() && io::stdout().is_terminal() {
            return Err(io::Error::other("it is binary, and this is a terminal; use -o FILE or a pipe").into());
        }
        self.write(|out| artifact.write(out))
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        match &self.output {
            Some(path) if path != "-" => Ok(write_atomically(path, content)?),
            _ => Ok(buffered(raw_stdout()?, content)?),
        }
    }
}

const BUFFER_BYTES: usize = 1 << 16;

/// Standard output without the search for line ends that `Stdout` makes in every write.
fn raw_stdout() -> io::Result<File> {
    Ok(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?.into())
}

fn buffered(out: impl Write, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    content(&mut out)?;
    out.flush()
}
