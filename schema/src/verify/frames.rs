//! The contract of `fence-frame`:
//!
//! - every function has a row in `callers` and in `reach`, and every id is in range;
//! - following callers ends, and following a chain ends at a root;
//! - a step leads only to an earlier one, and only if its use has its home at the caller;
//! - findings are sorted by kind, and a `falloc` or an `fkeep` is in frame code.

use super::ast::span;
use super::{Verdict, each, require, row};
use crate::ast::{Ast, FuncId};
use crate::frames::{Finding, Frames, Made, Reach, Store, What};
use crate::placement::{Home, Placements};
use crate::table::Id;

pub fn frames(ast: &Ast, placements: &Placements, frames: &Frames) -> Verdict {
    require(frames.callers.len() == ast.funcs.len(), "not every function has a caller row")?;
    require(frames.reach.len() == ast.funcs.len(), "not every function has a reach row")?;
    each("caller", &frames.callers.rows, |_, caller| caller.some().map_or(Ok(()), |id| row(&ast.funcs, id).map(drop)))?;
    each("reach", &frames.reach.rows, |_, &reach| match reach {
        Reach::From { caller, at } => {
            require(*row(&frames.reach, caller)? != Reach::Outside, "its caller is not frame code").and(span(ast, at))
        }
        Reach::Root | Reach::Outside => Ok(()),
    })?;
    require(ends(ast, |func| frames.callers[func].some()), "the callers form a cycle")?;
    let link = |func| if let Reach::From { caller, .. } = frames.reach[func] { Some(caller) } else { None };
    require(ends(ast, link), "a chain forms a cycle")?;
    each("step", &frames.steps.rows, |index, step| {
        let at_caller = matches!(row(&placements.built.uses, step.used)?.home, Home::Caller(_));
        require(step.next.some().is_none_or(|next| at_caller && next.index() < index), "it leads the wrong way")
    })?;
    each("site", &frames.sites, |_, site| {
        row(&row(&ast.bodies, site.func)?.code, site.inst)?;
        row(&frames.steps, site.step)?;
        check_made(ast, site.made)
    })?;
    require(frames.findings.is_sorted_by_key(Finding::kind), "the findings are not sorted")?;
    each("finding", &frames.findings, |_, finding| check_finding(ast, frames, finding))
}

/// Whether following `next` from every function comes to an end.
fn ends(ast: &Ast, next: impl Fn(FuncId) -> Option<FuncId>) -> bool {
    let mut first_met_from = vec![FuncId::NONE; ast.funcs.len()];
    ast.funcs.ids().all(|start| {
        for func in std::iter::successors(Some(start), |&func| next(func)) {
            match first_met_from[func.index()].some() {
                Some(walk) => return walk != start,
                None => first_met_from[func.index()] = start,
            }
        }
        true
    })
}

fn check_made(ast: &Ast, made: Made) -> Verdict {
    match made {
        Made::New(shape) => row(&ast.shapes, shape).map(drop),
        Made::Zeros(element) => row(&ast.types, element).map(drop),
        _ => Ok(()),
    }
}

fn check_finding(ast: &Ast, frames: &Frames, finding: &Finding) -> Verdict {
    let in_frame = require(*row(&frames.reach, finding.func)? != Reach::Outside, "it is not in frame code");
    span(ast, finding.span)?;
    match finding.what {
        What::Alloc(made) | What::Keep(made, Store::Unknown) => check_made(ast, made).and(in_frame),
        What::Keep(made, Store::At(store)) => check_made(ast, made).and(span(ast, store)).and(in_frame),
        What::Birth(made) => check_made(ast, made),
        What::Drop { kind, bound } => {
            if let Some(local) = bound.some() {
                row(&ast.names, row(&ast.bodies[finding.func].locals, local)?.name)?;
            }
            row(&ast.names, kind).map(drop)
        }
        What::Leak { field, released } => row(&ast.fields, field).and(row(&ast.names, released)).map(drop),
    }
}
