//! The write barrier: remembers what has changed since the last collection.
//!
//! Invariant: each reference that was stored since then into a survivor, a state, a row or raw memory is in a
//! remembered object or card, or is a new pin.
//!
//! The first store into an object remembers all of it and clears `WATCHED`, so later ones do not call out. A long buffer
//! stays watched, and only the slot is remembered, as a bit of the card of 64 slots that it is in.

use fence_abi::{HEADER_BYTES, WATCHED};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::mark::{LOOKAHEAD, prefetch};
use crate::global::Global;
use crate::header::{Header, References, flag, read_word};
use crate::heap::Block;
use crate::object;

pub const CARD_BYTES: usize = 64 * 8;

/// The changed slots of each card, by its address. Cards start at their buffer, so none is shared by two.
type Cards = IndexMap<usize, u64, FxBuildHasher>;

struct Changes {
    objects: Vec<usize>,
    cards: Cards,
    /// Objects that are never freed, in the order that they were pinned. Collections have seen the first `old_pins`.
    pins: Vec<usize>,
    old_pins: usize,
    pinned: FxHashSet<usize>,
}

static CHANGES: Global<Changes> = Global::new(Changes {
    objects: Vec::new(),
    cards: Cards::with_hasher(FxBuildHasher),
    pins: Vec::new(),
    old_pins: 0,
    pinned: FxHashSet::with_hasher(FxBuildHasher),
});

/// # Safety
/// `parent` has a header, and `slot` is one of its references.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_barrier(parent: *mut u8, slot: *mut *mut u8) {
    let parent = parent as usize;
    // SAFETY: the caller's promise.
    let header = unsafe { Header::of(parent) };
    if !header.is_watched() {
        return;
    }
    if header.has(flag::CARDED) {
        let in_card = (slot as usize - parent) % CARD_BYTES;
        return remember_slots(slot as usize - in_card, 1 << (in_card / 8));
    }
    // SAFETY: only a flag changes.
    unsafe { header.without(WATCHED).write(parent) };
    CHANGES.with(|changes| changes.objects.push(parent));
}

/// The barrier for a run of slots, by their byte offsets.
///
/// # Safety
/// `buffer` has a header, and holds references there.
pub unsafe fn run_changed(buffer: *mut u8, run: std::ops::Range<usize>) {
    // SAFETY: the caller's promise.
    let header = unsafe { Header::of(buffer as usize) };
    if !header.is_watched() || !header.has(flag::CARDED) {
        // SAFETY: without cards, no slot is needed.
        return unsafe { fence_barrier(buffer, std::ptr::null_mut()) };
    }
    for card in (run.start - run.start % CARD_BYTES..run.end).step_by(CARD_BYTES) {
        let from = |offset: usize| u64::MAX.unbounded_shl((offset.saturating_sub(card) / 8) as u32);
        remember_slots(buffer as usize + card, from(run.start) & !from(run.end));
    }
}

#[inline]
fn remember_slots(card: usize, slots: u64) {
    CHANGES.with(|changes| match changes.cards.last_mut() {
        Some((&last, changed)) if last == card => *changed |= slots,
        _ => *changes.cards.entry(card).or_default() |= slots,
    });
}

fn buffer_end(buffer: usize) -> usize {
    Block::of(buffer).map_or(buffer, Block::end)
}

/// # Safety
/// A reference was just stored at `slot`, which is a field of `parent`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_raw_barrier(parent: *mut u8, slot: *mut *mut u8) {
    // SAFETY: the caller's promise, and an object that has a type has a header.
    unsafe {
        match object::type_of(parent) {
            Some(_) => fence_barrier(parent, slot),
            None => pin(slot.read_unaligned() as usize),
        }
    }
}

/// Keeps a heap object for good.
pub fn pin(reference: usize) {
    CHANGES.with(|changes| {
        if Block::lasting(reference).is_some() && changes.pinned.insert(reference) {
            changes.pins.push(reference);
        }
    });
}

pub fn each_pin(visit: impl FnMut(usize)) {
    CHANGES.with(|changes| changes.pins.iter().copied().for_each(visit));
}

