//! The write barrier: remembers what has changed since the last collection.
//!
//! Invariant: each reference that was stored since then into a survivor, a state, a row or raw memory is in a
//! remembered object or card, or is a new pin.
//!
//! The first store into an object remembers all of it and clears `WATCHED`, so later ones do not call out. A long buffer
//! stays watched, and only the card around the slot is remembered.

use std::ops::Range;

use fence_abi::WATCHED;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::global::Global;
use crate::header::{Header, References, flag, read_word};
use crate::heap::Block;
use crate::object;

pub const CARD_BYTES: usize = 256;

struct Changes {
    objects: Vec<usize>,
    cards: Vec<Range<usize>>,
    /// Where each of `cards` starts.
    card_starts: FxHashSet<usize>,
    /// Objects that are never freed, in the order that they were pinned. Collections have seen the first `old_pins`.
    pins: Vec<usize>,
    old_pins: usize,
    pinned: FxHashSet<usize>,
}

static CHANGES: Global<Changes> = Global::new(Changes {
    objects: Vec::new(),
    cards: Vec::new(),
    card_starts: FxHashSet::with_hasher(FxBuildHasher),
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
        return remember_card(parent, parent + (slot as usize - parent) / CARD_BYTES * CARD_BYTES);
    }
    // SAFETY: only a flag changes.
    unsafe { header.without(WATCHED).write(parent) };
    CHANGES.with(|changes| changes.objects.push(parent));
}

fn remember_card(buffer: usize, start: usize) {
    CHANGES.with(|changes| {
        if changes.cards.last().is_none_or(|last| last.start != start) && changes.card_starts.insert(start) {
            changes.cards.push(start..buffer_end(buffer).min(start + CARD_BYTES));
        }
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

/// Visits every reference that may have changed.
pub fn each_change(mut visit: impl FnMut(usize)) {
    CHANGES.with(|changes| {
        for &parent in &changes.objects {
            // SAFETY: the barrier saw a header there, and only a collection frees a survivor.
            unsafe { each_reference(parent, &mut visit) };
        }
        for card in &changes.cards {
            // SAFETY: the card is part of a buffer that is a survivor.
            card.clone().step_by(8).for_each(|slot| visit(unsafe { read_word(slot) }));
        }
        changes.pins[changes.old_pins..].iter().copied().for_each(visit);
    });
}

/// Forgets all changes, and watches for new ones.
pub fn watch_again() {
    CHANGES.with(|changes| {
        for parent in changes.objects.drain(..) {
            // SAFETY: the barrier saw a header there, and only a flag changes.
            unsafe { Header::of(parent).with(WATCHED).write(parent) };
        }
        for card in changes.cards.drain(..) {
            changes.card_starts.remove(&card.start);
        }
        changes.old_pins = changes.pins.len();
    });
}

/// A copy of what was remembered at one time.
pub struct Earlier {
    objects: Vec<usize>,
    cards: Vec<Range<usize>>,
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
    CHANGES.with(|changes| {
        changes.cards.extend(earlier.cards.into_iter().filter(|card| changes.card_starts.insert(card.start)));
        changes.old_pins = earlier.old_pins;
    });
}

/// Forgets the changes to the heap objects that fail a test.
pub fn keep_changes_to(test: impl Fn(Block) -> bool) {
    let is_kept = |inside| Block::lasting(inside).is_none_or(&test);
    CHANGES.with(|changes| {
        changes.objects.retain(|&parent| is_kept(parent));
        for card in changes.cards.extract_if(.., |card| !is_kept(card.start)) {
            changes.card_starts.remove(&card.start);
        }
    });
}

/// Visits the references of a heap object, a state or a row.
///
/// # Safety
/// `object` is one of those.
pub unsafe fn each_reference(object: usize, mut visit: impl FnMut(usize)) {
    // SAFETY: the header says which words are references.
    unsafe {
        match Header::of(object).references() {
            References::Fields(offsets) => {
                offsets.iter().for_each(|&offset| visit(read_word(object + offset as usize)))
            }
            References::Elements => (object..buffer_end(object)).step_by(8).for_each(|slot| visit(read_word(slot))),
        }
    }
}
