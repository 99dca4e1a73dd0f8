//! The contract of `fence-frame`:
//!
//! - every function has a row, and every id is in range.

use super::{Verdict, each, require, row};
use crate::ast::Ast;
use crate::frames::Frames;
use crate::placement::Placements;

pub fn frames(ast: &Ast, _placements: &Placements, frames: &Frames) -> Verdict {
    require(frames.callers.len() == ast.funcs.len(), "not every function has a caller row")?;
    each("caller", &frames.callers.rows, |_, caller| caller.some().map_or(Ok(()), |id| row(&ast.funcs, id).map(drop)))
}
