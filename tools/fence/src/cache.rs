//! Files kept between builds, each named by a hash of all that went into it.
//!
//! Invariant: an entry is what was put under its key, or it is absent. Entries appear by rename and end with a checksum
//! of key and content, or are compared whole, so builds share the folder with no lock, and whatever goes wrong here only
//! costs time.

use std::fs::{self, File};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use xxhash_rust::xxh3::{Xxh3, xxh3_128_with_seed};

pub type Key = u128;

const MAX_BYTES: u64 = 1 << 30;
/// The folder is measured about once for each so many bytes that are added.
const BYTES_BETWEEN_TRIMS: u64 = MAX_BYTES / 16;
const BLOCK_BYTES: u64 = 4096;

pub fn key(of: impl Hash) -> Key {
    let mut hasher = Xxh3::new();
    of.hash(&mut hasher);
    hasher.digest128()
}

/// Tells one version of an installed tool from another without reading it.
pub fn tool_identity(path: &Path) -> Key {
    key((path, path.metadata().ok().map(|found| (found.len(), found.modified().ok()))))
}

pub struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    /// The user's cache, or one under `build/` if that cannot be written.
    pub fn open() -> Self {
        let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let shared = named.or_else(|| Some(env::home_dir()?.join(".cache"))).map(|folder| folder.join("fence"));
        let local = PathBuf::from("build/cache");
        shared.into_iter().chain([local.clone()]).find_map(Self::at).unwrap_or(Self { folder: local })
    }

    /// None if the folder cannot be written.
    pub fn at(folder: PathBuf) -> Option<Self> {
        (fs::create_dir_all(&folder).is_ok() && tempfile::tempfile_in(&folder).is_ok()).then_some(Self { folder })
    }

    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.path(key);
        let mut content = fs::read(&path).ok()?;
        let sum = content.split_off(content.len().checked_sub(size_of::<Key>())?);
        touch(&path);
        (sum == checksum(key, &content)).then_some(content)
    }

    pub fn put(&self, key: Key, content: &[u8]) {
        let entry = [content, &checksum(key, content)].concat();
        if fence_files::replace_cache_entry(&self.path(key), &entry).is_ok() {
            self.grew(key, entry.len() as u64);
        }
    }

    /// A file that holds just `content`, for another program to read.
    pub fn file_of(&self, content: &[u8]) -> Option<PathBuf> {
        let key = key(content);
        let path = self.path(key);
        if fs::read(&path).is_ok_and(|found| found == content) {
            touch(&path);
        } else {
            fence_files::replace_cache_entry(&path, content).ok()?;
            self.grew(key, content.len() as u64);
        }
        Some(path)
    }

    /// Keeps the folder bounded. A key is as good as a dice roll, which spares builds a shared counter.
    pub fn grew(&self, key: Key, bytes: u64) {
        if key as u64 % BYTES_BETWEEN_TRIMS < bytes.max(BLOCK_BYTES) {
            let _ = self.trim(MAX_BYTES);
        }
    }

    /// Removes the files that were used longest ago, until the rest fit.
    fn trim(&self, max_bytes: u64) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry.ok()?;
            let found = entry.metadata().ok()?;
            Some((found.modified().ok()?, found.len().max(BLOCK_BYTES), entry.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.filter_map(describe).collect();
        files.sort_unstable();
        let mut total = 0;
        for (_, bytes, path) in files.into_iter().rev() {
            total += bytes;
            if total > max_bytes {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn path(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{key:032x}"))
    }
}

/// Marks a file of the cache as used just now.
pub fn touch(path: &Path) {
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

fn checksum(key: Key, content: &[u8]) -> [u8; 16] {
    xxh3_128_with_seed(content, key as u64).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn scratch() -> (tempfile::TempDir, Cache) {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into() };
        (folder, cache)
    }

    #[test]
    fn a_cut_changed_or_misplaced_entry_is_absent() {
        let (_folder, cache) = scratch();
        cache.put(1, b"object");
        assert_eq!(cache.get(1).unwrap(), b"object");
        let entry = fs::read(cache.path(1)).unwrap();
        fs::write(cache.path(2), &entry).unwrap();
        assert_eq!(cache.get(2), None);
        for at in 0..entry.len() {
            let mut changed = entry.clone();
            changed[at] ^= 1;
            for damaged in [&changed, &entry[..at]] {
                fs::write(cache.path(1), damaged).unwrap();
                assert_eq!(cache.get(1), None);
            }
        }
    }

    #[test]
    fn a_file_for_another_program_is_written_again_if_it_is_damaged() {
        let (_folder, cache) = scratch();
        let path = cache.file_of(b"archive").unwrap();
        for damaged in ["", "arch", "archivE"] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(fs::read(cache.file_of(b"archive").unwrap()).unwrap(), b"archive");
        }
        assert_ne!(cache.file_of(b"another"), Some(path));
    }

    #[test]
    fn trimming_keeps_what_was_used_last() {
        let (_folder, cache) = scratch();
        for key in 0..4 {
            cache.put(key, b"object");
            let then = SystemTime::UNIX_EPOCH + Duration::from_secs(key as u64);
            File::open(cache.path(key)).unwrap().set_modified(then).unwrap();
        }
        cache.get(0);
        cache.trim(2 * BLOCK_BYTES).unwrap();
        assert_eq!([0, 1, 2, 3].map(|key| cache.get(key).is_some()), [true, false, false, true]);
    }
}
