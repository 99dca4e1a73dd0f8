//! Finds the file that holds the `program` block, and the manifest that goes with it.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use fence_schema::diagnostic::{Diagnostic, Location};

use crate::files::{About, Identity, read_within_limit};
use crate::inputs::unreadable;
use crate::inputs::{Found, Inputs};
use crate::manifest::{self, Manifest};
use crate::paths;
use fence_syntax::holds_program;

pub struct Entry {
    pub path: PathBuf,
    /// None for standard input.
    pub identity: Option<Identity>,
    pub source: Vec<u8>,
    pub manifest: Option<Manifest>,
}

/// `input` is a file, a package's folder, or `-`. Without it, what is piped in is read, or else the package here.
pub fn find(inputs: &mut Inputs, input: Option<&Path>) -> Result<Entry, Vec<Diagnostic>> {
    match input {
        Some(path) if path == "-" => piped(inputs),
        Some(folder) if inputs.is_folder(folder) => of_package(inputs, &paths::tidy(folder)),
        Some(file) => named(inputs, file),
        None if stdin_is_redirected() => match piped(inputs)? {
            entry if entry.source.is_empty() => of_package(inputs, Path::new("")),
            entry => Ok(entry),
        },
        None => of_package(inputs, Path::new("")),
    }
}

/// Whether the package has another file as its entry.
pub fn is_part(inputs: &Inputs, entry: &Entry, manifest: &Manifest) -> bool {
    let own = manifest.entry.as_ref().map_or_else(|| manifest.folder.join("src/main.ludic"), |(file, _)| file.clone());
    matches!(inputs.files.about(&own), Some(About::File { identity, .. }) if Some(identity) != entry.identity)
}

fn stdin_is_redirected() -> bool {
    let about = io::stdin().as_fd().try_clone_to_owned().and_then(|stdin| File::from(stdin).metadata());
    about.is_ok_and(|about| about.is_file() || about.file_type().is_fifo())
}

fn piped(inputs: &mut Inputs) -> Result<Entry, Vec<Diagnostic>> {
    let path = PathBuf::from("<stdin>");
    let source = read_within_limit(io::stdin(), 0).map_err(|error| vec![unreadable(&path, &error)])?;
    Ok(Entry { path, identity: None, source, manifest: Manifest::nearest(inputs, Path::new("")) })
}

fn named(inputs: &mut Inputs, file: &Path) -> Result<Entry, Vec<Diagnostic>> {
    let identity = inputs.find(file).map(|found| found.identity);
    let source = inputs.read(file).map_err(|error| vec![unreadable(file, &error)])?;
    let manifest = paths::folders_of(file).iter().find_map(|folder| Manifest::nearest(inputs, folder));
    Ok(Entry { path: file.into(), identity, source, manifest })
}

fn of_package(inputs: &mut Inputs, folder: &Path) -> Result<Entry, Vec<Diagnostic>> {
    let mut manifest = Manifest::in_folder(inputs, folder);
    let mut found = in_package(inputs, folder, manifest.as_ref());
    // A folder of fragments stands for the package that it is in.
    if manifest.is_none() && !found.as_ref().is_ok_and(|found| is_program(inputs, found)) {
        manifest = Manifest::nearest(inputs, folder);
        if let Some(above) = &manifest {
            found = in_package(inputs, &above.folder, Some(above));
        }
    }
    match found {
        Ok(found) => named(inputs, &found.path).map(|entry| Entry { manifest: manifest.or(entry.manifest), ..entry }),
        Err(error) => Err(manifest.into_iter().flat_map(|manifest| manifest.diagnostics).chain(error).collect()),
    }
}

fn is_program(inputs: &Inputs, found: &Found) -> bool {
    inputs.read(&found.path).is_ok_and(|source| holds_program(&source))
}

fn in_package(inputs: &mut Inputs, folder: &Path, manifest: Option<&Manifest>) -> Result<Found, Vec<Diagnostic>> {
    if let Some((file, at)) = manifest.and_then(|manifest| manifest.entry.as_ref()) {
        let missing = || vec![Diagnostic::error(at.clone(), format!("cannot find the entry `{}`", file.display()))];
        return inputs.find(file).ok_or_else(missing);
    }
    if let Some(found) = ["src/main.ludic", "main.ludic"].iter().find_map(|name| inputs.find(&folder.join(name))) {
        return Ok(found);
    }
    let mut programs = inputs.sources_in(&folder.join("src")).unwrap_or_default();
    programs.retain(|found| is_program(inputs, found));
    if let [only] = &programs[..] {
        return Ok(only.clone());
    }
    let mut here = inputs.sources_in(folder).unwrap_or_default();
    here.retain(|found| ![manifest::FILE_NAME, manifest::LOCK_FILE].iter().any(|name| found.path.ends_with(name)));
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
    let at = Location::whole(paths::or_dot(folder).display().to_string());
    Err(vec![Diagnostic::error(at, message).help("name the file, or write `entry \"file\"` in package.ludic")])
}
