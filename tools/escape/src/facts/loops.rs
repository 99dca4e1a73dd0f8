//! `rolled_loops` and `late_polls`, and how a loop counts.

use fence_schema::ast::*;
use fence_schema::facts::{Count, Fact, ProgramFacts};
use fence_schema::table::Id;

use super::subject::Subject;

/// How a loop counts, if the last thing in its turn adds 1 to a variable.
pub fn count(subject: &Subject, func: FuncId, opener: Value) -> Option<Count> {
    let body = &subject.ast.bodies[func];
    let op = |value: Value| body.code[value].op;
    let Op::Set(counter, value) = body.code.rows[subject.nesting(func)[opener].end.index() - 1].op else { return None };
    let Op::Binary(Binary::Add, before, step) = op(value) else { return None };
    let is_known = |&limit: &Value| limit < opener || matches!(op(limit), Op::Const(..));
    let limit = || end_of_count(body, opener, counter).filter(is_known).unwrap_or(Value::NONE);
    let steps = op(opener) == Op::Loop && op(before) == Op::Get(counter) && op(step).bits() == Some(1);
    steps.then(|| Count { counter, limit: limit() })
}

/// The `int` at which a loop's first test leaves it.
pub fn end_of_count(body: &Body, opener: Value, counter: LocalId) -> Option<Value> {
    let mut jumps = body.code.rows[opener.index() + 1..].iter().filter(|inst| inst.op.is_control());
    let (Op::If(test), Op::Break(left)) = (jumps.next()?.op, jumps.next()?.op) else { return None };
    let Op::Binary(Binary::Ge, count, limit) = body.code[test].op else { return None };
    (left <= opener && body.code[count].op == Op::Get(counter) && body.type_of(limit) == TypeId::INT).then_some(limit)
}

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
