//! The `file_` built-ins, as C's `fopen` and its kin behave. A file is held in memory, and written back as it is closed.
//!
//! A handle is the address of its stream.

use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::{ptr, slice};

use super::io;
use crate::global::Global;
use crate::lent::Text;
use crate::{files, native, process};

struct Stream {
    path: PathBuf,
    content: Cursor<Vec<u8>>,
    reads: bool,
    writes: bool,
    appends: bool,
    has_changed: bool,
}

impl Stream {
    fn write_back(&self) -> bool {
        !self.has_changed || files::replace(&self.path, self.content.get_ref()).is_ok()
    }
}

#[expect(clippy::vec_box, reason = "a stream must not move")]
static OPEN: Global<Vec<Box<Stream>>> = Global::new(Vec::new());
/// The handles of standard output and standard error.
static STANDARD: [u8; 2] = [0; 2];

fn is_handle(stream: &Stream, handle: *const u8) -> bool {
    ptr::addr_eq(stream, handle)
}

fn with_stream<R>(handle: *const u8, act: impl FnOnce(&mut Stream) -> Option<R>) -> Option<R> {
    OPEN.with(|open| act(open.iter_mut().find(|stream| is_handle(stream, handle))?))
}

fn open(path: PathBuf, mode: &[u8]) -> Option<Stream> {
    let (&kind, both) = (mode.first()?, mode.contains(&b'+'));
    match kind {
        b'r' => {}
        b'w' if !(mode.contains(&b'x') && files::exists(&path)) => files::replace(&path, &[]).ok()?,
        b'a' => files::append(&path, &[]).ok()?,
        _ => return None,
    }
    let mut content = Cursor::new(if kind == b'w' { Vec::new() } else { files::read(&path).ok()? });
    if kind == b'a' && !both {
        content.seek(SeekFrom::End(0)).ok()?;
    }
    let (reads, writes) = (both || kind == b'r', both || kind != b'r');
    Some(Stream { path, content, reads, writes, appends: kind == b'a', has_changed: false })
}

#[native]
fn fence_file_open(path: Text, mode: Text) -> *const u8 {
    static CLOSES_AT_EXIT: std::sync::Once = std::sync::Once::new();
    let Some(stream) = open(path.path().into(), mode.bytes()).map(Box::new) else { return ptr::null() };
    CLOSES_AT_EXIT.call_once(|| process::at_exit(close_all));
    let handle = ptr::from_ref(&*stream).cast();
    OPEN.with(|open| open.push(stream));
    handle
}

fn close_all(_status: i32) {
    OPEN.try_with(std::mem::take).into_iter().flatten().for_each(|stream| _ = stream.write_back());
}

#[native]
fn fence_file_close(handle: *const u8) -> i32 {
    if STANDARD.as_ptr_range().contains(&handle) {
        io::flush();
        return 0;
    }
    let stream = OPEN.with(|open| open.extract_if(.., |stream| is_handle(stream, handle)).next());
    if stream.is_some_and(|stream| stream.write_back()) { 0 } else { -1 }
}

#[native]
fn fence_file_seek(handle: *const u8, offset: i64, whence: i32) -> i32 {
    let seek = |stream: &mut Stream| {
        let to = match whence {
            0 => SeekFrom::Start(offset.try_into().ok()?),
            1 => SeekFrom::Current(offset),
            2 => SeekFrom::End(offset),
            _ => return None,
        };
        stream.content.seek(to).ok()
    };
    with_stream(handle, seek).map_or(-1, |_| 0)
}

#[native]
fn fence_file_tell(handle: *const u8) -> i64 {
    with_stream(handle, |stream| Some(stream.content.position() as i64)).unwrap_or(-1)
}

#[native]
fn fence_file_stdout() -> *const u8 {
    &STANDARD[0]
}

#[native]
fn fence_file_stderr() -> *const u8 {
    &STANDARD[1]
}

#[native]
unsafe fn fence_file_read(handle: *const u8, buffer: *mut u8, bytes: i64) -> i64 {
    if buffer.is_null() || bytes <= 0 {
        return 0;
    }
    // SAFETY: the program's `unsafe` block vouches for the buffer.
    let buffer = unsafe { slice::from_raw_parts_mut(buffer, bytes as usize) };
    with_stream(handle, |stream| stream.reads.then(|| stream.content.read(buffer).ok())?).unwrap_or(0) as i64
}

#[native]
unsafe fn fence_file_write(handle: *const u8, buffer: *const u8, bytes: i64) -> i64 {
    if buffer.is_null() || bytes <= 0 {
        return 0;
    }
    // SAFETY: the program's `unsafe` block vouches for the buffer.
    let buffer = unsafe { slice::from_raw_parts(buffer, bytes as usize) };
    let write = |stream: &mut Stream| {
        stream.writes.then_some(())?;
        if stream.appends {
            stream.content.seek(SeekFrom::End(0)).ok()?;
        }
        stream.has_changed = true;
        stream.content.write_all(buffer).ok()
    };
    match handle {
        _ if handle == fence_file_stdout() => io::out(buffer),
        _ if handle == fence_file_stderr() => io::err(buffer),
        _ => return with_stream(handle, write).map_or(0, |()| bytes),
    }
    bytes
}
