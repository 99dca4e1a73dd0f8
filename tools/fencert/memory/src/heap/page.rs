//! A page of equal blocks, or one big block, and the map from an address to it.
//!
//! What is known about a page is kept apart from it, so that sweeping touches no object.

use std::cell::Cell;
use std::num::NonZero;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use fence_abi::{HEADER_BYTES, SIZE_CLASSES, TEXT_SLACK};
use fencert_system::{pages, stop};

pub const PAGE_BYTES: usize = 1 << 16;
const BITMAP_WORDS: usize = PAGE_BYTES / SIZE_CLASSES[0] / 64;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Use {
    Free,
    /// For `heap` objects.
    Lasting,
    /// For `frame` objects that are not in the arena of the mutator with this number.
    Spill(u32),
}

/// One bit for each block.
pub struct Bitmap([Cell<u64>; BITMAP_WORDS]);

impl Bitmap {
    /// The bits of the 64 blocks around this one.
    #[inline(always)]
    pub fn word(&self, block: usize) -> &Cell<u64> {
        &self.0[block / 64 % BITMAP_WORDS]
    }

    #[inline(always)]
    pub fn address_of(&self, block: usize) -> usize {
        self.word(block).as_ptr() as usize
    }

    #[inline(always)]
    pub fn contains(&self, block: usize) -> bool {
        self.word(block).get() >> (block % 64) & 1 != 0
    }

    #[inline(always)]
    pub fn set(&self, block: usize) {
        self.word(block).update(|word| word | 1 << (block % 64));
    }

    /// Sets a bit, and tells whether it was clear.
    #[inline(always)]
    pub fn insert(&self, block: usize) -> bool {
        let fresh = !self.contains(block);
        if fresh {
            self.set(block);
        }
        fresh
    }

    #[inline(always)]
    pub fn remove(&self, block: usize) {
        self.word(block).update(|word| word & !(1 << (block % 64)));
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(word, other)| word.get() & !other.get() == 0)
    }

    pub fn clear(&self) {
        self.0.iter().for_each(|word| word.set(0));
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.get().count_ones() as usize).sum()
    }

    pub fn inverse(&self) -> Self {
        Self(self.0.each_ref().map(|word| Cell::new(!word.get())))
    }

    pub fn intersect(&self, other: &Self) {
        self.0.iter().zip(&other.0).for_each(|(word, other)| word.update(|word| word & other.get()));
    }

    /// The first block in `within` whose bit is `set`, or else its end.
    fn find(&self, within: Range<usize>, set: bool) -> usize {
        let flip = if set { 0 } else { u64::MAX };
        let mut block = within.start;
        while block < within.end {
            let ahead = (self.word(block).get() ^ flip) >> (block % 64);
            if ahead != 0 {
                return within.end.min(block + ahead.trailing_zeros() as usize);
            }
            block = (block | 63) + 1;
        }
        within.end
    }
}

/// Descriptors are reused and never freed, so a reference to one is always safe to read.
#[repr(C)]
pub struct Page {
    pub start: Cell<usize>,
    pub block_bytes: Cell<usize>,
    /// Divides by `block_bytes`; 0 if there is one block.
    reciprocal: Cell<usize>,
    pub used_for: Cell<Use>,
    /// The blocks that survived a collection. The others are free, or were made since the last one.
    pub survivors: Bitmap,
    /// The survivors that the marking of the old generation has reached, and during a count the blocks that it has.
    pub marked: Bitmap,
    pub survivor_count: Cell<usize>,
    pub blocks: Cell<usize>,
    /// No block from here on was handed out since the last sweep. It is 0 unless the page is fresh.
    pub cursor: Cell<usize>,
    /// None for a big block.
    pub class: Cell<Option<usize>>,
    /// The page's place in its space's list.
    pub position: Cell<usize>,
    pub mapped_bytes: Cell<usize>,
    /// Whether it still holds the zeros that it was mapped with.
    pub untouched: Cell<bool>,
    /// The address of the ledger's shadow of the page, or 0, and the blocks that are on the ledger.
    pub shadow: Cell<usize>,
    pub counted: Bitmap,
}

