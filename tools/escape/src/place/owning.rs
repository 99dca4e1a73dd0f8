//! Finds the variables that can own their record, so that one carried round a loop still stays on the stack.
//!
//! In `sum = add(sum, v)` the new record is made while the old one is read, so one piece of stack cannot serve both.
//! But if at each assignment the variable is the only reference to either, nothing can tell the record from a copy.
//! Then the variable gets storage of its own, each assignment copies into it, and LLVM keeps the fields in registers.
//!
//! This decides homes, so it reads the solver's graph. `facts::ownership` asks the like of a finished plan.

use fence_schema::ast::*;
use fence_schema::placement::{Home, Use};
use fence_schema::table::Table;

use super::flow::MadeId;
use super::graph::{NodeId, Var};
use super::homes::Solved;

/// Each candidate costs a pass over the function.
const MAX_CANDIDATES: usize = 32;

pub fn find(solved: &Solved, uses: &Table<MadeId, Use>) -> Vec<LocalId> {
    let Solved { cx, func, flow, outline, reasons, .. } = solved;
    let body = &cx.ast.bodies[*func];
    let stacked = |node: NodeId| reasons.made[node].map(|index| &uses[index]).filter(|own| own.home == Home::Stack);
    let candidates = body.locals.iter().filter(|&(local, row)| {
        let members = flow.members(flow.locals[local]);
        let carried = |&node: &NodeId| {
            stacked(node).is_some_and(|own| !outline.nesting.within_turn(outline.lives.locals[local].born, own.inst))
        };
        matches!(cx.ast.types[row.ty], Type::Record(shape) if !cx.ast.holds_references(shape))
            && members.iter().all(|&node| stacked(node).is_some())
            && members.iter().any(carried)
    });
    candidates.take(MAX_CANDIDATES).map(|(local, _)| local).filter(|&local| is_sole_reference(solved, local)).collect()
}

fn is_sole_reference(solved: &Solved, owner: LocalId) -> bool {
    let Solved { cx, func, flow, outline, reasons, .. } = solved;
    let body = &cx.ast.bodies[*func];
    let mut owned = Table::filled(flow.graph.nodes.len(), false);
    flow.members(flow.locals[owner]).iter().for_each(|&node| owned[node] = true);
    let shares = |var: Option<Var>| flow.members(var).iter().any(|&node| owned[node]);
    let is_read = |local: LocalId| outline.lives.locals[local].last > 0;
    if reasons.edges.iter().any(|edge| owned[edge.to])
        || flow.locals.iter().any(|(local, &var)| local != owner && is_read(local) && shares(var))
    {
        return false;
    }
    let mut shared_until = 0;
    body.code.iter().all(|(at, inst)| {
        if shares(flow.values[at]) {
            shared_until = shared_until.max(outline.lives.values[at].last);
        }
        !matches!(inst.op, Op::Declare(local, _) | Op::Set(local, _) if local == owner) || shared_until <= at.get()
    })
}
