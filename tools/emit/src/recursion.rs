//! Finds how much of a small recursion can run without a call.

use fence_schema::ast::*;
use fence_schema::table::Id;

/// In instructions, of all the copies together.
const MOST_UNROLLED: usize = 280;

/// The first `If` of a function, where that alone decides whether it calls itself.
#[derive(Clone, Copy)]
pub struct BaseCase {
    pub at: Value,
    pub test: Value,
    /// What the test gives when there is no call.
    pub when: bool,
}

fn own_calls(code: &[Inst], func: FuncId) -> usize {
    code.iter().filter(|inst| matches!(inst.op, Op::Call(callee, _) if callee == func)).count()
}

/// How many levels of its calls of itself can be copied into it, and keep it small.
pub fn unrolled_levels(body: &Body, func: FuncId) -> u32 {
    let code = &body.code.rows;
    match own_calls(code, func) {
        0 => 0,
        calls if code.len().saturating_mul(1 + calls + calls * calls) <= MOST_UNROLLED => 2,
        calls => (code.len() * (1 + calls) <= MOST_UNROLLED).into(),
    }
}

pub fn base_case(body: &Body, func: FuncId) -> Option<BaseCase> {
    let code = &body.code.rows[..];
    let at = code.iter().position(|inst| !only_reads(body, inst.op) && !only_builds(body, inst.op))?;
    let Op::If(test) = code[at].op else { return None };
    let mut depth = 1;
    let arm = code[at + 1..].iter().position(|inst| {
        depth = inst.op.depth_after(depth);
        depth == 0 || depth == 1 && inst.op == Op::Else
    })?;
    let (arm, rest) = code[at + 1..].split_at(arm);
    let returns = arm.last().is_some_and(|inst| matches!(inst.op, Op::Return(_)));
    let when = match (own_calls(arm, func), own_calls(rest, func)) {
        (0, 1..) if returns => true,
        (1.., 0) => false,
        _ => return None,
    };
    Some(BaseCase { at: Value::new(at), test, when })
}

/// Whether it can run early: it changes nothing, and needs nothing that `only_builds` makes.
pub fn only_reads(body: &Body, op: Op) -> bool {
    let mut is_early = match op {
        Op::Get(local) => !body.code.rows.iter().any(|inst| matches!(inst.op, Op::Declare(own, _) if own == local)),
        _ => matches!(op, Op::Const(..) | Op::Unary(..) | Op::Binary(..) | Op::Field(..) | Op::Len(_) | Op::Index(..)),
    };
    op.each_operand(&body.operands, |value| is_early &= !matches!(body.code[value].op, Op::New(..)));
    is_early
}

/// Whether it cannot fail, and touches only what the function has made.
fn only_builds(body: &Body, op: Op) -> bool {
    match op {
        Op::SetField(record, ..) => matches!(body.code[record].op, Op::New(..)),
        _ => matches!(op, Op::New(..) | Op::Declare(..)),
    }
}
