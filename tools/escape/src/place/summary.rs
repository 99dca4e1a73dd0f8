//! What a function does to references, as far as its callers can see.
//!
//! A summary only grows. The objects in it are named by how they are reached, so a second look at a recursive function, or at
//! another closure of the same type, lands on the same names.

use std::hash::BuildHasherDefault;

use fence_schema::ast::{FieldId, Span, TypeId, Value};
use fence_schema::placement::{Outlet, Owner, Why};
use rustc_hash::FxHasher;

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

#[derive(Default)]
pub struct Summary {
    pub outlets: Vec<Outlet>,
    pub seen: IndexSet<Seen>,
    pub loads: IndexMap<(SeenId, FieldId, SeenId), TypeId>,
    pub stores: IndexMap<(SeenId, FieldId, SeenId), Span>,
    /// Keyed by the objects, and by whether they are really kept.
    pub escapes: IndexMap<(SeenId, bool), Reason>,
    pub returns: IndexSet<SeenId>,
    /// Callers assume the worst: the arguments, the outlets and the result all escape.
    pub widened: bool,
}

impl Summary {
    /// Rises whenever the summary changes.
    pub fn size(&self) -> usize {
        let entries =
            self.outlets.len() + self.loads.len() + self.stores.len() + self.escapes.len() + self.returns.len();
        if self.widened { usize::MAX } else { entries }
    }
}
