//! The pages of one use: hands out their free blocks in runs, and sweeps them by their bitmaps.

use fence_abi::{Bump, SIZE_CLASSES, TEXT_SLACK};

use super::page::{PAGE_BYTES, Page, Use};
use super::supply::Supply;
use crate::context::EMPTY;

pub const POOLS: usize = SIZE_CLASSES.len();
pub type Pools = [Bump; POOLS];

/// Classes past the pools', which fit 6, 5, 4, 3 and 2 blocks in a page and are handed out one at a time.
const MEDIUM_CLASSES: [usize; 5] = [10912, 13096, 16376, 21832, 32752];
pub const MOST_CLASSED_BYTES: usize = MEDIUM_CLASSES[MEDIUM_CLASSES.len() - 1];
const CLASSES: usize = POOLS + MEDIUM_CLASSES.len();

/// A page with less than this part of it free is not worth allocating from.
const WORTH_REUSING: usize = 16;
/// How many runs are tried for a row of blocks. This bounds both the time and the room that rows cost.
const MOST_RUNS_PASSED: usize = 4;

/// The pool for each size, in words.
static POOL_BY_WORDS: [u8; SIZE_CLASSES[POOLS - 1] / 8 + 1] = {
    let mut table = [0; _];
    let (mut words, mut class) = (0, 0);
    while words < table.len() {
        if words * 8 > SIZE_CLASSES[class] {
            class += 1;
        }
        table[words] = class as u8;
        words += 1;
    }
    table
};

#[inline(always)]
pub fn pool_for(bytes: usize) -> Option<usize> {
    POOL_BY_WORDS.get(bytes.div_ceil(8)).map(|&class| usize::from(class) % POOLS)
}

#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub bytes: usize,
    pub blocks: usize,
}

impl std::ops::AddAssign for Amount {
    fn add_assign(&mut self, more: Self) {
        self.bytes += more.bytes;
        self.blocks += more.blocks;
    }
}

