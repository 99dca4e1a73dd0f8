//! The contract of `fence-frame`:
//!
//! - every function has a row in `reach`, and every id is in range;
//! - calls are sorted, and following a chain ends at a root;
//! - a step leads only to an earlier one, and only if its use has its home at the caller;
//! - findings are sorted by kind, and a `falloc`, `fkeep` or `fgrow` is in frame code.

use super::ast::span;
use super::rules::{Verdict, each, require, row};
use crate::ast::{Ast, FuncId};
use crate::frames::{Finding, Frames, Holder, MOST_TAG, Made, Reach, Store, What};
use crate::placement::{Home, Placements};
use crate::table::Id;

pub fn frames(ast: &Ast, placements: &Placements, frames: &Frames) -> Verdict {
    require(frames.reach.len() == ast.funcs.len(), "not every function has a reach row")?;
    each("call", &frames.calls, |_, call| row(&ast.funcs, call.caller).and(row(&ast.funcs, call.callee)).map(drop))?;
    require(frames.calls.iter().all(|call| call.tag <= MOST_TAG), "a tag is too big")?;
    require(frames.calls.is_sorted_by_key(|call| (call.caller, call.callee)), "the calls are not sorted")?;
    each("limit", &frames.limits, |_, limit| check_holder(ast, limit.holder))?;
    each("reach", &frames.reach.rows, |_, &reach| match reach {
        Reach::From { caller, at } => {
            require(*row(&frames.reach, caller)? != Reach::Outside, "its caller is not frame code").and(span(ast, at))
        }
        Reach::Root | Reach::Outside => Ok(()),
    })?;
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

fn check_holder(ast: &Ast, holder: Holder) -> Verdict {
    match holder {
        Holder::Field(field) => row(&ast.fields, field).map(drop),
        Holder::Global(global) => row(&ast.globals, global).map(drop),
        Holder::Model(column) => row(&ast.columns, column).map(drop),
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
        What::Grow(_, holder) => check_holder(ast, holder).and(in_frame),
        What::Leak { field, released } => row(&ast.fields, field).and(row(&ast.names, released)).map(drop),
    }
}
