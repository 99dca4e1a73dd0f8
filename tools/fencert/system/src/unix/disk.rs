//! Files and folders on the disk.

use std::ffi::{OsStr, OsString};
use std::fs;
pub use std::fs::{File, create_dir_all as make_folder, metadata};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
pub use std::path::absolute;
use std::path::{Path, PathBuf};

pub use fence_files::replace;
use fence_pack::Pack;

/// A program's text as a file's name or a variable's value. It need not be UTF-8.
pub fn os_text(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

/// When a file was last changed, and its length.
pub type Version = (std::time::SystemTime, u64);

/// When a file on the disk was last written, and its size.
pub fn version(path: &Path) -> Option<Version> {
    fs::metadata(path).ok().and_then(|found| Some((found.modified().ok()?, found.len())))
}

pub fn read_into(path: &Path, most: u64, content: &mut Vec<u8>) -> io::Result<usize> {
    File::open(path)?.take(most).read_to_end(content)
}

pub fn open_pack(path: &Path) -> io::Result<Pack> {
    Pack::open(File::open(path)?)
}

pub fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = File::open(from)?;
    fence_files::replace_with(to, |out| io::copy(&mut source, out).map(drop))
}

pub fn create(path: &Path) -> io::Result<File> {
    File::create(path)
}

/// Makes the file if it is missing.
pub fn append(path: &Path, content: &[u8]) -> io::Result<()> {
    File::options().append(true).create(true).open(path)?.write_all(content)
}

pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir(path))
}

/// The one name of a file, which need not be there.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let path = absolute(path).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
