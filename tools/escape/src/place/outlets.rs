//! Gives an *outlet* to each use that reaches the caller, and finds those that the caller can lend stack for.
//!
//! Each use gets its own where that is possible. Uses of one type share where there are too many, and where the summary
//! is shared between several analyses. One loan then serves them all if each is *final*: the last thing that its call makes
//! for the caller, as each arm's result is in an interpreter.

use fence_schema::ast::{Ast, Body, Op, ShapeId};
use fence_schema::placement::Outlet;
use fence_schema::table::{Id, Table};

use super::flow::{Flow, Made, MadeId};
use super::outline::Outline;
use super::reasons::Reasons;
use super::summary::Summary;

/// How far past a use its `Return` is looked for, in instructions.
const MOST_BEFORE_RETURN: usize = 64;

pub struct Outflow<'a> {
    pub ast: &'a Ast,
    pub body: &'a Body,
    pub outline: &'a Outline,
    pub flow: &'a Flow,
    pub reasons: &'a Reasons,
}

impl Outflow<'_> {
    /// Gives no outlet to the uses past `limit`.
    pub fn assign(&self, summary: &mut Summary, shared: bool, limit: usize) -> Table<MadeId, Option<u8>> {
        let by_type = shared || self.flow.made.rows.iter().filter(|made| self.reaches_caller(made)).count() > limit;
        if !shared {
            summary.outlets.clear();
            summary.not_final = 0;
        }
        let assign = |(id, made): (MadeId, &Made)| {
            let known = summary.outlets.iter().position(|outlet| by_type && outlet.ty == made.what.ty);
            let index = known.unwrap_or(summary.outlets.len());
            if index >= limit || !self.reaches_caller(made) {
                return None;
            }
            let (shape, is_final) = (if by_type { ShapeId::NONE } else { made.what.shape }, self.is_final(id));
            summary.outlets.extend(known.is_none().then_some(Outlet { shape, ..made.what }));
            let is_alone = match by_type {
                true => is_final && !self.ast.shapes_of(made.what.ty).is_empty(),
                false => is_final || self.outline.nesting[made.inst].turn.some().is_none(),
            };
            summary.outlets[index].lendable &= is_alone && made.what.lendable;
            summary.not_final |= u32::from(!is_final) << index;
            Some(index as u8)
        };
        self.flow.made.iter().map(assign).collect()
    }

    fn reaches_caller(&self, made: &Made) -> bool {
        self.reasons.outlet[made.node].is_some()
    }

    /// Of all the final uses, a call makes at most one object.
    fn is_final(&self, id: MadeId) -> bool {
        let (made, nesting) = (&self.flow.made[id], &self.outline.nesting);
        let after = self.body.code.iter().skip(made.inst.index() + 1).take(MOST_BEFORE_RETURN);
        let mut ends = after.filter(|&(at, inst)| match inst.op {
            Op::Break(target) => target < made.inst,
            Op::Return(_) | Op::Else | Op::End => nesting[at].depth == nesting[made.inst].depth,
            _ => false,
        });
        let Some((end, _)) = ends.next().filter(|(_, inst)| matches!(inst.op, Op::Return(_))) else { return false };
        let mut later = self.flow.made.rows[id.index()..].iter().take_while(|other| other.inst < end);
        made.may_be_final && !later.any(|other| other.inst != made.inst && self.reaches_caller(other))
    }
}
