//! Blocks for new objects, from the arena or the heap.
//!
//! Invariant: allocating never collects and never moves a block. When a collection is due it sets `Context::poll`.

use fence_abi::{HEAP, SIZE_CLASSES, Site};
use fencert_system::native;

use crate::context::bump;
use crate::header::Header;
use crate::heap::pool_for;
use crate::{journal, mutator};

/// The header of a new heap object.
#[inline(always)]
pub fn heap_header(site: *const Site, flags: u64) -> Header {
    Header(site as u64 | HEAP | flags | mutator().context.with(|context| context.stamp))
}

/// A block for a `frame` object. `bytes` is a multiple of 8.
#[inline(always)]
pub fn frame_block(bytes: usize) -> *mut u8 {
    arena_block(bytes).unwrap_or_else(|| spilled_block(bytes))
}

#[inline(always)]
pub fn arena_block(bytes: usize) -> Option<*mut u8> {
    mutator().context.with(|context| bump(&mut context.arena, bytes))
}

/// Makes the arena's block that ends at `end` longer, if it is the newest and there is room.
#[inline(always)]
pub fn extend_in_arena(end: usize, more: usize) -> bool {
    mutator().context.with(|context| context.arena.cursor as usize == end) && arena_block(more).is_some()
}

/// A block for a `heap` object.
#[inline(always)]
pub fn lasting_block(bytes: usize) -> *mut u8 {
    pool_for(bytes).map_or_else(|| refill_lasting(bytes), |class| pooled_block(class, SIZE_CLASSES[class]))
}

/// Up to here there is a pool for each count of words.
pub const MOST_EXACT_BYTES: usize = 64;
const _: () = assert!(SIZE_CLASSES[0] == 16 && SIZE_CLASSES[(MOST_EXACT_BYTES - 16) / 8] == MOST_EXACT_BYTES);

/// The same with no table to wait for, and no room to spare. `bytes` is a multiple of 8, from 16 to [`MOST_EXACT_BYTES`].
#[inline(always)]
pub fn exact_lasting_block(bytes: usize) -> *mut u8 {
    pooled_block((bytes - 16) / 8, bytes)
}

#[inline(always)]
fn pooled_block(class: usize, bytes: usize) -> *mut u8 {
    mutator().context.with(|context| bump(&mut context.pools[class], bytes)).unwrap_or_else(|| refill_pool(class))
}

#[inline(never)]
fn refill_pool(class: usize) -> *mut u8 {
    let context = &mutator().context;
    let near = mutator().heap.with(|heap| {
        let block = context.with(|context| heap.lasting.allocate_between_survivors(class, &mut context.pools));
        block.inspect(|_| heap.ask_for_collection_if_due(context))
    });
    near.unwrap_or_else(|| refill_lasting(SIZE_CLASSES[class]))
}

#[inline(never)]
fn refill_lasting(bytes: usize) -> *mut u8 {
    let context = &mutator().context;
    mutator().heap.with(|heap| {
        let block = context.with(|context| heap.lasting.allocate(bytes, &mut context.pools, &mut heap.supply));
        heap.ask_for_collection_if_due(context);
        block
    })
}

/// A block for a `frame` object that the arena has no room for.
#[inline]
pub fn spilled_block(bytes: usize) -> *mut u8 {
    pool_for(bytes)
        .and_then(|class| mutator().heap.with(|heap| bump(&mut heap.spill_pools[class], SIZE_CLASSES[class])))
        .unwrap_or_else(|| refill_spill(bytes))
}

#[inline(never)]
fn refill_spill(bytes: usize) -> *mut u8 {
    if let Some(cap) = mutator().arena.with(|arena| arena.note_spill()) {
        let news = format_args!("the arena is full at {} MiB (R3D_ARENA_MB) and spills to the heap", cap >> 20);
        journal::log(&mutator().journal, news);
    }
    mutator().heap.with(|heap| {
        let block = heap.spill.allocate(bytes, &mut heap.spill_pools, &mut heap.supply);
        heap.ask_for_collection_if_due(&mutator().context);
        block
    })
}

/// The bytes of the `heap` blocks that are not yet freed.
pub fn bytes_in_use() -> usize {
    mutator().with_counted_heap(|heap| heap.lasting.survivor_bytes + heap.lasting.young_bytes())
}

#[native]
pub fn fence_heap_block(bytes: usize) -> *mut u8 {
    lasting_block(bytes)
}

#[native]
pub fn fence_heap_row(pool: usize, count: usize) {
    let context = &mutator().context;
    mutator().heap.with(|heap| {
        context.with(|context| heap.lasting.find_row(pool, count, &mut context.pools, &mut heap.supply));
        heap.ask_for_collection_if_due(context);
    });
}

#[native]
pub fn fence_frame_block(bytes: usize) -> *mut u8 {
    spilled_block(bytes)
}

/// `Mem.allocated()`.
#[native]
fn fence_mem_allocated() -> i64 {
    mutator().with_counted_heap(|heap| (heap.lasting.allocated().bytes + heap.spill.allocated().bytes) as i64)
}

/// # Safety
/// The arena's cursor was at `mark` in this frame, and nothing that was made there since is needed.
#[native]
pub unsafe fn fence_arena_rewind(mark: *mut u8) {
    // SAFETY: the caller's promise.
    mutator().arena.with(|arena| unsafe { arena.rewind(&mutator().context, mark) });
}
