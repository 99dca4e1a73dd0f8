//! The part of the program's stack that is in memory, which the linker lays out. The engine has the rest.

use std::ffi::c_void;
use std::ops::Range;

/// Left for functions that do not check, and for the runtime, below the deepest recursion.
pub const MARGIN_BYTES: usize = 4 << 20;

unsafe extern "C" {
    static __stack_low: u8;
    static __stack_high: u8;
}

pub fn map(_share: usize) -> Option<Range<usize>> {
    // The stack comes first in memory, and null is no part of it.
    Some((&raw const __stack_low).addr() + 1..(&raw const __stack_high).addr())
}

/// # Safety
/// None is needed here, as the program is on that stack already.
pub unsafe fn run_on(_stack: Range<usize>, program: extern "C" fn(*mut c_void) -> *mut c_void) {
    program(std::ptr::null_mut());
}
