//! Reading asset files, saying why one cannot be used, and the queue that loads them a few at a time.

use std::error::Error;
use std::ffi::CStr;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use fence_abi::Site;

use crate::io;

const LARGEST_FILE: u64 = 256 << 20;

pub type Loaded<T> = Result<T, Box<dyn Error>>;

/// Decodes a file. If that fails, it says so with the file's name and the line that asked.
pub fn load<T>(site: &Site, what: &str, path: &Path, decode: impl FnOnce(&[u8]) -> Loaded<T>) -> Option<T> {
    let loaded = read(path).and_then(|bytes| decode(&bytes));
    loaded.map_err(|why| warn(site, &format!("cannot load the {what} {path:?}: {why}"))).ok()
}

pub fn warn(site: &Site, message: &str) {
    // SAFETY: emit gives a located native a site whose origin and file name are static.
    let file = unsafe { CStr::from_ptr((*site.origin).file) };
    io::err(format!("{}:{}: warning: {message}\n", file.to_string_lossy(), site.line).as_bytes());
}

fn read(path: &Path) -> Loaded<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
        return Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20).into());
    }
    Ok(bytes)
}

/// The files straight inside a folder, in byte order of their names.
pub fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file());
    paths.sort();
    Ok(paths)
}

#[derive(Clone, Copy)]
pub enum Kind {
    Image,
    Sound,
    Font,
}

#[derive(Clone)]
pub struct Request {
    pub name: Box<[u8]>,
    pub path: PathBuf,
}

impl Request {
    pub fn kind(&self) -> Kind {
        match self.path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("wav" | "mp3" | "ogg") => Kind::Sound,
            Some("ttf" | "ttc" | "otf") => Kind::Font,
            _ => Kind::Image,
        }
    }
}

#[derive(Default)]
pub struct Queue {
    pub requests: Vec<Request>,
    /// How many were tried, whether or not they could be loaded.
    pub done: usize,
}

impl Queue {
    pub fn take(&mut self) -> Option<Request> {
        self.requests.get(self.done).cloned().inspect(|_| self.done += 1)
    }
}
