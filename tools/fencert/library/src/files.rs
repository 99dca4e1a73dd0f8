//! Files and paths. A failure is a value here, as it is in the library.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;

use fencert_system::global::Global;
use fencert_system::lent::{Str, elements};
use fencert_system::{files, native, test_saves};

use crate::passing;

/// The names that the last listing has yet to give, the last first.
static LISTED: Global<Vec<OsString>> = Global::new(Vec::new());

/// The file that a path means, which under `fence test` may be a test's own saved game.
fn file(path: Str<'_>) -> Cow<'_, Path> {
    test_saves::to_use(path.path())
}

#[native]
fn fence_fs_exists(path: Str) -> i32 {
    files::exists(&file(path)).into()
}

#[native]
fn fence_fs_is_dir(path: Str) -> i32 {
    files::is_folder(&file(path)).into()
}

#[native]
fn fence_fs_remove(path: Str) -> i32 {
    files::remove(&file(path)).is_ok().into()
}

#[native]
fn fence_fs_size(path: Str) -> i32 {
    files::size(&file(path)).map_or(-1, |size| size.try_into().unwrap_or(i32::MAX))
}

/// Makes the file the passing text, and returns its length. -1 if it cannot be read, or is longer than a slice can be.
#[native]
fn fence_fs_read(path: Str) -> i32 {
    let read = passing::begin(|content| files::read_into(&file(path), 1 << 31, content));
    read.ok().and_then(|len| len.try_into().ok()).unwrap_or(-1)
}

#[native]
fn fence_fs_write_text(path: Str, text: Str) -> i32 {
    files::replace(&file(path), text.bytes()).is_ok().into()
}

#[native]
fn fence_fs_copy(from: Str, to: Str) -> i32 {
    files::copy(&file(from), &file(to)).is_ok().into()
}

#[native]
fn fence_fs_append_text(path: Str, text: Str) -> i32 {
    files::append(&file(path), text.bytes()).is_ok().into()
}

#[native]
unsafe fn fence_fs_write_bytes(path: Str, data: *mut u8, len: u32) -> i32 {
    // SAFETY: the prelude passes a slice and no more than its length.
    files::replace(&file(path), unsafe { elements(data, len) }).is_ok().into()
}

#[native]
fn fence_fs_mkdir(path: Str) -> i32 {
    (files::make_folder(&file(path)).is_ok() && files::is_folder(&file(path))).into()
}

/// Returns how many names `fence_fs_next_name` will give.
#[native]
fn fence_fs_list(path: Str) -> u32 {
    let names = files::names_in(&file(path));
    LISTED.with(|listed| {
        *listed = names.unwrap_or_default();
        listed.reverse();
        listed.len() as u32
    })
}

#[native]
fn fence_fs_next_name() -> *const u8 {
    let name = LISTED.with(Vec::pop).unwrap_or_default();
    passing::text(|out| out.extend(name.as_encoded_bytes()))
}

#[native]
fn fence_path_normalize(path: Str) -> *const u8 {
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
    passing::text(|out| {
        out.extend(rooted.then_some(b'/'));
        out.extend(parts.join(&b'/'));
        if out.is_empty() {
            out.push(b'.');
        }
    })
}
