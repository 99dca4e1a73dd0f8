//! Where objects live, what they are, and when they are freed.
//!
//! Invariant: all the state is in a [`Mutator`]: the program's, or a worker's. The modules below it are given what they work on, and only those
//! above it call [`mutator()`]. Nothing here knows of entities, frames' verdicts or the library.
//!
//! | part, from the bottom up | modules |
//! | --- | --- |
//! | the parts of the state | `context`, `header`, `heap`, `arena`, `journal`, `collector`, `accounts` |
//! | the state | `mutator` |
//! | what is done to it | `allocate`, `barrier`, `collection`, `outside`, `worker` |
//! | objects | `types`, `list`, `text`, `object`, `intern`, `raw` |

#![allow(unsafe_code)]

pub mod accounts;
pub mod allocate;
mod arena;
pub mod barrier;
pub mod collection;
pub mod collector;
pub mod context;
pub mod header;
pub mod heap;
pub mod intern;
pub mod journal;
pub mod likeness;
pub mod list;
mod mutator;
pub mod object;
pub mod outside;
mod raw;
pub mod reference;
pub mod text;
pub mod types;
pub mod worker;

pub use self::mutator::{Mutator, mutator};
