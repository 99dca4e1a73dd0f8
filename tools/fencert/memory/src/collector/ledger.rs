//! Reference counts, which let the frame judge see old objects go without counting the whole heap.
//!
//! Invariant: every reachable heap object is on the ledger after an update, so its bytes are an upper bound. They are
//! too high only by garbage in cycles, and by references that were dropped with no barrier.
//!
//! Each page has a shadow of its own size. A block's shadow holds its count where the header is, and each of its
//! references as the last update saw it. An update compares what the barrier remembered with the shadow, so it costs
//! what changed. Variables have no barrier, and are compared whole.

use fence_abi::{HEADER_BYTES, REFERENCE_BYTES};
use rustc_hash::FxHashMap;

use super::changes::{self, Changes};
use super::mark::Marked;
use super::roots::{Memory, Roots};
use crate::header::{Header, read_word};
use crate::heap::{Block, Page, Space};

#[derive(Default)]
pub struct Ledger {
    pub on_it: Marked,
    /// The bytes of the blocks and references that it has gained or lost, since this was last taken.
    pub turnover: usize,
    /// The references of states and rows, which have no shadow, by the address of their slot.
    statics: FxHashMap<usize, usize>,
    variables: Vec<usize>,
    pins: usize,
    /// References that have appeared, and that have gone. All that appeared are counted first.
    gained: Vec<usize>,
    lost: Vec<usize>,
}

impl Ledger {
    /// Counts all that the states and rows reach. An update must follow.
    pub fn open(roots: &Roots) -> Self {
        let mut ledger = Self::default();
        // SAFETY: states and rows have headers.
        roots.each_static_object(|object| unsafe { changes::each_slot(object, |slot| ledger.compare_static(slot)) });
        ledger
    }

    pub fn close(self, space: &Space) {
        space.pages().iter().for_each(|page| page.drop_shadow());
    }

    /// # Safety
    /// The program is at a safepoint, and the barrier has forgotten nothing since the last update.
    pub unsafe fn update(&mut self, memory: &mut Memory, changed: &Changes) {
        changed.each_changed_slot(|slot| match Block::lasting(slot) {
            // SAFETY: the slot is in the block.
            Some(block) => unsafe { self.compare(block, slot) },
            None => self.compare_static(slot),
        });
        self.lost.append(&mut self.variables);
        // SAFETY: the caller's promise.
        unsafe { memory.each_variable(|reference| self.variables.push(reference)) };
        self.gained.extend(&self.variables);
        let known = std::mem::take(&mut self.pins);
        changed.each_pin(|pin| {
            self.gained.extend((self.pins >= known).then_some(pin));
            self.pins += 1;
        });
        // SAFETY: what is gained is reachable or not yet freed, and what is lost is on the ledger.
        unsafe {
            self.count_gained();
            self.count_lost();
        }
    }

    /// Whether a sweep would leave it whole: it is not, if a marking has found garbage that it missed.
    pub fn has_only_survivors(&self, space: &Space) -> bool {
        space.pages().iter().all(|page| page.counted.is_within(&page.survivors))
    }

    fn compare_static(&mut self, slot: usize) {
        // SAFETY: the slot is a reference of a state or a row.
        let now = heap_only(unsafe { read_word(slot) });
        let before = if now == 0 { self.statics.remove(&slot) } else { self.statics.insert(slot, now) };
        self.note(before.unwrap_or(0), now);
    }

    unsafe fn compare(&mut self, block: Block, slot: usize) {
        if block.page.counted.contains(block.index) {
            // SAFETY: the caller's slot is in the block, which is counted and so has a shadow.
            unsafe {
                let now = heap_only(read_word(slot));
                self.note(shadow(block.page, slot).replace(now), now);
            }
        }
    }

    fn note(&mut self, before: usize, now: usize) {
        if before != now {
            self.turnover += 2 * REFERENCE_BYTES;
            self.lost.extend((before != 0).then_some(before));
            self.gained.extend((now != 0).then_some(now));
        }
    }

    unsafe fn count_gained(&mut self) {
        while let Some(reference) = self.gained.pop() {
            let Some(block) = Block::lasting(reference) else { continue };
            // SAFETY: the caller's promise: the block holds a whole object, and its shadow is as big.
            unsafe {
                if !block.page.counted.insert(block.index) {
                    *shadow(block.page, block.start()) += 1;
                    continue;
                }
                block.page.make_shadow();
                shadow(block.page, block.start()).write(1);
                *self.bytes_for(block) += block.bytes();
                self.turnover += block.bytes();
                changes::each_slot(block.start() + HEADER_BYTES, |slot| {
                    let child = heap_only(read_word(slot));
                    shadow(block.page, slot).write(child);
                    self.gained.extend((child != 0).then_some(child));
                });
            }
        }
    }

    unsafe fn count_lost(&mut self) {
        while let Some(reference) = self.lost.pop() {
            let Some(block) = Block::lasting(reference) else { continue };
            // SAFETY: the caller's promise: the block is counted, and so has a shadow and has not been freed.
            unsafe {
                let count = shadow(block.page, block.start());
                *count -= 1;
                if *count == 0 {
                    block.page.counted.remove(block.index);
                    *self.bytes_for(block) -= block.bytes();
                    self.turnover += block.bytes();
                    changes::each_slot(block.start() + HEADER_BYTES, |slot| {
                        self.lost.extend(Some(shadow(block.page, slot).read()).filter(|&child| child != 0))
                    });
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn bytes_for(&mut self, block: Block) -> &mut usize {
        // SAFETY: the caller's block holds a whole object.
        let is_declared = unsafe { Header::of(block.start() + HEADER_BYTES) }.is_declared();
        if is_declared { &mut self.on_it.declared_bytes } else { &mut self.on_it.held_bytes }
    }
}

/// Any other address might be a heap block's by the time that it is lost.
#[inline(always)]
fn heap_only(reference: usize) -> usize {
    if reference != 0 && Block::lasting(reference).is_some() { reference } else { 0 }
}

#[inline(always)]
fn shadow(page: &Page, address: usize) -> *mut usize {
    (address - page.start.get() + page.shadow.get()) as *mut usize
}
