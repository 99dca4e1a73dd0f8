//! `size_limit`: finds the functions that are too big to optimise in good time, or that run too seldom to repay it.

use fence_schema::ast::*;
use fence_schema::facts::ProgramFacts;

use super::subject::Subject;

/// Past these, LLVM's optimiser takes time that grows faster than the function.
const MOST_OPTIMISED_INSTRUCTIONS: usize = 16_000;
const MOST_OPTIMISED_LOOP_DEPTH: usize = 32;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body) in subject.bodies() {
        let is_too_deep = |(at, inst): (Value, &Inst)| {
            inst.op.loops() && subject.nesting(func).loops_around(at).nth(MOST_OPTIMISED_LOOP_DEPTH - 1).is_some()
        };
        let may_be_huge = body.code.len() + 4 * body.operands.len() > MOST_OPTIMISED_INSTRUCTIONS;
        facts.funcs[func].outsized = subject.ast.funcs[func].role == Role::Once
            || may_be_huge
                && body.code.rows.iter().map(|inst| work(body, inst.op)).sum::<usize>() > MOST_OPTIMISED_INSTRUCTIONS
            || body.code.iter().any(is_too_deep);
    }
}

/// A constant costs nothing until it is used, but each other part or element is a store.
fn work(body: &Body, op: Op) -> usize {
    let is_constant = |op: Op| matches!(op, Op::Const(..) | Op::Literal(_));
    let stored = body.values(op.run()).iter().filter(|&&value| !is_constant(body.code[value].op));
    usize::from(!is_constant(op) && !matches!(op, Op::Get(_) | Op::End)) + 4 * stored.count().saturating_sub(16)
}
