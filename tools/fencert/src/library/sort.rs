//! Sorts of numbers, and the scratch stack in which the prelude orders the positions of other elements.
//!
//! The stack holds no reference, so the collector need not know of it. A sort that runs inside another's key or
//! comparison function opens its own part, above the outer one's.

use super::{elements, recycle};
use crate::global::Global;

static SCRATCH: Global<Vec<i64>> = Global::new(Vec::new());
static KEYED: Global<Vec<(i64, u32)>> = Global::new(Vec::new());

// Equal numbers cannot be told apart, so these need not be stable.

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_sort_ints(data: *mut i32, len: u32) {
    // SAFETY: the prelude passes a slice and its length.
    unsafe { elements(data, len) }.sort_unstable();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_sort_longs(data: *mut i64, len: u32) {
    // SAFETY: the prelude passes a slice and its length.
    unsafe { elements(data, len) }.sort_unstable();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_sort_bytes(data: *mut u8, len: u32) {
    // SAFETY: the prelude passes a slice and its length.
    unsafe { elements(data, len) }.sort_unstable();
}

/// Opens a part of `runs` times `len` numbers, and returns where it starts.
#[unsafe(no_mangle)]
extern "C" fn fence_scratch_open(len: u32, runs: u32) -> usize {
    SCRATCH.with(|scratch| {
        let base = scratch.len();
        scratch.resize(base + len as usize * runs as usize, 0);
        base
    })
}

#[unsafe(no_mangle)]
extern "C" fn fence_scratch_close(base: usize) {
    SCRATCH.with(|scratch| if base == 0 { recycle(scratch) } else { scratch.truncate(base) });
}

#[unsafe(no_mangle)]
extern "C" fn fence_scratch_get(at: usize) -> i64 {
    SCRATCH.with(|scratch| scratch[at])
}

#[unsafe(no_mangle)]
extern "C" fn fence_scratch_set(at: usize, number: i64) {
    SCRATCH.with(|scratch| scratch[at] = number);
}

#[unsafe(no_mangle)]
extern "C" fn fence_scratch_copy(from: usize, to: usize, len: u32) {
    SCRATCH.with(|scratch| scratch.copy_within(from..from + len as usize, to));
}

/// Replaces a run of keys by their positions in ascending order of key. Equal keys keep their order.
#[unsafe(no_mangle)]
extern "C" fn fence_scratch_order(base: usize, len: u32) {
    SCRATCH.with(|scratch| {
        let run = &mut scratch[base..base + len as usize];
        KEYED.with(|keyed| {
            keyed.extend(run.iter().copied().zip(0..));
            keyed.sort_unstable();
            run.iter_mut().zip(&*keyed).for_each(|(slot, &(_, position))| *slot = position.into());
            recycle(keyed);
        });
    });
}
