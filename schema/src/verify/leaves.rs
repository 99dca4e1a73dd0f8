//! The rule for `leaves`: no path to an instruction that passes on has done what it could not do again, and the copy
//! has no safepoint.

use crate::ast::*;
use crate::facts::{Fact, Facts};
use crate::placement::Plan;
use crate::table::{Table, rows_at};

/// The worst of the paths to an instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Paths {
    None,
    Repeatable,
    Changed,
}

pub fn passes_on_in_time(ast: &Ast, plan: &Plan, facts: &Facts, func: FuncId) -> bool {
    let (body, notes) = (&ast.bodies[func], facts.notes_of(func));
    // For each construct, the paths that leave it. For each that is open, its opener and the paths that pass its arm by.
    let (mut leaving, mut open) = (Table::<Value, Paths>::filled(body.code.len(), Paths::None), Vec::new());
    let mut paths = Paths::Repeatable;
    for (at, inst) in body.code.iter() {
        if rows_at(notes, at, |note| note.inst).iter().any(|note| note.fact == Fact::PassesOn) {
            if paths == Paths::Changed || matches!(inst.op, Op::Else | Op::End) {
                return false;
            }
            paths = Paths::None;
        }
        if paths != Paths::None && !rows_at(plan.safepoints_of(func), at, |point| point.inst).is_empty() {
            return false;
        }
        if paths != Paths::None && !ast.is_repeatable(inst.op) {
            paths = Paths::Changed;
        }
        match (inst.op, open.last_mut()) {
            (Op::If(_), _) => open.push((at, paths)),
            (op, _) if op.opens() => open.push((at, Paths::None)),
            (Op::Else, Some((opener, passing))) => {
                leaving[*opener] = leaving[*opener].max(paths);
                paths = std::mem::replace(passing, Paths::None);
            }
            (Op::End, Some(&mut (opener, passing))) => {
                paths = paths.max(passing).max(leaving[opener]);
                open.pop();
            }
            (Op::Break(target), _) => leaving[target] = leaving[target].max(std::mem::replace(&mut paths, Paths::None)),
            (Op::Return(_) | Op::Unreachable, _) => paths = Paths::None,
            _ => {}
        }
    }
    true
}
