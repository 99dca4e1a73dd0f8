//! The commands: each is its arguments, and a `run`.

pub mod about;
pub mod clean;
pub mod compile;
pub mod dev;
pub mod fmt;
pub mod inspect;
pub mod libraries;
pub mod link;
pub mod lsp;
pub mod new;
pub mod packages;
pub mod schema;
pub mod scripts;
pub mod ship;
pub mod test;
