//! `fence dev`: runs a program, and swaps changed code into it.
//!
//! The units that a later build changes are linked as a library, `1.so`, `2.so` and so on, in the folder that
//! `FENCE_DEV_PATCHES` names. The program loads the next one when a frame ends, and loading it fills the cells that
//! calls go through. Data stays where it is, so `outline` first makes sure that the new code agrees with the old about it.
//! `optimiser` follows each build with faster code.

mod optimiser;
mod outline;
mod watch;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::PipeReader;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use fence_abi::dev::{PATCHES, RELOADS, SEALED, STOPPED};
use fence_schema::diagnostic;
use fence_schema::meter::Meter;
use fence_schema::options::Options;
use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};

use self::optimiser::{Optimiser, Order};
use self::outline::Outline;
use self::watch::Watch;
use crate::Bundle;
use crate::build::{self, Job};
use crate::cache::{Key, key};
use crate::cli::Flags;
use crate::error::{Context, Error, Result, say};
use crate::native::{Product, Toolchain, Unit, Units};
use crate::progress::Progress;
use crate::scratch;
use crate::stages::{Goal, Pipeline};
use crate::stamp::{self, Moment};

/// Linux dates files by a clock that moves at least this often.
const FILE_CLOCK_TICK: Duration = Duration::from_millis(10);

/// Run a program, and swap in each function, table and asset that you change
#[derive(Args)]
#[command(after_help = "Examples:\n  fence dev\n  fence dev game.ludic --release -- --level 3")]
pub struct Dev {
    /// The program (default: the entry of the package here)
    file: Option<PathBuf>,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    flags: Flags,
}

struct Session {
    toolchain: Arc<Toolchain>,
    pipeline: Pipeline,
    folder: scratch::Folder,
    /// Whether each build is followed by a sealed one.
    catches_up: bool,
    running: Option<Running>,
    /// A hash of the sources as the last build read them, if that is known.
    sources: Option<Key>,
}

/// What has been loaded into the program so far.
struct Running {
    outline: Outline,
    options: Options,
    /// A hash of each unit in force.
    units: HashSet<Key>,
    patches: usize,
    /// At work on the code in force.
    optimiser: Option<Optimiser>,
}

/// What the stages have made of the sources.
struct Emitted {
    options: Options,
    /// The units that are not in force already.
    changed: Vec<Unit>,
    /// A hash of each unit.
    units: HashSet<Key>,
}

impl Emitted {
    fn read(output: &mut PipeReader, in_force: Option<&HashSet<Key>>) -> Result<Self> {
        let Units { options, queue, .. } = Units::read(output)?;
        let mut emitted = Self { options, changed: Vec::new(), units: HashSet::new() };
        for arrived in queue {
            let (_, unit) = arrived?;
            let hash = key(&unit.text);
            emitted.units.insert(hash);
            emitted.changed.extend(in_force.is_none_or(|units| !units.contains(&hash)).then_some(unit));
        }
        Ok(emitted)
    }
}

impl Dev {
    pub fn run(self, bundle: Bundle) -> Result<ExitCode> {
        let status = self.until_the_end(bundle).unwrap_or_else(Error::status);
        // The usual exit would run LLVM's destructors, while the optimiser may be at work in it.
        signal_hook::low_level::exit(status.into())
    }

    fn until_the_end(mut self, bundle: Bundle) -> Result<u8> {
        let Options { debug, release, coverage, .. } = self.flags.options;
        let catches_up = !(debug || coverage);
        (self.flags.options.dev, self.flags.options.sealed) = (true, false);
        self.flags.options.debug |= !release;
        let folder = scratch::folder()?;
        if self.flags.options.is_wasm() {
            return Err(Error::Usage("`fence dev` cannot swap code into a module; leave out --target wasm32".into()));
        }
        let (toolchain, pipeline) = (Arc::new(Toolchain::find(bundle)?), self.flags.pipeline(self.file));
        let mut session = Session { toolchain, pipeline, folder, catches_up, running: None, sources: None };
        // Otherwise a file that has just been saved could pass for an edit of the running program.
        std::thread::sleep(FILE_CLOCK_TICK);
        session.build()?;
        let mut watch = Watch::new()?;
        loop {
            let status = session.play(&mut watch, &self.arguments)?;
            if !session.has_crashed(status) || !session.build_afresh(&mut watch)? {
                return Ok(exit_code(status));
            }
            say("fence dev: starting again");
        }
    }
}

impl Session {
    /// Runs the program to its end.
    fn play(&mut self, watch: &mut Watch, arguments: &[OsString]) -> Result<ExitStatus> {
        let game = duct::cmd(self.program(), arguments).env(PATCHES, self.folder.path());
        let game = game.unchecked().start().cannot("run", self.program())?;
        loop {
            if self.is_stale(watch) {
                let played = self.sources;
                self.optimiser().inspect(|optimiser| optimiser.tell(Order::Wait));
                self.build().unwrap_or_else(|error| {
                    error.show();
                    say("fence dev: the old code plays on");
                });
                self.optimiser().inspect(|optimiser| optimiser.tell(Order::Work));
                if let Some(ended) = game.try_wait().cannot("wait for", "the program")? {
                    // This edit may be the mend for what has just ended the program.
                    self.sources = played;
                    return Ok(ended.status);
                }
            } else {
                let is_optimised = || self.optimiser().is_some_and(Optimiser::has_result);
                if let Some(status) = watch.until_change(&game, is_optimised).cannot("wait for", "the program")? {
                    return Ok(status);
                }
                self.patch_optimised().unwrap_or_else(|error| {
                    error.show();
                    say("fence dev: the code plays on without optimisation");
                });
            }
        }
    }

