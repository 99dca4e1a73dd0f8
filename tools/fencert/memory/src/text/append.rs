//! A string with room to spare, which one variable, field or element alone holds and appends to.

use std::ptr;

use fence_abi::{OWNED_TEXT, Site, TEXT, TEXT_SLACK};
use fencert_system::{native, stop};

use super::draft;
use super::layout::{LENGTH_BYTES, len_of, stored_bytes};
use crate::allocate;
use crate::header::{Header, flag};
use crate::heap::Block;

/// A string that had no room may be shared again at once, so it gets only this much.
const FIRST_SPARE_BYTES: usize = 64;
const MOST_BYTES: usize = i32::MAX as usize;

/// # Safety
/// `text` is a managed string, `room` is 0 or what the call that made `text` left there, `site` is a site, and `end` is
/// the end of the open draft.
#[native]
pub unsafe fn fence_draft_append(text: *mut u8, room: *mut usize, site: *const Site, end: *mut u8) -> *mut u8 {
    // SAFETY: the caller's promise, and a new block has room for that length and the slack.
    unsafe {
        join(site, text, end, TEXT, |longer| {
            if *room != 0 && longer <= *room {
                return text;
            }
            *room = (longer + FIRST_SPARE_BYTES).max(*room * 2).min(MOST_BYTES);
            allocate::frame_block(stored_bytes(*room + TEXT_SLACK)).add(LENGTH_BYTES)
        })
    }
}

/// # Safety
/// `site` is a site, `text` is a managed string, and `end` is the end of the open draft.
#[native]
pub unsafe fn fence_draft_extend(heap: u32, site: *const Site, text: *mut u8, old: *const u8, end: *mut u8) -> *mut u8 {
    let header = allocate::heap_header(site, flag::STRING);
    let frame_bytes = |len: usize| stored_bytes(len + FIRST_SPARE_BYTES).next_power_of_two();
    // SAFETY: the caller's promise. Only this function makes an `OWNED_TEXT` string, so its block is as is worked out here.
    unsafe {
        let is_alone = text.cast_const() == old && Header::of(text as usize).has(OWNED_TEXT);
        let object = text as usize - LENGTH_BYTES;
        // The collector has counted a block as declared or not, so that cannot change.
        let fits = |block: Block, longer: usize| {
            Header::of(object).is_declared() == header.is_declared() && text as usize + longer < block.end()
        };
        join(site, text, end, TEXT | OWNED_TEXT, |longer| match (is_alone.then(|| Block::lasting(object)), heap) {
            (Some(Some(block)), _) if fits(block, longer) => {
                // The fence must see the block that a new string would have had.
                header.write(object);
                text
            }
            (Some(None), 0) if frame_bytes(longer) == frame_bytes(len_of(text)) => text,
            (_, 0) => allocate::frame_block(frame_bytes(longer)).add(LENGTH_BYTES),
            _ => super::on_heap(header, longer).add(LENGTH_BYTES),
        })
    }
}

/// `text` and then the draft, with these `flags`, where `place` puts a string of their length.
///
/// # Safety
/// As for [`fence_draft_append`], and `place` gives room for that string.
#[inline(always)]
unsafe fn join(
    site: *const Site,
    text: *mut u8,
    end: *mut u8,
    flags: u64,
    place: impl FnOnce(usize) -> *mut u8,
) -> *mut u8 {
    let piece = draft::start();
    // SAFETY: the caller's promise.
    unsafe {
        let (len, more) = (len_of(text), end as usize - piece as usize);
        let longer = len + more;
        if longer > MOST_BYTES {
            stop::at(&*site, format_args!("out of memory: a string of {longer} bytes is too long"));
        }
        let grown = place(longer);
        // A new block may lie over the draft, so that moves first.
        ptr::copy(piece, grown.add(len), more);
        if grown != text {
            ptr::copy_nonoverlapping(text, grown, len);
        }
        grown.add(longer).write(0);
        grown.cast::<u64>().sub(1).write(flags | (longer as u64) << 32);
        grown
    }
}

/// # Safety
/// `site` is a site, and `text` is a managed string.
#[native]
pub unsafe fn fence_text_to_heap(site: *const Site, text: *const u8) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe { super::copy_of_padded(1, site, text, len_of(text)) }
}
