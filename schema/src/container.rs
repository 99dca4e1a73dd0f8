//! The file that goes from stage to stage.
//!
//! It is [`MAGIC`], the format version, the length and checksum of the section table (all little-endian), the table in
//! bincode, then each section in rkyv at a multiple of 16 bytes.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read, Write};
use std::sync::OnceLock;

use rkyv::api::high::{HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::ast::{Ast, Program};
use crate::facts::{Facts, ProgramFacts};
use crate::frames::{FrameReport, Frames};
use crate::options::Options;
use crate::placement::{Placements, Plans};
use crate::units::{UnitList, Units};
use crate::verify;

pub const MAGIC: [u8; 8] = *b"FENCE\0\r\n";
/// Rises with any change to a section's types.
pub const FORMAT_VERSION: u32 = 2;

const PREFIX_BYTES: usize = 24;
const ALIGN: usize = 16;
const MAX_TABLE_BYTES: usize = 1 << 20;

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

#[derive(Serialize, Deserialize)]
struct SectionTable {
    options: Options,
    entries: Vec<Entry>,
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

    fn to_section(&self) -> Section {
        let bytes = rkyv::to_bytes(self).expect("the parser's limits keep a section under 2 GiB");
        Section { entry: Entry { kind: Self::KIND, bytes: bytes.len() as u64, checksum: xxh3_64(&bytes) }, bytes }
    }
}

impl Content for Program {
    const KIND: Kind = Kind::Ast;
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

    pub fn read(mut input: impl Read) -> Result<Self, Damage> {
        let prefix = take(&mut input, PREFIX_BYTES)?;
        if prefix.is_empty() {
            return Err(Damage::Empty);
        }
        if !prefix.starts_with(&MAGIC[..prefix.len().min(MAGIC.len())]) {
            return Err(Damage::Foreign);
        }
        if prefix.len() < PREFIX_BYTES {
            return Err(Damage::Cut);
        }
        let number =
            |at: usize, bytes: usize| prefix[at..at + bytes].iter().rfold(0, |n, &byte| n << 8 | u64::from(byte));
        if number(8, 4) != u64::from(FORMAT_VERSION) {
            return Err(Damage::Version(number(8, 4) as u32));
        }
        let table = checked(&mut input, number(12, 4), number(16, 8), "its section table")?;
        let (SectionTable { options, entries }, _) =
            bincode::serde::decode_from_slice(&table, encoding()).map_err(|_| Damage::Changed("its section table"))?;
        let mut sections = Vec::new();
        let mut offset = PREFIX_BYTES + table.len();
        for entry in entries {
            if take(&mut input, padding(offset).len())?.iter().any(|&byte| byte != 0) {
                return Err(Damage::Changed("its padding"));
            }
            let bytes = checked(&mut input, entry.bytes, entry.checksum, "a section")?;
            offset = bytes.len();
            sections.push(Section { entry, bytes });
        }
        if !take(&mut input, 1)?.is_empty() {
            return Err(Damage::Changed("its length"));
        }
        Ok(Self { options, sections })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let table = SectionTable { options: self.options.clone(), entries: self.entries().collect() };
        let table = bincode::serde::encode_to_vec(table, encoding()).map_err(io::Error::other)?;
        let (version, length) = (FORMAT_VERSION.to_le_bytes(), (table.len() as u32).to_le_bytes());
        out.write_all(&[&MAGIC[..], &version, &length, &xxh3_64(&table).to_le_bytes(), &table].concat())?;
        let mut offset = PREFIX_BYTES + table.len();
        for section in &self.sections {
            out.write_all(padding(offset))?;
            out.write_all(&section.bytes)?;
            offset = section.bytes.len();
        }
        Ok(())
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
        if let Some(Section { entry, bytes }) = self.sections.iter_mut().find(|section| section.entry.kind == kind) {
            change(bytes);
            entry.checksum = xxh3_64(bytes);
        }
    }

    /// Reads sections in place, validating and verifying each the first time that it is asked for.
    pub fn open(&self) -> Reader<'_> {
        Reader { artifact: self, ast: OnceLock::new(), placements: OnceLock::new() }
    }
}

pub struct Reader<'a> {
    artifact: &'a Artifact,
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

    pub fn units(&self) -> Result<&'a Units, Damage> {
        self.section(Kind::Units, verify::units)
    }

    fn section<T>(&self, kind: Kind, contract: impl FnOnce(&T) -> verify::Verdict) -> Result<&'a T, Damage>
    where
        T: rkyv::Portable + for<'v> CheckBytes<HighValidator<'v, rancor::Failure>>,
    {
        let section = self.artifact.sections.iter().find(|section| section.entry.kind == kind);
        let content = (section.ok_or(Damage::Skipped(kind))?.in_place())
            .ok_or_else(|| Damage::Contract(kind, "its section does not hold the tables that it should".into()))?;
        contract(content).map_err(|rule| Damage::Contract(kind, Cow::into_owned(rule)))?;
        Ok(content)
    }
}

fn once<T: Copy>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, Damage>) -> Result<T, Damage> {
    match cell.get() {
        Some(&made) => Ok(made),
        None => make().map(|made| *cell.get_or_init(|| made)),
    }
}

fn encoding() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<MAX_TABLE_BYTES>()
}

fn padding(offset: usize) -> &'static [u8] {
    &[0; ALIGN][..offset.next_multiple_of(ALIGN) - offset]
}

/// Up to `bytes` of the input. Memory grows with what arrives, so a false length costs nothing.
fn take(input: &mut impl Read, bytes: usize) -> Result<AlignedVec, Damage> {
    const TRUSTED_BYTES: usize = 1 << 28;
    let mut buffer = AlignedVec::with_capacity(bytes.min(TRUSTED_BYTES));
    io::copy(&mut input.take(bytes as u64), &mut buffer).map_err(Damage::Unreadable)?;
    Ok(buffer)
}

fn checked(input: &mut impl Read, bytes: u64, checksum: u64, part: &'static str) -> Result<AlignedVec, Damage> {
    let buffer = take(input, bytes as usize)?;
    if (buffer.len() as u64) < bytes {
        return Err(Damage::Cut);
    }
    if xxh3_64(&buffer) != checksum {
        return Err(Damage::Changed(part));
    }
    Ok(buffer)
}