/// How many objects and slots are remembered.
pub fn changed_places() -> usize {
    CHANGES.with(|changes| {
        changes.objects.len() + changes.cards.values().map(|slots| slots.count_ones() as usize).sum::<usize>()
    })
}

/// Visits every reference that may have changed.
pub fn each_change(mut visit: impl FnMut(usize)) {
    // SAFETY: each slot is part of a survivor, a state or a row.
    each_changed_slot(|slot| visit(unsafe { read_word(slot) }));
    CHANGES.with(|changes| changes.pins[changes.old_pins..].iter().copied().for_each(visit));
}

/// Visits the address of every reference that may have changed.
#[inline(always)]
pub fn each_changed_slot(mut visit: impl FnMut(usize)) {
    CHANGES.with(|changes| {
        for (number, &parent) in changes.objects.iter().enumerate() {
            if let Some(later) = changes.objects.get(number + LOOKAHEAD) {
                prefetch(later - HEADER_BYTES);
            }
            // SAFETY: the barrier saw a header there, and only a collection frees a survivor.
            unsafe { each_slot(parent, &mut visit) };
        }
        let first_changed = |card: usize, slots: u64| card + slots.trailing_zeros() as usize * 8;
        for (number, (&card, &(mut slots))) in changes.cards.iter().enumerate() {
            if let Some((&later, &slots)) = changes.cards.get_index(number + LOOKAHEAD) {
                prefetch(first_changed(later, slots));
            }
            while slots != 0 {
                visit(first_changed(card, slots));
                slots &= slots - 1;
            }
        }
    });
}

/// Forgets all changes, and watches for new ones.
pub fn watch_again() {
    CHANGES.with(|changes| {
        for parent in changes.objects.drain(..) {
            // SAFETY: the barrier saw a header there, and only a flag changes.
            unsafe { Header::of(parent).with(WATCHED).write(parent) };
        }
        // Clearing costs as much as the table is big, so one burst of changes must not leave it so.
        let room_needed = 4 * changes.cards.len();
        changes.cards.clear();
        changes.cards.shrink_to(room_needed);
        changes.old_pins = changes.pins.len();
    });
}

/// A copy of what was remembered at one time.
pub struct Earlier {
    objects: Vec<usize>,
    cards: Cards,
    old_pins: usize,
}

impl Earlier {
    pub fn now() -> Self {
        CHANGES.with(|now| Self { objects: now.objects.clone(), cards: now.cards.clone(), old_pins: now.old_pins })
    }

    pub fn count(&self) -> usize {
        self.objects.len() + self.cards.len()
    }
}

/// No survivor has been freed since `earlier`.
pub fn remember_again(earlier: Earlier) {
    // SAFETY: each is still there, and has no cards, so no slot is needed.
    earlier.objects.iter().for_each(|&parent| unsafe { fence_barrier(parent as *mut u8, std::ptr::null_mut()) });
    earlier.cards.into_iter().for_each(|(card, slots)| remember_slots(card, slots));
    CHANGES.with(|changes| changes.old_pins = earlier.old_pins);
}

/// Forgets the changes to the heap objects that fail a test.
pub fn keep_changes_to(test: impl Fn(Block) -> bool) {
    let is_kept = |inside| Block::lasting(inside).is_none_or(&test);
    CHANGES.with(|changes| {
        changes.objects.retain(|&parent| is_kept(parent));
        changes.cards.retain(|&card, _| is_kept(card));
    });
}

/// Visits the references of a heap object, a state or a row.
///
/// # Safety
/// `object` is one of those.
pub unsafe fn each_reference(object: usize, mut visit: impl FnMut(usize)) {
    // SAFETY: the caller's promise, and each slot is part of the object.
    unsafe { each_slot(object, |slot| visit(read_word(slot))) }
}

/// Visits the addresses of those references.
///
/// # Safety
/// `object` is a heap object, a state or a row.
#[inline(always)]
pub unsafe fn each_slot(object: usize, mut visit: impl FnMut(usize)) {
    // SAFETY: the caller's promise.
    match unsafe { Header::of(object).references() } {
        References::Fields(offsets) => offsets.iter().for_each(|&offset| visit(object + offset as usize)),
        References::Elements => (object..buffer_end(object)).step_by(8).for_each(visit),
    }
}
