//! What proptest generates and shrinks: the outline of a program, with a seed in place of each statement.
//!
//! Every sketch is a well-typed program, so shrinking may drop any part.

use std::hash::{DefaultHasher, Hash, Hasher};

use proptest::collection::vec;
use proptest::prelude::*;

#[derive(Clone, Debug)]
pub struct Sketch {
    /// Decides the program's types, and the features that it leaves out.
    pub seed: u32,
    pub functions: Vec<Seedling>,
}

/// A function or a statement.
#[derive(Clone, Debug)]
pub struct Seedling {
    pub seed: u32,
    /// How deep its expressions go.
    pub depth: u32,
    /// The statements of its block or closure.
    pub inner: Vec<Seedling>,
}

fn part(inner: impl Strategy<Value = Vec<Seedling>> + 'static) -> BoxedStrategy<Seedling> {
    (inner, any::<u32>().no_shrink(), 0..3u32).prop_map(|(inner, seed, depth)| Seedling { seed, depth, inner }).boxed()
}

pub fn sketch() -> impl Strategy<Value = Sketch> {
    let simple = || part(Just(Vec::new()));
    let nesting = |inner| prop_oneof![2 => simple(), 1 => part(vec(inner, 1..4))].boxed();
    let function = part(vec(nesting(nesting(simple())), 0..6));
    (vec(function, 1..5), any::<u32>().no_shrink()).prop_map(|(functions, seed)| Sketch { seed, functions })
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The choices that one seed stands for.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = hash(self.0);
        self.0 as usize % bound
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    /// The choice stays the same when shrinking takes other candidates away.
    pub fn choose<T: Hash>(&mut self, candidates: impl IntoIterator<Item = T>) -> Option<T> {
        self.0 = hash(self.0);
        candidates.into_iter().min_by_key(|candidate| hash((self.0, candidate)))
    }
}
