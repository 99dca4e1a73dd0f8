//! The `file_` built-ins and `run`: C's `fopen`, `system` and their kin.
//!
//! A handle is a `pointer`, and safe code can pass any, so only those that are open are given to C.

use std::ffi::c_char;
use std::path::Path;
use std::ptr;

use libc::FILE;

use crate::global::Global;
use crate::{files, io, lent, native, packs};

/// Each with the bytes that it reads, if it is a file of a pack.
static OPEN: Global<Vec<(*mut FILE, Vec<u8>)>> = Global::new(Vec::new());

// Only the program's thread uses a stream, and taking its lock would be half the cost of a short read or write.
unsafe extern "C" {
    fn fwrite_unlocked(from: *const libc::c_void, size: usize, count: usize, file: *mut FILE) -> usize;
}

fn is_standard(file: *mut FILE) -> bool {
    file == io::standard_output() || file == io::standard_error()
}

fn is_open(file: *mut FILE) -> bool {
    is_standard(file) || OPEN.with(|open| open.iter().any(|(other, _)| *other == file))
}

#[native]
unsafe fn fence_file_open(path: *const c_char, mode: *const c_char) -> *mut FILE {
    if path.is_null() || mode.is_null() {
        return ptr::null_mut();
    }
    // SAFETY: the program passes two strings.
    let (name, access) = unsafe { (Path::new(files::os_text(lent::bytes(path.cast()))), lent::bytes(mode.cast())) };
    let (only_reads, mut content) = (access.starts_with(b"r") && !access.contains(&b'+'), Vec::new());
    if !only_reads {
        files::for_writing(name);
    }
    let file = if only_reads && packs::read(name, &mut content) {
        // SAFETY: `OPEN` keeps the bytes where they are until the stream is closed.
        unsafe { libc::fmemopen(content.as_mut_ptr().cast(), content.len(), c"rb".as_ptr()) }
    } else {
        // SAFETY: both are strings.
        unsafe { libc::fopen(path, mode) }
    };
    if !file.is_null() {
        OPEN.with(|open| open.push((file, content)));
    }
    file
}

/// A standard stream is only flushed, since the runtime goes on using it.
#[native]
fn fence_file_close(file: *mut FILE) -> i32 {
    if !is_open(file) {
        return libc::EOF;
    }
    let _content = OPEN.with(|open| open.extract_if(.., |(other, _)| *other == file).next());
    // SAFETY: it is open, and no longer listed.
    unsafe { if is_standard(file) { libc::fflush(file) } else { libc::fclose(file) } }
}

#[native]
fn fence_file_seek(file: *mut FILE, offset: i64, whence: i32) -> i32 {
    // SAFETY: it is open.
    if is_open(file) { unsafe { libc::fseeko(file, offset, whence) } } else { -1 }
}

#[native]
fn fence_file_tell(file: *mut FILE) -> i64 {
    // SAFETY: it is open.
    if is_open(file) { unsafe { libc::ftello(file) } } else { -1 }
}

#[native]
fn fence_file_stdout() -> *mut FILE {
    io::standard_output()
}

#[native]
fn fence_file_stderr() -> *mut FILE {
    io::standard_error()
}

#[native]
unsafe fn fence_file_read(file: *mut FILE, buffer: *mut u8, bytes: i64) -> i64 {
    if !is_open(file) || buffer.is_null() || bytes <= 0 {
        return 0;
    }
    // SAFETY: the program's `unsafe` block vouches for the buffer.
    unsafe { libc::fread_unlocked(buffer.cast(), 1, bytes as usize, file) as i64 }
}

#[native]
unsafe fn fence_file_write(file: *mut FILE, buffer: *const u8, bytes: i64) -> i64 {
    if !is_open(file) || buffer.is_null() || bytes <= 0 {
        return 0;
    }
    if file == io::standard_error() {
        io::flush();
    }
    // SAFETY: the program's `unsafe` block vouches for the buffer.
    unsafe { fwrite_unlocked(buffer.cast(), 1, bytes as usize, file) as i64 }
}

#[native]
unsafe fn fence_run(command: *const c_char) -> i32 {
    files::prepare_for_child();
    // SAFETY: the program passes a string or null, and `system` takes either.
    unsafe { libc::system(command) }
}
