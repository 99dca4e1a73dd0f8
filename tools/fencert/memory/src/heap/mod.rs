//! The pages that hold `heap` objects, and `frame` objects that spill.
//!
//! A `page` holds blocks of one size, a `space` holds the pages of one use, and the `supply` holds the free ones.
//! Nothing is zeroed and no free list is built: a pool is a run of blocks whose survivor bits are clear.

mod page;
mod space;
mod supply;

use fencert_system::pages;

pub use self::page::{Bitmap, Block, Page, Use};
use self::space::Pools;
pub(crate) use self::space::pool_for;
pub use self::space::{Amount, MOST_CLASSED_BYTES, Space};
use self::supply::Supply;
use crate::context::{ContextCell, EMPTY};

pub struct Heap {
    pub lasting: Space,
    pub spill: Space,
    pub supply: Supply,
    pub(crate) spill_pools: Pools,
    /// A collection is due when the two spaces have this many young bytes.
    pub young_limit: usize,
    /// Whether freed blocks are poisoned.
    pub poison: bool,
}

impl Heap {
    pub(crate) const fn new(mutator: u32) -> Self {
        Self {
            lasting: Space::new(Use::Lasting),
            spill: Space::new(Use::Spill(mutator)),
            supply: Supply::new(),
            spill_pools: [EMPTY; _],
            young_limit: usize::MAX,
            poison: false,
        }
    }

    /// Makes both spaces' counts exact, and readies them for a sweep.
    #[inline]
    pub fn empty_pools(&mut self, context: &ContextCell) {
        context.with(|context| self.lasting.empty_pools(&mut context.pools));
        self.spill.empty_pools(&mut self.spill_pools);
    }

    pub fn young_bytes(&self) -> usize {
        self.lasting.young_bytes() + self.spill.young_bytes()
    }

    /// Makes every spilled block dead, until a trace finds it.
    pub fn forget_spill(&mut self) {
        self.spill.pages().iter().for_each(|page| page.survivors.clear());
    }

    pub fn sweep_spill(&mut self) {
        if !self.spill.pages().is_empty() {
            self.spill.sweep_all(&mut self.supply, self.poison);
        }
    }

    pub(crate) fn ask_for_collection_if_due(&self, context: &ContextCell) {
        if self.young_bytes() >= self.young_limit {
            context.with(|context| context.poll = 1);
        }
    }
}

/// Asks for huge pages under the big block that `reference` leads into.
#[cold]
pub fn prefer_huge_pages(reference: *mut u8) {
    if let Some(block) = Block::of(reference as usize) {
        pages::prefer_huge_pages(block.start(), block.bytes());
    }
}

/// Zeroes the end of a new block, from `address` on. A big one that is fresh from the system stays untouched.
///
/// # Safety
/// `address` is inside a block that was just allocated, past its header, or at its end.
pub unsafe fn zero_rest(address: *mut u8) {
    let Some(block) = Block::of(address as usize) else { return };
    if block.page.class.get().is_some() || !block.page.untouched.get() {
        // SAFETY: the range is the rest of the caller's block.
        unsafe { address.write_bytes(0, block.end() - address as usize) };
    }
}
