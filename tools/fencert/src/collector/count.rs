//! Counts the reachable bytes for the fence, without collecting.
//!
//! A collection would promote the label that this frame made, and when the next frame replaces it, only a marking of
//! the whole heap could tell that it is gone. A count leaves young objects young. So a game that replaces a few things
//! in each frame pays for those, and not for its level. A game that replaces old objects is given a `ledger` instead.

use super::ledger::Ledger;
use super::mark::{MarkAll, MarkYoung, Marked, Marker};
use super::{Collector, Pause, When, barrier, roots, timed, with_heap};
use crate::heap::Heap;

/// The last count of the young objects since a collection.
pub struct YoungCount {
    reached: Marked,
    /// The young bytes that there were then, garbage included.
    out_of: usize,
    /// Of all such counts.
    work: usize,
}

impl YoungCount {
    pub const NONE: Self = Self { reached: Marked::NOTHING, out_of: 0, work: 0 };
}

/// A heap with less to mark than this, in words, is counted whole about as fast as a ledger is kept.
const LEAST_LEDGER_WORK: usize = if cfg!(test) { 1 } else { 4096 };
const MOST_PATIENCE: u32 = 256;

/// When a ledger is worth opening. Each that fails, as on garbage in cycles, doubles the wait for the next.
pub struct Thrift {
    needless_counts: u32,
    patience: u32,
}

impl Thrift {
    pub const NEW: Self = Self { needless_counts: 0, patience: 2 };
}

/// At least the reachable bytes of each kind, and exactly those straight after [`count_all`] or a full collection.
#[inline]
pub fn reachable_bound() -> Marked {
    with_heap(|collector, heap| {
        let since = heap.lasting.young_bytes() - collector.young_count.out_of;
        let mut bound = Marked { held_bytes: since, declared_bytes: since, work: 0 };
        bound += collector.survivors;
        bound += collector.young_count.reached;
        if let Some(ledger) = &collector.ledger {
            let young = heap.lasting.young_bytes();
            bound.held_bytes = bound.held_bytes.min(ledger.on_it.held_bytes + young);
            bound.declared_bytes = bound.declared_bytes.min(ledger.on_it.declared_bytes + young);
        }
        bound
    })
}

/// Takes the young garbage out of the bound.
///
/// # Safety
/// The program is at a safepoint.
pub unsafe fn count_young() {
    // SAFETY: the caller's promise.
    with_heap(|collector, heap| unsafe {
        // Each count goes over the same changes again, until that has cost as much as a collection may cause.
        if collector.ledger.is_some() || collector.young_count.work > collector.survivors.work {
            collector.step(heap, When::BetweenFrames);
        } else {
            timed(Pause::Young, heap, |heap| collector.count_young(heap));
        }
    });
}

/// Makes the bound exact.
///
/// # Safety
/// The program is at a safepoint.
pub unsafe fn count_all() {
    // SAFETY: the caller's promise.
    with_heap(|collector, heap| unsafe {
        // A count forgets the changes to dead objects, which the ledger must see first.
        if collector.ledger.is_some() {
            collector.step(heap, When::BetweenFrames);
        }
        // The marking of the old generation has the marks, and a full collection does its job too.
        if collector.old.is_some() {
            collector.full(heap);
        } else {
            timed(Pause::Full, heap, |heap| collector.count_all(heap));
        }
        if collector.ledger.as_ref().is_some_and(|ledger| ledger.on_it.bytes() > collector.survivors.bytes()) {
            collector.close_ledger(heap);
        }
    });
}

/// Follows a count of everything that only showed that nothing had grown.
///
/// # Safety
/// The program is at a safepoint.
pub unsafe fn note_needless_count() {
    with_heap(|collector, heap| {
        collector.thrift.needless_counts += 1;
        let is_due = collector.thrift.needless_counts >= collector.thrift.patience;
        if is_due && collector.ledger.is_none() && collector.survivors.work >= LEAST_LEDGER_WORK {
            (collector.trial, collector.ledger) = (None, Some(Ledger::open()));
            // SAFETY: the caller's promise.
            unsafe { collector.step(heap, When::BetweenFrames) };
        }
    });
}

/// Each method needs the program to be at a safepoint, and the pools to be empty.
impl Collector {
    pub(super) fn close_ledger(&mut self, heap: &Heap) {
        self.ledger.take().into_iter().for_each(|ledger| ledger.close(&heap.lasting));
        let patience = if cfg!(test) { 1 } else { MOST_PATIENCE.min(2 * self.thrift.patience) };
        self.thrift = Thrift { needless_counts: 0, patience };
    }

    unsafe fn count_young(&mut self, heap: &mut Heap) -> Marked {
        let mut marker = Marker::<MarkYoung>::new();
        barrier::each_change(|reference| marker.reach(reference));
        // SAFETY: the caller's promise.
        unsafe { roots::each_variable(heap, |reference| marker.reach(reference)) };
        let reached = marker.finish();
        heap.lasting.fresh_pages().iter().for_each(|page| page.marked.intersect(&page.survivors));
        let work = self.young_count.work + reached.work;
        self.young_count = YoungCount { reached, out_of: heap.lasting.young_bytes(), work };
        reached
    }

    unsafe fn count_all(&mut self, heap: &mut Heap) -> Marked {
        self.trial = None;
        let mut marker = Marker::<MarkAll>::new();
        roots::each_watched(|reference| marker.reach(reference));
        // SAFETY: the caller's promise.
        unsafe { roots::each_variable(heap, |reference| marker.reach(reference)) };
        let reached = marker.finish();
        // Only live objects are left to lead to young ones, so the count of those is exact too.
        barrier::keep_changes_to(|block| block.page.marked.contains(block.index));
        heap.lasting.pages().iter().for_each(|page| page.marked.clear());
        // SAFETY: the caller's promise.
        let young = unsafe { self.count_young(heap) };
        self.survivors = reached - Marked { work: 0, ..young };
        reached
    }
}
