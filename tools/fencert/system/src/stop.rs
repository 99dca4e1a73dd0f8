//! Run-time errors, each of which prints a line and the call stack and ends the run with status 1, and warnings.
//!
//! Every error goes through `fence_stop` once, so a debugger needs one breakpoint.

use std::ffi::CStr;
use std::fmt::Display;
use std::hint::black_box;
use std::ptr::null;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use fence_abi::{Origin, Site, Stop};

use crate::{io, lent, native, process, trace};

static HAS_STOPPED: AtomicBool = AtomicBool::new(false);

/// Whether a run-time error is ending the run.
pub fn has_stopped() -> bool {
    HAS_STOPPED.load(Ordering::Relaxed)
}

/// A call that the optimiser cannot inline, which would take it past the breakpoint.
///
/// # Safety
/// As for [`fence_stop`].
unsafe fn through_fence_stop(why: Stop, origin: *const Origin, line: u32, text: &[u8]) -> ! {
    let stop: unsafe extern "C" fn(Stop, *const Origin, u32, i64, i64) -> ! = black_box(fence_stop);
    // SAFETY: the caller's promise.
    unsafe { stop(why, origin, line, text.as_ptr() as i64, text.len() as i64) }
}

static HOLD_BACK: OnceLock<fn(Vec<u8>) -> Vec<u8>> = OnceLock::new();

/// Has each error's report pass through `choose`, on the thread that made it, before the run ends.
pub fn hold_errors_back(choose: fn(Vec<u8>) -> Vec<u8>) {
    _ = HOLD_BACK.set(choose);
}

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
    // SAFETY: there is no origin.
    unsafe { through_fence_stop(Stop::OutOfMemory, null(), 0, b"") }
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
    // SAFETY: the origin is a reference or null, and the message lasts for good, as the call never returns.
    unsafe { through_fence_stop(Stop::Message, origin.map_or(null(), |origin| origin), line, &message.concat()) }
}

fn report(origin: Option<&Origin>, line: u32, message: &[u8]) -> ! {
    let mut report = Vec::new();
    // SAFETY: an origin's names are static text.
    if let Some(file) = origin.map(|origin| unsafe { lent::bytes(origin.file.cast()) }) {
        report.extend(file);
        report.extend(format!(":{line}: ").bytes());
    }
    report.extend(message);
    report.push(b'\n');
    report.extend(trace::describe());
    io::err(&match HOLD_BACK.get() {
        Some(choose) => choose(report),
        None => report,
    });
    process::exit(1)
}

/// Stops for an error on another thread. The calls on this one go on from where that thread's begin.
#[cold]
pub fn with_report(report: &[u8]) -> ! {
    io::err(report);
    io::err(&trace::describe());
    process::exit(1)
}

/// # Safety
/// `origin` is null or emit's. For a `Stop::Message`, `a` is the address of `b` bytes.
#[native]
pub unsafe fn fence_stop(why: Stop, origin: *const Origin, line: u32, a: i64, b: i64) -> ! {
    HAS_STOPPED.store(true, Ordering::Relaxed);
    // SAFETY: the caller's promise.
    let origin = unsafe { origin.as_ref() };
    let message = match why {
        Stop::Null => "null reference".into(),
        Stop::Index => format!("index out of range: {a}, len {b}"),
        Stop::View => format!("view past the end: from {a}, len {b}"),
        Stop::NegativeSize => format!("index out of range: a size of {a}"),
        Stop::Entity => format!("index out of range: entity {a}, of {b} ever made"),
        Stop::DivisionByZero => "division by zero".into(),
        Stop::DivisionOverflow => "division overflow".into(),
        Stop::StackOverflow => "stack overflow".into(),
        // SAFETY: the caller's promise.
        Stop::Message => report(origin, line, unsafe { lent::table(a as *const u8, b as usize) }),
        // Finding the call stack would take memory.
        Stop::OutOfMemory => {
            io::err(b"out of memory\n");
            process::exit(1)
        }
    };
    report(origin, line, message.as_bytes())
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
