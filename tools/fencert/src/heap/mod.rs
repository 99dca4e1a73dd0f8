//! Blocks for `heap` objects, and for `frame` objects that spill.
//!
//! Invariant: allocating never collects and never moves a block. When a collection is due it sets `Context::poll`.
//!
//! A `page` holds blocks of one size, a `space` holds the pages of one use, and the `supply` holds the free ones.
//! Nothing is zeroed and no free list is built: a pool is a run of blocks whose survivor bits are clear.

mod page;
mod space;
mod supply;

use fence_abi::SIZE_CLASSES;

pub use self::page::{Bitmap, Block, Page, Use};
pub use self::space::{Amount, Space};
use self::space::{Pools, pool_for};
use self::supply::Supply;
use crate::global::Global;
use crate::{arena, context, system};

pub struct Heap {
    pub lasting: Space,
    pub spill: Space,
    pub supply: Supply,
    spill_pools: Pools,
    /// A collection is due when the two spaces have this many young bytes.
    pub young_limit: usize,
    /// Whether freed blocks are poisoned.
    pub poison: bool,
}

pub static HEAP: Global<Heap> = Global::new(Heap {
    lasting: Space::new(Use::Lasting),
    spill: Space::new(Use::Spill),
    supply: Supply::new(),
    spill_pools: [context::EMPTY; _],
    young_limit: usize::MAX,
    poison: false,
});

impl Heap {
    /// Makes both spaces' counts exact, and readies them for a sweep.
    #[inline]
    pub fn empty_pools(&mut self) {
        context::with(|context| self.lasting.empty_pools(&mut context.pools));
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

    fn ask_for_collection_if_due(&self) {
        if self.young_bytes() >= self.young_limit {
            context::with(|context| context.poll = 1);
        }
    }
}

/// A block for a `heap` object.
#[inline(always)]
pub fn lasting_block(bytes: usize) -> *mut u8 {
    pool_for(bytes)
        .and_then(|class| context::with(|context| context::bump(&mut context.pools[class], SIZE_CLASSES[class])))
        .unwrap_or_else(|| refill_lasting(bytes))
}

#[inline(never)]
fn refill_lasting(bytes: usize) -> *mut u8 {
    HEAP.with(|heap| {
        let block = context::with(|context| heap.lasting.allocate(bytes, &mut context.pools, &mut heap.supply));
        heap.ask_for_collection_if_due();
        block
    })
}

/// A block for a `frame` object that the arena has no room for.
#[inline]
pub fn spilled_block(bytes: usize) -> *mut u8 {
    pool_for(bytes)
        .and_then(|class| HEAP.with(|heap| context::bump(&mut heap.spill_pools[class], SIZE_CLASSES[class])))
        .unwrap_or_else(|| refill_spill(bytes))
}

#[inline(never)]
fn refill_spill(bytes: usize) -> *mut u8 {
    arena::note_spill();
    HEAP.with(|heap| {
        let block = heap.spill.allocate(bytes, &mut heap.spill_pools, &mut heap.supply);
        heap.ask_for_collection_if_due();
        block
    })
}

/// The bytes of the `heap` blocks that are not yet freed.
pub fn bytes_in_use() -> usize {
    HEAP.with(|heap| {
        heap.empty_pools();
        heap.lasting.survivor_bytes + heap.lasting.young_bytes()
    })
}

/// Asks for huge pages under the big block that `reference` leads into.
#[cold]
pub fn prefer_huge_pages(reference: *mut u8) {
    if let Some(block) = Block::of(reference as usize) {
        system::prefer_huge_pages(block.start(), block.bytes());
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

#[unsafe(no_mangle)]
pub extern "C" fn fence_heap_block(bytes: usize) -> *mut u8 {
    lasting_block(bytes)
}

#[unsafe(no_mangle)]
pub extern "C" fn fence_heap_row(pool: usize, count: usize) {
    HEAP.with(|heap| {
        context::with(|context| heap.lasting.find_row(pool, count, &mut context.pools, &mut heap.supply));
        heap.ask_for_collection_if_due();
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn fence_frame_block(bytes: usize) -> *mut u8 {
    spilled_block(bytes)
}

/// `Mem.allocated()`.
#[unsafe(no_mangle)]
pub extern "C" fn fence_mem_allocated() -> i64 {
    HEAP.with(|heap| {
        heap.empty_pools();
        (heap.lasting.allocated().bytes + heap.spill.allocated().bytes) as i64
    })
}
