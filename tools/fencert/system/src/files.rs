//! Files and folders.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub use fence_files::replace;

/// A program's text as a file's name or a variable's value. It need not be UTF-8.
pub fn os_text(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

pub fn exists(path: &Path) -> bool {
    path.exists()
}

pub fn is_file(path: &Path) -> bool {
    path.is_file()
}

pub fn is_folder(path: &Path) -> bool {
    path.is_dir()
}

pub fn size(path: &Path) -> io::Result<u64> {
    Ok(fs::metadata(path)?.len())
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path)
}

/// Adds up to `most` of the file's bytes to `content`, and tells how many.
pub fn read_into(path: &Path, most: u64, content: &mut Vec<u8>) -> io::Result<usize> {
    File::open(path)?.take(most).read_to_end(content)
}

pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = File::open(from)?;
    fence_files::replace_with(to, |out| io::copy(&mut source, out).map(drop))
}

/// Makes the file if it is missing.
pub fn append(path: &Path, content: &[u8]) -> io::Result<()> {
    File::options().append(true).create(true).open(path)?.write_all(content)
}

/// An empty file that can be read while it is written, as a log is.
pub fn start_log(path: &Path) -> io::Result<Box<dyn Write>> {
    Ok(Box::new(File::create(path)?))
}

/// Removes a file or an empty folder.
pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir(path))
}

/// Makes the folder's parents too.
pub fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// In byte order.
pub fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    let mut names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort_unstable();
    Ok(names)
}
