//! Finds the file that holds the `program` block, and the manifest that goes with it.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use fence_schema::diagnostic::{Diagnostic, Location};

use super::disk::{self, Disk, Found, Identity};
use super::manifest::{self, Manifest};
use super::unreadable;
use crate::syntax::holds_program;

pub struct Entry {
    pub path: PathBuf,
    /// None for standard input.
    pub identity: Option<Identity>,
    pub source: Vec<u8>,
    pub manifest: Option<Manifest>,
}

/// `input` is a file, a package's folder, or `-`. Without it, what is piped in is read, or else the package here.
pub fn find(disk: &mut Disk, input: Option<&Path>) -> Result<Entry, Vec<Diagnostic>> {
    match input {
        Some(path) if path == "-" => piped(disk),
        Some(folder) if folder.is_dir() => of_package(disk, &disk::tidy(folder)),
        Some(file) => named(disk, file),
        None if stdin_is_redirected() => match piped(disk)? {
            entry if entry.source.is_empty() => of_package(disk, Path::new("")),
            entry => Ok(entry),
        },
        None => of_package(disk, Path::new("")),
    }
}

fn stdin_is_redirected() -> bool {
    let about = io::stdin().as_fd().try_clone_to_owned().and_then(|stdin| File::from(stdin).metadata());
    about.is_ok_and(|about| about.is_file() || about.file_type().is_fifo())
}

fn piped(disk: &mut Disk) -> Result<Entry, Vec<Diagnostic>> {
    let path = PathBuf::from("<stdin>");
    let source = disk::read_within_limit(io::stdin(), 0).map_err(|error| vec![unreadable(&path, &error)])?;
    Ok(Entry { path, identity: None, source, manifest: Manifest::nearest(disk, Path::new("")) })
}

fn named(disk: &mut Disk, file: &Path) -> Result<Entry, Vec<Diagnostic>> {
    let identity = disk.find(file).map(|found| found.identity);
    let source = disk::read(file).map_err(|error| vec![unreadable(file, &error)])?;
    let manifest = disk::folders_of(file).iter().find_map(|folder| Manifest::nearest(disk, folder));
    Ok(Entry { path: file.into(), identity, source, manifest })
}

fn of_package(disk: &mut Disk, folder: &Path) -> Result<Entry, Vec<Diagnostic>> {
    let mut manifest = Manifest::in_folder(disk, folder);
    let mut found = in_package(disk, folder, manifest.as_ref());
    // A folder of fragments stands for the package that it is in.
    if manifest.is_none() && !found.as_ref().is_ok_and(is_program) {
        manifest = Manifest::nearest(disk, folder);
        if let Some(above) = &manifest {
            found = in_package(disk, &above.folder, Some(above));
        }
    }
    match found {
        Ok(found) => named(disk, &found.path).map(|entry| Entry { manifest: manifest.or(entry.manifest), ..entry }),
        Err(error) => Err(manifest.into_iter().flat_map(|manifest| manifest.diagnostics).chain(error).collect()),
    }
}

fn is_program(found: &Found) -> bool {
    disk::read(&found.path).is_ok_and(|source| holds_program(&source))
}

fn in_package(disk: &mut Disk, folder: &Path, manifest: Option<&Manifest>) -> Result<Found, Vec<Diagnostic>> {
    if let Some((file, at)) = manifest.and_then(|manifest| manifest.entry.as_ref()) {
        let missing = || vec![Diagnostic::error(at.clone(), format!("cannot find the entry `{}`", file.display()))];
        return disk.find(file).ok_or_else(missing);
    }
    if let Some(found) = ["src/main.ludic", "main.ludic"].iter().find_map(|name| disk.find(&folder.join(name))) {
        return Ok(found);
    }
    let mut programs = disk.sources_in(&folder.join("src")).unwrap_or_default();
    programs.retain(is_program);
    if let [only] = &programs[..] {
        return Ok(only.clone());
    }
    let mut here = disk.sources_in(folder).unwrap_or_default();
    here.retain(|found| ![manifest::FILE_NAME, "package.lock.ludic"].iter().any(|name| found.path.ends_with(name)));
    if let [only] = &here[..] {
        return Ok(only.clone());
    }
    let names: Vec<_> =
        programs.iter().chain(&here).take(8).map(|found| format!("`{}`", found.path.display())).collect();
    let message = if names.is_empty() {
        "there is no program here: no `src/main.ludic`, `main.ludic` or other `.ludic` file".into()
    } else {
        format!("cannot tell which file is the program: {}", names.join(", "))
    };
    let at = Location::whole(disk::or_dot(folder).display().to_string());
    Err(vec![Diagnostic::error(at, message).help("name the file, or write `entry \"file\"` in package.ludic")])
}
