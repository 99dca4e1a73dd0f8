//! The standard streams.

use std::io::{self, ErrorKind};

use super::host;
use crate::global::Global;
use crate::process;

const BUFFER_BYTES: usize = 8 << 10;

static UNWRITTEN: Global<Vec<u8>> = Global::new(Vec::new());
/// The last first.
static UNREAD: Global<Vec<u8>> = Global::new(Vec::new());

/// Writes to standard output, which is buffered.
pub fn out(bytes: &[u8]) {
    let held = UNWRITTEN.try_with(|unwritten| {
        unwritten.extend_from_slice(bytes);
        unwritten.len()
    });
    if held.is_some_and(|held| held >= BUFFER_BYTES) {
        flush();
    }
}

/// Writes to standard error, after all that standard output holds.
pub fn err(bytes: &[u8]) {
    _ = drain();
    _ = write(2, bytes);
}

/// A reader that has seen enough is no error. Output that is lost in any other way is.
pub fn flush() {
    match drain() {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => process::fail_unless_exiting(0),
        Err(error) => {
            err(format!("cannot write to standard output: {error}\n").as_bytes());
            process::fail_unless_exiting(1);
        }
    }
}

fn drain() -> io::Result<()> {
    UNWRITTEN.try_with(|unwritten| write(1, unwritten.drain(..).as_slice())).unwrap_or(Ok(()))
}

fn write(stream: u32, bytes: &[u8]) -> io::Result<()> {
    if bytes.is_empty() {
        return Ok(());
    }
    // SAFETY: the address comes with its length.
    host::outcome(unsafe { host::write(stream, bytes.as_ptr(), bytes.len()) }).map(drop)
}

/// The next byte of standard input. Whoever types it has first seen all the output so far.
pub fn read_byte() -> Option<u8> {
    if UNREAD.with(|unread| unread.is_empty()) {
        flush();
        UNREAD.with(|unread| host::answer_into(host::read(), unread).map(|_| unread.reverse())).ok()?;
    }
    UNREAD.with(Vec::pop)
}

pub fn survive_closed_pipes() {}
