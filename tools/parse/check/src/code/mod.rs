//! The code builder.

pub mod builder;
pub mod decimal;
pub mod exposure;
pub mod literals;
pub mod parts;
