//! `recursion`: finds the functions that can keep their depth in a register, and how much of a small one needs no call.

use fence_schema::analysis::Nesting;
use fence_schema::ast::*;
use fence_schema::facts::{Fact, MAX_UNROLLED, ProgramFacts};
use fence_schema::table::Id;

use super::subject::Subject;

/// In instructions, of all the copies together.
const MOST_UNROLLED: usize = 280;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body) in subject.bodies().filter(|&(func, _)| subject.plan.funcs[func].recursive) {
        let own = &mut facts.funcs[func];
        own.counts = !own.appends && !own.outsized && subject.ast.funcs[func].closure.some().is_none();
        let levels = if own.counts { unrolled_levels(body, func) } else { 0 };
        own.unrolled = levels;
        if levels > 0
            && let Some((test, when)) = base_case(body, subject.nesting(func), func)
        {
            let early = body.code.iter().take(test.index()).filter(|(_, inst)| only_reads(body, inst.op));
            early.for_each(|(at, _)| facts.note(func, at, Fact::Early));
            facts.note(func, test, Fact::BaseCase(when));
        }
    }
}

fn own_calls(code: &[Inst], func: FuncId) -> usize {
    code.iter().filter(|inst| matches!(inst.op, Op::Call(callee, _) if callee == func)).count()
}

/// How many levels of a function's calls of itself can be copied into it, and keep it small.
fn unrolled_levels(body: &Body, func: FuncId) -> u8 {
    let code = &body.code.rows;
    match own_calls(code, func) {
        0 => 0,
        calls if code.len().saturating_mul(1 + calls + calls * calls) <= MOST_UNROLLED => MAX_UNROLLED,
        calls => (code.len() * (1 + calls) <= MOST_UNROLLED).into(),
    }
}

/// The function's first `If`, where that alone decides whether it calls itself, and what its test gives when it does not.
fn base_case(body: &Body, nesting: &Nesting, func: FuncId) -> Option<(Value, bool)> {
    let code = &body.code.rows[..];
    let (at, first) = body.code.iter().find(|(_, inst)| !only_reads(body, inst.op) && !only_builds(body, inst.op))?;
    let Op::If(_) = first.op else { return None };
    let end = nesting.end_of_arm(code, at).index();
    let (arm, rest) = (&code[at.index() + 1..end], &code[end..]);
    let returns = arm.last().is_some_and(|inst| matches!(inst.op, Op::Return(_)));
    let when = match (own_calls(arm, func), own_calls(rest, func)) {
        (0, 1..) if returns => true,
        (1.., 0) => false,
        _ => return None,
    };
    Some((at, when))
}

/// Whether the instruction can run early: it changes nothing, and needs nothing that `only_builds` makes.
fn only_reads(body: &Body, op: Op) -> bool {
    let mut is_early = match op {
        Op::Get(local) => !body.code.rows.iter().any(|inst| matches!(inst.op, Op::Declare(own, _) if own == local)),
        _ => matches!(op, Op::Const(..) | Op::Unary(..) | Op::Binary(..) | Op::Field(..) | Op::Len(_) | Op::Index(..)),
    };
    op.each_operand(&body.operands, |value| is_early &= !matches!(body.code[value].op, Op::New(..)));
    is_early
}

/// Whether the instruction cannot fail, and touches only what the function has made.
fn only_builds(body: &Body, op: Op) -> bool {
    match op {
        Op::SetField(record, ..) => matches!(body.code[record].op, Op::New(..)),
        _ => matches!(op, Op::New(..) | Op::Declare(..)),
    }
}
