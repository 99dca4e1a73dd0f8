//! The commands: each is its arguments, and a `run`.

pub mod compile;
pub mod link;
