//! The loader's only way to its files, which remembers every path that the result depends on.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fence_schema::diagnostic::{Diagnostic, Location};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::files::{About, Files, Identity};
use crate::paths::{or_dot, tidy};

#[derive(Clone)]
pub struct Found {
    pub path: PathBuf,
    pub identity: Identity,
    pub size: u64,
}

pub struct Inputs {
    pub(crate) files: Arc<dyn Files>,
    paths: IndexSet<PathBuf, FxBuildHasher>,
}

impl Inputs {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self { files, paths: IndexSet::default() }
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.paths.into_iter().collect()
    }

    /// The file at `path`, if there is one that is not a folder.
    pub fn find(&mut self, path: &Path) -> Option<Found> {
        let path = tidy(path);
        let about = self.files.about(&path);
        if about != Some(About::Folder) {
            self.paths.insert(path.clone());
        }
        let About::File { identity, size } = about? else { return None };
        Some(Found { path, identity, size })
    }

    /// Reads a file that [`Self::find`] has been asked for.
    pub fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        self.files.read(file)
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.files.about(or_dot(path)) == Some(About::Folder)
    }

    /// What a folder holds, in byte order of names.
    pub fn list(&mut self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let folder = tidy(folder);
        self.paths.insert(or_dot(&folder).into());
        let mut names = self.files.list(or_dot(&folder))?;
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

pub fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Location::whole(path.display().to_string()), format!("cannot read this file: {error}"))
}
