//! `.packignore` files, whose rules are git's.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, io};

use gix_ignore::glob::pattern::Case;
use gix_ignore::glob::{Pattern, wildmatch};

use crate::error::{Context, Result};

pub const FILE_NAME: &str = ".packignore";

/// Ludic's manual writes comments after patterns. Git has none there, so a `#` in a name must not start one.
const COMMENT: &[u8] = b"  # ";

/// The patterns of each folder that has been asked about.
#[derive(Default)]
pub struct Rules(HashMap<Vec<u8>, Vec<Pattern>>);

impl Rules {
    /// The deepest file with a match decides, by its last one.
    pub fn ignore(&mut self, name: &[u8], is_folder: bool) -> Result<bool> {
        let starts: Vec<_> = (0..name.len()).filter(|&at| at == 0 || name[at - 1] == b'/').collect();
        for &start in starts.iter().rev() {
            let (folder, rest) = name.split_at(start);
            let patterns = match self.0.entry(folder.into()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(read(&Path::new(OsStr::from_bytes(folder)).join(FILE_NAME))?),
            };
            let last_part = starts.last().map(|last| last - start).filter(|&at| at > 0);
            let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            let matches = |it: &&Pattern| {
                it.matches_repo_relative_path(rest.into(), last_part, Some(is_folder), Case::Sensitive, mode)
            };
            if let Some(pattern) = patterns.iter().rfind(matches) {
                return Ok(!pattern.is_negative());
            }
        }
        Ok(false)
    }
}

fn read(file: &Path) -> Result<Vec<Pattern>> {
    let bytes = match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.cannot("read", file)?,
    };
    let lines = fence_syntax::text_of(&bytes).cannot("read", file)?.split_inclusive(|&byte| byte == b'\n');
    let lines =
        lines.map(|line| &line[..line.windows(COMMENT.len()).position(|it| it == COMMENT).unwrap_or(line.len())]);
    Ok(lines.flat_map(|line| gix_ignore::parse(line, false)).map(|(pattern, ..)| pattern).collect())
}
