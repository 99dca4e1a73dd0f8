//! The commands, the stages as a pipe, their artifacts, and the tools around them.

#[path = "../common/mod.rs"]
pub mod common;

mod benches;
mod binary_modules;
mod browser;
mod builds;
mod commands;
mod coupling;
mod crashes;
mod damaged;
mod debugger;
mod dev;
mod editors;
mod fmt;
mod lsp;
mod packages;
mod page;
mod pipeline;
mod report;
mod schema;
mod shipping;
mod wasm;
