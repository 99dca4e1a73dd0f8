//! The module's imports.
//!
//! One that gives bytes only tells how many, and `take` then copies them. One that fails gives minus an `errno`.

use std::io::{self, ErrorKind};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    fn take(to: *mut u8);
    /// Each argument, or each `NAME=value`, with a zero after it.
    pub safe fn arguments() -> i32;
    pub safe fn environment() -> i32;
    pub safe fn process_id() -> i32;
    pub safe fn exit(status: i32) -> !;
    /// Goes back to the host, and leaves the stack in memory as it is.
    pub safe fn wait_for_frames() -> !;

    pub fn write(stream: u32, bytes: *const u8, len: usize) -> i32;
    /// More of standard input, or nothing at its end.
    pub safe fn read() -> i32;

    pub safe fn ms_since_1970() -> f64;
    pub safe fn steady_ms() -> f64;
    pub safe fn sleep(ms: f64);

    /// Does a `disk::Action` to a path.
    pub fn file(action: u32, path: *const u8, path_len: usize, content: *const u8, len: usize) -> i32;

    /// Where each call that is under way lies in the module's file, as `u32`s.
    pub safe fn call_stack() -> i32;
    pub safe fn failure() -> i32;
    pub safe fn module_file() -> i32;
}

/// Those that `host.js` gives, in the words of Linux.
const ERRORS: [(i32, ErrorKind, &str); 9] = [
    (2, ErrorKind::NotFound, "No such file or directory"),
    (13, ErrorKind::PermissionDenied, "Permission denied"),
    (17, ErrorKind::AlreadyExists, "File exists"),
    (20, ErrorKind::NotADirectory, "Not a directory"),
    (21, ErrorKind::IsADirectory, "Is a directory"),
    (28, ErrorKind::StorageFull, "No space left on device"),
    (30, ErrorKind::ReadOnlyFilesystem, "Read-only file system"),
    (32, ErrorKind::BrokenPipe, "Broken pipe"),
    (39, ErrorKind::DirectoryNotEmpty, "Directory not empty"),
];

pub fn outcome(result: i32) -> io::Result<usize> {
    usize::try_from(result).map_err(|_| {
        let known = ERRORS.into_iter().find(|&(errno, ..)| errno == -result);
        let (errno, kind, words) = known.unwrap_or((5, ErrorKind::Other, "Input/output error"));
        io::Error::new(kind, format!("{words} (os error {errno})"))
    })
}

/// Adds the bytes that an import has just told of to `out`.
pub fn answer_into(result: i32, out: &mut Vec<u8>) -> io::Result<usize> {
    let len = outcome(result)?;
    out.reserve(len);
    // SAFETY: the host writes as many bytes as it told of, which now fit.
    unsafe {
        take(out.as_mut_ptr_range().end);
        out.set_len(out.len() + len);
    }
    Ok(len)
}

/// Those bytes, or none after a failure.
pub fn answer(result: i32) -> Vec<u8> {
    let mut bytes = Vec::new();
    _ = answer_into(result, &mut bytes);
    bytes
}

/// The texts in an answer, each without the zero that follows it.
pub fn texts(answer: &[u8]) -> impl Iterator<Item = &[u8]> {
    answer.split_inclusive(|&byte| byte == 0).map(|text| &text[..text.len() - 1])
}
