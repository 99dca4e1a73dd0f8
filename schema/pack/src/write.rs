//! Writes a pack. The same names and contents give the same bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use crate::read::table_hash_of;
use crate::{ALIGNMENT, ENTRY_BYTES, GUARDED, HEADER_BYTES, Hash, Hashing, MAGIC, VERSION};

pub struct Source {
    pub path: PathBuf,
    pub bytes: u64,
}

/// The keys of `files` are from [`crate::name_of`].
pub fn write(files: &BTreeMap<Vec<u8>, Source>, out: &mut (impl Write + Seek)) -> io::Result<()> {
    let names_at = HEADER_BYTES + files.len() * ENTRY_BYTES;
    let names_end = names_at + files.keys().map(|name| name.len() + 1).sum::<usize>();
    let data_at = (names_end as u64).next_multiple_of(ALIGNMENT);
    if files.values().fold(data_at, |end, file| end.next_multiple_of(ALIGNMENT) + file.bytes) > u32::MAX.into() {
        return Err(io::Error::other("a pack holds less than 4 GiB"));
    }
    let mut words = vec![MAGIC, VERSION, files.len() as u32, names_at as u32, data_at as u32, 0, GUARDED, 0];
    let (mut names, mut end) = (Vec::new(), data_at);
    out.seek(SeekFrom::Start(data_at))?;
    for (name, file) in files {
        let offset = end.next_multiple_of(ALIGNMENT);
        out.write_all(&[0; ALIGNMENT as usize][..(offset - end) as usize])?;
        let hash = copy(file, out).map_err(|why| io::Error::other(format!("{}: {why}", file.path.display())))?;
        words.extend([(names_at + names.len()) as u32, offset as u32, file.bytes as u32, hash.0]);
        names.extend(name.iter().chain(&[0]));
        end = offset + file.bytes;
    }
    let mut table: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).chain(names).collect();
    table.resize(data_at as usize, 0);
    let hash = table_hash_of(&table);
    table[HEADER_BYTES - 4..HEADER_BYTES].copy_from_slice(&hash.to_le_bytes());
    out.rewind()?;
    out.write_all(&table)?;
    out.flush()
}

fn copy(file: &Source, out: &mut impl Write) -> io::Result<Hash> {
    let mut out = Hashing(Hash::EMPTY, out);
    let copied = io::copy(&mut File::open(&file.path)?.take(file.bytes + 1), &mut out)?;
    if copied == file.bytes { Ok(out.0) } else { Err(io::Error::other("it changed while it was being packed")) }
}
