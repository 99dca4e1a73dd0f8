//! The loader's only way to the file system, which remembers every path that the result depends on.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::limits;

/// The same for every path to one file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity(u64, u64);

#[derive(Clone)]
pub struct Found {
    pub path: PathBuf,
    pub identity: Identity,
    pub size: u64,
}

#[derive(Default)]
pub struct Disk {
    inputs: IndexSet<PathBuf, FxBuildHasher>,
}

impl Disk {
    pub fn into_inputs(self) -> Vec<PathBuf> {
        self.inputs.into_iter().collect()
    }

    /// The file at `path`, if there is one that is not a folder.
    pub fn find(&mut self, path: &Path) -> Option<Found> {
        let path = tidy(path);
        let found = path.metadata().ok();
        if found.as_ref().is_some_and(|found| found.is_dir()) {
            return None;
        }
        self.inputs.insert(path.clone());
        found.map(|found| Found { path, identity: Identity(found.dev(), found.ino()), size: found.len() })
    }

    /// What a folder holds, in byte order of names.
    pub fn list(&mut self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let folder = tidy(folder);
        self.inputs.insert(or_dot(&folder).into());
        let entries = fs::read_dir(or_dot(&folder))?.map(|entry| Ok(entry?.file_name()));
        let mut names = entries.collect::<io::Result<Vec<OsString>>>()?;
        names.sort_unstable();
        Ok(names.iter().map(|name| folder.join(name)).collect())
    }

    /// The `.ludic` files directly in a folder, in byte order of names.
    pub fn sources_in(&mut self, folder: &Path) -> io::Result<Vec<Found>> {
        let paths = self.list(folder)?;
        let sources = paths.iter().filter(|path| path.extension().is_some_and(|end| end == "ludic"));
        Ok(sources.filter_map(|path| self.find(path)).collect())
    }
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_within_limit(file, size)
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

/// The folders that count as beside a file: for a symbolic link, that of the real file and then the link's own.
pub fn folders_of(file: &Path) -> Vec<PathBuf> {
    let real = file.is_symlink().then(|| file.canonicalize().ok()).flatten().map(|real| {
        let here = std::env::current_dir().unwrap_or_default();
        real.strip_prefix(here).map(PathBuf::from).unwrap_or(real)
    });
    real.as_deref().into_iter().chain([file]).map(|file| file.parent().unwrap_or(file).into()).collect()
}

/// Folds `.` and `..`, but for a `..` after a symbolic link, which leads somewhere else.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() && !tidy.is_symlink() => drop(tidy.pop()),
            part => tidy.push(part),
        }
    }
    tidy
}

/// The working folder is the empty path, which the system does not take.
pub fn or_dot(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}
