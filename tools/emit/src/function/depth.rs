//! Counts how deep recursive calls nest, so that a recursion overflows at the same call in every build.
//!
//! The count lives in the runtime's context. Functions that count hand it to each other as an argument, and store it only
//! before a call of other code. An unrolled function checks once that there is room for all of its copies.

use fence_schema::ast::{Effect, Op};

use super::writer::Writer;
use crate::ir::{Arith, Odds, Operation, Ty, Typed};
use crate::program::{CALLS_LEFT, Version};

pub fn enter(w: &mut Writer) {
    let levels = w.program.facts.funcs[w.id].unrolled;
    if w.version == Version::Counting && levels > 0 {
        let ([origin, line], labels) = (w.here(), w.ir.labels());
        let has_room = w.ir.operate(Operation::MayNest, Ty::I1, &[CALLS_LEFT, Ty::I64.int(levels), origin, line]);
        w.ir.go_on_unless(has_room, labels.end(), labels.begin(), Odds::Likely);
        pass_on(w, Version::Careful, " cold noinline");
        w.ir.label(labels.end());
    } else if !w.version.takes_count() && w.program.may_recur(w.id) {
        let here = w.here();
        w.ir.perform(Operation::CheckStack, &here);
    }
}

/// Has a version that takes the count do this call, and returns its result.
pub fn pass_on(w: &mut Writer, version: Version, attributes: &str) {
    let (name, mut args) = (w.program.symbol(w.id, version), w.program.signature(w.id, version));
    let left = calls_left(w);
    args.pop();
    args.push(left);
    let result = w.ir.at_no_line(|ir| ir.call_with(w.layout.held(w.func.result), name, &args, attributes));
    restore(w, left);
    w.ir.give_back(result);
}

fn calls_left(w: &mut Writer) -> Typed<'static> {
    if w.version.takes_count() { CALLS_LEFT } else { w.ir.operate(Operation::CallsLeft, Ty::I64, &[]) }
}

/// Puts the count in the context, for code that is not given it.
pub fn publish(w: &mut Writer) {
    if w.version.takes_count() {
        w.ir.perform(Operation::SetCallsLeft, &[CALLS_LEFT]);
    }
}

/// A callee may leave any count in the context, which matters only to code that reads it from there.
fn restore(w: &mut Writer, left: Typed) {
    if !w.version.takes_count() {
        w.ir.perform(Operation::SetCallsLeft, &[left]);
    }
}

/// Writes this instruction's call of a `version`, and counts it if it may be a step of a recursion. `call` is given the
/// last argument, if that version takes the count.
pub fn counted<'a>(
    w: &mut Writer<'a>,
    version: Version,
    call: impl FnOnce(&mut Writer<'a>, Option<Typed<'a>>) -> Typed<'a>,
) -> Typed<'a> {
    if version.is_copy() {
        let fewer = w.ir.arith_int(Arith::Add, CALLS_LEFT, -1);
        return call(w, Some(fewer));
    }
    let (funcs, op) = (&w.program.plan.funcs, w.body.code[w.at].op);
    let may_come_back = match op {
        Op::Call(callee, _) => funcs[callee].recursive,
        Op::CallNative(native, _) => w.ast.natives[native].effect == Effect::Reenters,
        _ => true,
    };
    if !funcs[w.id].recursive || !may_come_back {
        if matches!(op, Op::Call(..)) {
            publish(w);
        }
        return call(w, None);
    }
    let (left, [origin, line]) = (calls_left(w), w.here());
    let fewer = w.ir.operate(Operation::Descend, Ty::I64, &[left, origin, line]);
    if !version.takes_count() {
        w.ir.perform(Operation::SetCallsLeft, &[fewer]);
    }
    let result = call(w, version.takes_count().then_some(fewer));
    restore(w, left);
    result
}
