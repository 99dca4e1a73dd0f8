//! `Sync`'s counters. The table never moves, so that workers can add to them.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;

use fence_abi::Site;
use fencert_memory::outside::{self, Use};
use fencert_system::{native, stop};

/// The first holds how many of the others are in use.
static COUNTERS: [AtomicI32; 1 << 16] = [const { AtomicI32::new(0) }; _];

fn counter(handle: i32) -> Option<&'static AtomicI32> {
    (1..=COUNTERS[0].load(SeqCst)).contains(&handle).then(|| &COUNTERS[handle as usize])
}

#[native]
fn fence_sync_atomic(site: &'static Site) -> i32 {
    let handle = COUNTERS[0].fetch_add(1, SeqCst) + 1;
    if handle as usize == COUNTERS.len() {
        stop::at(site, format_args!("Sync.atomic can make only {} counters", handle - 1));
    }
    let _held_for_good = outside::charge(site, size_of::<AtomicI32>(), Use::Counters);
    handle
}

#[native]
fn fence_sync_get(handle: i32) -> i32 {
    counter(handle).map_or(0, |counter| counter.load(SeqCst))
}

#[native]
fn fence_sync_set(handle: i32, value: i32) {
    counter(handle).inspect(|counter| counter.store(value, SeqCst));
}

#[native]
fn fence_sync_add(handle: i32, delta: i32) -> i32 {
    counter(handle).map_or(0, |counter| counter.fetch_add(delta, SeqCst).wrapping_add(delta))
}

#[native]
fn fence_sync_cas(handle: i32, expected: i32, next: i32) -> i32 {
    counter(handle).is_some_and(|counter| counter.compare_exchange(expected, next, SeqCst, SeqCst).is_ok()).into()
}
