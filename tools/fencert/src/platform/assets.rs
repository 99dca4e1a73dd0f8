//! Saying why an asset cannot be used, and the queue that loads files a few at a time.

use std::collections::VecDeque;
use std::ffi::CStr;
use std::fs;
use std::path::{Path, PathBuf};

use fence_abi::Site;

use crate::io;

pub fn warn(site: &Site, message: &str) {
    // SAFETY: emit gives a located native a site whose origin and file name are static.
    let file = unsafe { CStr::from_ptr((*site.origin).file) };
    io::err(format!("{}:{}: warning: {message}\n", file.to_string_lossy(), site.line).as_bytes());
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

pub struct Request {
    pub name: Box<[u8]>,
    pub path: PathBuf,
}

impl Request {
    pub fn kind(&self) -> Kind {
        match self.path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("wav" | "mp3" | "ogg" | "oga" | "flac") => Kind::Sound,
            Some("ttf" | "ttc" | "otf") => Kind::Font,
            _ => Kind::Image,
        }
    }
}

#[derive(Default)]
pub struct Queue {
    pub waiting: VecDeque<Request>,
    /// How many were tried, whether or not they could be loaded.
    pub done: usize,
}

impl Queue {
    pub fn take(&mut self) -> Option<Request> {
        self.waiting.pop_front().inspect(|_| self.done += 1)
    }
}
