//! Every module-level declaration, and what a name means where it is written. It knows no types.

pub mod builtin;
pub mod declare;
pub mod entries;
pub mod hints;
pub mod namespaces;
pub mod table;