impl Page {
    pub fn new() -> &'static Self {
        // SAFETY: zero is a valid value of every field but `class`, which is set at once.
        let page = unsafe {
            let mut page = Box::<Self>::new_zeroed();
            (&raw mut (*page.as_mut_ptr()).class).write(Cell::new(None));
            page.assume_init()
        };
        Box::leak(page)
    }

    /// That of [`Block::of`].
    #[inline(always)]
    pub fn of(reference: usize) -> Option<&'static Self> {
        let address = reference.wrapping_sub(1);
        // SAFETY: leaves and descriptors are never freed.
        unsafe {
            let leaf = MAP.get(leaf_of(address))?.load(Relaxed).as_ref()?;
            leaf[address / PAGE_BYTES % leaf.len()].load(Relaxed).as_ref()
        }
    }

    /// Divides a free page into blocks of a size class, or makes it one big block.
    pub fn format(&self, used_for: Use, class: Option<usize>, block_bytes: usize) {
        self.used_for.set(used_for);
        self.class.set(class);
        self.block_bytes.set(block_bytes);
        self.reciprocal.set(class.map_or(0, |_| (1u64 << 32).div_ceil(block_bytes as u64) as usize));
        self.blocks.set(class.map_or(1, |_| (PAGE_BYTES - TEXT_SLACK) / block_bytes));
        self.cursor.set(0);
    }

    #[inline(always)]
    pub fn block_start(&self, block: usize) -> usize {
        self.start.get() + block * self.block_bytes.get()
    }

    /// The block that `reference` leads into, which is in this page.
    #[inline(always)]
    pub fn block_of(&'static self, reference: usize) -> Block {
        let within = reference.wrapping_sub(1) % PAGE_BYTES;
        Block { page: self, index: ((within as u64 * self.reciprocal.get() as u64) >> 32) as usize }
    }

    /// The next free blocks in a row, at most `most` of them.
    pub fn next_run(&self, most: usize) -> Option<Range<usize>> {
        let rest = self.cursor.get()..self.blocks.get();
        let is_clear = self.survivor_count.get() == 0 && most >= rest.len();
        let run = if is_clear { rest } else { self.free_run(rest, most) };
        self.cursor.set(run.end);
        (!run.is_empty()).then_some(run)
    }

    /// The next free run, if a survivor ends it within the cursor's word of the bitmap.
    #[inline(always)]
    pub fn next_short_run(&self) -> Option<Range<usize>> {
        let at = self.cursor.get();
        let ahead = self.survivors.word(at).get() >> (at % 64);
        let passed = ahead.trailing_ones();
        let beyond = NonZero::new(ahead.unbounded_shr(passed))?;
        let first = at + passed as usize;
        self.cursor.set(first + beyond.trailing_zeros() as usize);
        Some(first..self.cursor.get())
    }

    fn free_run(&self, within: Range<usize>, most: usize) -> Range<usize> {
        let first = self.survivors.find(within.clone(), false);
        first..self.survivors.find(first..within.end.min(first.saturating_add(most)), true)
    }

    fn words_in_use(&self) -> usize {
        self.blocks.get().div_ceil(64)
    }

    pub fn count_survivors(&self) -> usize {
        self.survivors.0[..self.words_in_use()].iter().map(|word| word.get().count_ones() as usize).sum()
    }

    pub fn marked_young_bytes(&self) -> usize {
        let words = self.marked.0.iter().zip(&self.survivors.0).take(self.words_in_use());
        let young: u32 = words.map(|(marked, survivors)| (marked.get() & !survivors.get()).count_ones()).sum();
        young as usize * self.block_bytes.get()
    }

    /// Only the marked blocks stay survivors.
    pub fn keep_marked(&self) {
        for (survivors, marked) in self.survivors.0.iter().zip(&self.marked.0).take(self.words_in_use()) {
            survivors.set(marked.take());
        }
    }

    /// Poisons the blocks before `end` that are not survivors.
    pub fn poison_free(&self, end: usize) {
        let mut run = self.free_run(0..end, usize::MAX);
        while !run.is_empty() {
            // SAFETY: a collection has just found these blocks dead.
            unsafe { pages::poison(self.block_start(run.start), run.len() * self.block_bytes.get()) };
            run = self.free_run(run.end..end, usize::MAX);
        }
    }

    #[inline(always)]
    pub fn make_shadow(&self) {
        if self.shadow.get() == 0 {
            self.shadow.set(pages::try_map(self.mapped_bytes.get()).unwrap_or_else(|| stop::out_of_memory()));
        }
    }

    pub fn drop_shadow(&self) {
        if self.shadow.get() != 0 {
            self.counted.clear();
            // SAFETY: only the page knows of the mapping, and no block of it is counted any more.
            unsafe { pages::unmap(self.shadow.take(), self.mapped_bytes.get()) };
        }
    }

    /// Makes each of its addresses lead to it, or to nothing.
    pub fn set_findable(&'static self, findable: bool) {
        let target = if findable { ptr::from_ref(self).cast_mut() } else { ptr::null_mut() };
        for address in (self.start.get()..).step_by(PAGE_BYTES).take(self.mapped_bytes.get() / PAGE_BYTES) {
            let branch = &MAP[leaf_of(address)];
            if branch.load(Relaxed).is_null() {
                // If a worker maps one at the same time, the loser's stays untouched and takes no memory.
                let leaf = pages::map_aligned(size_of::<Leaf>(), PAGE_BYTES) as *mut Leaf;
                _ = branch.compare_exchange(ptr::null_mut(), leaf, Relaxed, Relaxed);
            }
            // SAFETY: the leaf is mapped for good, and zeros are null pointers.
            let leaf = unsafe { &*branch.load(Relaxed) };
            leaf[address / PAGE_BYTES % leaf.len()].store(target, Relaxed);
        }
    }
}

