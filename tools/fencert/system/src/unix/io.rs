//! The standard streams. They are C's, so what an extern prints stays in order with what the program prints.

use std::io::{Error, ErrorKind};

use libc::FILE;

use crate::process;

unsafe extern "C" {
    #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
    static stdout: *mut FILE;
    #[cfg_attr(target_os = "macos", link_name = "__stderrp")]
    static stderr: *mut FILE;
}

pub fn standard_output() -> *mut FILE {
    // SAFETY: C sets it before `main`.
    unsafe { stdout }
}

pub fn standard_error() -> *mut FILE {
    // SAFETY: C sets it before `main`.
    unsafe { stderr }
}

/// Writes to standard output, which is buffered.
pub fn out(bytes: &[u8]) {
    if !write(standard_output(), bytes) {
        output_failed();
    }
}

/// Writes to standard error, after all that standard output holds.
pub fn err(bytes: &[u8]) {
    // SAFETY: the stream is never closed. If it has failed, that shows at its next write or at exit.
    unsafe { libc::fflush(standard_output()) };
    write(standard_error(), bytes);
}

pub fn flush() {
    // SAFETY: the stream is never closed.
    if unsafe { libc::fflush(standard_output()) } != 0 {
        output_failed();
    }
}

/// The next byte of standard input. Whoever types it has first seen all the output so far.
pub fn read_byte() -> Option<u8> {
    flush();
    // SAFETY: it takes nothing, and reads a stream that is never closed.
    u8::try_from(unsafe { libc::getchar() }).ok()
}

fn write(stream: *mut FILE, bytes: &[u8]) -> bool {
    // SAFETY: the stream is a standard one, and the bytes are a slice.
    unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stream) == bytes.len() }
}

/// A reader that has seen enough is no error. Output that is lost in any other way is.
#[cold]
fn output_failed() {
    let error = Error::last_os_error();
    let status = if error.kind() == ErrorKind::BrokenPipe { 0 } else { 1 };
    if status != 0 {
        write(standard_error(), format!("cannot write to standard output: {error}\n").as_bytes());
    }
    process::fail_unless_exiting(status);
}

/// Makes a closed pipe an error of the write. A handler does that without passing an ignored signal on to children.
pub fn survive_closed_pipes() {
    extern "C" fn carry_on(_signal: i32) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGPIPE, carry_on as *const () as libc::sighandler_t) };
}
