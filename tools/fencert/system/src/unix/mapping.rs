//! Mappings of memory.

use std::ptr;

use crate::stop;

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

/// Whether `address` lies in the program's own static memory, or a loaded library's.
pub fn is_static(address: usize) -> bool {
    let mut found = std::mem::MaybeUninit::uninit();
    // SAFETY: `dladdr` only compares the address, and writes `found`.
    unsafe { libc::dladdr(address as *const _, found.as_mut_ptr()) != 0 }
}
