//! What every stage's `main` shares: its arguments, its input and output, and how it fails.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::iter;
use std::num::NonZeroUsize;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;

use clap::{Args, ValueEnum};
pub use fence_files::replace_with as write_atomically;

use crate::container::{Artifact, Damage, Kind, Next, Parts, Reader, Section};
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

    /// Makes this thread one of those that rayon uses, so that work too small to share is not handed over.
    pub fn start_threads(&self) -> io::Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads()).use_current_thread();
        pool.build_global().map_err(io::Error::other)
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
    /// Runs a stage that `needs` some sections of the artifact that it reads, and adds others, starting with a `first`.
    /// The stage gives its last section, and hands over any before that as it makes them.
    ///
    /// In a pipe, a large artifact is passed on while the stage works, so that the stages overlap. That waits for the
    /// stage before to finish, so only two stages hold the artifact at a time. A small one gains nothing by it, and gives no
    /// output at all unless all goes well.
    pub fn extend(
        &self,
        name: &'static str,
        first: Kind,
        needs: &[Kind],
        stage: impl FnOnce(&Reader, &mut Meter, &dyn Fn(Section)) -> Result<Section, Failure>,
    ) -> ExitCode {
        let fresh = |part: Artifact| if part.has(first) { Err(Damage::Repeated(first)) } else { Ok(part) };
        self.run(name, |meter| {
            self.work.start_threads()?;
            let mut parts = Parts::new(self.input()?);
            let mut artifact = meter.time("read", |_| parts.read().and_then(fresh))?;
            let streams = self.streams(&artifact);
            while !(parts.have_ended() || streams && needs.iter().all(|&kind| artifact.has(kind))) {
                artifact.absorb(meter.time("read", |_| parts.read().and_then(fresh))?);
            }
            let input = artifact.open_trusting();
            meter.time("verify", |_| needs.iter().try_for_each(|&kind| input.verify(kind)))?;

            let (sender, made) = mpsc::channel::<(Section, Next)>();
            let work = |meter: &mut Meter| {
                let sender = sender;
                let last = stage(&input, meter, &|section| _ = sender.send((section, Next::More)))?;
                // If the writer has stopped, it says why.
                _ = sender.send((last, Next::Nothing));
                Ok::<_, Failure>(())
            };
            let write = || {
                let unneeded = parts.map(|part| part.and_then(fresh)).collect::<Result<Vec<_>, _>>()?;
                self.write_binary(|out| {
                    iter::once(&artifact).chain(&unneeded).try_for_each(|part| part.write_before(Next::More, out))?;
                    made.into_iter().try_for_each(|(section, next)| section.write(&artifact.options, next, out))
                })
            };
            if !streams {
                return work(meter).and_then(|()| meter.time("write", |_| write()));
            }
            thread::scope(|scope| {
                let writing = scope.spawn(write);
                work(meter)?;
                meter.time("write", |_| writing.join().expect("writing does not panic"))
            })
        })
    }

    /// Whether to pass an artifact on before the stage is done. `arena strict` may have a stage refuse the program.
    fn streams(&self, artifact: &Artifact) -> bool {
        let is_large = artifact.entries().any(|entry| entry.bytes >= STREAMED_BYTES);
        is_large && self.file().is_none() && !io::stdout().is_terminal() && !artifact.options.arena_strict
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

    pub fn input(&self) -> Result<File, Damage> {
        let file = match &self.input {
            Some(path) if path != "-" => File::open(path),
            _ if io::stdin().is_terminal() => Err(io::Error::other("name a file, or pipe one in")),
            _ => unbuffered(io::stdin()),
        };
        file.map_err(Damage::Unreadable)
    }

    pub fn write_binary(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        if self.output.is_none() && io::stdout().is_terminal() {
            return Err(io::Error::other("it is binary, and this is a terminal; use -o FILE or a pipe").into());
        }
        self.write(content)
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        match self.file() {
            Some(path) => Ok(fence_files::replace_output(path, content)?),
            None => Ok(buffered(unbuffered(io::stdout())?, content)?),
        }
    }

    /// None for standard output.
    fn file(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| *path != "-")
    }
}

const BUFFER_BYTES: usize = 1 << 16;
const STREAMED_BYTES: u64 = 1 << 20;

/// A standard stream without its buffer, or the search for line ends that `Stdout` makes in every write.
fn unbuffered(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

fn buffered(out: impl Write, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    content(&mut out)?;
    out.flush()
}
