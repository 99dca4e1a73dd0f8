//! Entities and what is done to them by name: the stores, reflection and C callbacks. Beside them are the grid of
//! colliders, and the messages that carry entities to a peer.
//!
//! Invariant: a row never moves and is never freed, and a dead entity has no presence bit in any column.

#![allow(unsafe_code)]

mod claims;
mod colliders;
mod column;
pub mod describe;
mod directory;
mod ending;
mod foreign;
mod population;
mod reflect;
pub mod registered;
pub mod store;
mod wire;

pub use population::{live_entities, model_spawned_by, population};
pub use store::{bytes_per_entity, each_present_row, each_row, each_spawn, release_despawned};
