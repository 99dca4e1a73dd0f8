//! Tells which functions are too big to optimise in good time.

use fence_schema::ast::*;

/// Past these, LLVM's optimiser takes time that grows faster than the function.
const MOST_OPTIMISED_INSTRUCTIONS: usize = 16_000;
const MOST_OPTIMISED_LOOP_DEPTH: usize = 32;

pub fn is_outsized(body: &Body) -> bool {
    let (mut work, mut open, mut loops) = (0, Vec::new(), 0);
    body.code.rows.iter().any(|inst| {
        // A constant costs nothing until it is used, but each other part or element is a store.
        let operands = body
            .values(inst.op.run())
            .iter()
            .filter(|&&value| !matches!(body.code[value].op, Op::Const(..) | Op::Literal(_)));
        work += usize::from(!matches!(inst.op, Op::Const(..) | Op::Literal(_) | Op::Get(_) | Op::End))
            + 4 * operands.count().saturating_sub(16);
        open.extend(inst.op.opens().then_some(inst.op.loops()));
        loops += usize::from(inst.op.loops());
        loops -= usize::from(open.pop_if(|_| inst.op == Op::End) == Some(true));
        work > MOST_OPTIMISED_INSTRUCTIONS || loops > MOST_OPTIMISED_LOOP_DEPTH
    })
}
