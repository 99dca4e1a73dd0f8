//! Files and paths. A failure is a value here, as it is in the library.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use fence_files::{replace, replace_with};

use super::{Str, draft, elements};
use crate::global::Global;
use crate::test_saves;

/// The names that the last listing has yet to give, the last first.
static LISTED: Global<Vec<OsString>> = Global::new(Vec::new());

impl<'call> Str<'call> {
    pub fn path(self) -> &'call Path {
        OsStr::from_bytes(self.bytes()).as_ref()
    }

    fn file(self) -> Cow<'call, Path> {
        test_saves::to_use(self.path())
    }
}

#[unsafe(no_mangle)]
extern "C" fn fence_fs_exists(path: Str) -> i32 {
    path.file().exists().into()
}

#[unsafe(no_mangle)]
extern "C" fn fence_fs_is_dir(path: Str) -> i32 {
    path.file().is_dir().into()
}

#[unsafe(no_mangle)]
extern "C" fn fence_fs_remove(path: Str) -> i32 {
    fs::remove_file(path.file()).or_else(|_| fs::remove_dir(path.file())).is_ok().into()
}

#[unsafe(no_mangle)]
extern "C" fn fence_fs_size(path: Str) -> i32 {
    fs::metadata(path.file()).map_or(-1, |about| about.len().try_into().unwrap_or(i32::MAX))
}

/// Makes the file the draft, and returns its length. -1 if it cannot be read, or is longer than a slice can be.
#[unsafe(no_mangle)]
extern "C" fn fence_fs_read(path: Str) -> i32 {
    let read = draft::begin(|content| File::open(path.file())?.take(1 << 31).read_to_end(content));
    read.ok().and_then(|len| len.try_into().ok()).unwrap_or(-1)
}

#[unsafe(no_mangle)]
extern "C" fn fence_fs_write_text(path: Str, text: Str) -> i32 {
    replace(&path.file(), text.bytes()).is_ok().into()
}

#[unsafe(no_mangle)]
extern "C" fn fence_fs_copy(from: Str, to: Str) -> i32 {
    let copy = |mut file: File| replace_with(&to.file(), |out| std::io::copy(&mut file, out).map(drop));
    File::open(from.file()).and_then(copy).is_ok().into()
}

#[unsafe(no_mangle)]
extern "C" fn fence_fs_append_text(path: Str, text: Str) -> i32 {
    let file = File::options().append(true).create(true).open(path.file());
    file.and_then(|mut file| file.write_all(text.bytes())).is_ok().into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_fs_write_bytes(path: Str, data: *mut u8, len: u32) -> i32 {
    // SAFETY: the prelude passes a slice and no more than its length.
    replace(&path.file(), unsafe { elements(data, len) }).is_ok().into()
}

#[unsafe(no_mangle)]
extern "C" fn fence_fs_mkdir(path: Str) -> i32 {
    (fs::create_dir_all(path.file()).is_ok() && path.file().is_dir()).into()
}

/// Returns how many names `fence_fs_next_name` will give.
#[unsafe(no_mangle)]
extern "C" fn fence_fs_list(path: Str) -> u32 {
    let names = fs::read_dir(path.file()).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    LISTED.with(|listed| {
        *listed = names.unwrap_or_default();
        listed.sort_unstable_by(|a, b| b.cmp(a));
        listed.len() as u32
    })
}

#[unsafe(no_mangle)]
extern "C" fn fence_fs_next_name() -> *const u8 {
    let name = LISTED.with(Vec::pop).unwrap_or_default();
    draft::text(|out| out.extend(name.as_bytes()))
}

#[unsafe(no_mangle)]
extern "C" fn fence_path_normalize(path: Str) -> *const u8 {
    let path = path.bytes();
    let rooted = path.starts_with(b"/");
    let mut parts: Vec<&[u8]> = Vec::new();
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." if rooted || parts.last().is_some_and(|last| last != b"..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    draft::text(|out| {
        out.extend(rooted.then_some(b'/'));
        out.extend(parts.join(&b'/'));
        if out.is_empty() {
            out.push(b'.');
        }
    })
}
