//! The scratch buffer, in which a string is put together, until the caller copies it into a string of its own.

use fencert_system::lent::{Str, elements};
use fencert_system::{io, native, per_thread};

use crate::recycle;

per_thread!(static SCRATCH: Vec<u8> = Vec::new());

/// Empties the buffer, and has `write` fill it.
pub(super) fn begin<R>(write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
    SCRATCH.with(|scratch| {
        recycle(scratch);
        write(scratch)
    })
}

/// Adds whatever `write` puts at the end.
#[inline(always)]
pub(super) fn add(write: impl FnOnce(&mut Vec<u8>)) {
    SCRATCH.with(write);
}

/// The result of an `@allocates` native.
pub(super) fn text(write: impl FnOnce(&mut Vec<u8>)) -> *const u8 {
    begin(write);
    fence_scratch_end()
}

#[native]
fn fence_scratch_begin() {
    SCRATCH.with(recycle);
}

#[native]
unsafe fn fence_scratch_text(text: Str, len: u32) {
    // SAFETY: the prelude passes no more than the string's length.
    let text = unsafe { text.first(len) };
    SCRATCH.with(|scratch| scratch.extend_from_slice(text));
}

#[native]
fn fence_scratch_byte(byte: i32) {
    SCRATCH.with(|scratch| scratch.push(byte as u8));
}

#[native]
fn fence_scratch_int(number: i32) {
    SCRATCH.with(|scratch| scratch.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()));
}

#[native]
fn fence_scratch_end() -> *const u8 {
    SCRATCH.with(|scratch| {
        scratch.push(0);
        scratch.as_ptr()
    })
}

/// Ends the scratch as the elements of a slice of its length.
#[native]
unsafe fn fence_scratch_copy(to: *mut u8, len: u32) {
    // SAFETY: the prelude passes a slice and its length.
    let to = unsafe { elements(to, len) };
    SCRATCH.with(|scratch| {
        to.copy_from_slice(scratch);
        recycle(scratch);
    });
}

#[native]
fn fence_scratch_to_stderr() {
    SCRATCH.with(|scratch| io::err(scratch));
}
