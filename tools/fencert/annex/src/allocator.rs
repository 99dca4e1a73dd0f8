//! In WebAssembly an annex borrows fencert's allocator. A second one would take the same memory for its own.

use std::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    fn fence_allocate(bytes: usize, alignment: usize) -> *mut u8;
    fn fence_deallocate(block: *mut u8, bytes: usize, alignment: usize);
}

struct Borrowed;

#[global_allocator]
static ALLOCATOR: Borrowed = Borrowed;

// SAFETY: every call goes to fencert's allocator unchanged.
unsafe impl GlobalAlloc for Borrowed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { fence_allocate(layout.size(), layout.align()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { fence_deallocate(block, layout.size(), layout.align()) }
    }
}
