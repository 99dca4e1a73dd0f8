//! Reads a pack. Only its table is held in memory.
//!
//! The file is read and not mapped, so one that is cut short during a run gives an error and no crash.

use std::io::{self, ErrorKind};
use std::ops::Range;
#[cfg(not(target_family = "wasm"))]
use std::{fs::File, os::unix::fs::FileExt};

#[cfg(target_family = "wasm")]
use crate::loaded::File;
use crate::{ENTRY_BYTES, GUARDED, HEADER_BYTES, Hash, LONGEST_NAME, MAGIC, VERSION};

const CHUNK_BYTES: u64 = 1 << 16;

pub struct Pack {
    file: File,
    /// Where it starts in the file, which may be another pack.
    start: u64,
    /// All that comes before the data.
    table: Vec<u8>,
    entries: Vec<Entry>,
}

pub struct Entry {
    name: Range<usize>,
    offset: u64,
    pub bytes: u64,
    hash: u32,
}

fn fault(message: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, message)
}

fn word(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(bytes.as_chunks().0[index])
}

impl Pack {
    pub fn open(file: File) -> io::Result<Self> {
        let bytes = file.metadata()?.len();
        Self::within(file, 0, bytes)
    }

    /// A pack that is one of this pack's files.
    pub fn open_inner(&self, entry: &Entry) -> io::Result<Self> {
        Self::within(self.file.try_clone()?, self.start + entry.offset, entry.bytes)
    }

    fn within(file: File, start: u64, bytes: u64) -> io::Result<Self> {
        let (cut, broken) =
            (|| fault("it is damaged: it ends too soon"), || fault("it is damaged: its table is wrong"));
        let mut header = [0; HEADER_BYTES];
        file.read_exact_at(&mut header[..bytes.min(HEADER_BYTES as u64) as usize], start)?;
        let [magic, version, count, names, data, _, guard, table_hash] = std::array::from_fn(|at| word(&header, at));
        if magic != MAGIC {
            return Err(fault("it is damaged, or is not a pack"));
        } else if bytes < u64::from(data).max(HEADER_BYTES as u64) {
            return Err(cut());
        } else if version != VERSION {
            return Err(fault("it is damaged, or is a pack of a version other than 1"));
        }
        let rows_end = HEADER_BYTES as u64 + u64::from(count) * ENTRY_BYTES as u64;
        if rows_end > names.into() || names > data {
            return Err(broken());
        }
        let mut table = vec![0; data as usize];
        file.read_exact_at(&mut table, start)?;
        if guard == GUARDED && table_hash != table_hash_of(&table) {
            return Err(broken());
        }
        let rows = table[HEADER_BYTES..rows_end as usize].as_chunks::<ENTRY_BYTES>().0;
        // Ludic's documents do not say what an offset counts from. One that is before its section counts from that.
        let base = |column, section| if rows.iter().any(|row| word(row, column) < section) { section } else { 0 };
        let (name_base, data_base) = (u64::from(base(0, names)), u64::from(base(1, data)));
        let (mut entries, mut total) = (Vec::<Entry>::with_capacity(rows.len()), 0);
        for row in rows {
            let at = usize::try_from(name_base + u64::from(word(row, 0))).map_err(|_| broken())?;
            let length = table.get(at..).and_then(|rest| rest.iter().take(LONGEST_NAME).position(|&byte| byte == 0));
            let name = at..at + length.ok_or_else(broken)?;
            if table[name.clone()] <= table[entries.last().map_or(0..0, |last| last.name.clone())] {
                return Err(broken());
            }
            let offset = data_base + u64::from(word(row, 1));
            let entry = Entry { name, offset, bytes: word(row, 2).into(), hash: word(row, 3) };
            total += entry.bytes;
            if entry.bytes > 0 && total.max(offset + entry.bytes) > bytes {
                return Err(cut());
            }
            entries.push(entry);
        }
        Ok(Self { file, start, table, entries })
    }

    /// In byte order of names.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn name(&self, entry: &Entry) -> &[u8] {
        &self.table[entry.name.clone()]
    }

    fn not_before(&self, name: &[u8]) -> &[Entry] {
        &self.entries[self.entries.partition_point(|entry| self.name(entry) < name)..]
    }

    pub fn find(&self, name: &[u8]) -> Option<&Entry> {
        self.not_before(name).first().filter(|entry| self.name(entry) == name)
    }

    /// What follows the folder in the name of each file below it.
    pub fn names_below(&self, folder: &[u8]) -> impl Iterator<Item = &[u8]> {
        let mut prefix = folder.to_vec();
        prefix.extend((!folder.is_empty()).then_some(b'/'));
        self.not_before(&prefix).iter().map_while(move |entry| self.name(entry).strip_prefix(&prefix[..]))
    }

    /// Adds the file to `content`, or on a failure adds nothing.
    pub fn read(&self, entry: &Entry, content: &mut Vec<u8>) -> io::Result<()> {
        let before = content.len();
        content.reserve(entry.bytes as usize);
        self.scan(entry, &mut |chunk| content.extend_from_slice(chunk)).inspect_err(|_| content.truncate(before))
    }

    pub fn verify(&self, entry: &Entry) -> io::Result<()> {
        self.scan(entry, &mut |_| {})
    }

    fn scan(&self, entry: &Entry, take: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        let damaged = |how| fault(&format!("it is damaged: `{}` {how}", String::from_utf8_lossy(self.name(entry))));
        let (mut buffer, mut hash) = (vec![0; entry.bytes.min(CHUNK_BYTES) as usize], Hash::EMPTY);
        for done in (0..entry.bytes).step_by(CHUNK_BYTES as usize) {
            let chunk = &mut buffer[..(entry.bytes - done).min(CHUNK_BYTES) as usize];
            self.file.read_exact_at(chunk, self.start + entry.offset + done).map_err(|_| damaged("cannot be read"))?;
            hash = hash.and(chunk);
            take(chunk);
        }
        if hash.0 == entry.hash { Ok(()) } else { Err(damaged("does not match its hash")) }
    }
}

/// Of all that comes before the data, but the word that holds this hash.
pub(crate) fn table_hash_of(table: &[u8]) -> u32 {
    Hash::EMPTY.and(&table[..HEADER_BYTES - 4]).and(&table[HEADER_BYTES..]).0
}
