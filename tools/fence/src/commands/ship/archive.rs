//! Writes a `.tar.gz` of one folder. It records no time, owner or mode of this machine's.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType, Header};

use crate::error::{Context, Error, Result};

/// The start of the year 2000. `tar` warns of a time of zero.
const TIME: u64 = 946_684_800;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    name: OsString,
    source: PathBuf,
    mode: u32,
}

impl Member {
    pub fn program(name: &OsStr, source: PathBuf) -> Self {
        Self { name: name.into(), source, mode: 0o755 }
    }

    pub fn data(source: PathBuf) -> Self {
        Self { name: source.file_name().unwrap_or_default().into(), source, mode: 0o644 }
    }
}

pub fn write(path: &Path, folder: &Path, mut members: Vec<Member>) -> Result<()> {
    members.sort();
    members.dedup();
    if let Some(twins) = members.windows(2).find(|pair| pair[0].name == pair[1].name) {
        return Err(Error::Failed(format!("two files of the bundle are called {}", twins[0].name.display())));
    }
    let content = |out: &mut dyn Write| {
        let mut archive = Builder::new(GzEncoder::new(out, Compression::default()));
        archive.append_data(&mut header(EntryType::Directory, 0o755, 0), folder.join(""), io::empty())?;
        for Member { name, source, mode } in &members {
            let file = File::open(source)?;
            let bytes = file.metadata()?.len();
            archive.append_data(&mut header(EntryType::Regular, *mode, bytes), folder.join(name), file.take(bytes))?;
        }
        archive.into_inner()?.finish().map(drop)
    };
    fence_files::replace_with(path, content).cannot("write", path)
}

fn header(kind: EntryType, mode: u32, bytes: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(bytes);
    header.set_mtime(TIME);
    header.set_uid(0);
    header.set_gid(0);
    header
}
