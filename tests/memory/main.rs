//! Where allocations are placed, what the collector frees, and what the fence and the findings say.

#[path = "../common/mod.rs"]
pub mod common;

mod collector;
mod entities;
mod explain;
mod fence;
mod fence_reports;
mod findings;
mod growth;
mod placement;
