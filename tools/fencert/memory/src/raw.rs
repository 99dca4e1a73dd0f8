//! Raw memory: `bytes`, `resize`, `free` and their kin. It is `malloc`'s, is never scanned, and is held until freed.

use fence_abi::Site;
use fencert_system::{c, native, pages, stop};

use crate::outside::{self, Use};
use crate::{mutator, types};

fn size(site: &Site, bytes: i64) -> usize {
    let negative = |_| stop::at(site, format_args!("index out of range: a size of {bytes}"));
    pages::addressable(u64::try_from(bytes).unwrap_or_else(negative))
}

fn track(site: &'static Site, block: *mut std::ffi::c_void, bytes: usize) -> *mut u8 {
    let block = pages::or_out_of_memory(block.cast());
    // An extern may have freed the block that was last at this address.
    untrack(block);
    let charge = outside::charge(site, bytes, Use::Raw);
    mutator().raw_blocks.with(|blocks| blocks.insert(block, charge));
    block
}

/// Stops counting a block, and tells whether `bytes` or `resize` had made it.
fn untrack(block: *mut u8) -> bool {
    mutator().raw_blocks.with(|blocks| blocks.remove(&block)).map(outside::refund).is_some()
}

/// Safe code may go on to read the block as text, so it starts as zeros, with one to spare.
#[native]
fn fence_bytes(site: &'static Site, bytes: i64) -> *mut u8 {
    let bytes = size(site, bytes);
    // SAFETY: any size may be asked for.
    track(site, unsafe { c::calloc(bytes + 1, 1) }, bytes)
}

#[native]
unsafe fn fence_resize(site: &'static Site, block: *mut u8, bytes: i64) -> *mut u8 {
    let bytes = size(site, bytes);
    if !untrack(block) && types::is_managed(block) {
        stop::at(site, "`resize` takes only memory from `bytes` or from C");
    }
    // SAFETY: the program's `unsafe` block vouches that the block is `malloc`'s, and the new one has the spare byte.
    unsafe {
        let resized = track(site, c::realloc(block.cast(), bytes + 1), bytes);
        resized.add(bytes).write(0);
        resized
    }
}

#[native]
unsafe fn fence_free(block: *mut u8) {
    if untrack(block) || !types::is_managed(block) {
        // SAFETY: the program's `unsafe` block vouches that the block is `malloc`'s.
        unsafe { c::free(block.cast()) };
    }
}

#[native]
fn fence_offset(address: *mut u8, bytes: i64) -> *mut u8 {
    address.wrapping_offset(bytes as isize)
}

/// A native is given a slice as the address of its first element.
#[native]
fn fence_data_of(data: *mut u8) -> *mut u8 {
    data
}

#[native]
unsafe fn fence_fill(address: *mut u8, value: i32, bytes: i64) {
    if bytes > 0 {
        // SAFETY: the program's `unsafe` block vouches for the range.
        unsafe { address.write_bytes(value as u8, bytes as usize) };
    }
}
