//! The file that goes from stage to stage.
//!
//! It is a list of sections, each in rkyv. `parts` reads and writes them.

mod parts;

use std::borrow::Cow;
use std::fmt;
use std::io;
use std::sync::OnceLock;

use rkyv::api::high::{HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub use self::parts::{Next, Parts};
use crate::ast::{Ast, Program};
use crate::facts::{Facts, ProgramFacts};
use crate::frames::{FrameReport, Frames};
use crate::options::Options;
use crate::placement::{Placements, Plans};
use crate::units::{ArchivedUnit, UnitList, Units};
use crate::verify;

pub const MAGIC: [u8; 8] = *b"FENCE\0\r\n";
/// Rises with any change to a section's types.
pub const FORMAT_VERSION: u32 = 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Ast,
    Placements,
    Facts,
    Frames,
    Units,
}

impl Kind {
    /// The command that writes it.
    pub fn stage(self) -> &'static str {
        match self {
            Self::Ast => "fence-parse",
            Self::Placements | Self::Facts => "fence-escape",
            Self::Frames => "fence-frame",
            Self::Units => "fence-emit --units",
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub kind: Kind,
    pub bytes: u64,
    pub checksum: u64,
}

/// Why an artifact is refused.
#[derive(Debug)]
pub enum Damage {
    Unreadable(io::Error),
    Empty,
    Foreign,
    Version(u32),
    Cut,
    Changed(&'static str),
    Skipped(Kind),
    Repeated(Kind),
    Contract(Kind, String),
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreadable(error) => write!(out, "cannot read it: {error}"),
            Self::Empty => write!(out, "the input is empty; did the stage before this one fail?"),
            Self::Foreign => write!(out, "this is not a Fence artifact; start the pipeline with fence-parse"),
            Self::Version(found) => {
                write!(
                    out,
                    "this artifact has format version {found}, and this tool reads {FORMAT_VERSION}; rebuild it"
                )
            }
            Self::Cut => write!(out, "this artifact is cut short; rebuild it"),
            Self::Changed(part) => write!(out, "this artifact is damaged: {part} has changed; rebuild it"),
            Self::Skipped(kind) => {
                write!(out, "a stage was skipped: this artifact has not been through {}", kind.stage())
            }
            Self::Repeated(kind) => {
                write!(out, "stages are out of order: this artifact has already been through {}", kind.stage())
            }
            Self::Contract(kind, rule) => write!(out, "this artifact breaks the contract of {}: {rule}", kind.stage()),
        }
    }
}

impl std::error::Error for Damage {}

/// One stage's output, ready to be written.
#[derive(Clone)]
pub struct Section {
    entry: Entry,
    bytes: AlignedVec,
    /// Set once some stage has held these bytes to their contract.
    verified: OnceLock<()>,
}

impl Section {
    /// Lends what was just written as later stages will read it, with no verifier. None if it is not a `T`.
    pub fn in_place<T>(&self) -> Option<&T>
    where
        T: rkyv::Portable + for<'v> CheckBytes<HighValidator<'v, rancor::Failure>>,
    {
        rkyv::access::<T, rancor::Failure>(&self.bytes).ok()
    }
}

/// The types that a stage adds to the container.
pub trait Content: for<'a> rkyv::Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, rancor::Error>> + Sized {
    const KIND: Kind;

    /// About how big its section is, which saves copying a big one as it grows.
    fn bytes_expected(&self) -> usize {
        0
    }

    fn to_section(&self) -> Section {
        let bytes = rkyv::api::high::to_bytes_in(self, AlignedVec::with_capacity(self.bytes_expected()))
            .expect("the parser's limits keep a section under 2 GiB");
        let entry = Entry { kind: Self::KIND, bytes: bytes.len() as u64, checksum: xxh3_64(&bytes) };
        Section { entry, bytes, verified: OnceLock::new() }
    }
}

impl Content for Program {
    const KIND: Kind = Kind::Ast;

    fn bytes_expected(&self) -> usize {
        // The other tables come to less than half as much as the code.
        self.bodies.rows.iter().map(|body| size_of_val(&body.code.rows[..])).sum::<usize>() * 3 / 2
    }
}

impl Content for Plans {
    const KIND: Kind = Kind::Placements;
}

impl Content for ProgramFacts {
    const KIND: Kind = Kind::Facts;
}

impl Content for FrameReport {
    const KIND: Kind = Kind::Frames;
}

impl Content for UnitList {
    const KIND: Kind = Kind::Units;

    fn bytes_expected(&self) -> usize {
        self.units.iter().map(|unit| unit.name.len() + unit.text.len() + 2 * size_of::<ArchivedUnit>()).sum()
    }
}

/// The options, and the sections so far. Reading checks every checksum.
#[derive(Clone)]
pub struct Artifact {
    pub options: Options,
    sections: Vec<Section>,
}

