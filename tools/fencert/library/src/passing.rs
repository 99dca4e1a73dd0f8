//! Passing text: one buffer in which a string is put together, until the caller copies it into a string of its own.

use fencert_system::lent::{Str, elements};
use fencert_system::{io, native, per_thread};

use crate::recycle;

per_thread!(static PASSING: Vec<u8> = Vec::new());

/// Empties the buffer, and has `write` fill it.
pub(super) fn begin<R>(write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
    PASSING.with(|passing| {
        recycle(passing);
        write(passing)
    })
}

/// Adds whatever `write` puts at the end.
#[inline(always)]
pub(super) fn add(write: impl FnOnce(&mut Vec<u8>)) {
    PASSING.with(write);
}

/// The result of an `@allocates` native.
pub(super) fn text(write: impl FnOnce(&mut Vec<u8>)) -> *const u8 {
    begin(write);
    fence_passing_end()
}

#[native]
fn fence_passing_begin() {
    PASSING.with(recycle);
}

#[native]
unsafe fn fence_passing_text(text: Str, len: u32) {
    // SAFETY: the prelude passes no more than the string's length.
    let text = unsafe { text.first(len) };
    PASSING.with(|passing| passing.extend_from_slice(text));
}

#[native]
fn fence_passing_byte(byte: i32) {
    PASSING.with(|passing| passing.push(byte as u8));
}

#[native]
fn fence_passing_int(number: i32) {
    PASSING.with(|passing| passing.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()));
}

#[native]
fn fence_passing_end() -> *const u8 {
    PASSING.with(|passing| {
        passing.push(0);
        passing.as_ptr()
    })
}

/// Ends the passing text as the elements of a slice of its length.
#[native]
unsafe fn fence_passing_copy(to: *mut u8, len: u32) {
    // SAFETY: the prelude passes a slice and its length.
    let to = unsafe { elements(to, len) };
    PASSING.with(|passing| {
        to.copy_from_slice(passing);
        recycle(passing);
    });
}

#[native]
fn fence_passing_to_stderr() {
    PASSING.with(|passing| io::err(passing));
}
