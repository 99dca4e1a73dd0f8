//! The code builder.

pub mod builder;
pub mod decimal;
pub mod literals;
pub mod parts;
