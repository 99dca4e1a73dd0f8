//! The ways to set the collector to work. Each `unsafe` function here needs the program to be at a safepoint.

use fencert_system::native;

use crate::collector::{Marked, When};
use crate::{mutator, worker};

pub fn configure(stress: bool, logging: bool) {
    mutator().journal.with(|journal| journal.logging = logging);
    mutator().with_collector(|collector, memory| collector.configure(memory, stress));
}

/// The heap references that the running functions hold.
///
/// # Safety
/// The program is at a safepoint.
pub unsafe fn locals() -> Vec<usize> {
    let mut locals = Vec::new();
    // SAFETY: the caller's promise.
    mutator().with_collector(|_, memory| unsafe { memory.each_local(|reference| locals.push(reference)) });
    locals
}

/// # Safety
/// The program is at a safepoint.
#[native]
pub unsafe fn fence_safepoint() {
    if mutator().roots.work_stack.with(|stack| stack.is_some()) {
        // SAFETY: the caller's promise.
        return unsafe { worker::collect(mutator()) };
    }
    // SAFETY: the caller's promise.
    mutator().with_collector(|collector, memory| unsafe { collector.collect_due(memory, When::InFrame) });
}

/// # Safety
/// The program is at a safepoint.
pub unsafe fn collect_all() {
    // SAFETY: the caller's promise.
    mutator().with_collector(|collector, memory| unsafe { collector.full(memory) });
}

/// Gives the system all the memory that the heap and the arena do not use now.
pub fn trim() {
    mutator().heap.with(|heap| heap.supply.trim(0, usize::MAX));
    mutator().arena.with(|arena| arena.trim(arena.used(&mutator().context)));
}

/// Frees what the frame that is ending has spilled, and collects if that is worth while.
///
/// # Safety
/// The program is at a frame's end.
#[inline]
pub unsafe fn end_frame() {
    // SAFETY: the caller's promise.
    mutator().with_collector(|collector, memory| unsafe { collector.end_frame(memory) });
}

/// At least the reachable bytes of each kind, and exactly those straight after [`count_all`] or a full collection.
#[inline]
pub fn reachable_bound() -> Marked {
    mutator().collector.with(|collector| mutator().with_counted_heap(|heap| collector.reachable_bound(heap)))
}

/// Takes the young garbage out of the bound.
///
/// # Safety
/// The program is at a safepoint.
pub unsafe fn count_young() {
    // SAFETY: the caller's promise.
    mutator().with_collector(|collector, memory| unsafe { collector.tighten_bound(memory) });
}

/// Makes the bound exact.
///
/// # Safety
/// The program is at a safepoint.
pub unsafe fn count_all() {
    // SAFETY: the caller's promise.
    mutator().with_collector(|collector, memory| unsafe { collector.make_bound_exact(memory) });
}

/// Follows a count of everything that only showed that nothing had grown.
///
/// # Safety
/// The program is at a safepoint.
pub unsafe fn note_needless_count() {
    // SAFETY: the caller's promise.
    mutator().with_collector(|collector, memory| unsafe { collector.note_needless_count(memory) });
}

/// Single steps of the collector, for a test that takes them in an order of its own.
pub mod by_hand {
    use super::*;

    /// Poisons freed blocks, and opens a ledger at the first chance, however small the heap is.
    pub fn prepare() {
        mutator().with_collector(|collector, memory| {
            memory.heap.poison = true;
            collector.open_ledgers_eagerly();
        });
    }

    /// A young collection, and then so much of the old generation's marking. With none, the promotion is on trial.
    ///
    /// # Safety
    /// The program is at a safepoint.
    pub unsafe fn collect_young(marking: Option<usize>) {
        // SAFETY: the caller's promise, and the slice follows a young collection.
        mutator().with_collector(|collector, memory| unsafe {
            collector.minor(memory, if marking.is_some() { When::BetweenFrames } else { When::InFrame });
            marking.map(|budget| collector.slice(memory, budget));
        });
    }
}
