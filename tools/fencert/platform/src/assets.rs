//! The queue that loads files a few at a time.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use fencert_system::files;

/// The files straight inside a folder, in byte order of their names.
pub fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    Ok(files::names_in(folder)?.into_iter().map(|name| folder.join(name)).filter(|path| files::is_file(path)).collect())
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