impl Artifact {
    pub fn new(options: Options, first: &impl Content) -> Self {
        Self { options, sections: vec![first.to_section()] }
    }

    /// Takes in a later part.
    pub fn absorb(&mut self, part: Self) {
        self.sections.extend(part.sections);
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.sections.iter().map(|section| section.entry)
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.entries().any(|entry| entry.kind == kind)
    }

    pub fn append(&mut self, section: Section) -> Result<(), Damage> {
        if self.has(section.entry.kind) {
            return Err(Damage::Repeated(section.entry.kind));
        }
        self.sections.push(section);
        Ok(())
    }

    /// Changes a section and its checksum together, as a faulty stage would. It serves tests of the verifiers.
    pub fn forge(&mut self, kind: Kind, change: impl FnOnce(&mut [u8])) {
        if let Some(Section { entry, bytes, .. }) = self.sections.iter_mut().find(|section| section.entry.kind == kind)
        {
            change(bytes);
            entry.checksum = xxh3_64(bytes);
        }
        self.sections.iter_mut().for_each(|section| section.verified = OnceLock::new());
    }

    /// Reads sections in place, validating and verifying each the first time that it is asked for.
    pub fn open(&self) -> Reader<'_> {
        Reader { artifact: self, trusts: false, ast: OnceLock::new(), placements: OnceLock::new() }
    }

    /// The same, but it does not verify again what an earlier stage has.
    pub fn open_trusting(&self) -> Reader<'_> {
        Reader { trusts: true, ..self.open() }
    }
}

pub struct Reader<'a> {
    artifact: &'a Artifact,
    trusts: bool,
    ast: OnceLock<&'a Ast>,
    placements: OnceLock<&'a Placements>,
}

impl<'a> Reader<'a> {
    pub fn options(&self) -> &'a Options {
        &self.artifact.options
    }

    pub fn ast(&self) -> Result<&'a Ast, Damage> {
        once(&self.ast, || self.section(Kind::Ast, verify::ast))
    }

    pub fn placements(&self) -> Result<&'a Placements, Damage> {
        let ast = self.ast()?;
        once(&self.placements, || self.section(Kind::Placements, |placements| verify::placements(ast, placements)))
    }

    pub fn facts(&self) -> Result<&'a Facts, Damage> {
        let (ast, plan) = (self.ast()?, &self.placements()?.built);
        self.section(Kind::Facts, |facts| verify::facts(ast, plan, self.options(), facts))
    }

    pub fn frames(&self) -> Result<&'a Frames, Damage> {
        let (ast, placements) = (self.ast()?, self.placements()?);
        self.section(Kind::Frames, |frames| verify::frames(ast, placements, frames))
    }

    /// Those of every `units` section.
    pub fn units(&self) -> Result<Vec<&'a ArchivedUnit>, Damage> {
        let mut units = Vec::new();
        for section in self.sections(Kind::Units) {
            units.extend(self.checked::<Units>(section, verify::units)?.units.iter());
        }
        if units.is_empty() { Err(Damage::Skipped(Kind::Units)) } else { Ok(units) }
    }

    pub fn verify(&self, kind: Kind) -> Result<(), Damage> {
        match kind {
            Kind::Ast => self.ast().map(drop),
            Kind::Placements => self.placements().map(drop),
            Kind::Facts => self.facts().map(drop),
            Kind::Frames => self.frames().map(drop),
            Kind::Units => self.units().map(drop),
        }
    }

    fn sections(&self, kind: Kind) -> impl Iterator<Item = &'a Section> + use<'a> {
        self.artifact.sections.iter().filter(move |section| section.entry.kind == kind)
    }

    fn section<T>(&self, kind: Kind, contract: impl FnOnce(&T) -> verify::Verdict) -> Result<&'a T, Damage>
    where
        T: rkyv::Portable + for<'v> CheckBytes<HighValidator<'v, rancor::Failure>>,
    {
        self.checked(self.sections(kind).next().ok_or(Damage::Skipped(kind))?, contract)
    }

    fn checked<T>(&self, section: &'a Section, contract: impl FnOnce(&T) -> verify::Verdict) -> Result<&'a T, Damage>
    where
        T: rkyv::Portable + for<'v> CheckBytes<HighValidator<'v, rancor::Failure>>,
    {
        let broken = |rule: verify::Broken| Damage::Contract(section.entry.kind, Cow::into_owned(rule));
        let content =
            section.in_place().ok_or_else(|| broken("its section does not hold the tables that it should".into()))?;
        if !self.trusts || section.verified.get().is_none() {
            contract(content).map_err(broken)?;
            let _ = section.verified.set(());
        }
        Ok(content)
    }
}

fn once<T: Copy>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, Damage>) -> Result<T, Damage> {
    match cell.get() {
        Some(&made) => Ok(made),
        None => make().map(|made| *cell.get_or_init(|| made)),
    }
}
