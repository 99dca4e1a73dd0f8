//! Run-time errors, each of which prints one line and ends the run with status 1, and warnings.

use std::ffi::CStr;
use std::fmt::Display;

use fence_abi::{Origin, Site, Stop};

use crate::{io, lent, native, process};

fn origin_of(site: &Site) -> Option<&Origin> {
    // SAFETY: a site's origin is static or null.
    unsafe { site.origin.as_ref() }
}

/// Stops, blaming a line of the program.
#[cold]
pub fn at(site: &Site, message: impl Display) -> ! {
    at_line(origin_of(site), site.line, &[message.to_string().as_bytes()])
}

/// Stops with no line to blame.
#[cold]
pub fn fail(message: impl Display) -> ! {
    at_line(None, 0, &[message.to_string().as_bytes()])
}

#[cold]
pub fn out_of_memory() -> ! {
    io::err(b"out of memory\n");
    process::exit(1)
}

#[cold]
pub fn null_reference(site: &Site) -> ! {
    at(site, "null reference")
}

pub fn warn(site: &Site, message: &str) {
    // SAFETY: emit gives a located native a site whose origin and file name are static.
    let file = unsafe { CStr::from_ptr((*site.origin).file) };
    io::err(format!("{}:{}: warning: {message}\n", file.to_string_lossy(), site.line).as_bytes());
}

/// The message is in bytes, because a program's text need not be UTF-8.
#[cold]
pub fn at_line(origin: Option<&Origin>, line: u32, message: &[&[u8]]) -> ! {
    let mut report = Vec::new();
    // SAFETY: an origin's names are static text.
    if let Some(file) = origin.map(|origin| unsafe { lent::bytes(origin.file.cast()) }) {
        report.extend(file);
        report.extend(format!(":{line}: ").bytes());
    }
    report.extend(message.concat());
    report.push(b'\n');
    io::err(&report);
    process::exit(1)
}

/// # Safety
/// `origin` is null or emit's.
#[native]
pub unsafe fn fence_stop(why: Stop, origin: *const Origin, line: u32, a: i64, b: i64) -> ! {
    let message = match why {
        Stop::Null => "null reference".into(),
        Stop::Index => format!("index out of range: {a}, len {b}"),
        Stop::View => format!("view past the end: from {a}, len {b}"),
        Stop::NegativeSize => format!("index out of range: a size of {a}"),
        Stop::Entity => format!("index out of range: entity {a}, of {b} ever made"),
        Stop::DivisionByZero => "division by zero".into(),
        Stop::DivisionOverflow => "division overflow".into(),
        Stop::StackOverflow => "stack overflow".into(),
    };
    // SAFETY: the caller's promise.
    at_line(unsafe { origin.as_ref() }, line, &[message.as_bytes()])
}

/// # Safety
/// `message` is null or text.
unsafe fn with_message(site: &Site, opening: &[u8], message: *const u8) -> ! {
    // SAFETY: the caller's promise.
    at_line(origin_of(site), site.line, &[opening, unsafe { lent::shown(message) }])
}

#[native]
unsafe fn fence_panic(site: &Site, message: *const u8) -> ! {
    // SAFETY: the program passes a string.
    unsafe { with_message(site, b"panic: ", message) }
}

#[native]
unsafe fn fence_assert_failed(site: &Site, message: *const u8) -> ! {
    // SAFETY: the program passes a string.
    unsafe { with_message(site, b"assertion failed: ", message) }
}

#[native]
unsafe fn fence_stop_with(site: &Site, message: *const u8) -> ! {
    // SAFETY: the program passes a string.
    unsafe { with_message(site, b"", message) }
}
