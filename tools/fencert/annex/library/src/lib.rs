//! The natives under `BigInt`, `Regex`, `Unicode`, `Crypto` and `Uuid`, each a thin layer over a crate.
//!
//! Invariant: nothing that a program can ask for later is kept here. A number or a pattern lives in the program's own
//! objects, where the collector and the fence see it.

#![allow(unsafe_code)]

mod big;
mod crypto;
mod dialect;
mod machine;
mod regex;
mod unicode;
mod uuid;
