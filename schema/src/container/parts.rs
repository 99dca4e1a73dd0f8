//! An artifact as bytes: a part for each section, so that a stage can send what it has before it has all.
//!
//! A part is [`MAGIC`], the format version, the length and checksum of its header (all little-endian), the header in
//! bincode, then the section at a multiple of 16 bytes from the part's start.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::OnceLock;

use rkyv::util::AlignedVec;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Artifact, Damage, Entry, FORMAT_VERSION, MAGIC, Section};
use crate::options::Options;

const PREFIX_BYTES: usize = 24;
const ALIGN: usize = 16;
const MAX_HEADER_BYTES: usize = 1 << 20;
/// A section is read and summed in steps that fit a processor's cache.
const STEP_BYTES: usize = 128 << 10;
/// No more than this is set aside for a section before it arrives, so a false length costs nothing.
const TRUSTED_BYTES: usize = 1 << 28;

/// What follows a part.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Next {
    Nothing,
    More,
}

#[derive(Serialize, Deserialize)]
struct Header {
    options: Options,
    entry: Entry,
    is_verified: bool,
    next: Next,
}

impl Artifact {
    pub fn read(input: impl Read) -> Result<Self, Damage> {
        let mut parts = Parts::new(input);
        let mut whole = parts.read()?;
        while !parts.have_ended() {
            whole.absorb(parts.read()?);
        }
        Ok(whole)
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_before(Next::Nothing, out)
    }

    /// `next` is what follows the last section.
    pub fn write_before(&self, next: Next, out: &mut dyn Write) -> io::Result<()> {
        self.sections.iter().enumerate().try_for_each(|(index, section)| {
            section.write(&self.options, if index + 1 < self.sections.len() { Next::More } else { next }, out)
        })
    }
}

impl Section {
    pub fn write(&self, options: &Options, next: Next, out: &mut dyn Write) -> io::Result<()> {
        let is_verified = self.verified.get().is_some();
        Header { options: options.clone(), entry: self.entry, is_verified, next }.write(out)?;
        out.write_all(&self.bytes)?;
        out.flush()
    }
}

impl Header {
    fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let header = bincode::serde::encode_to_vec(self, encoding()).map_err(io::Error::other)?;
        let (version, length) = (FORMAT_VERSION.to_le_bytes(), (header.len() as u32).to_le_bytes());
        let sum = xxh3_64(&header).to_le_bytes();
        out.write_all(&[&MAGIC[..], &version, &length, &sum, &header, padding(header.len())].concat())
    }
}

/// Reads each part of an artifact as it arrives. After a fault it gives no more.
pub struct Parts<R> {
    input: R,
    /// As the last part has said. None before the first.
    next: Option<Next>,
}

impl<R: Read> Iterator for Parts<R> {
    type Item = Result<Artifact, Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.have_ended()).then(|| self.read())
    }
}

impl<R: Read> Parts<R> {
    pub fn new(input: R) -> Self {
        Self { input, next: None }
    }

    pub fn have_ended(&self) -> bool {
        self.next == Some(Next::Nothing)
    }

    /// The next part, as an artifact of one section.
    pub fn read(&mut self) -> Result<Artifact, Damage> {
        let is_first = self.next.replace(Next::Nothing).is_none();
        let header = match self.header() {
            Err(Damage::Empty) if !is_first => Err(Damage::Cut),
            Err(Damage::Foreign | Damage::Version(_)) if !is_first => Err(Damage::Changed("the start of a part")),
            header => header,
        }?;
        let (Header { options, entry, is_verified, next }, _) =
            bincode::serde::decode_from_slice(&header, encoding()).map_err(|_| Damage::Changed("a header"))?;
        if self.up_to(padding(header.len()).len())?.iter().any(|&byte| byte != 0) {
            return Err(Damage::Changed("its padding"));
        }
        let bytes = self.checked(entry.bytes as usize, entry.checksum, "a section")?;
        if next == Next::Nothing && !self.up_to(1)?.is_empty() {
            return Err(Damage::Changed("its length"));
        }
        self.next = Some(next);
        let verified = if is_verified { ().into() } else { OnceLock::new() };
        Ok(Artifact { options, sections: vec![Section { entry, bytes, verified }] })
    }

    fn header(&mut self) -> Result<AlignedVec, Damage> {
        let prefix = self.up_to(PREFIX_BYTES)?;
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
        self.checked(number(12, 4) as usize, number(16, 8), "a header")
    }

    fn up_to(&mut self, bytes: usize) -> Result<Vec<u8>, Damage> {
        let mut read = Vec::new();
        self.input.by_ref().take(bytes as u64).read_to_end(&mut read).map_err(Damage::Unreadable)?;
        Ok(read)
    }

    fn checked(&mut self, bytes: usize, checksum: u64, what: &'static str) -> Result<AlignedVec, Damage> {
        let (mut buffer, mut sum) = (AlignedVec::with_capacity(bytes.min(TRUSTED_BYTES)), Xxh3::new());
        while buffer.len() < bytes {
            let start = buffer.len();
            buffer.resize(bytes.min(start + STEP_BYTES), 0);
            self.input.read_exact(&mut buffer[start..]).map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => Damage::Cut,
                _ => Damage::Unreadable(error),
            })?;
            sum.update(&buffer[start..]);
        }
        if sum.digest() == checksum { Ok(buffer) } else { Err(Damage::Changed(what)) }
    }
}

fn encoding() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<MAX_HEADER_BYTES>()
}

fn padding(header_bytes: usize) -> &'static [u8] {
    let offset = PREFIX_BYTES + header_bytes;
    &[0; ALIGN][..offset.next_multiple_of(ALIGN) - offset]
}
