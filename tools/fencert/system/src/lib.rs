//! The operating system, as the rest of the runtime sees it. A new target needs this crate and a platform back end.
//!
//! Invariant: no other layer calls C, opens a file or reads a clock, and nothing here knows what an object is.
//!
//! | part | modules |
//! | --- | --- |
//! | a run | `process`, `environment`, `stack`, `stop`, `trace`, `clock`, `vectors` |
//! | memory | `pages`, `c`, `global`, `lent` |
//! | input and output | `io`, `files`, `packs`, `reports`, `streams`, `test_saves` |
//!
//! What differs between targets is in `unix` and `web`, which have the same modules.

#![allow(unsafe_code)]

pub mod environment;
pub mod files;
pub mod global;
pub mod lent;
#[cfg_attr(not(target_family = "wasm"), path = "unix/mod.rs")]
#[cfg_attr(target_family = "wasm", path = "web/mod.rs")]
mod os;
mod packs;
pub mod pages;
pub mod process;
pub mod reports;
pub mod stop;
pub mod test_saves;
mod trace;
pub mod vectors;

pub use fencert_native::native;
pub use os::{c, clock, io, stack};
