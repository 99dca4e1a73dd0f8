//! A promotion that the next young collection takes back.
//!
//! A collection in the middle of a frame finds things half built, and most of them are dead by the next one. Promoted
//! for good, they would be left for the old generation's marking, and would pull in all that was added to them since.
//!
//! Until it is taken back, a trial is a promotion like any other, so dropping it makes it last.

use super::changes::{Changes, Earlier};
use super::mark::Marked;
use crate::heap::{Bitmap, Page, Space};

/// Some blocks of some pages.
pub struct Blocks(Vec<(&'static Page, Bitmap)>);

impl Blocks {
    /// Those that a young collection may promote.
    pub fn young_in(space: &Space) -> Self {
        Self(space.fresh_pages().iter().map(|&page| (page, page.survivors.inverse())).collect())
    }

    /// Keeps the survivors of the last sweep, and gives their bytes.
    pub fn keep_survivors(&mut self) -> usize {
        let mut bytes = 0;
        self.0.retain(|(page, blocks)| {
            if page.survivor_count.get() == 0 {
                return false;
            }
            blocks.intersect(&page.survivors);
            let count = blocks.count();
            bytes += count * page.block_bytes.get();
            count > 0
        });
        bytes
    }
}

pub struct Trial {
    pub blocks: Blocks,
    pub promoted: Marked,
    /// The changes that led to them.
    pub changes: Earlier,
}

impl Trial {
    /// Makes the blocks young again, and gives them. A young collection follows at once.
    pub fn take_back(self, space: &mut Space, changes: &mut Changes) -> Blocks {
        self.blocks.0.iter().for_each(|(page, blocks)| page.survivors.intersect(&blocks.inverse()));
        space.make_fresh(self.blocks.0.iter().map(|&(page, _)| page));
        changes.remember_again(self.changes);
        changes.keep_changes_to(|block| block.page.survivors.contains(block.index));
        self.blocks
    }
}
