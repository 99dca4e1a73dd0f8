//! The rule for `steady_calls`: the call is in the loop. What is passed over with it only reads and makes things, gives
//! nothing else a value, and is given nothing by a variable that the loop assigns.

use crate::analysis::Nesting;
use crate::ast::*;
use crate::table::Id;

pub fn is_steady(ast: &Ast, body: &Body, opener: Value, first: Value, call: Value) -> bool {
    let code = &body.code.rows;
    if !code[opener.index()].op.loops() {
        return false;
    }
    let end = Nesting::new(code)[opener].end;
    if !(opener < first && first <= call && call < end && matches!(code[call.index()].op, Op::Call(..))) {
        return false;
    }
    let turn = &code[opener.index()..end.index()];
    let is_part = |inst: &Inst| match inst.op {
        Op::Get(local) => {
            !turn.iter().any(|inst| matches!(inst.op, Op::Set(own, _) | Op::Declare(own, _) if own == local))
        }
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