    fn optimiser(&self) -> Option<&Optimiser> {
        self.running.as_ref()?.optimiser.as_ref()
    }

    fn patch_optimised(&mut self) -> Result<()> {
        let Some(running) = &mut self.running else { return Ok(()) };
        let Some(compiled) = running.optimiser.as_mut().and_then(Optimiser::take_result) else { return Ok(()) };
        let (patch, work) = (running.next_patch(&self.folder), self.pipeline.work.clone());
        let job = Job { toolchain: &self.toolchain, work, progress: Progress::hidden(), meter: &mut Meter::default() };
        let draft = job.link(&compiled?, Product::Patch, &patch)?;
        build::save(&patch.with_extension(SEALED), b"")?;
        draft.publish()?;
        running.patches += 1;
        if self.pipeline.work.timings {
            say("fence dev: optimised; that code goes in when this frame ends");
        }
        Ok(())
    }

    /// Whether the sources have changed since the last build.
    fn is_stale(&self, watch: &mut Watch) -> bool {
        // Watching starts before the comparison, so that no edit falls between the two.
        watch.follow(&self.pipeline.summary.inputs);
        self.sources != Some(stamp::inputs(&self.pipeline.summary))
    }

    fn has_crashed(&self, status: ExitStatus) -> bool {
        let faulted = matches!(status.signal(), Some(SIGSEGV | SIGBUS | SIGILL | SIGFPE | SIGABRT));
        if faulted {
            say(format_args!("fence dev: the program crashed ({status})"));
        }
        faulted || self.folder.path().join(STOPPED).exists()
    }

    /// Waits for an edit that compiles, and builds the whole program. False if the user gives up first.
    fn build_afresh(&mut self, watch: &mut Watch) -> Result<bool> {
        (self.running, self.folder) = (None, scratch::folder()?);
        while self.running.is_none() {
            say("fence dev: waiting for an edit; Ctrl-C gives up");
            while !self.is_stale(watch) {
                while !watch.changes_soon() {
                    if watch.is_interrupted() {
                        return Ok(false);
                    }
                }
            }
            self.build().unwrap_or_else(|error| error.show());
        }
        Ok(true)
    }

    fn program(&self) -> PathBuf {
        self.folder.path().join(self.pipeline.summary.entry.file_stem().unwrap_or_default()).with_added_extension("dev")
    }

    /// Builds the program, or a patch once that is running.
    fn build(&mut self) -> Result<()> {
        let (began, progress, mut meter) = (Moment::now(), Progress::start(), Meter::default());
        let (known, before) = (self.pipeline.summary.inputs.clone(), stamp::inputs(&self.pipeline.summary));
        let parsed = self.pipeline.artifact(Goal::Ast);
        let summary = &self.pipeline.summary;
        self.sources = if summary.inputs == known { Some(before) } else { stamp::settled_inputs(summary, began) };
        let parsed = parsed?;
        let in_force = self.running.as_ref().map(|running| &running.units);
        let (outline, emitted) = rayon::join(
            || parsed.open().ast().map(Outline::of),
            || self.pipeline.units_of(&parsed, |output| Emitted::read(output, in_force)),
        );
        let (outline, emitted) = (outline.cannot("read", "what fence-parse wrote")?, emitted??);
        diagnostic::report(&self.pipeline.warnings, false);

        let Emitted { options, changed, units } = emitted;
        let (path, product) = match &self.running {
            None => (self.program(), Product::Executable),
            Some(running) => {
                if !running.accepts(&outline, &options, !changed.is_empty()) {
                    return Ok(());
                }
                let patch = running.next_patch(&self.folder);
                build::save(&patch.with_extension(RELOADS), running.outline.reloads(&outline).join("\n").as_bytes())?;
                (patch, Product::Patch)
            }
        };
        meter.time("fence dev", |meter| {
            let mut job = Job { toolchain: &self.toolchain, work: self.pipeline.work.clone(), progress, meter };
            let compiled = job.compile(Units::all(options.clone(), changed))?;
            job.link(&compiled, product, &path)?.publish()
        })?;
        meter.print(&self.pipeline.work);
        let running = match &mut self.running {
            None => self.running.insert(Running { outline, options, units, patches: 0, optimiser: None }),
            Some(running) => {
                running.outline.absorb(outline);
                (running.units, running.patches) = (units, running.patches + 1);
                say("fence dev: built; the new code goes in when this frame ends");
                running
            }
        };
        if self.catches_up {
            running.optimiser = Some(Optimiser::start(Arc::clone(&self.toolchain), parsed, &self.pipeline.work));
        }
        Ok(())
    }
}

impl Running {
    fn next_patch(&self, folder: &scratch::Folder) -> PathBuf {
        folder.path().join(format!("{}.so", self.patches + 1))
    }

    /// Whether this build should be swapped in. If not, it says why.
    fn accepts(&self, outline: &Outline, options: &Options, differs: bool) -> bool {
        let mut reasons = self.outline.objections(outline);
        if self.options != *options {
            reasons.push("the build options have changed".into());
        }
        reasons.iter().for_each(|reason| say(format_args!("fence dev: this needs a restart: {reason}")));
        if !reasons.is_empty() {
            say("fence dev: the old code plays on");
        } else if !differs {
            say("fence dev: the running code is up to date");
        }
        reasons.is_empty() && differs
    }
}

/// As a shell gives it.
fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}
