//! A program's files and folders. Whatever reads looks in the mounted packs first, and whatever writes goes to the disk.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use crate::os::disk;
pub use crate::os::disk::{Version, absolute, os_text, version};
use crate::packs;

pub fn exists(path: &Path) -> bool {
    packs::size(path).is_some() || packs::has_folder(path) || disk::metadata(path).is_ok()
}

pub fn is_file(path: &Path) -> bool {
    packs::size(path).is_some() || disk::metadata(path).is_ok_and(|found| found.is_file())
}

pub fn is_folder(path: &Path) -> bool {
    packs::has_folder(path) || disk::metadata(path).is_ok_and(|found| found.is_dir())
}

pub fn size(path: &Path) -> io::Result<u64> {
    packs::size(path).map_or_else(|| Ok(disk::metadata(path)?.len()), Ok)
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    read_into(path, u64::MAX, &mut content).map(|_| content)
}

/// Adds up to `most` of the file's bytes to `content`, and tells how many.
pub fn read_into(path: &Path, most: u64, content: &mut Vec<u8>) -> io::Result<usize> {
    let before = content.len();
    if !packs::read(path, content) {
        return disk::read_into(path, most, content);
    }
    let kept = (content.len() - before).min(most.try_into().unwrap_or(usize::MAX));
    content.truncate(before + kept);
    Ok(kept)
}

/// In byte order.
pub fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    let mut names = packs::names_in(folder);
    match disk::names_in(folder) {
        Ok(own) => names.extend(own),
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
        let _ = disk::make_folder(folder);
    }
    path
}

pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    disk::replace(for_writing(path), content)
}

pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if packs::size(from).is_some() {
        return replace(to, &read(from)?);
    }
    disk::copy(from, for_writing(to))
}

/// An empty file, for what is written a piece at a time and is meant to be seen so.
pub fn create(path: &Path) -> io::Result<disk::File> {
    disk::create(for_writing(path))
}

/// Makes the file if it is missing.
pub fn append(path: &Path, content: &[u8]) -> io::Result<()> {
    disk::append(for_writing(path), content)
}

/// Removes a file or an empty folder.
pub fn remove(path: &Path) -> io::Result<()> {
    packs::settle();
    disk::remove(path)
}

/// Makes the folder's parents too.
pub fn make_folder(path: &Path) -> io::Result<()> {
    packs::settle();
    disk::make_folder(path)
}

/// Another program is about to share this one's output and folder.
pub fn prepare_for_child() {
    crate::io::flush();
    packs::settle();
}
