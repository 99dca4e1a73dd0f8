//! What a program asks of the machine, besides its files and its window. With `system`, this is a back end.
//!
//! Invariant: any number is a safe handle, and any text is only ever text: nothing here starts a shell.
//!
//! `udp`, `children` and `keychain` are under the namespaces for those, and `handles` shows the fence what they hold.
//! `workers` runs `Job.parallel_for` on the cores if `shares` allows, and `background` runs `Job.spawn` on `copies`.
//! `counters` is the part of `Sync` that those threads share. WebAssembly has `one_thread` in place of most of this.

#![allow(unsafe_code)]

mod counters;
mod handles;

cfg_select! {
    target_family = "wasm" => {
        mod one_thread;
    }
    _ => {
        pub mod background;
        mod children;
        mod copies;
        mod keychain;
        pub mod shares;
        mod udp;
        pub mod workers;
    }
}

use fence_abi::Site;
use fencert_system::lent::{Str, Text};
use fencert_system::{files, native, stop, test_saves};

/// The first four bytes, with the first highest. 0 if there are fewer.
#[native]
fn fence_file_head(path: Str) -> u32 {
    let mut head = Vec::new();
    _ = files::read_into(&test_saves::to_use(path.path()), 4, &mut head);
    head.try_into().map_or(0, u32::from_be_bytes)
}

/// A descriptor for an annex to write to and close, or -1.
#[cfg(not(target_family = "wasm"))]
#[native]
fn fence_file_create(path: Str) -> i32 {
    files::create(&test_saves::to_use(path.path())).map_or(-1, std::os::fd::IntoRawFd::into_raw_fd)
}

/// Does nothing for a null or empty message.
#[native]
fn fence_warn(site: &Site, message: Text) {
    if !message.bytes().is_empty() {
        stop::warn(site, &message.utf8());
    }
}

#[native]
fn fence_os_heap_relief() -> i64 {
    #[cfg(target_env = "gnu")]
    // SAFETY: it touches only memory that is free.
    unsafe {
        libc::malloc_trim(0)
    };
    0
}
