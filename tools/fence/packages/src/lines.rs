//! Edits a manifest or a lock a line at a time, so that comments, line ends and a byte-order mark stay as they are.

use std::path::{Path, PathBuf};
use std::{fs, io};

use fence_project::quoted;
use fence_schema::diagnostic::Location;

use crate::{Context, Result};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Lines {
    pub path: PathBuf,
    /// Empty if there is no file.
    pub original: Vec<u8>,
    /// Each with its line end. An edit never moves one, so a [`Location`] in the original stays good.
    lines: Vec<Vec<u8>>,
}

impl Lines {
    pub fn read(path: &Path) -> Result<Self> {
        let original = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.cannot("read", path)?,
        };
        let text = original.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&original);
        let lines = text.split_inclusive(|&byte| byte == b'\n').map(Vec::from).collect();
        Ok(Self { path: path.into(), original, lines })
    }

    fn ended(&self, line: &str) -> Vec<u8> {
        let is_crlf = self.original.windows(2).any(|pair| pair == b"\r\n");
        [line, if is_crlf { "\r\n" } else { "\n" }].concat().into()
    }

    pub fn remove(&mut self, at: &Location) {
        self.lines[at.line as usize - 1].clear();
    }

    pub fn insert_before(&mut self, at: &Location, line: &str) {
        let (line, index) = (self.ended(line), at.line as usize - 1);
        self.lines[index].splice(..0, line);
    }

    pub fn append(&mut self, line: &str) {
        let line_end = self.ended("");
        if let Some(last) = self.lines.iter_mut().rfind(|line| !line.is_empty()).filter(|last| !last.ends_with(b"\n")) {
            last.extend(line_end);
        }
        self.lines.push(self.ended(line));
    }

    /// Changes the version of a `require` line, and keeps its layout and its comment.
    pub fn change_version(&mut self, at: &Location, name: &str, old: &str, new: &str) {
        let line = &mut self.lines[at.line as usize - 1];
        let end_of = |word: &str, from: usize| {
            Some(from + line[from..].windows(word.len()).position(|here| here == word.as_bytes())? + word.len())
        };
        match end_of(name, 0).and_then(|from| end_of(old, from)) {
            Some(end) => drop(line.splice(end - old.len()..end, new.bytes())),
            None => self.lines[at.line as usize - 1] = self.ended(&require_line(name, new)),
        }
    }

    pub fn is_changed(&self) -> bool {
        self.bytes() != self.original
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mark = if self.original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { &[] };
        [mark, &self.lines.concat()].concat()
    }

    pub fn save(&self) -> Result<()> {
        if !self.is_changed() {
            return Ok(());
        }
        fence_files::replace(&self.path, &self.bytes()).cannot("write", &self.path)
    }
}

pub fn require_line(name: &str, version: &str) -> String {
    format!("require {} {}", quoted(name), quoted(version))
}
