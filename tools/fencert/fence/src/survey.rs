//! Exactly what is reachable, by site and by holder, for the frame judge's reports and the census.
//!
//! This is a slower walk than the collector's. It runs only when a report may need its figures.

use std::collections::BTreeMap;

use fencert_memory::{collection, mutator};

use super::place::SiteLine;
use super::walk::{Row, Tally, Walker};

#[derive(Clone)]
pub struct Survey {
    /// For each of the walker's rows, as many as there were then.
    tallies: Vec<Tally>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Held,
    Declared,
    /// Declared, and not held by way of a list with a `@max`.
    Uncapped,
}

/// How one place's reachable blocks changed between two surveys.
pub struct Change {
    pub place: SiteLine,
    pub bytes: i64,
    pub blocks: i64,
    /// The path under which it grew most, and the callers that made it there.
    pub holder: String,
    pub callers: Vec<String>,
}

impl Survey {
    pub const EMPTY: Self = Self { tallies: Vec::new() };

    /// # Safety
    /// The program is at a safepoint.
    pub unsafe fn take(walker: &mut Walker) -> Self {
        // SAFETY: the caller's promise.
        Self { tallies: walker.exact(&unsafe { collection::locals() }) }
    }

    /// A survey away from a safepoint, where locals cannot be read: they are taken to hold what was last noted.
    pub fn take_at_exit(walker: &mut Walker) -> Self {
        mutator().roots.noted_locals.with(|locals| Self { tallies: walker.exact(locals) })
    }

    fn tally(&self, row: usize) -> Tally {
        self.tallies.get(row).copied().unwrap_or_default()
    }

    pub fn bytes(&self, class: Class, walker: &Walker) -> i64 {
        rows_of(class, walker).map(|(number, _)| self.tally(number).bytes as i64).sum()
    }

    pub fn blocks(&self) -> usize {
        self.tallies.iter().map(|tally| tally.blocks as usize).sum()
    }

    /// The held bytes that each state is the first to reach.
    pub fn by_owner(&self, walker: &Walker) -> BTreeMap<String, i64> {
        let mut owners = BTreeMap::new();
        for (number, row) in rows_of(Class::Held, walker).filter(|&(number, _)| self.tally(number).blocks > 0) {
            if let Some(owner) = walker.holders.owner(row.path) {
                *owners.entry(owner).or_default() += self.tally(number).bytes as i64;
            }
        }
        owners
    }

    /// The places that differ from `earlier`, from the one that grew most to the one that shrank most.
    pub fn changes_since(&self, earlier: &Self, class: Class, walker: &Walker) -> Vec<Change> {
        let mut places = BTreeMap::<SiteLine, Vec<(&Row, i64, i64)>>::new();
        for (number, row) in rows_of(class, walker) {
            let (now, before) = (self.tally(number), earlier.tally(number));
            let (bytes, blocks) = (now.bytes as i64 - before.bytes as i64, now.blocks as i64 - before.blocks as i64);
            if bytes != 0 || blocks != 0 {
                places.entry(row.maker.place()).or_default().push((row, bytes, blocks));
            }
        }
        let changes = places.into_iter().filter_map(|(place, rows)| {
            let (bytes, blocks) = rows.iter().fold((0, 0), |sum, more| (sum.0 + more.1, sum.1 + more.2));
            let &(row, ..) = rows.iter().rev().max_by_key(|change| change.1).filter(|_| bytes != 0 || blocks != 0)?;
            Some(Change {
                place,
                bytes,
                blocks,
                holder: walker.holders.describe(row.path),
                callers: row.maker.callers(),
            })
        });
        let mut changes: Vec<Change> = changes.collect();
        changes.sort_by_key(|change| -change.bytes);
        changes
    }
}

fn rows_of(class: Class, walker: &Walker) -> impl Iterator<Item = (usize, &Row)> {
    walker.rows.iter().enumerate().filter(move |(_, row)| match class {
        Class::Held => !row.maker.is_declared(),
        Class::Declared => row.maker.is_declared(),
        Class::Uncapped => row.maker.is_declared() && !walker.holders.is_capped(row.path),
    })
}
