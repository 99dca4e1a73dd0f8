//! Shows artifacts to people and to their tools: `explain`, `deps`, `dump`, SARIF and the HTML report.
//!
//! Invariant: a view decides nothing. It puts into words what the stages wrote, and the user's text stays text in
//! every format. This crate runs no stage and no program.

mod batches;
pub mod deps;
pub mod dump;
pub mod editor;
pub mod explain;
mod findings;
mod ratchet;
mod reasons;
pub mod report;
pub mod sarif;
mod tangle;

use std::path::{Path, PathBuf};
use std::{fmt, io};

use fence_schema::ast::Ast;
use fence_schema::container::{Damage, Reader};
use fence_schema::frames::Frames;
use fence_schema::placement::Plan;

#[derive(Debug)]
pub enum Error {
    Artifact(Damage),
    /// The writer that the view was given has failed.
    Output(io::Error),
    /// A file that the user named cannot be read or written.
    File(PathBuf, String),
    Baseline(PathBuf, String),
    /// The user named something that the program does not have.
    Missing(String),
}

impl Error {
    /// The exit status.
    pub fn status(&self) -> u8 {
        if matches!(self, Self::Baseline(..)) { 2 } else { 1 }
    }

    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Artifact(damage) => damage.fmt(out),
            Self::Output(error) => write!(out, "cannot write the output: {error}"),
            Self::File(path, why) => write!(out, "{}: {why}", path.display()),
            Self::Baseline(path, why) => write!(out, "cannot read the baseline {}: {why}", path.display()),
            Self::Missing(what) => out.write_str(what),
        }
    }
}

impl std::error::Error for Error {}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        Self::Artifact(damage)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// A program that has been through `fence-frame`.
#[derive(Clone, Copy)]
struct Analysis<'a> {
    ast: &'a Ast,
    plan: &'a Plan,
    frames: &'a Frames,
}

impl<'a> Analysis<'a> {
    fn of(reader: &Reader<'a>) -> Result<Self, Damage> {
        Ok(Self { ast: reader.ast()?, plan: &reader.placements()?.built, frames: reader.frames()? })
    }
}

fn write_file(path: &Path, content: impl FnOnce(&mut dyn io::Write) -> io::Result<()>) -> Result<(), Error> {
    fence_schema::stage::write_atomically(path, content)
        .map_err(|error| Error::File(path.into(), format!("cannot write it: {error}")))
}

fn write_json(out: &mut dyn io::Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}
