//! The `file_` built-ins: C's `fopen` and its kin.
//!
//! A handle is a `pointer`, and safe code can pass any, so only those that are open are given to C.

use std::ffi::c_char;
use std::ptr;

use libc::FILE;

use crate::global::Global;
use crate::{io, native};

static OPEN: Global<Vec<*mut FILE>> = Global::new(Vec::new());

fn is_standard(file: *mut FILE) -> bool {
    file == io::standard_output() || file == io::standard_error()
}

fn is_open(file: *mut FILE) -> bool {
    is_standard(file) || OPEN.with(|open| open.contains(&file))
}

#[native]
unsafe fn fence_file_open(path: *const c_char, mode: *const c_char) -> *mut FILE {
    if path.is_null() || mode.is_null() {
        return ptr::null_mut();
    }
    // SAFETY: the program passes two strings.
    let file = unsafe { libc::fopen(path, mode) };
    if !file.is_null() {
        OPEN.with(|open| open.push(file));
    }
    file
}

/// A standard stream is only flushed, since the runtime goes on using it.
#[native]
fn fence_file_close(file: *mut FILE) -> i32 {
    if !is_open(file) {
        return libc::EOF;
    }
    OPEN.with(|open| open.retain(|&other| other != file));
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
    unsafe { libc::fread(buffer.cast(), 1, bytes as usize, file) as i64 }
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
    unsafe { libc::fwrite(buffer.cast(), 1, bytes as usize, file) as i64 }
}
