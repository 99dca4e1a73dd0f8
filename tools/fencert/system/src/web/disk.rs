//! The host's files, which are read and written whole: Node's disk, or a page's assets and storage.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fence_pack::{Loaded, Pack};

use super::host;

/// In the order of `ACTIONS` in `host.js`.
enum Action {
    Stat,
    Read,
    List,
    Write,
    Append,
    Remove,
    MakeFolder,
}

fn ask(action: Action, path: &Path, content: &[u8]) -> i32 {
    let path = path.as_os_str().as_encoded_bytes();
    // SAFETY: each address comes with its length.
    unsafe { host::file(action as u32, path.as_ptr(), path.len(), content.as_ptr(), content.len()) }
}

fn change(action: Action, path: &Path, content: &[u8]) -> io::Result<()> {
    host::outcome(ask(action, path, content)).map(drop)
}

fn query(action: Action, path: &Path) -> io::Result<Vec<u8>> {
    let mut answer = Vec::new();
    host::answer_into(ask(action, path, &[]), &mut answer).map(|_| answer)
}

/// A program's text as a file's name or a variable's value. It need not be UTF-8.
pub fn os_text(bytes: &[u8]) -> &OsStr {
    // SAFETY: on this target an `OsStr` is any bytes.
    unsafe { OsStr::from_encoded_bytes_unchecked(bytes) }
}

/// A size, which is negative for a folder.
pub struct Metadata(f64);

impl Metadata {
    pub fn is_dir(&self) -> bool {
        self.0.is_sign_negative()
    }

    pub fn is_file(&self) -> bool {
        !self.is_dir()
    }

    pub fn len(&self) -> u64 {
        self.0.abs() as u64
    }
}

pub fn metadata(path: &Path) -> io::Result<Metadata> {
    Ok(Metadata(query(Action::Stat, path)?.try_into().map_or(0.0, f64::from_le_bytes)))
}

pub type Version = u64;

/// Only `fence dev` watches files, and it runs no module.
pub fn version(_path: &Path) -> Option<Version> {
    None
}

pub fn read_into(path: &Path, most: u64, content: &mut Vec<u8>) -> io::Result<usize> {
    let before = content.len();
    let kept = (host::answer_into(ask(Action::Read, path, &[]), content)? as u64).min(most) as usize;
    content.truncate(before + kept);
    Ok(kept)
}

pub fn open_pack(path: &Path) -> io::Result<Pack> {
    Pack::open(Loaded(query(Action::Read, path)?.into()))
}

pub fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    Ok(host::texts(&query(Action::List, folder)?).map(|name| os_text(name).into()).collect())
}

pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    change(Action::Write, path, content)
}

pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    replace(to, &query(Action::Read, from)?)
}

/// Makes the file if it is missing.
pub fn append(path: &Path, content: &[u8]) -> io::Result<()> {
    change(Action::Append, path, content)
}

pub fn remove(path: &Path) -> io::Result<()> {
    change(Action::Remove, path, &[])
}

pub fn make_folder(path: &Path) -> io::Result<()> {
    change(Action::MakeFolder, path, &[])
}

/// The one name of a file, as far as its own text tells.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    absolute(path).ok()
}

/// The working folder never changes, so a relative path will do.
pub fn absolute(path: &Path) -> io::Result<PathBuf> {
    Ok(fence_pack::name_of(path).map_or(path.into(), |name| os_text(&name).into()))
}

/// A file that is written a piece at a time.
pub struct File(PathBuf);

pub fn create(path: &Path) -> io::Result<File> {
    replace(path, &[]).map(|()| File(path.into()))
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        append(&self.0, bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
