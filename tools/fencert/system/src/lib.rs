//! The operating system, as the rest of the runtime sees it. A new target needs this crate and a platform back end.
//!
//! Invariant: no other layer calls C, opens a file or reads a clock, and nothing here knows what an object is.
//!
//! | part | modules |
//! | --- | --- |
//! | a run | `process`, `stack`, `stop`, `trace`, `clock`, `vectors` |
//! | memory | `pages`, `c`, `global`, `lent` |
//! | input and output | `io`, `files`, `packs`, `reports`, `streams`, `test_saves` |

#![allow(unsafe_code)]

pub mod c;
pub mod clock;
pub mod files;
pub mod global;
pub mod io;
pub mod lent;
mod packs;
pub mod pages;
pub mod process;
pub mod reports;
pub mod stack;
pub mod stop;
mod streams;
pub mod test_saves;
mod trace;
pub mod vectors;

pub use fencert_native::native;
