//! The state of a thread that runs compiled code, as one value.

use std::cell::Cell;
use std::ptr;

use fence_abi::Site;
use fencert_system::global::Global;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::accounts::{Accounts, Charge};
use crate::arena::Arena;
use crate::collector::Collector;
use crate::collector::roots::{Memory, Roots};
use crate::context::ContextCell;
use crate::heap::Heap;
use crate::journal::Journal;
use crate::text::recall::RecentKeys;
use crate::text::table::TextTable;
use crate::types::RECENT_BLAMES;

/// Each part is lent by itself, so that work on one may call on another.
#[repr(C)]
pub struct Mutator {
    /// Compiled code finds this part at the mutator's own address.
    pub context: ContextCell,
    pub(crate) arena: Global<Arena>,
    pub(crate) heap: Global<Heap>,
    pub(crate) collector: Global<Collector>,
    pub roots: Roots,
    pub journal: Global<Journal>,
    pub(crate) accounts: Global<Accounts>,
    /// The blocks that `bytes` and `resize` made.
    pub(crate) raw_blocks: Global<FxHashMap<*mut u8, Charge>>,
    /// Holds a draft that has left the arena. Only its capacity is used.
    pub(crate) draft_aside: Global<Vec<u8>>,
    /// The text that a native last gave, until compiled code has copied it.
    pub(crate) passing_text: Global<Vec<u8>>,
    pub(crate) recent_keys: Global<RecentKeys>,
    /// The program's interned texts, and the runtime's own, which so do not count towards the program's limits.
    pub(crate) interned: Global<TextTable>,
    pub(crate) own_interned: Global<TextTable>,
    /// The sites made at run time, by the site that gives the type and the one that gives the line.
    pub(crate) blamed: Global<FxHashMap<[*const Site; 2], &'static Site>>,
    /// Some of those, where their addresses say.
    pub(crate) recent_blames: Global<[([*const Site; 2], *const Site); RECENT_BLAMES]>,
    /// Whether each 4 KiB page that was asked about is static memory, which the loader is slow to tell.
    pub(crate) static_pages: Global<FxHashMap<usize, bool>>,
}

#[unsafe(export_name = "fence_context")]
static MUTATOR: Mutator = Mutator::new(0);

thread_local!(pub(crate) static RUNNING: Cell<&'static Mutator> = const { Cell::new(&MUTATOR) });

/// The running thread's.
#[inline(always)]
pub fn mutator() -> &'static Mutator {
    if cfg!(target_family = "wasm") { &MUTATOR } else { RUNNING.get() }
}

impl Mutator {
    /// `number` is 0 for the program's, and different for each worker's.
    pub(crate) const fn new(number: u32) -> Self {
        Self {
            context: ContextCell::new(),
            arena: Global::new(Arena::CLOSED),
            heap: Global::new(Heap::new(number)),
            collector: Global::new(Collector::new()),
            roots: Roots::new(),
            journal: Global::new(Journal::SILENT),
            accounts: Global::new(Accounts::new()),
            raw_blocks: Global::new(FxHashMap::with_hasher(FxBuildHasher)),
            draft_aside: Global::new(Vec::new()),
            passing_text: Global::new(Vec::new()),
            recent_keys: Global::new(RecentKeys::NONE),
            interned: Global::new(TextTable::new()),
            own_interned: Global::new(TextTable::new()),
            blamed: Global::new(FxHashMap::with_hasher(FxBuildHasher)),
            recent_blames: Global::new([([ptr::null(); 2], ptr::null()); _]),
            static_pages: Global::new(FxHashMap::with_hasher(FxBuildHasher)),
        }
    }

    /// Lends the collector and what it works on, with the heap's pools emptied.
    #[inline(always)]
    pub(crate) fn with_collector<R>(&self, use_them: impl FnOnce(&mut Collector, &mut Memory) -> R) -> R {
        let Self { context, arena, roots, journal, .. } = self;
        self.collector.with(|collector| {
            self.heap.with(|heap| {
                heap.empty_pools(context);
                use_them(collector, &mut Memory { heap, context, arena, roots, journal })
            })
        })
    }

    /// Lends the heap, with its pools emptied so that its counts are exact.
    #[inline]
    pub fn with_counted_heap<R>(&self, read: impl FnOnce(&Heap) -> R) -> R {
        self.heap.with(|heap| {
            heap.empty_pools(&self.context);
            read(heap)
        })
    }

    #[inline]
    pub fn is_worker(&self) -> bool {
        !ptr::eq(self, &MUTATOR)
    }

    /// True in an exit hook, if the run ran out of memory inside the heap or the collector.
    pub fn is_busy(&self) -> bool {
        self.heap.try_with(|_| self.collector.try_with(|_| ())).flatten().is_none()
    }

    /// The number of the running frame, which is how many have ended.
    #[inline]
    pub fn frame(&self) -> u64 {
        self.journal.with(|journal| journal.frame)
    }

    pub fn configure_arena(&self, cap: usize, poison: bool) {
        self.arena.with(|arena| arena.configure(cap, poison));
    }

    /// Frees everything in the arena, and tells the most bytes that were in use at once.
    #[inline]
    pub fn reset_arena(&self) -> usize {
        self.arena.with(|arena| arena.reset(&self.context))
    }

    /// The most bytes of the arena that any frame has used.
    pub fn arena_peak(&self) -> usize {
        self.arena.with(|arena| arena.peak(&self.context))
    }
}
