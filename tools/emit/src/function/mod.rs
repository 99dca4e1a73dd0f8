//! Writes one function, in one pass over its instructions.
//!
//! From the bottom up: `flow` and `writer` hold the state; `sites`, `memory`, `locals` and `roots` give the `Writer` the
//! steps that many instructions share; each other file writes one family of instructions; `instruction` picks the family,
//! and `definition` puts a function together.

mod calls;
mod chains;
mod constant_tables;
mod control;
mod coverage;
mod debug;
mod definition;
mod depth;
mod draft;
mod fence;
mod filter;
mod flow;
mod foreign;
mod formula;
mod growing_text;
mod inline_natives;
mod inline_records;
mod instruction;
mod late_strings;
mod leaves;
mod lists;
mod locals;
mod lookups;
mod memory;
mod numbers;
mod objects;
mod packing;
mod query;
mod recycling;
mod rewinds;
mod roots;
mod screen;
mod sites;
mod steady_calls;
mod stretch;
mod text;
mod workers;
mod writer;

pub use self::definition::emit;
