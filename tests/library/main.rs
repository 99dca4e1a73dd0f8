//! The standard library and its natives, saved games, and the window.

#[path = "../common/mod.rs"]
pub mod common;

mod edges;
mod engine;
mod json;
mod machine;
mod methods;
mod natives;
mod programs;
mod save_updates;
mod saves;
mod tiled;
mod window;
mod workers;
