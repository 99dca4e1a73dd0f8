//! Counts how deep recursive calls nest, so that a recursion overflows at the same call in every build.
//!
//! The count lives in the runtime's context. An unrolled function checks once that there is room for all of its copies,
//! hands them the count as an argument, and stores it only before a real call and as it returns.

use fence_schema::ast::{Effect, Op};

use super::writer::Writer;
use crate::ir::{Odds, Operation, Test, Ty, Typed};
use crate::program::{CALLS_LEFT, Version};

pub fn enter(w: &mut Writer) {
    let levels = w.program.facts.funcs[w.id].unrolled;
    match w.version {
        Version::Unrolled(_) | Version::Base => w.calls_left = Some(CALLS_LEFT),
        Version::Plain if levels > 0 => {
            let (left, labels) = (w.ir.operate(Operation::CallsLeft, Ty::I64, &[]), w.ir.labels());
            let has_room = w.ir.compare(Test::Below, Ty::I64.int(levels), left);
            w.ir.go_on_unless(has_room, labels.end(), labels.begin(), Odds::Likely);
            pass_on(w, Version::Careful, " cold noinline");
            w.ir.label(labels.end());
            w.calls_left = Some(left);
        }
        _ => {}
    }
}

/// Has another version of the function do this call, and returns its result.
pub fn pass_on(w: &mut Writer, version: Version, attributes: &str) {
    publish(w);
    let (name, args) = (w.program.symbol(w.id, version), w.program.signature(w.id, version));
    let result = w.ir.at_no_line(|ir| ir.call_with(w.layout.held(w.func.result), name, &args, attributes));
    w.ir.give_back(result);
}

/// Brings the context's count up to date, if this function carries its own.
pub fn publish(w: &mut Writer) {
    if let Some(left) = w.calls_left {
        w.ir.perform(Operation::SetCallsLeft, &[left]);
    }
}

/// Writes this instruction's call, which is not of an unrolled copy, and counts it if it may be a step of a recursion.
pub fn counted<'a>(w: &mut Writer<'a>, call: impl FnOnce(&mut Writer<'a>) -> Typed<'a>) -> Typed<'a> {
    let funcs = &w.program.plan.funcs;
    let may_come_back = match w.body.code[w.at].op {
        Op::Call(callee, _) => funcs[callee].recursive,
        Op::CallNative(native, _) => w.ast.natives[native].effect == Effect::Reenters,
        _ => true,
    };
    if !funcs[w.id].recursive || !may_come_back {
        publish(w);
        return call(w);
    }
    let left = w.calls_left.unwrap_or_else(|| w.ir.operate(Operation::CallsLeft, Ty::I64, &[]));
    let [origin, line] = w.here();
    let fewer = w.ir.operate(Operation::Descend, Ty::I64, &[left, origin, line]);
    w.ir.perform(Operation::SetCallsLeft, &[fewer]);
    let result = call(w);
    if w.calls_left.is_none() {
        w.ir.perform(Operation::SetCallsLeft, &[left]);
    }
    result
}
