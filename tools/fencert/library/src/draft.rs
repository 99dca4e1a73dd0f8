//! The draft: one buffer in which a string is put together, until the caller copies it into a string of its own.

use fencert_system::lent::{Str, elements};
use fencert_system::{io, native, per_thread};

use crate::recycle;

per_thread!(static DRAFT: Vec<u8> = Vec::new());

/// Starts a new draft with whatever `write` puts in it.
pub(super) fn begin<R>(write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
    DRAFT.with(|draft| {
        recycle(draft);
        write(draft)
    })
}

/// Adds whatever `write` puts at the end.
#[inline(always)]
pub(super) fn add(write: impl FnOnce(&mut Vec<u8>)) {
    DRAFT.with(write);
}

/// The result of an `@allocates` native.
pub(super) fn text(write: impl FnOnce(&mut Vec<u8>)) -> *const u8 {
    begin(write);
    fence_draft_end()
}

#[native]
fn fence_draft_begin() {
    DRAFT.with(recycle);
}

#[native]
unsafe fn fence_draft_text(text: Str, len: u32) {
    // SAFETY: the prelude passes no more than the string's length.
    let text = unsafe { text.first(len) };
    DRAFT.with(|draft| draft.extend_from_slice(text));
}

#[native]
fn fence_draft_byte(byte: i32) {
    DRAFT.with(|draft| draft.push(byte as u8));
}

#[native]
fn fence_draft_int(number: i32) {
    DRAFT.with(|draft| draft.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()));
}

#[native]
fn fence_draft_end() -> *const u8 {
    DRAFT.with(|draft| {
        draft.push(0);
        draft.as_ptr()
    })
}

/// Ends the draft as the elements of a slice of its length.
#[native]
unsafe fn fence_draft_copy(to: *mut u8, len: u32) {
    // SAFETY: the prelude passes a slice and its length.
    let to = unsafe { elements(to, len) };
    DRAFT.with(|draft| {
        to.copy_from_slice(draft);
        recycle(draft);
    });
}

#[native]
fn fence_draft_to_stderr() {
    DRAFT.with(|draft| io::err(draft));
}
