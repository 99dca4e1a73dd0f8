//! Each stage's contract. A verifier opens with its rules, and names the row that broke one.

mod ast;
mod code;
mod frames;
mod placement;

use std::borrow::Cow;

pub use ast::ast;
pub use frames::frames;
pub use placement::placements;

use crate::table::{ArchivedTable, Id, Run};
use crate::units::Units;

pub type Broken = Cow<'static, str>;
pub type Verdict = Result<(), Broken>;

pub fn units(units: &Units) -> Verdict {
    require(!units.units.is_empty(), "there is no unit")
}

#[inline]
fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule.into()) }
}

#[inline]
fn row<I: Id, T: rkyv::Archive>(table: &ArchivedTable<I, T>, id: I) -> Result<&T::Archived, Broken> {
    table.get(id).ok_or("an id is past the end of its table".into())
}

#[inline]
fn rows<T>(table: &[T], run: Run) -> Result<&[T], Broken> {
    table.get(run.range()).ok_or("a run is past the end of its table".into())
}

/// Checks each row, and names the first that fails.
fn each<T>(what: &str, table: &[T], mut check: impl FnMut(usize, &T) -> Verdict) -> Verdict {
    table
        .iter()
        .enumerate()
        .try_for_each(|(index, row)| check(index, row).map_err(|rule| format!("{what} {index}: {rule}").into()))
}
