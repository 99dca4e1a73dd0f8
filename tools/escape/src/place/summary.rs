//! What a function does to references and to the collector, as far as its callers can see.
//!
//! A summary only grows. The objects in it are named by how they are reached, so a second look at a recursive function, or at
//! another closure of the same type, lands on the same names.

use std::hash::BuildHasherDefault;

use fence_schema::ast::{FieldId, Span, TypeId, Value};
use fence_schema::placement::{Outlet, Owner, Why};
use rustc_hash::FxHasher;

use super::litter::Litter;

pub type IndexSet<T> = indexmap::IndexSet<T, BuildHasherDefault<FxHasher>>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, BuildHasherDefault<FxHasher>>;

#[derive(Clone, Copy, Default)]
pub struct Cause {
    pub at: Span,
    pub via: Value,
}

#[derive(Clone, Copy)]
pub struct Reason {
    /// In `HeldBy`, the holder counts the function's own uses from 0.
    pub why: Why,
    pub cause: Cause,
    pub owner: Owner,
    /// It may really outlive its frame, and is not on the heap only for the sake of the tools.
    pub kept: bool,
}

impl Reason {
    pub fn new(why: Why, cause: Cause, owner: Owner) -> Self {
        Self { why, cause, owner, kept: !matches!(why, Why::Raw | Why::Dev) }
    }
}

fence_schema::plain_ids! {
    /// An index of `Summary::seen`.
    SeenId;
}

/// Some objects that a caller can see.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Seen {
    Heap(Owner),
    Param(u32),
    Load { base: SeenId, field: FieldId },
    Outlet(u8),
}

#[derive(Clone, Default)]
pub struct Summary {
    pub outlets: Vec<Outlet>,
    /// A bit for each outlet that has a use which is not final.
    pub not_final: u32,
    pub seen: IndexSet<Seen>,
    pub loads: IndexMap<(SeenId, FieldId, SeenId), TypeId>,
    pub stores: IndexMap<(SeenId, FieldId, SeenId), Span>,
    /// Keyed by the objects, and by whether they are really kept.
    pub escapes: IndexMap<(SeenId, bool), Reason>,
    pub returns: IndexSet<SeenId>,
    /// The slices that it may push onto.
    pub grows: IndexSet<SeenId>,
    /// What it leaves in the arena besides its outlets.
    pub litter: Litter,
    /// Callers assume the worst: the arguments, the outlets and the result all escape.
    pub widened: bool,
}

impl Summary {
    pub fn size(&self) -> usize {
        self.outlets.len() + self.loads.len() + self.stores.len() + self.escapes.len() + self.returns.len()
    }

    /// Rises whenever the summary changes.
    pub fn progress(&self) -> usize {
        let unlendable = self.outlets.iter().filter(|outlet| !outlet.lendable).count();
        let marked = self.grows.len() + unlendable + self.not_final.count_ones() as usize;
        if self.widened { usize::MAX } else { self.size() + marked }
    }
}

/// What a call does to the collector.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Pressure {
    /// Allocations that the call may leave unpolled, apart from its outlets; 0 if it makes none.
    pub allocations: u32,
    pub collects: bool,
    /// The call may make something that neither its result nor an argument that it `fills` reaches.
    pub litters: bool,
    /// A bit for each argument that it may put new objects in.
    pub fills: u64,
    /// The call may overwrite a reference in an object.
    pub overwrites: bool,
    /// The call may make a structure of any size with no poll.
    pub builds: bool,
}

impl Pressure {
    pub const ANY: Self =
        Self { allocations: 1, collects: true, litters: true, fills: 0, overwrites: true, builds: false };

    pub fn max(self, other: Self) -> Self {
        Self {
            allocations: self.allocations.max(other.allocations),
            collects: self.collects | other.collects,
            litters: self.litters | other.litters,
            fills: self.fills | other.fills,
            overwrites: self.overwrites | other.overwrites,
            builds: self.builds | other.builds,
        }
    }
}
