//! Where a program's files come from.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::limits;
use crate::paths::{or_dot, tidy};

pub trait Files: Send + Sync {
    /// None if nothing is there.
    fn about(&self, path: &Path) -> Option<About>;
    fn read(&self, file: &Path) -> io::Result<Vec<u8>>;
    /// The names in a folder, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum About {
    Folder,
    /// The size is 0 for what can only be read once, such as a pipe.
    File {
        identity: Identity,
        size: u64,
    },
}

/// The same for every path to one file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity(pub u64, pub u64);

/// The file system.
pub struct Disk;

impl Files for Disk {
    fn about(&self, path: &Path) -> Option<About> {
        let found = path.metadata().ok()?;
        let file = About::File { identity: Identity(found.dev(), found.ino()), size: found.len() };
        Some(if found.is_dir() { About::Folder } else { file })
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        let file = File::open(file)?;
        let size = file.metadata()?.len();
        read_within_limit(file, size)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
    }
}

/// The file system, with an editor's buffers in place of some files. A buffer needs no file, but its folder must exist.
#[derive(Clone, Default)]
pub struct Unsaved {
    /// By real path.
    buffers: IndexMap<PathBuf, Vec<u8>>,
}

impl Unsaved {
    /// With standard input as the text of one file.
    pub fn piped_as(file: &Path) -> io::Result<Self> {
        let mut unsaved = Self::default();
        unsaved.set(file, read_within_limit(io::stdin(), 0)?);
        Ok(unsaved)
    }

    pub fn set(&mut self, file: &Path, text: impl Into<Vec<u8>>) {
        self.buffers.insert(real_path(file), text.into());
    }

    pub fn remove(&mut self, file: &Path) {
        self.buffers.swap_remove(&real_path(file));
    }
}

/// The path without links, of a file that need not exist.
pub fn real_path(file: &Path) -> PathBuf {
    let folded = tidy(file);
    let in_real_folder = || Some(or_dot(folded.parent()?).canonicalize().ok()?.join(folded.file_name()?));
    or_dot(&folded).canonicalize().ok().or_else(in_real_folder).unwrap_or(folded)
}

impl Files for Unsaved {
    fn about(&self, path: &Path) -> Option<About> {
        let Some((index, _, text)) = self.buffers.get_full(&real_path(path)) else { return Disk.about(path) };
        Some(About::File { identity: Identity(u64::MAX, index as u64), size: text.len() as u64 })
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        match self.buffers.get(&real_path(file)) {
            Some(text) => read_within_limit(&text[..], text.len() as u64),
            None => Disk.read(file),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let (mut names, real) = (Disk.list(folder)?, folder.canonicalize()?);
        let unwritten = self.buffers.keys().filter(|file| file.parent() == Some(&real) && !file.exists());
        names.extend(unwritten.filter_map(|file| Some(file.file_name()?.into())));
        Ok(names)
    }
}

/// `size` is a guess, since a pipe has none.
pub fn read_within_limit(input: impl Read, size: u64) -> io::Result<Vec<u8>> {
    if size <= limits::FILE_BYTES {
        let mut bytes = Vec::with_capacity(size as usize + 1);
        if input.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 <= limits::FILE_BYTES {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("it is larger than the limit of {} MiB", limits::FILE_BYTES >> 20)))
}
