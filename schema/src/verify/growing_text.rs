//! The rule for `growing_text`: the `Text` starts with what the variable holds now, and is then assigned to it. It is
//! settled before any frame ends. Each read of the variable either settles its string, or is only looked at, here or by a call.

use crate::ast::*;
use crate::facts::{Fact, Facts};
use crate::placement::{Plan, Root};
use crate::table::{Id, rows_at};

pub fn grows(plan: &Plan, facts: &Facts, func: FuncId, body: &Body, at: Value, local: LocalId) -> bool {
    let Op::Text { parts, .. } = body.code[at].op else { return false };
    let (Some(&first), notes) = (body.values(parts).first(), facts.notes_of(func)) else { return false };
    let is_read = |value: Value| body.code[value].op == Op::Get(local);
    let is_current = !body.code.rows[first.index()..at.index()]
        .iter()
        .any(|inst| matches!(inst.op, Op::Set(own, _) if own == local));
    let has = |at: Value, fact: Fact| rows_at(notes, at, |note| note.inst).iter().any(|note| note.fact == fact);
    let settles = |read: Value| has(read, Fact::Settles);
    let mut is_alone = true;
    for (user, inst) in body.code.iter() {
        let calls = matches!(inst.op, Op::Call(..) | Op::CallNative(..));
        inst.op.each_operand(&body.operands, |value| {
            let looks = inst.op.only_looks() || calls && has(value, Fact::Lent);
            is_alone &=
                if value == at { user.get() == at.get() + 1 } else { !is_read(value) || looks || settles(value) }
        });
    }
    let is_assigned = body.code.get(Value::of(at.get() + 1)).is_some_and(|next| next.op == Op::Set(local, at));
    let stays_in_frame = plan
        .marks_of(func, body)
        .all(|(mark, held)| !held.contains(&Root::Local(local)) || has(mark, Fact::SettlesFirst(local)));
    is_read(first) && is_current && is_assigned && is_alone && stays_in_frame && !facts.c_strings
}
