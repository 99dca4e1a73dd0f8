//! What the write barrier remembers: all that has changed since the last collection.
//!
//! Invariant: each reference that was stored since then into a survivor, a state, a row or raw memory is in a
//! remembered object or card, or is a new pin.
//!
//! The first store into an object remembers all of it and clears `WATCHED`, so later ones do not call out. A long buffer
//! stays watched, and only the slot is remembered, as a bit of the card of 64 slots that it is in. That lasts until
//! so much of the buffer has changed that reading it all costs less.

use fence_abi::{HEADER_BYTES, WATCHED};
use fencert_system::vectors::each_bit;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::mark::{LOOKAHEAD, prefetch};
use crate::header::{Header, References, flag, read_word};
use crate::heap::Block;

pub const CARD_BYTES: usize = 64 * 8;
const RECENT_CARDS: usize = 64;
const SAMPLES: usize = 8;
/// So many stores into buffers with cards cost about as much as reading one card, and pay for that.
const STORES_FOR_A_CARD: usize = 8;
/// A buffer is weighed against what has been paid at one store in this many. A longer one than the second figure would make
/// a long pause.
const STORES_FOR_A_LOOK: usize = 16;
const MOST_CARDS_READ_WHOLE: usize = 2048;

/// The changed slots of each card, by its address. Cards start at their buffer, so none is shared by two.
type Cards = IndexMap<usize, u64, FxBuildHasher>;

pub struct Changes {
    objects: Vec<usize>,
    /// A few of the objects that the last collection was told of. They are only compared, so they may have been freed.
    samples: [usize; SAMPLES],
    cards: Cards,
    /// Guesses at where in `cards` some recent ones are, since code often fills several lists in step.
    recent: [usize; RECENT_CARDS],
    /// The stores into buffers with cards that have not yet paid for anything.
    credit: usize,
    /// Objects that are never freed, in the order that they were pinned. Collections have seen the first `old_pins`.
    pins: Vec<usize>,
    old_pins: usize,
    pinned: FxHashSet<usize>,
}

impl Changes {
    pub(super) const fn new() -> Self {
        Self {
            objects: Vec::new(),
            samples: [0; _],
            cards: Cards::with_hasher(FxBuildHasher),
            recent: [0; _],
            credit: 0,
            pins: Vec::new(),
            old_pins: 0,
            pinned: FxHashSet::with_hasher(FxBuildHasher),
        }
    }

