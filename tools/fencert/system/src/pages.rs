//! Memory from the operating system.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;

pub use crate::os::mapping::{discard, is_static, map_aligned, prefer_huge_pages, try_map, unmap};
use crate::stop;

pub const HUGE_PAGE_BYTES: usize = 2 << 20;

/// A size that is small enough to add to. One that is not would never fit in memory, and ends the run.
#[inline(always)]
pub fn addressable(bytes: u64) -> usize {
    if usize::BITS < 64 && bytes > isize::MAX as u64 { stop::out_of_memory() } else { bytes as usize }
}

/// Fills dead memory with a pattern that is no valid address, so that a use of it shows.
///
/// # Safety
/// The range is writable, and holds nothing that is needed.
pub unsafe fn poison(start: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { ptr::write_bytes(start as *mut u8, 0xDD, bytes) };
}

/// Makes the runtime's own tables run out of memory as the heap does, where Rust would abort and lose the output.
struct Checked;

#[global_allocator]
static ALLOCATOR: Checked = Checked;

pub fn or_out_of_memory(block: *mut u8) -> *mut u8 {
    if block.is_null() { stop::out_of_memory() } else { block }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Checked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        or_out_of_memory(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        or_out_of_memory(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        or_out_of_memory(unsafe { System.realloc(block, layout, bytes) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(block, layout) }
    }
}
