//! `fence script` and `fence scripts`, and the manifest's hooks around any command.
//!
//! Only the project's own manifest is read here, never a package's.

use std::env;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::Args;
use fence_project::{Hook, Manifest, Package, Phase};
use fence_schema::diagnostic::{self, Diagnostic, Severity};

use crate::cli::manifest;
use crate::error::{Context, Error, Result, print};

/// The events that are under way in the processes above this one, a line for each.
const UNDER_WAY: &str = "FENCE_EVENTS";
const DEEPEST_RECURSION: usize = 16;

/// Run a script of package.ludic; `fence NAME` does too, if no command has that name
#[derive(Args)]
#[command(after_help = "Example:\n  fence script shots --level 3")]
pub struct Script {
    /// The script, and then arguments for it
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_name = "NAME [ARGS]")]
    words: Vec<OsString>,
}

/// List the scripts of package.ludic
#[derive(Args)]
#[command(after_help = "Example:\n  fence scripts")]
pub struct Scripts {}

impl Script {
    pub fn run(self) -> Result<ExitCode> {
        let manifest = manifest()?;
        let (name, arguments) = (self.words[0].to_string_lossy(), &self.words[1..]);
        let Some(script) = manifest.package.script(&name) else {
            manifest.package.sound_in(&["script"]).map_err(Error::Program)?;
            return Err(Error::Failed(format!("there is no script `{name}`; `fence scripts` lists them")));
        };
        let event = Event::new(&manifest, &name)?;
        if event.depth() >= DEEPEST_RECURSION {
            let message = format!("the script `{name}` runs itself, {DEEPEST_RECURSION} times over");
            return Err(Error::Program(vec![Diagnostic::error(script.at.clone(), message)]));
        }
        let passed_on = if arguments.is_empty() { "" } else { " \"$@\"" };
        let mut shell = event.shell(&format!("{}{passed_on}", script.command), "run")?;
        shell.args(arguments);
        if let Some(status) = event.run_hooks(Phase::Before)? {
            return Ok(status);
        }
        event.finish(shell)
    }
}

impl Scripts {
    pub fn run(self) -> Result<ExitCode> {
        let package = manifest()?.package;
        let width = package.scripts.iter().map(|script| script.name.chars().count()).max().unwrap_or(0);
        print(String::from_iter(package.scripts.iter().map(|it| format!("{:width$}  {}\n", it.name, it.command))))?;
        package.sound_in(&["script", "hook"]).map(|()| ExitCode::SUCCESS).map_err(Error::Program)
    }
}

/// Runs the built-in command `name` between its hooks.
pub fn with_hooks(name: &str, command: impl FnOnce() -> Result<ExitCode>) -> Result<ExitCode> {
    let Some(manifest) = Manifest::on_disk_near_here() else { return command() };
    let event = Event::new(&manifest, name)?;
    if let Some(status) = event.run_hooks(Phase::Before)? {
        return Ok(status);
    }
    if event.hooks(Phase::After).next().is_none() {
        return command();
    }
    // `fence run` becomes the program and never returns, so the command gets a process of its own.
    let mut again = Command::new(env::current_exe().cannot("find", "fence")?);
    again.args(env::args_os().skip(1)).env(UNDER_WAY, event.under_way_below());
    event.finish(again)
}

struct Event<'a> {
    name: &'a str,
    package: &'a Package,
    root: PathBuf,
    under_way: String,
}

impl<'a> Event<'a> {
    fn new(manifest: &'a Manifest, name: &'a str) -> Result<Self> {
        let root = manifest.folder.join(".").canonicalize().cannot("find", &manifest.folder)?;
        let event = Self { name, package: &manifest.package, root, under_way: env::var(UNDER_WAY).unwrap_or_default() };
        if let (Err(mut faults), 0) = (event.package.sound_in(&["hook"]), event.depth()) {
            // The commands that need a readable manifest say so themselves.
            faults.retain(|fault| fault.help.is_some());
            faults.iter_mut().for_each(|fault| fault.severity = Severity::Warning);
            diagnostic::report(&faults, false);
        }
        Ok(event)
    }

    fn key(&self) -> String {
        format!("{:?} {:?}", self.name, self.root)
    }

    fn depth(&self) -> usize {
        self.under_way.lines().filter(|line| *line == self.key()).count()
    }

    fn under_way_below(&self) -> String {
        format!("{}{}\n", self.under_way, self.key())
    }

    /// An event inside itself has none, so a `hook before build` may run `fence build`.
    fn hooks(&self, phase: Phase) -> impl Iterator<Item = &Hook> {
        self.package
            .hooks
            .iter()
            .filter(move |hook| hook.phase == phase && hook.event == self.name && self.depth() == 0)
    }

    /// Gives the status of the first that fails.
    fn run_hooks(&self, phase: Phase) -> Result<Option<ExitCode>> {
        for hook in self.hooks(phase) {
            let mut shell = self.shell(&hook.command, if phase == Phase::Before { "before" } else { "after" })?;
            if env::args_os().any(|word| ["--json", "--diagnostics=json", "json", "-"].iter().any(|it| word == *it)) {
                // Standard output is for another program to read.
                shell.stdout(io::stderr());
            }
            let status = status_of(shell)?;
            if status != 0 {
                let message = format!("this hook failed, with status {status}");
                diagnostic::report(&[Diagnostic::error(hook.at.clone(), message)], false);
                return Ok(Some(status.into()));
            }
        }
        Ok(None)
    }

    /// Runs the event's own command, and then the hooks that follow it.
    fn finish(&self, mut command: Command) -> Result<ExitCode> {
        if self.hooks(Phase::After).next().is_none() {
            return Err(command.exec()).cannot("run", command.get_program());
        }
        match status_of(command)? {
            0 => Ok(self.run_hooks(Phase::After)?.unwrap_or(ExitCode::SUCCESS)),
            status => Ok(status.into()),
        }
    }

    fn shell(&self, line: &str, phase: &str) -> Result<Command> {
        let mut path = env::current_exe().cannot("find", "fence")?.with_file_name("").into_os_string();
        path.extend([":".into(), env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into())]);
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "--", line, self.name]).current_dir(&self.root).env("PATH", path);
        shell.env("LUDIC_PACKAGE_ROOT", &self.root).env("LUDIC_EVENT", self.name).env("LUDIC_PHASE", phase);
        shell.env(UNDER_WAY, self.under_way_below());
        Ok(shell)
    }
}

/// As a shell gives it, which is 128 more than a signal's number.
fn status_of(mut command: Command) -> Result<u8> {
    let status = command.status().cannot("run", command.get_program())?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
