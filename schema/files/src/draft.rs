//! Temporary files and folders that do not outlast a killed process for good.
//!
//! A folder's drafts are `.fence-draft-0`, `.fence-draft-1` and so on, and each is locked while it is in use. The system
//! unlocks what a dead process held, so whoever next makes a draft there finds the strays and removes them.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// The search for strays ends after so many unused names in a row.
const LONGEST_GAP: usize = 8;

/// It is removed when it is dropped, unless it has been renamed.
pub struct Draft {
    path: PathBuf,
    locked: File,
}

impl Draft {
    pub fn file(folder: &Path) -> io::Result<Self> {
        Self::claim(folder, |path| File::create_new(path).map(Some))
    }

    /// Only its owner may enter it.
    pub fn folder(parent: &Path) -> io::Result<Self> {
        Self::claim(parent, |path| {
            DirBuilder::new().mode(0o700).create(path)?;
            match File::open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
                opened => opened.map(Some),
            }
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn handle(&self) -> &File {
        &self.locked
    }

    /// Until a new draft is locked, another process may take it for a stray. Then the next name is tried.
    fn claim(folder: &Path, make: impl Fn(&Path) -> io::Result<Option<File>>) -> io::Result<Self> {
        remove_strays(folder);
        for path in names_in(folder) {
            match make(&path) {
                // Where files cannot be locked, nothing is taken for a stray.
                Ok(Some(locked)) if !matches!(locked.try_lock(), Err(TryLockError::WouldBlock)) => {
                    let draft = Self { path, locked };
                    if draft.is_in_place() {
                        return Ok(draft);
                    }
                }
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        unreachable!("there is always another name")
    }

    fn is_in_place(&self) -> bool {
        let both = self.locked.metadata().ok().zip(self.path.symlink_metadata().ok());
        both.is_some_and(|(held, named)| (held.dev(), held.ino()) == (named.dev(), named.ino()))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if self.is_in_place() {
            let _ = fs::remove_file(&self.path).or_else(|_| fs::remove_dir_all(&self.path));
        }
    }
}

fn names_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (0u64..).map(move |number| folder.join(format!(".fence-draft-{number}")))
}

fn remove_strays(folder: &Path) {
    let mut gap = 0;
    for path in names_in(folder) {
        let found = path.symlink_metadata();
        gap = if found.is_ok() { 0 } else { gap + 1 };
        if gap == LONGEST_GAP {
            return;
        }
        if found.is_ok_and(|found| found.is_file() || found.is_dir())
            && let Ok(locked) = File::open(&path)
            && locked.try_lock().is_ok()
        {
            drop(Draft { path, locked });
        }
    }
}
