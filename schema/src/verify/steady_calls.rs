//! The rule for `steady_calls`: the call is in the loop. What is passed over with it only reads and makes things, gives
//! nothing else a value, and reads no variable that the loop assigns without unsettling it. Its keys, and what
//! unsettles it, are in the loop too.

use crate::analysis::Nesting;
use crate::ast::*;
use crate::facts::{Fact, Note};
use crate::table::Id;

pub fn is_steady(ast: &Ast, body: &Body, notes: &[Note], opener: Value, first: Value, call: Value) -> bool {
    let code = &body.code.rows;
    if !code[opener.index()].op.loops() {
        return false;
    }
    let nesting = Nesting::new(code);
    let end = nesting[opener].end;
    if !(opener < first && first <= call && call < end && matches!(code[call.index()].op, Op::Call(..))) {
        return false;
    }
    let unsettles = |at: Value| notes.iter().any(|note| note.inst == at && note.fact == Fact::Unsettles(first));
    let changes_unseen = |local: LocalId, at: Value| {
        matches!(body.code[at].op, Op::Set(own, _) | Op::Declare(own, _) if own == local)
            && !nesting.loops_around(at).chain([at]).any(unsettles)
    };
    let is_part = |inst: &Inst| match inst.op {
        Op::Get(local) => !(opener.get()..end.get()).any(|at| changes_unseen(local, Value::of(at))),
        Op::CallNative(native, _) => {
            ast.natives[native].drafts || matches!(ast.natives[native].effect, Effect::Pure | Effect::Reads)
        }
        op => inst.ty != TypeId::VOID && !op.is_control() && !matches!(op, Op::CallValue(_)),
    };
    let mut is_used_later = false;
    for inst in &code[call.index() + 1..end.index()] {
        inst.op.each_operand(&body.operands, |read| is_used_later |= (first..call).contains(&read));
    }
    code[first.index()..=call.index()].iter().all(is_part) && !is_used_later
}

/// Whether a steady call starts at `first`, and its loop has this instruction.
pub fn is_in_loop(body: &Body, notes: &[Note], at: Value, first: Value) -> bool {
    let own = notes.iter().find(|note| matches!(note.fact, Fact::Steady { first: own, .. } if own == first));
    own.is_some_and(|own| Nesting::new(&body.code.rows).loops_around(at).any(|opener| opener == own.inst))
}

/// The type of the steady call that starts at `first`, if it has no key and its loop has begun by this one.
pub fn lone_result(body: &Body, notes: &[Note], opener: Value, first: Value) -> Option<TypeId> {
    let call = notes.iter().find_map(|note| match note.fact {
        Fact::Steady { first: own, call } if own == first && note.inst <= opener && opener < first => Some(call),
        _ => None,
    });
    let has_key = notes.iter().any(|note| note.fact == Fact::KeyOf(first));
    body.code.get(call.filter(|_| !has_key)?).map(|inst| inst.ty)
}
