//! Counts the reachable bytes for the fence, without collecting.
//!
//! A collection would promote the label that this frame made, and when the next frame replaces it, only a marking of
//! the whole heap could tell that it is gone. A count leaves young objects young. So a game that replaces a few things
//! in each frame pays for those, and not for its level.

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

/// At least the reachable bytes of each kind, and exactly those straight after [`count_all`] or a full collection.
#[inline]
pub fn reachable_bound() -> Marked {
    with_heap(|collector, heap| {
        let since = heap.lasting.young_bytes() - collector.young_count.out_of;
        let mut bound = Marked { held_bytes: since, declared_bytes: since, work: 0 };
        bound += collector.survivors;
        bound += collector.young_count.reached;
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
        if collector.young_count.work > collector.survivors.work {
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
        // The marking of the old generation has the marks, and a full collection does its job too.
        if collector.old.is_some() {
            collector.full(heap);
        } else {
            timed(Pause::Full, heap, |heap| collector.count_all(heap));
        }
    });
}

/// Each method needs the program to be at a safepoint, and the pools to be empty.
impl Collector {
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