/// The pages of 4 GiB of addresses.
type Leaf = [AtomicPtr<Page>; 1 << 16];

/// Covers 48 bits of address. Only the parts of it and of its leaves that are used take memory.
static MAP: [AtomicPtr<Leaf>; LEAVES] = [const { AtomicPtr::new(ptr::null_mut()) }; _];
const LEAVES: usize = if usize::BITS > 32 { 1 << 16 } else { 1 };

#[inline(always)]
fn leaf_of(address: usize) -> usize {
    address.unbounded_shr(32)
}

/// A block, by its page and its number there.
#[derive(Clone, Copy)]
pub struct Block {
    pub page: &'static Page,
    pub index: usize,
}

impl Block {
    /// The block that `reference` leads into, in a page of any use.
    ///
    /// No reference is a block's first byte, which is its header's. So it looks one byte back, and an address just past
    /// an object's end belongs to that object and not to the next.
    #[inline(always)]
    pub fn of(reference: usize) -> Option<Self> {
        Some(Page::of(reference)?.block_of(reference))
    }

    #[inline(always)]
    pub fn share_page(a: usize, b: usize) -> bool {
        (a.wrapping_sub(1) ^ b.wrapping_sub(1)) < PAGE_BYTES
    }

    /// The block of the `heap` object that `reference` leads into.
    #[inline(always)]
    pub fn lasting(reference: usize) -> Option<Self> {
        Self::of(reference).filter(|block| block.page.used_for.get() == Use::Lasting)
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        self.page.block_start(self.index)
    }

    /// Whether `reference` comes straight after the header. The test is so written that the compiler does not go on to use
    /// the start, which is slow to work out, in place of the reference.
    #[inline(always)]
    pub fn has_object_at(self, reference: usize) -> bool {
        (reference - self.start()).wrapping_sub(1) < HEADER_BYTES && reference.is_multiple_of(HEADER_BYTES)
    }

    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.page.block_bytes.get()
    }

    #[inline(always)]
    pub fn end(self) -> usize {
        self.start() + self.bytes()
    }
}
