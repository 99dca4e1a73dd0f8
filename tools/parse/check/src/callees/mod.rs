//! Instances of functions, and calls of them.

pub mod functions;
pub mod instances;
pub mod library;
pub mod overloads;
pub mod values;
