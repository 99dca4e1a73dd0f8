//! Gets pages from the system, keeps free ones for reuse, and gives the rest back.

use std::collections::VecDeque;

use fencert_system::pages;

use super::page::{PAGE_BYTES, Page, Use};

/// How many single pages one call to the system maps. Together they make one huge page.
const BATCH: usize = pages::HUGE_PAGE_BYTES / PAGE_BYTES;
/// The first batches of a frame take memory only as they are touched. So a small program stays small, and a frame that
/// adds a little never waits for a whole huge page to be cleared.
const SMALL_BATCHES: usize = 1;

pub struct Supply {
    /// Free single pages that take memory, the most recently used last.
    warm: VecDeque<&'static Page>,
    /// Free single pages that take none.
    cold: Vec<&'static Page>,
    /// Free mappings of several pages, oldest first.
    big: VecDeque<&'static Page>,
    /// Descriptors of mappings that are gone.
    spare: Vec<&'static Page>,
    /// The size of all that is in `warm` and `big`.
    idle_bytes: usize,
    /// How many the running frame has mapped.
    batches: usize,
}

impl Supply {
    pub const fn new() -> Self {
        Self {
            warm: VecDeque::new(),
            cold: Vec::new(),
            big: VecDeque::new(),
            spare: Vec::new(),
            idle_bytes: 0,
            batches: 0,
        }
    }

    /// A free page of at least `bytes`, with clear bitmaps.
    pub fn take(&mut self, bytes: usize) -> &'static Page {
        let bytes = mapping_size(bytes);
        let alignment = if bytes < pages::HUGE_PAGE_BYTES { PAGE_BYTES } else { pages::HUGE_PAGE_BYTES };
        let reused = match bytes {
            PAGE_BYTES => self.warm.pop_back(),
            _ => self.big.iter().rposition(|page| page.mapped_bytes.get() == bytes).and_then(|at| self.big.remove(at)),
        };
        match reused {
            Some(page) => {
                self.idle_bytes -= bytes;
                page
            }
            None if bytes == PAGE_BYTES => self.cold.pop().unwrap_or_else(|| self.map_batch()),
            None => self.describe(pages::map_aligned(bytes, alignment), bytes),
        }
    }

    pub fn end_frame(&mut self) {
        self.batches = 0;
    }

    fn map_batch(&mut self) -> &'static Page {
        let start = pages::map_aligned(BATCH * PAGE_BYTES, BATCH * PAGE_BYTES);
        self.batches += 1;
        if self.batches > SMALL_BATCHES {
            pages::prefer_huge_pages(start, BATCH * PAGE_BYTES);
        }
        for number in (1..BATCH).rev() {
            let page = self.describe(start + number * PAGE_BYTES, PAGE_BYTES);
            self.cold.push(page);
        }
        self.describe(start, PAGE_BYTES)
    }

    fn describe(&mut self, start: usize, bytes: usize) -> &'static Page {
        let page = self.spare.pop().unwrap_or_else(Page::new);
        page.start.set(start);
        page.mapped_bytes.set(bytes);
        page.untouched.set(true);
        page.set_findable(true);
        page
    }

    /// Takes back a page that has no survivor.
    pub fn put(&mut self, page: &'static Page) {
        page.used_for.set(Use::Free);
        page.untouched.set(false);
        self.idle_bytes += page.mapped_bytes.get();
        if page.mapped_bytes.get() == PAGE_BYTES { &mut self.warm } else { &mut self.big }.push_back(page);
    }

    /// Gives memory back until `keep_bytes` are idle, in at most `most_calls` calls to the system.
    pub fn trim(&mut self, keep_bytes: usize, most_calls: usize) {
        for _ in 0..most_calls {
            if self.idle_bytes <= keep_bytes {
                return;
            }
            let Some(page) = self.big.pop_front().or_else(|| self.warm.pop_front()) else { return };
            let (start, bytes) = (page.start.get(), page.mapped_bytes.get());
            self.idle_bytes -= bytes;
            if bytes == PAGE_BYTES {
                // SAFETY: the page is free. It stays mapped, since a process may have only so many mappings.
                unsafe { pages::discard(start, bytes) };
                self.cold.push(page);
            } else {
                page.set_findable(false);
                // SAFETY: the mapping is free, and no longer listed.
                unsafe { pages::unmap(start, bytes) };
                self.spare.push(page);
            }
        }
    }
}

/// Rounds up to whole pages, and to one of four sizes in each doubling, so that freed mappings fit later requests.
fn mapping_size(bytes: usize) -> usize {
    let pages = bytes.div_ceil(PAGE_BYTES);
    pages.next_multiple_of(1 << pages.ilog2().saturating_sub(2)) * PAGE_BYTES
}
