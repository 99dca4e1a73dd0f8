//! Sorts of numbers, and the scratch slices in which the prelude orders the positions of other elements.
//!
//! A scratch slice lies outside the heap and holds no reference, so the collector need not know of it. They are lent
//! and returned as a stack, since a sort may run inside another's key or comparison function.

use fence_abi::Slice;
use fencert_system::lent::{Shown, elements};
use fencert_system::{native, per_thread};

use crate::recycle;

per_thread!(static SCRATCH: Scratch = Scratch { loans: Vec::new(), lent: 0 });
per_thread!(static KEYED: Vec<(i64, u32)> = Vec::new());

const FEW_KEYS: usize = 12;
/// A radix sort wins from so many keys, if they span one byte or two, as layers and the rows of a screen do.
const RADIX_KEYS: [usize; 2] = [64, 256];

struct Scratch {
    /// Each is leaked, so that it stays where it is while it is lent.
    loans: Vec<&'static mut Loan>,
    lent: usize,
}

struct Loan {
    slice: Shown,
    numbers: Vec<i64>,
}

// Equal numbers cannot be told apart, so these need not be stable.

#[native]
unsafe fn fence_sort_ints(data: *mut i32, len: u32) {
    // SAFETY: the prelude passes a slice and its length.
    unsafe { elements(data, len) }.sort_unstable();
}

#[native]
unsafe fn fence_sort_longs(data: *mut i64, len: u32) {
    // SAFETY: the prelude passes a slice and its length.
    unsafe { elements(data, len) }.sort_unstable();
}

#[native]
unsafe fn fence_sort_bytes(data: *mut u8, len: u32) {
    // SAFETY: the prelude passes a slice and its length.
    unsafe { elements(data, len) }.sort_unstable();
}

/// Lends a slice of `len` zeros.
#[native]
fn fence_scratch_borrow(len: u32) -> *mut Slice {
    lend(|numbers| numbers.resize(len as usize, 0))
}

/// Lends a slice of whatever `fill` pushes.
pub(super) fn lend(fill: impl FnOnce(&mut Vec<i64>)) -> *mut Slice {
    SCRATCH.with(|scratch| {
        if scratch.lent == scratch.loans.len() {
            scratch.loans.push(Box::leak(Box::new(Loan { slice: Shown::NOTHING, numbers: Vec::new() })));
        }
        let loan = &mut *scratch.loans[scratch.lent];
        scratch.lent += 1;
        fill(&mut loan.numbers);
        loan.slice.over(loan.numbers.as_mut_slice())
    })
}

/// Takes back the slice that was lent last.
#[native]
fn fence_scratch_return() {
    SCRATCH.with(|scratch| {
        scratch.lent -= 1;
        recycle(&mut scratch.loans[scratch.lent].numbers);
    });
}

/// Counts the keys that go before each. That takes no branch, where a sort would guess wrongly about once for each key.
fn order_few(keys: &mut [i64]) {
    let mut places = [0; FEW_KEYS];
    for (later, key) in keys.iter().enumerate() {
        for (earlier, other) in keys[..later].iter().enumerate() {
            places[earlier] += usize::from(other > key);
            places[later] += usize::from(other <= key);
        }
    }
    (0..).zip(&places[..keys.len()]).for_each(|(position, &place)| keys[place] = position);
}

/// Replaces keys by their positions in ascending order of key. Equal keys keep their order.
#[native]
unsafe fn fence_order_keys(data: *mut i64, len: u32) {
    // SAFETY: the prelude passes a slice and its length.
    let keys = unsafe { elements(data, len) };
    if keys.len() <= FEW_KEYS {
        return order_few(keys);
    }
    let (least, most) = keys.iter().fold((i64::MAX, i64::MIN), |(least, most), &key| (least.min(key), most.max(key)));
    if let Ok(span) = u32::try_from(most.abs_diff(least)) {
        // A narrow key leaves room for its position in the same word.
        let narrow = |key: i64| key - least + i64::from(i32::MIN);
        keys.iter_mut().zip(0..).for_each(|(key, position)| *key = narrow(*key) << 32 | position);
        match span {
            ..=0xFF if keys.len() >= RADIX_KEYS[0] => radsort::sort_by_key(keys, |key| (key >> 32) as u8),
            ..=0xFFFF if keys.len() >= RADIX_KEYS[1] => radsort::sort_by_key(keys, |key| (key >> 32) as u16),
            _ => keys.sort_unstable(),
        }
        return keys.iter_mut().for_each(|key| *key &= i64::from(u32::MAX));
    }
    KEYED.with(|keyed| {
        keyed.extend(keys.iter().copied().zip(0..));
        keyed.sort_unstable();
        keys.iter_mut().zip(&*keyed).for_each(|(key, &(_, position))| *key = position.into());
        recycle(keyed);
    });
}

#[cfg(test)]
mod tests {
    use fencert_system::global::exclusive;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn keys_of_any_span_get_the_order_of_a_stable_sort(
            numbers in prop::collection::vec(any::<i64>(), 0..400),
            least: i64,
            bits in prop::sample::select(&[1, 8, 9, 16, 17, 31, 32, 64]),
        ) {
            let _statics = exclusive();
            let mut keys = Vec::from_iter(numbers.iter().map(|number| least.wrapping_add(number >> (64 - bits))));
            let mut positions = Vec::from_iter(0..keys.len() as i64);
            positions.sort_by_key(|&position| keys[position as usize]);
            // SAFETY: that is the length.
            unsafe { fence_order_keys(keys.as_mut_ptr(), keys.len() as u32) };
            prop_assert_eq!(keys, positions);
        }
    }
}