    /// # Safety
    /// `parent` has a header, and is watched. If it has cards, `slot` is one of its references.
    #[inline(always)]
    pub unsafe fn remember(&mut self, parent: usize, slot: usize) {
        // SAFETY: the caller's promise.
        let header = unsafe { Header::of(parent) };
        if header.has(flag::CARDED) {
            let in_card = (slot - parent) % CARD_BYTES;
            self.remember_slots(slot - in_card, 1 << (in_card / 8));
            self.credit += 1;
            if !self.credit.is_multiple_of(STORES_FOR_A_LOOK) || !self.is_worth_reading_whole(parent) {
                return;
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.remember_whole(parent) }
    }

    #[inline(always)]
    unsafe fn remember_whole(&mut self, parent: usize) {
        // SAFETY: the caller knows that it has a header, and only a flag changes.
        unsafe { Header::of(parent).without(WATCHED).write(parent) };
        self.objects.push(parent);
    }

    /// A list that each frame fills or reorders would otherwise call the barrier at every store.
    #[cold]
    fn is_worth_reading_whole(&mut self, buffer: usize) -> bool {
        let cards = (buffer_end(buffer) - buffer) / CARD_BYTES;
        let is_paid_for = cards <= (self.credit / STORES_FOR_A_CARD).min(MOST_CARDS_READ_WHOLE);
        self.credit -= if is_paid_for { cards * STORES_FOR_A_CARD } else { 0 };
        is_paid_for
    }

    /// Remembers a run of slots, by their byte offsets.
    ///
    /// # Safety
    /// `buffer` has a header, is watched, and holds references there.
    pub unsafe fn remember_run(&mut self, buffer: usize, run: std::ops::Range<usize>) {
        // SAFETY: the caller's promise.
        if !unsafe { Header::of(buffer) }.has(flag::CARDED) {
            // SAFETY: without cards, no slot is needed.
            return unsafe { self.remember(buffer, 0) };
        }
        for card in (run.start - run.start % CARD_BYTES..run.end).step_by(CARD_BYTES) {
            let from = |offset: usize| u64::MAX.unbounded_shl((offset.saturating_sub(card) / 8) as u32);
            self.remember_slots(buffer + card, from(run.start) & !from(run.end));
        }
    }

    #[inline]
    fn remember_slots(&mut self, card: usize, slots: u64) {
        // Buffers of one size lie a power of two apart, so higher bits must count too.
        let recent = &mut self.recent[((card / CARD_BYTES) ^ (card / CARD_BYTES / RECENT_CARDS)) % RECENT_CARDS];
        match self.cards.get_index_mut(*recent) {
            Some((&known, changed)) if known == card => *changed |= slots,
            _ => {
                let entry = self.cards.entry(card);
                *recent = entry.index();
                *entry.or_default() |= slots;
            }
        }
    }

    /// Keeps a heap object for good.
    pub fn pin(&mut self, reference: usize) {
        if Block::lasting(reference).is_some() && self.pinned.insert(reference) {
            self.pins.push(reference);
        }
    }

    pub fn each_pin(&self, visit: impl FnMut(usize)) {
        self.pins.iter().copied().for_each(visit);
    }

    /// How many objects and slots are remembered.
    pub fn changed_places(&self) -> usize {
        self.objects.len() + self.cards.values().map(|slots| slots.count_ones() as usize).sum::<usize>()
    }

    /// Whether nearly all the objects that had changed by the last collection have changed again.
    pub fn are_repeated(&self) -> bool {
        self.objects.iter().filter(|object| self.samples.contains(object)).count() + 1 >= SAMPLES
    }

    /// Visits every reference that may have changed.
    pub fn each_change(&self, mut visit: impl FnMut(usize)) {
        // SAFETY: each slot is part of a survivor, a state or a row.
        self.each_changed_slot(|slot| visit(unsafe { read_word(slot) }));
        self.pins[self.old_pins..].iter().copied().for_each(visit);
    }

    /// Visits the address of every reference that may have changed.
    #[inline(always)]
    pub fn each_changed_slot(&self, mut visit: impl FnMut(usize)) {
        for (number, &parent) in self.objects.iter().enumerate() {
            if let Some(later) = self.objects.get(number + LOOKAHEAD) {
                prefetch(later - HEADER_BYTES);
            }
            // SAFETY: the barrier saw a header there, and only a collection frees a survivor.
            unsafe { each_slot(parent, &mut visit) };
        }
        for (number, (&card, &slots)) in self.cards.iter().enumerate() {
            if let Some((&later, &slots)) = self.cards.get_index(number + LOOKAHEAD) {
                prefetch(later + slots.trailing_zeros() as usize * 8);
            }
            each_bit(slots, |slot| visit(card + slot * 8));
        }
    }

    /// Forgets all changes, and watches for new ones.
    pub fn watch_again(&mut self) {
        let sample = |number: usize| self.objects.get(number * self.objects.len() / SAMPLES).copied();
        self.samples = std::array::from_fn(|number| sample(number).unwrap_or(0));
        for parent in self.objects.drain(..) {
            // SAFETY: the barrier saw a header there, and only a flag changes.
            unsafe { Header::of(parent).with(WATCHED).write(parent) };
        }
        // Clearing costs as much as the table is big, so one burst of changes must not leave it so.
        let room_needed = 4 * self.cards.len();
        self.cards.clear();
        self.credit = 0;
        self.cards.shrink_to(room_needed);
        self.old_pins = self.pins.len();
    }

    pub fn copy(&self) -> Earlier {
        Earlier { objects: self.objects.clone(), cards: self.cards.clone(), old_pins: self.old_pins }
    }

    /// No survivor has been freed since `earlier`.
    pub fn remember_again(&mut self, earlier: Earlier) {
        for parent in earlier.objects {
            // SAFETY: the object is still there.
            unsafe {
                if is_watched(parent) {
                    self.remember_whole(parent);
                }
            }
        }
        earlier.cards.into_iter().for_each(|(card, slots)| self.remember_slots(card, slots));
        self.old_pins = earlier.old_pins;
    }

    /// Forgets the changes to the heap objects that fail a test.
    pub fn keep_changes_to(&mut self, test: impl Fn(Block) -> bool) {
        let is_kept = |inside| Block::lasting(inside).is_none_or(&test);
        self.objects.retain(|&parent| is_kept(parent));
        self.cards.retain(|&card, _| is_kept(card));
    }
}

/// A copy of what was remembered at one time.
pub struct Earlier {
    objects: Vec<usize>,
    cards: Cards,
    old_pins: usize,
}

impl Earlier {
    pub fn count(&self) -> usize {
        self.objects.len() + self.cards.len()
    }
}

/// # Safety
/// `object` has a header.
#[inline(always)]
pub unsafe fn is_watched(object: usize) -> bool {
    // SAFETY: the caller's promise.
    unsafe { Header::of(object) }.is_watched()
}

fn buffer_end(buffer: usize) -> usize {
    Block::of(buffer).map_or(buffer, Block::end)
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