pub struct Space {
    pub used_for: Use,
    pages: Vec<&'static Page>,
    /// The pages that blocks were taken from since the last sweep.
    fresh: Vec<&'static Page>,
    /// For each class, the page being allocated from, and others that have room.
    current: [Option<&'static Page>; CLASSES],
    open: [Vec<&'static Page>; CLASSES],
    /// A bit for each pool that holds a run.
    filled_pools: u32,
    /// All that was ever handed out, counting what the pools have yet to use.
    handed: Amount,
    handed_at_sweep: usize,
    pub survivor_bytes: usize,
    /// How many there have been. Only a sweep frees a block.
    pub sweeps: u64,
}

impl Space {
    pub const fn new(used_for: Use) -> Self {
        Self {
            used_for,
            pages: Vec::new(),
            fresh: Vec::new(),
            current: [None; _],
            open: [const { Vec::new() }; _],
            filled_pools: 0,
            handed: Amount { bytes: 0, blocks: 0 },
            handed_at_sweep: 0,
            survivor_bytes: 0,
            sweeps: 0,
        }
    }

    /// A block of at least `bytes`, whose pool, if it has one, is used up and is refilled.
    pub fn allocate(&mut self, bytes: usize, pools: &mut Pools, supply: &mut Supply) -> *mut u8 {
        if let Some(class) = pool_for(bytes) {
            let run = self.take_run(class, SIZE_CLASSES[class], usize::MAX, supply);
            self.refill(class, run, pools)
        } else if let Some(medium) = MEDIUM_CLASSES.iter().position(|&size| size >= bytes) {
            self.take_run(POOLS + medium, MEDIUM_CLASSES[medium], 1, supply).cursor
        } else {
            let page = self.add_page(supply.take(bytes + TEXT_SLACK + 8), None, bytes.next_multiple_of(8));
            self.fresh.push(page);
            page.cursor.set(1);
            self.hand_out(page, 0..1).cursor
        }
    }

    /// The same at little cost, where garbage and survivors alternate. None if the pool's page has no such run next.
    #[inline(always)]
    pub fn allocate_between_survivors(&mut self, class: usize, pools: &mut Pools) -> Option<*mut u8> {
        let page = self.current[class]?;
        let run = self.hand_out(page, page.next_short_run()?);
        Some(self.refill(class, run, pools))
    }

    /// Gives the run's first block, and leaves the rest in the pool.
    #[inline(always)]
    fn refill(&mut self, class: usize, run: Bump, pools: &mut Pools) -> *mut u8 {
        pools[class] = Bump { cursor: run.cursor.wrapping_add(SIZE_CLASSES[class]), limit: run.limit };
        self.filled_pools |= 1 << class;
        run.cursor
    }

    /// Gives a pool that has fewer than `count` blocks a run with that many, unless the next few have not either.
    pub fn find_row(&mut self, class: usize, count: usize, pools: &mut Pools, supply: &mut Supply) {
        for _ in 0..MOST_RUNS_PASSED {
            // What is passed over stays free, and is found again after the next sweep.
            self.take_back(class, pools[class]);
            pools[class] = self.take_run(class, SIZE_CLASSES[class], usize::MAX, supply);
            self.filled_pools |= 1 << class;
            if pools[class].limit as usize - pools[class].cursor as usize >= count * SIZE_CLASSES[class] {
                return;
            }
        }
    }

    /// Stops counting a run as handed out, and gives its length.
    #[inline(always)]
    fn take_back(&mut self, class: usize, unused: Bump) -> usize {
        let bytes = unused.limit as usize - unused.cursor as usize;
        let blocks = bytes / SIZE_CLASSES[class];
        self.handed.bytes -= bytes;
        self.handed.blocks -= blocks;
        blocks
    }

    fn take_run(&mut self, class: usize, block_bytes: usize, most: usize, supply: &mut Supply) -> Bump {
        loop {
            if let Some(page) = self.current[class]
                && let Some(run) = page.next_run(most)
            {
                return self.hand_out(page, run);
            }
            let page = match self.open[class].pop() {
                Some(page) => page,
                None => self.add_page(supply.take(PAGE_BYTES), Some(class), block_bytes),
            };
            self.fresh.push(page);
            self.current[class] = Some(page);
        }
    }

    fn add_page(&mut self, page: &'static Page, class: Option<usize>, block_bytes: usize) -> &'static Page {
        page.format(self.used_for, class, block_bytes);
        page.position.set(self.pages.len());
        self.pages.push(page);
        page
    }

    #[inline(always)]
    fn hand_out(&mut self, page: &Page, run: std::ops::Range<usize>) -> Bump {
        self.handed += Amount { bytes: run.len() * page.block_bytes.get(), blocks: run.len() };
        Bump { cursor: page.block_start(run.start) as *mut u8, limit: page.block_start(run.end) as *mut u8 }
    }

    /// Takes back what the pools have not used, which makes the counts exact.
    #[inline]
    pub fn empty_pools(&mut self, pools: &mut Pools) {
        while self.filled_pools != 0 {
            let class = self.filled_pools.trailing_zeros() as usize;
            self.filled_pools &= self.filled_pools - 1;
            let blocks = self.take_back(class, std::mem::replace(&mut pools[class], EMPTY));
            if let Some(page) = self.current[class] {
                page.cursor.update(|cursor| cursor - blocks);
            }
        }
    }

    /// All that was ever allocated. Exact while the pools are empty, and otherwise a little more.
    pub fn allocated(&self) -> Amount {
        self.handed
    }

    /// The part of [`Self::allocated`] since the last sweep.
    pub fn young_bytes(&self) -> usize {
        self.handed.bytes - self.handed_at_sweep
    }

    pub fn pages(&self) -> &[&'static Page] {
        &self.pages
    }

    /// The pages that may hold young blocks.
    pub fn fresh_pages(&self) -> &[&'static Page] {
        &self.fresh
    }

    /// Has the next sweep, which comes before any allocation, look at all of these pages too.
    pub fn make_fresh(&mut self, pages: impl Iterator<Item = &'static Page>) {
        self.fresh.extend(pages.filter(|page| page.cursor.replace(page.blocks.get()) == 0));
        self.open.iter_mut().for_each(|open| open.retain(|page| page.cursor.get() == 0));
    }

    /// Frees the blocks that were made since the last sweep and are not survivors. The pools are empty.
    pub fn sweep_young(&mut self, supply: &mut Supply, poison: bool) {
        self.sweeps += 1;
        self.handed_at_sweep = self.handed.bytes;
        self.current = [None; _];
        while let Some(page) = self.fresh.pop() {
            let (survivors, blocks) = (page.count_survivors(), page.blocks.get());
            self.survivor_bytes += survivors * page.block_bytes.get();
            self.survivor_bytes -= page.survivor_count.replace(survivors) * page.block_bytes.get();
            let handed_up_to = page.cursor.take();
            if poison {
                page.poison_free(handed_up_to);
            }
            if survivors == 0 {
                self.remove_page(page);
                supply.put(page);
            } else if let Some(class) = page.class.get()
                && (blocks - survivors) * WORTH_REUSING >= blocks
            {
                self.open[class].push(page);
            }
        }
    }

    /// Frees every block that is not a survivor. The pools are empty.
    pub fn sweep_all(&mut self, supply: &mut Supply, poison: bool) {
        self.open.iter_mut().for_each(Vec::clear);
        self.fresh.clone_from(&self.pages);
        if poison {
            self.pages.iter().for_each(|page| page.cursor.set(page.blocks.get()));
        }
        self.sweep_young(supply, poison);
    }

    fn remove_page(&mut self, page: &Page) {
        page.drop_shadow();
        let position = page.position.get();
        self.pages.swap_remove(position);
        if let Some(moved) = self.pages.get(position) {
            moved.position.set(position);
        }
    }
}
