//! What the runtime takes from the C library: its allocator, its searches of text, the environment and the loader.

use std::ffi::{CStr, CString, OsString};
use std::path::Path;

pub use libc::{calloc, free, getenv, realloc, strcmp, strlen};

pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name)
}

pub(crate) fn exit(status: i32) -> ! {
    // SAFETY: it flushes C's streams, and the main thread only waits.
    unsafe { libc::exit(status) }
}

/// Where `byte` first stands in `text`.
#[inline]
pub fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    // SAFETY: the address comes with its length.
    let found = unsafe { libc::memchr(text.as_ptr().cast(), byte.into(), text.len()) };
    (!found.is_null()).then(|| found.addr() - text.as_ptr().addr())
}

/// Loads a library for good, and runs its constructors once every symbol is bound. Later libraries find its symbols.
///
/// # Safety
/// The library is fit to run in this process.
pub unsafe fn load_library(path: &Path) -> Result<(), String> {
    let path = CString::new(path.as_os_str().as_encoded_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the caller's promise.
    if unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) }.is_null() {
        // SAFETY: a failed `dlopen` leaves a message.
        return Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into());
    }
    Ok(())
}

/// The function that the program exports under this name. Whoever calls it must know that it takes and gives nothing.
pub fn procedure(name: &[u8]) -> Option<unsafe extern "C" fn()> {
    let name = CString::new(name).ok()?;
    // SAFETY: the name is zero-terminated, and a null address becomes None.
    unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr())) }
}
