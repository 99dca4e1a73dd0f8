//! The artifacts that join Fence's stages: their types, their container, and a verifier for each.
//!
//! Invariant: a section that [`container::Reader`] hands out has passed its checksum and its verifier, so a stage may index by
//! any id in it. This crate knows no stage and decides nothing: `analysis` only answers questions about code.

pub mod analysis;
pub mod ast;
pub mod batches;
pub mod container;
pub mod coupling;
pub mod diagnostic;
pub mod facts;
pub mod formula;
pub mod frames;
pub mod meter;
pub mod optimisation;
pub mod options;
pub mod placement;
pub mod stage;
pub mod summary;
pub mod table;
pub mod units;
pub mod verify;
