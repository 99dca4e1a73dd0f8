//! The language, its modules and game sugar, and the errors and limits of the front end.

#[path = "../common/mod.rs"]
pub mod common;

mod actions;
mod compat;
mod components;
mod game;
mod limits;
mod map_tables;
mod modules;
mod registries;
mod rules;
mod text_keys;
mod variants;
