//! Checks, before a batch starts, what the compiler could not know: that no index writes what another may touch.

use std::mem;
use std::ops::Range;

use fence_abi::Slice;
use fencert_system::global::Global;
use fencert_system::lent::table;
use fencert_system::native;

/// The elements of one slice that a batch may touch.
struct Share {
    bytes: Range<usize>,
    /// The bytes in a row that are each index's own, or 0.
    row_bytes: usize,
    writes: bool,
}

#[derive(Default)]
struct Shares {
    slices: Vec<Share>,
    is_refused: bool,
}

static NEXT: Global<Shares> = Global::new(Shares { slices: Vec::new(), is_refused: false });

impl Share {
    fn clashes_with(&self, other: &Self) -> bool {
        let has_same_rows = (self.bytes.start, self.row_bytes) == (other.bytes.start, other.row_bytes);
        self.writes && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end && !has_same_rows
    }
}

/// Whether the shares that were named since the last batch let this one run in any order.
pub fn are_apart() -> bool {
    let Shares { slices, is_refused } = NEXT.with(mem::take);
    !is_refused && !slices.iter().any(|one| slices.iter().any(|other| one.clashes_with(other)))
}

/// A slice's first element, and how many are in use. It refuses the batch if rows would wrap round into each other.
unsafe fn in_use(count: i32, slice: *const Slice, stride: i32) -> Option<(*const u8, usize)> {
    let rows = count.max(0).checked_mul(stride).filter(|_| stride >= 0);
    NEXT.with(|shares| shares.is_refused |= rows.is_none());
    // SAFETY: emit passes a slice or null.
    let slice = unsafe { slice.as_ref() }?;
    Some((slice.data.cast_const(), if stride == 0 { slice.len } else { slice.len.min(rows? as u32) } as usize))
}

/// # Safety
/// `slice` is null or a slice whose elements have `bytes` each.
#[native]
pub unsafe fn fence_job_share(count: i32, slice: *const Slice, stride: i32, bytes: u32, writes: u32) {
    // SAFETY: the caller's promise.
    let Some((first, len)) = (unsafe { in_use(count, slice, stride) }) else { return };
    let (first, bytes) = (first.addr(), bytes as usize);
    let share = Share { bytes: first..first + len * bytes, row_bytes: stride as usize * bytes, writes: writes != 0 };
    NEXT.with(|shares| shares.slices.push(share));
}

/// # Safety
/// `slice` is null or a slice of references.
#[native]
pub unsafe fn fence_job_records(count: i32, slice: *const Slice, stride: i32) {
    // SAFETY: the caller's promise.
    let records = unsafe { in_use(count, slice, stride).map_or(&[][..], |(first, len)| table(first.cast(), len)) };
    // Records that were made in order lie in long runs, which a stable sort only has to merge.
    let mut addresses: Vec<usize> = records.iter().copied().filter(|&address| address != 0).collect();
    addresses.sort();
    NEXT.with(|shares| shares.is_refused |= !addresses.is_sorted_by(|a, b| a < b));
}

#[native]
pub fn fence_job_stride(loaded: i32) -> i32 {
    if loaded > 0 { loaded } else { -1 }
}

/// # Safety
/// `object` is null, or has a reference at `offset`.
#[native]
pub unsafe fn fence_job_reference(object: *const u8, offset: u32) -> *const u8 {
    // SAFETY: the caller's promise.
    if object.is_null() { object } else { unsafe { object.add(offset as usize).cast::<*const u8>().read() } }
}

/// # Safety
/// `object` is null, or has an `int` at `offset`.
#[native]
pub unsafe fn fence_job_number(object: *const u8, offset: u32) -> i32 {
    // SAFETY: the caller's promise.
    if object.is_null() { 0 } else { unsafe { object.add(offset as usize).cast::<i32>().read() } }
}
