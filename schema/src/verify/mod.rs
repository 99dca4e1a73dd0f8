//! Each stage's contract. A verifier opens with its rules, and names the row that broke one.

mod ast;
mod batches;
mod code;
mod facts;
mod formula;
mod frames;
mod growing_text;
mod leaves;
mod lifetimes;
mod notes;
mod placement;
mod queries;
mod rewinds;
mod rules;
mod steady_calls;

pub use ast::ast;
pub use facts::facts;
pub use frames::frames;
pub use placement::placements;
pub use rules::{Broken, Verdict};

use crate::units::Units;

pub fn units(units: &Units) -> Verdict {
    rules::require(!units.units.is_empty(), "there is no unit")
}
