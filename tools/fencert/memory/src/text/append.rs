//! A `frame` string with room to spare, which one variable alone holds and appends to.

use std::ptr;

use fence_abi::{Site, TEXT, TEXT_SLACK};
use fencert_system::{native, stop};

use super::draft;
use super::layout::{LENGTH_BYTES, stored_bytes};
use crate::allocate;

/// A string that had no room may be shared again at once, so it gets only this much.
const FIRST_SPARE_BYTES: usize = 64;
const MOST_BYTES: usize = i32::MAX as usize;

/// # Safety
/// `text` is a managed string.
unsafe fn len_of(text: *const u8) -> usize {
    // SAFETY: the caller's promise.
    unsafe { text.cast::<u32>().sub(1).read() as usize }
}

/// # Safety
/// `text` is a managed string, `room` is 0 or what the call that made `text` left there, `site` is a site, and `end` is
/// the end of the open draft.
#[native]
pub unsafe fn fence_draft_append(text: *mut u8, room: *mut usize, site: *const Site, end: *mut u8) -> *mut u8 {
    let piece = draft::start();
    // SAFETY: the caller's promise, and `grown` has room for `longer` bytes and a zero.
    unsafe {
        let (len, more) = (len_of(text), end as usize - piece as usize);
        let (longer, mut grown) = (len + more, text);
        if longer > MOST_BYTES {
            stop::at(&*site, format_args!("out of memory: a string of {longer} bytes is too long"));
        }
        if *room == 0 || longer > *room {
            *room = (longer + FIRST_SPARE_BYTES).max(*room * 2).min(MOST_BYTES);
            grown = allocate::frame_block(stored_bytes(*room + TEXT_SLACK)).add(LENGTH_BYTES);
        }
        // The new block may lie over the draft, so that moves first.
        ptr::copy(piece, grown.add(len), more);
        if grown != text {
            ptr::copy_nonoverlapping(text, grown, len);
        }
        grown.add(longer).write(0);
        grown.cast::<u64>().sub(1).write(TEXT | (longer as u64) << 32);
        grown
    }
}

/// # Safety
/// `site` is a site, and `text` is a managed string.
#[native]
pub unsafe fn fence_text_to_heap(site: *const Site, text: *const u8) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe { super::copy_of(1, site, text, len_of(text)) }
}
