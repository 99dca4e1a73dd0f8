//! The rules for operands that have been evaluated.

pub mod convert;
pub mod objects;
pub mod operators;
