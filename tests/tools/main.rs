//! The commands, the stages as a pipe, their artifacts, and the tools around them.

#[path = "../common/mod.rs"]
pub mod common;

mod benches;
mod builds;
mod commands;
mod crashes;
mod damaged;
mod debugger;
mod dev;
mod editors;
mod fmt;
mod lsp;
mod packages;
mod pipeline;
mod report;
mod schema;
mod shipping;
