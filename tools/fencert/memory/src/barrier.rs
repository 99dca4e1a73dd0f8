//! The write barrier and pins, as compiled code and natives call them. `collector::changes` has the rules.

use fencert_system::native;

use crate::collector::changes::{Changes, is_watched};
use crate::mutator;

#[inline(always)]
fn with_changes<R>(use_them: impl FnOnce(&mut Changes) -> R) -> R {
    mutator().collector.with(|collector| use_them(&mut collector.changes))
}

/// # Safety
/// `parent` has a header, and `slot` is one of its references.
#[native]
pub unsafe fn fence_barrier(parent: *mut u8, slot: *mut *mut u8) {
    // SAFETY: the caller's promise.
    unsafe {
        if is_watched(parent as usize) {
            with_changes(|changes| changes.remember(parent as usize, slot as usize));
        }
    }
}

/// The barrier for a run of slots, by their byte offsets.
///
/// # Safety
/// `buffer` has a header, and holds references there.
pub unsafe fn run_changed(buffer: *mut u8, run: std::ops::Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe {
        if is_watched(buffer as usize) {
            with_changes(|changes| changes.remember_run(buffer as usize, run));
        }
    }
}

/// Keeps a heap object for good.
pub fn pin(reference: usize) {
    with_changes(|changes| changes.pin(reference));
}

pub fn each_pin(visit: impl FnMut(usize)) {
    with_changes(|changes| changes.each_pin(visit));
}
