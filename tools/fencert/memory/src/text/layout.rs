//! How a string lies in memory: its length, its bytes and a zero.

use std::ptr;

use fence_abi::{TEXT, TEXT_SLACK};

pub const LENGTH_BYTES: usize = 8;

/// What a string of `len` bytes takes with its length and its zero.
#[inline(always)]
pub fn stored_bytes(len: usize) -> usize {
    LENGTH_BYTES + (len | 7) + 1
}

/// # Safety
/// `text` is a managed string.
#[inline(always)]
pub unsafe fn len_of(text: *const u8) -> usize {
    // SAFETY: the caller's promise.
    unsafe { text.cast::<u32>().sub(1).read() as usize }
}

/// Lays a string out at `at`, and returns the reference to it.
///
/// # Safety
/// `at` is aligned and has [`stored_bytes`] of room, which `from`'s `len` bytes may overlap.
#[inline(always)]
pub unsafe fn store(at: *mut u8, from: *const u8, len: usize) -> *mut u8 {
    // SAFETY: the caller's promise. The bytes move first, because the length may land on them.
    unsafe {
        let text = at.add(LENGTH_BYTES);
        if text.cast_const() != from {
            ptr::copy(from, text, len);
        }
        text.add(len).write(0);
        at.cast::<u64>().write(TEXT | (len as u64) << 32);
        text
    }
}

/// The same with no call and no branch, for a string that is shorter than [`TEXT_SLACK`].
///
/// # Safety
/// `at` is aligned and has [`stored_bytes`] of room. The slack can be read at `from`, which is the new string or clear of it.
#[inline(always)]
pub unsafe fn store_short(at: *mut u8, from: *const u8, len: usize) -> *mut u8 {
    // SAFETY: the caller's promise, and each word that is written holds a byte or the zero.
    unsafe {
        let text = at.add(LENGTH_BYTES);
        for word in (0..TEXT_SLACK).step_by(8).map(|word| word.min(len & !7)) {
            text.add(word).cast::<u64>().write(from.add(word).cast::<u64>().read_unaligned());
        }
        text.add(len).write(0);
        at.cast::<u64>().write(TEXT | (len as u64) << 32);
        text
    }
}
