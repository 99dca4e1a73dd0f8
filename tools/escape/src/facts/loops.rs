//! `rolled_loops` and `late_polls`.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::table::Id;

use super::subject::Subject;

/// Unrolling costs build time, so it is kept for the loops that count through a slice, and are not copied for each call.
pub fn find_rolled(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body) in subject.bodies() {
        for (at, _) in body.code.iter().filter(|(_, inst)| inst.op == Op::Loop) {
            let mut test = body.code.rows[at.index() + 1..].iter().take_while(|inst| !inst.op.opens());
            if subject.ast.funcs[func].inlining == Inlining::Wanted || !test.any(|inst| matches!(inst.op, Op::Len(_))) {
                facts.note(func, at, Fact::Rolled);
            }
        }
    }
}

/// The plan has placed these polls, since they decide which stores need a barrier.
pub fn find_late_polls(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body) in subject.bodies() {
        for at in subject.plan.safepoints_of(func).iter().filter(|point| point.poll).map(|point| point.inst) {
            let follows_jump = body.code.rows[..at.index()].last().is_some_and(|before| before.op.is_control());
            if follows_jump && !body.code[at].op.loops() && subject.nesting(func)[at].turn != Value::NONE {
                facts.note(func, at, Fact::PollsLate);
            }
        }
    }
}
