//! The natives under the standard library, whose methods are Ludic in the prelude.
//!
//! Invariant: no native here keeps an object. It borrows its arguments, and answers with a number or with temporary bytes
//! that the caller copies, so the escape analysis sees every reference that the library handles. Only the reader of JSON
//! makes objects, which are like those of a sample that the analysis has placed.
//!
//! Only the prelude calls them, and it has already stopped on a null argument. A `bool` crosses as an `i32`.

#![allow(unsafe_code)]

mod codecs;
mod files;
mod grid;
mod hash;
mod json;
mod map_tables;
mod math;
mod os;
mod passing;
mod saved;
mod sine;
mod solids;
mod sort;
mod text;
mod words;
mod xml;

pub use hash::key_hash;
pub use saved::{Held, renumber_snapshot, restore, snapshot};

/// The most bytes that an idle scratch buffer holds on to, so that one big call does not cost memory for good.
const IDLE_BYTES: usize = 1 << 20;

fn recycle<T>(scratch: &mut Vec<T>) {
    scratch.clear();
    scratch.shrink_to(IDLE_BYTES / size_of::<T>());
}
