//! A package's files on disk: how they are written, copied and hashed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

const LONGEST_LINK: u64 = 4096;

/// The values are a part of the hash.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File = b'f' as isize,
    Program = b'x' as isize,
    Link = b'l' as isize,
}

pub struct Entry {
    pub path: PathBuf,
    pub kind: Kind,
}

impl Entry {
    /// A link's content is where it leads.
    pub fn open(&self, root: &Path) -> io::Result<Box<dyn BufRead>> {
        let path = root.join(&self.path);
        Ok(match self.kind {
            Kind::Link => Box::new(io::Cursor::new(path.read_link()?.into_os_string().into_vec())),
            _ => Box::new(BufReader::new(File::open(path)?)),
        })
    }

    fn fault(&self, what: impl std::fmt::Display) -> io::Error {
        io::Error::other(format!("`{}` {what}", self.path.to_string_lossy().escape_debug()))
    }
}

/// Every folder is made before any file or link, and nothing is overwritten. So no write can pass through a link.
pub struct Writer<'a> {
    root: &'a Path,
    /// The permissions of a program. Other files have these without the right to run.
    mode: u32,
}

impl<'a> Writer<'a> {
    pub fn new<'e>(root: &'a Path, entries: impl Iterator<Item = &'e Entry>, mode: u32) -> io::Result<Self> {
        fs::create_dir(root)?;
        for entry in entries {
            let is_odd = |part: &[u8]| matches!(part, b"" | b"." | b"..") || part.eq_ignore_ascii_case(b".git");
            if entry.path.as_os_str().as_bytes().split(|&byte| byte == b'/').any(is_odd) {
                return Err(entry.fault("is not a name that a package's file may have"));
            }
            fs::create_dir_all(root.join(&entry.path).parent().unwrap_or(root))?;
        }
        Ok(Self { root, mode })
    }

    pub fn write(&self, entry: &Entry, mut content: impl Read) -> io::Result<()> {
        let path = self.root.join(&entry.path);
        let unwritten = |why| entry.fault(format_args!("cannot be written: {why}"));
        if entry.kind != Kind::Link {
            let mode = if entry.kind == Kind::Program { self.mode } else { self.mode & 0o666 };
            let mut file = File::options().write(true).create_new(true).mode(mode).open(path).map_err(unwritten)?;
            return io::copy(&mut content, &mut file).map(drop).map_err(unwritten);
        }
        let mut target = Vec::new();
        content.take(LONGEST_LINK).read_to_end(&mut target)?;
        let target = Path::new(OsStr::from_bytes(&target));
        if !stays_inside(&entry.path, target) {
            return Err(entry.fault("is a link that may lead out of the package"));
        }
        symlink(target, path).map_err(unwritten)
    }
}

/// A link may climb through its own folders, which are real, and must then only descend: after a name, which may be
/// another link, `..` could lead anywhere.
fn stays_inside(link: &Path, target: &Path) -> bool {
    let parts: Vec<_> = target.components().filter(|part| *part != Component::CurDir).collect();
    let climbs = parts.iter().take_while(|part| **part == Component::ParentDir).count();
    climbs < link.components().count() && parts[climbs..].iter().all(|part| matches!(part, Component::Normal(_)))
}

/// In byte order of paths.
pub fn entries(root: &Path) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for found in WalkDir::new(root).min_depth(1) {
        let found = found?;
        let path = found.path().strip_prefix(root).map_err(io::Error::other)?.into();
        let kind = match found.metadata()? {
            about if about.is_dir() => continue,
            about if about.is_symlink() => Kind::Link,
            about if !about.is_file() => return Err(Entry { path, kind: Kind::File }.fault("is not a plain file")),
            about if about.mode() & 0o100 != 0 => Kind::Program,
            _ => Kind::File,
        };
        entries.push(Entry { path, kind });
    }
    entries.sort_unstable_by(|one, other| one.path.as_os_str().cmp(other.path.as_os_str()));
    Ok(entries)
}

/// Locks hold this hash, so it must never change. `docs/packages.md` defines it.
pub fn hash(root: &Path) -> io::Result<String> {
    let mut whole = Sha256::new();
    for entry in entries(root)? {
        let (mut content, mut digest) = (entry.open(root)?, Sha256::new());
        while let chunk @ [_, ..] = content.fill_buf()? {
            digest.update(chunk);
            let length = chunk.len();
            content.consume(length);
        }
        whole.update(format!("{} {} ", entry.kind as u8 as char, hex::encode(digest.finalize())));
        whole.update(entry.path.as_os_str().as_bytes());
        whole.update([0]);
    }
    Ok(hex::encode(whole.finalize()))
}

pub fn has_hash(root: &Path, wanted: &str) -> bool {
    hash(root).is_ok_and(|found| found == wanted)
}

/// The copy can be edited.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let entries = entries(from)?;
    let folder = Writer::new(to, entries.iter(), 0o777)?;
    entries.iter().try_for_each(|entry| folder.write(entry, entry.open(from)?))
}
