//! Reads Ludic source, checks it, and lowers it to the small typed core of `fence_schema::ast`.
//!
//! Invariant: a program that this crate accepts passes `fence_schema::verify::ast`, and any other input gives located
//! errors. It knows nothing of placement or of LLVM.

mod check;
pub mod depfile;
mod game;
mod late_closures;
pub mod limits;
pub mod load;
pub mod modules;
pub mod syntax;

pub use check::{check, diagnose};
