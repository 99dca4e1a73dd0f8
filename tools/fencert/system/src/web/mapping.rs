//! Ranges of the module's memory, which only grows. So what is given back waits here to be used again.

use std::arch::wasm32::memory_grow;
use std::ops::Range;

use crate::global::Global;
use crate::stop;

const PAGE_BYTES: usize = 1 << 16;
/// Memory ends this far short of 4 GiB, so that a cursor plus the size of an object never wraps round.
const MOST_PAGES: usize = (1 << 16) - 256;

/// In order, and never side by side.
static FREE: Global<Vec<Range<usize>>> = Global::new(Vec::new());

/// Gives `bytes` of zeros. New pages cost nothing until they are touched.
pub fn try_map(bytes: usize) -> Option<usize> {
    let bytes = bytes.checked_next_multiple_of(PAGE_BYTES)?;
    reuse(bytes).or_else(|| {
        let pages = bytes / PAGE_BYTES;
        (memory_grow::<0>(0) + pages <= MOST_PAGES).then(|| memory_grow::<0>(pages))?.checked_mul(PAGE_BYTES)
    })
}

fn reuse(bytes: usize) -> Option<usize> {
    let start = FREE.with(|free| {
        let range = free.iter_mut().filter(|range| range.len() >= bytes).min_by_key(|range| range.len())?;
        range.start += bytes;
        let start = range.start - bytes;
        free.retain(|range| !range.is_empty());
        Some(start)
    })?;
    // SAFETY: the range was free.
    unsafe { (start as *mut u8).write_bytes(0, bytes) };
    Some(start)
}

/// An alignment past a page's only serves huge pages, which a module cannot ask for.
pub fn map_aligned(bytes: usize, _alignment: usize) -> usize {
    try_map(bytes).unwrap_or_else(|| stop::out_of_memory())
}

/// # Safety
/// The range was mapped here, and is never used again.
pub unsafe fn unmap(start: usize, bytes: usize) {
    FREE.with(|free| {
        let place = free.partition_point(|range| range.start < start);
        free.insert(place, start..start + bytes.next_multiple_of(PAGE_BYTES));
        free.dedup_by(|next, range| (range.end == next.start).then(|| range.end = next.end).is_some());
    });
}

/// # Safety
/// None is needed here, as a module cannot give memory back.
pub unsafe fn discard(_start: usize, _bytes: usize) {}

pub fn prefer_huge_pages(_start: usize, _bytes: usize) {}

unsafe extern "C" {
    static __global_base: u8;
    static __heap_base: u8;
}

/// Whether `address` lies in the module's static memory.
pub fn is_static(address: usize) -> bool {
    ((&raw const __global_base).addr()..(&raw const __heap_base).addr()).contains(&address)
}
