//! The clocks, the standard streams, the command line, the environment, what the machine is, and raw copies.

use std::env::consts::{ARCH, OS};
use std::ffi::{CStr, c_char};
use std::time::Duration;

use fence_abi::Site;
use fencert_memory::{collection, intern};
use fencert_system::lent::Str;
use fencert_system::{c, clock, io, native, process, stop};

#[native]
fn fence_time_now() -> i32 {
    clock::since_1970().as_secs() as i32
}

/// The clock starts at one second, so that a program may take 0 for "never".
#[native]
fn fence_time_now_us() -> i64 {
    (clock::steady() + Duration::from_secs(1)).as_micros() as i64
}

#[native]
fn fence_time_sleep_us(micros: i64) {
    io::flush();
    clock::sleep(Duration::from_micros(micros.try_into().unwrap_or(0)));
}

#[native]
unsafe fn fence_os_heap_bytes() -> u64 {
    // SAFETY: the prelude declares this `@collects`, so the program is at a safepoint.
    unsafe { collection::collect_all() };
    collection::reachable_bound().bytes() as u64
}

#[native]
fn fence_os_platform() -> *const u8 {
    intern::intern(if cfg!(target_family = "wasm") { b"web" } else { OS.as_bytes() })
}

#[native]
fn fence_os_arch() -> *const u8 {
    intern::intern(if (OS, ARCH) == ("macos", "aarch64") { b"arm64" } else { ARCH.as_bytes() })
}

#[native]
fn fence_os_stdout_write(text: Str) {
    io::out(text.bytes());
}

#[native]
fn fence_os_stderr_write(text: Str) {
    io::err(text.bytes());
}

#[native]
unsafe fn fence_memory_copy(to: *mut u8, from: *const u8, len: i32) {
    if len > 0 {
        // SAFETY: the program called this inside `unsafe`, and so vouches for both buffers.
        unsafe { to.copy_from(from, len as usize) };
    }
}

#[native]
fn fence_arg(site: &Site, index: i32) -> *const c_char {
    let arguments = process::arguments();
    let argument = usize::try_from(index).ok().and_then(|index| arguments.get(index));
    let missing = || stop::at(site, format_args!("index out of range: {index}, len {}", arguments.len()));
    // SAFETY: each argument is zero-terminated.
    unsafe { lasting(*argument.unwrap_or_else(missing)) }
}

#[native]
unsafe fn fence_getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the program passes a string.
    if name.is_null() { name } else { unsafe { lasting(c::getenv(name)) } }
}

/// Interns C's text, since in Ludic reading an argument or a variable allocates nothing. Null stays null.
unsafe fn lasting(text: *const c_char) -> *const c_char {
    // SAFETY: the caller passes zero-terminated bytes.
    if text.is_null() { text } else { intern::intern(unsafe { CStr::from_ptr(text) }.to_bytes()).cast() }
}
