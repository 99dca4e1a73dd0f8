//! Memory from the operating system.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;

use crate::stop;

pub const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Maps `bytes` of zeros, which cost nothing until they are touched.
pub fn try_map(bytes: usize) -> Option<usize> {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping overlaps nothing.
    let start = unsafe { libc::mmap(ptr::null_mut(), bytes, access, flags, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start as usize)
}

/// Maps `bytes` of zeros at a multiple of `alignment`, or ends the run.
pub fn map_aligned(bytes: usize, alignment: usize) -> usize {
    let mapped = try_map(bytes + alignment).unwrap_or_else(|| stop::out_of_memory());
    let start = mapped.next_multiple_of(alignment);
    // SAFETY: both ends were just mapped, and nothing knows of them.
    unsafe {
        unmap(mapped, start - mapped);
        unmap(start + bytes, mapped + alignment - start);
    }
    start
}

/// # Safety
/// The range was mapped here, and is never used again.
pub unsafe fn unmap(start: usize, bytes: usize) {
    if bytes > 0 {
        // SAFETY: the caller's promise.
        unsafe { libc::munmap(start as *mut _, bytes) };
    }
}

/// Gives a range's memory back, and keeps its addresses.
///
/// # Safety
/// The range was mapped here, and holds nothing that is needed.
pub unsafe fn discard(start: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::madvise(start as *mut _, bytes, libc::MADV_DONTNEED) };
}

/// Asks for the range to be backed by huge pages, which take fewer faults and fewer misses of the TLB.
pub fn prefer_huge_pages(start: usize, bytes: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: it is a hint, which changes no content.
    unsafe {
        libc::madvise(start as *mut _, bytes, libc::MADV_HUGEPAGE);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (start, bytes);
}

/// Fills dead memory with a pattern that is no valid address, so that a use of it shows.
///
/// # Safety
/// The range is writable, and holds nothing that is needed.
pub unsafe fn poison(start: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { ptr::write_bytes(start as *mut u8, 0xDD, bytes) };
}

/// Whether `address` lies in the program's own static memory, or a loaded library's.
pub fn is_static(address: usize) -> bool {
    let mut found = std::mem::MaybeUninit::uninit();
    // SAFETY: `dladdr` only compares the address, and writes `found`.
    unsafe { libc::dladdr(address as *const _, found.as_mut_ptr()) != 0 }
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
