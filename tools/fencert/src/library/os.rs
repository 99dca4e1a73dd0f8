//! The clocks, the standard streams, what the machine is, and raw copies.

use std::env::consts::{ARCH, OS};
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use super::Str;
use crate::{collector, io, text};

#[unsafe(no_mangle)]
extern "C" fn fence_time_now() -> i32 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i32
}

/// It starts at one second, so that a program may take 0 for "never".
#[unsafe(no_mangle)]
extern "C" fn fence_time_now_us() -> i64 {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    (FIRST.elapsed() + Duration::from_secs(1)).as_micros() as i64
}

#[unsafe(no_mangle)]
extern "C" fn fence_time_sleep_us(micros: i64) {
    io::flush();
    std::thread::sleep(Duration::from_micros(micros.try_into().unwrap_or(0)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_os_heap_bytes() -> usize {
    // SAFETY: the prelude declares this `@collects`, so the program is at a safepoint.
    unsafe { collector::collect_all() };
    collector::reachable_bound().bytes()
}

#[unsafe(no_mangle)]
extern "C" fn fence_os_platform() -> *const u8 {
    text::intern(OS.as_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn fence_os_arch() -> *const u8 {
    text::intern(if (OS, ARCH) == ("macos", "aarch64") { b"arm64" } else { ARCH.as_bytes() })
}

#[unsafe(no_mangle)]
extern "C" fn fence_os_stdout_write(text: Str) {
    io::out(text.bytes());
}

#[unsafe(no_mangle)]
extern "C" fn fence_os_stderr_write(text: Str) {
    io::err(text.bytes());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_memory_copy(to: *mut u8, from: *const u8, len: i32) {
    if len > 0 {
        // SAFETY: the program called this inside `unsafe`, and so vouches for both buffers.
        unsafe { to.copy_from(from, len as usize) };
    }
}
