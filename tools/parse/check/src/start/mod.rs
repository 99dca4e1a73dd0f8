//! Setting a program up, and its `main`.

pub mod early_reads;
pub mod main;
pub mod setup_order;
