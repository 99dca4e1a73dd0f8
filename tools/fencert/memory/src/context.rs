//! The data that compiled code reads inline.

use std::cell::UnsafeCell;
use std::ptr;

use fence_abi::{Bump, Context, HEADER_BYTES, SIZE_CLASSES};

pub const EMPTY: Bump = Bump { cursor: ptr::null_mut(), limit: ptr::null_mut() };

#[repr(transparent)]
pub struct ContextCell(UnsafeCell<Context>);

// SAFETY: only its own thread uses a context.
unsafe impl Sync for ContextCell {}

impl ContextCell {
    pub(crate) const fn new() -> Self {
        Self(UnsafeCell::new(Context {
            arena: EMPTY,
            draft_limit: ptr::null_mut(),
            top: ptr::null(),
            poll: 0,
            stamp: 0,
            stack_limit: 0,
            calls_left: fence_abi::MOST_NESTED_CALLS,
            entities: 0,
            world_version: 0,
            pools: [EMPTY; SIZE_CLASSES.len()],
            arena_peak: ptr::null_mut(),
        }))
    }

    /// Lends the context to `use_it`, which must not reach it another way or run compiled code.
    #[inline(always)]
    pub fn with<R>(&self, use_it: impl FnOnce(&mut Context) -> R) -> R {
        // SAFETY: compiled code waits while the runtime runs.
        use_it(unsafe { &mut *self.0.get() })
    }
}

/// A header that is never watched, and a word for the object after it.
#[unsafe(export_name = "fence_no_buffer")]
static NO_BUFFER: [u64; 2] = [0; 2];

/// The `buffer` of a slice whose elements are in no block of their own.
#[inline(always)]
pub fn no_buffer() -> *mut u8 {
    NO_BUFFER.as_ptr().cast::<u8>().cast_mut().wrapping_add(HEADER_BYTES)
}

/// Takes `bytes` from `free` as compiled code does.
#[inline(always)]
pub fn bump(free: &mut Bump, bytes: usize) -> Option<*mut u8> {
    let block = free.cursor;
    (block as u64 + bytes as u64 <= free.limit as u64).then(|| {
        free.cursor = block.wrapping_add(bytes);
        block
    })
}
