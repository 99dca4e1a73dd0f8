//! A program's files and folders. Whatever reads looks in the mounted packs first, and whatever writes goes to the disk.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::{packs, reports};

/// A program's text as a file's name or a variable's value. It need not be UTF-8.
pub fn os_text(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

pub fn exists(path: &Path) -> bool {
    packs::size(path).is_some() || packs::has_folder(path) || path.exists()
}

pub fn is_file(path: &Path) -> bool {
    packs::size(path).is_some() || path.is_file()
}

pub fn is_folder(path: &Path) -> bool {
    packs::has_folder(path) || path.is_dir()
}

pub fn size(path: &Path) -> io::Result<u64> {
    packs::size(path).map_or_else(|| Ok(fs::metadata(path)?.len()), Ok)
}

/// When a file was last changed, and its length.
pub type Version = (std::time::SystemTime, u64);

/// When a file on the disk was last written, and its size.
pub fn version(path: &Path) -> Option<Version> {
    fs::metadata(path).ok().and_then(|found| Some((found.modified().ok()?, found.len())))
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    read_into(path, u64::MAX, &mut content).map(|_| content)
}

/// Adds up to `most` of the file's bytes to `content`, and tells how many.
pub fn read_into(path: &Path, most: u64, content: &mut Vec<u8>) -> io::Result<usize> {
    let before = content.len();
    if !packs::read(path, content) {
        return File::open(path)?.take(most).read_to_end(content);
    }
    let kept = (content.len() - before).min(most.try_into().unwrap_or(usize::MAX));
    content.truncate(before + kept);
    Ok(kept)
}

/// In byte order.
pub fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    let mut names = packs::names_in(folder);
    match fs::read_dir(folder) {
        Ok(entries) => entries.into_iter().try_for_each(|entry| entry.map(|entry| names.push(entry.file_name())))?,
        Err(why) if names.is_empty() => return Err(why),
        Err(_) => {}
    }
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

/// A folder that only a pack has is there as far as the program can tell, so a file can be written in it.
pub(crate) fn for_writing(path: &Path) -> &Path {
    packs::settle();
    if let Some(folder) = path.parent().filter(|folder| packs::has_folder(folder)) {
        // The write says if this failed.
        let _ = fs::create_dir_all(folder);
    }
    path
}

pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    fence_files::replace(for_writing(path), content)
}

pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if packs::size(from).is_some() {
        return replace(to, &read(from)?);
    }
    let mut source = File::open(from)?;
    fence_files::replace_with(for_writing(to), |out| io::copy(&mut source, out).map(drop))
}

/// An empty file, for what is written a piece at a time and is meant to be seen so.
pub fn create(path: &Path) -> io::Result<File> {
    File::create(for_writing(path))
}

/// Makes the file if it is missing.
pub fn append(path: &Path, content: &[u8]) -> io::Result<()> {
    reports::append(for_writing(path), content)
}

/// Removes a file or an empty folder.
pub fn remove(path: &Path) -> io::Result<()> {
    packs::settle();
    fs::remove_file(path).or_else(|_| fs::remove_dir(path))
}

/// Makes the folder's parents too.
pub fn make_folder(path: &Path) -> io::Result<()> {
    packs::settle();
    fs::create_dir_all(path)
}
