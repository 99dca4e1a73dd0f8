//! Asset packs (`.lpak`), which the driver writes and the runtime reads. `docs/shipping.md` has the layout.
//!
//! Invariant: no byte of a file is given out unless the whole file has matched its hash.
//!
//! `read` and `write` are the two sides of the format, and `index` is the list of packs beside a bundled game.

pub mod index;
#[cfg(target_family = "wasm")]
mod loaded;
mod read;
mod write;

use std::io::{self, Write};
use std::path::Path;

#[cfg(target_family = "wasm")]
pub use loaded::File as Loaded;
pub use read::{Entry, Pack};
pub use write::{Source, write};

const MAGIC: u32 = u32::from_le_bytes(*b"LPAK");
const VERSION: u32 = 1;
/// Ludic's hashes leave the names unguarded. This word, in a spare place of the header, says that their hash follows.
const GUARDED: u32 = u32::from_le_bytes(*b"FNCE");
const HEADER_BYTES: usize = 32;
const ENTRY_BYTES: usize = 16;
const ALIGNMENT: u64 = 16;
const LONGEST_NAME: usize = 4096;

/// The name that a path has in a pack, which is empty for the working folder. An absolute or empty path has none.
pub fn name_of(path: &Path) -> Option<Vec<u8>> {
    let path = path.as_os_str().as_encoded_bytes();
    if path.first().is_none_or(|&first| first == b'/') {
        return None;
    }
    let (mut name, mut depth) = (Vec::new(), 0);
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." if depth > 0 => {
                name.truncate(name.iter().rposition(|&byte| byte == b'/').unwrap_or(0));
                depth -= 1;
            }
            _ => {
                if !name.is_empty() {
                    name.push(b'/');
                }
                name.extend_from_slice(part);
                depth += usize::from(part != b"..");
            }
        }
    }
    Some(name)
}

/// FNV-1a, of 32 bits.
#[derive(Clone, Copy)]
struct Hash(u32);

impl Hash {
    const EMPTY: Self = Self(0x811c_9dc5);

    fn and(self, bytes: &[u8]) -> Self {
        Self(bytes.iter().fold(self.0, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)))
    }
}

/// Hashes what passes through it.
struct Hashing<W>(Hash, W);

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.1.write(bytes)?;
        self.0 = self.0.and(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.1.flush()
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use super::*;

    type Files = Vec<(Vec<u8>, Vec<u8>)>;

    fn files() -> Files {
        [("a", "foobar"), ("b.txt", ""), ("b/c", "a")].map(|(name, content)| (name.into(), content.into())).into()
    }

    fn packed() -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let sources = files().into_iter().zip(0..).map(|((name, content), number)| {
            let path = folder.path().join(format!("{number}"));
            fs::write(&path, &content).unwrap();
            (name, Source { path, bytes: content.len() as u64 })
        });
        let mut out = io::Cursor::new(Vec::new());
        write(&sources.collect(), &mut out).unwrap();
        out.into_inner()
    }

    fn unpacked(bytes: &[u8]) -> io::Result<Files> {
        let mut file: File = tempfile::tempfile()?;
        file.write_all(bytes)?;
        let pack = Pack::open(file)?;
        let read = |entry| {
            let mut content = Vec::new();
            pack.read(entry, &mut content).map(|()| (pack.name(entry).into(), content))
        };
        pack.entries().iter().map(read).collect()
    }

    fn words(words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// The hashes are FNV-1a's published ones.
    #[test]
    fn the_layout_is_the_documented_one_and_offsets_may_count_from_their_section() {
        let by_hand = |names: u32, data: u32| {
            let header = [b"LPAK".to_vec(), words(&[1, 3, 80, 96, 0, 0, 0])].concat();
            let entries = [[0, 0, 6, 0xbf9c_f968], [2, 16, 0, 0x811c_9dc5], [8, 16, 1, 0xe40c_292c]];
            let entries = entries.map(|[name, at, length, hash]| words(&[names + name, data + at, length, hash]));
            [header, entries.concat(), b"a\0b.txt\0b/c\0\0\0\0\0foobar\0\0\0\0\0\0\0\0\0\0a".into()].concat()
        };
        let mut ours = packed();
        ours[24..32].fill(0);
        assert_eq!(ours, by_hand(80, 96));
        for pack in [packed(), by_hand(80, 96), by_hand(0, 0)] {
            assert_eq!(unpacked(&pack).unwrap(), files());
        }
    }

    #[test]
    fn a_cut_or_a_flipped_bit_is_refused_or_harmless() {
        let whole = packed();
        for at in 0..whole.len() {
            assert!(unpacked(&whole[..at]).is_err(), "cut at {at}");
            for (bit, is_guarded) in (0..8).flat_map(|bit| [(bit, true), (bit, false)]) {
                let mut flipped = whole.clone();
                flipped[24] ^= u8::from(!is_guarded);
                flipped[at] ^= 1 << bit;
                let is_harmless = unpacked(&flipped).ok().is_none_or(|found| found == files());
                assert!(is_harmless || !is_guarded, "bit {bit} of byte {at}");
            }
        }
    }

    #[test]
    fn a_path_is_named_without_its_detours() {
        let name = |path: &str| name_of(path.as_ref()).map(|name| String::from_utf8(name).unwrap());
        for (path, wanted) in [("./a//b/", "a/b"), ("a/b/../../c", "c"), ("a/../../../b", "../../b"), ("a/..", "")] {
            assert_eq!(name(path).unwrap(), wanted);
        }
        assert_eq!([name("/a"), name("")], [None, None]);
    }
}
