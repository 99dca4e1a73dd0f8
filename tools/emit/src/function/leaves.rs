//! The version of a recursive function that has only its short ways out, and the calls that try it first.
//!
//! That version never collects, so a caller links its GC frame only when the call is passed on.

use fence_schema::ast::FuncId;
use fence_schema::facts::Fact;

use super::debug::UNMERGED;
use super::writer::Writer;
use crate::ir::{Class, Odds, Operand, Ty, Typed};
use crate::program::{PASSED_ON, Version};

/// Before each instruction.
pub fn stop_if_passed_on(w: &mut Writer) {
    if w.version == Version::Leaves && !w.ir.has_ended() && w.has_fact(Fact::PassesOn) {
        w.ir.store(Typed::TRUE, PASSED_ON, Class::ANY);
        w.ir.give_back(w.layout.held(w.func.result).of(Operand::None));
    }
}

/// `args` are those of the counting version.
pub fn call<'a>(w: &mut Writer<'a>, callee: FuncId, args: &[Typed<'a>]) -> Typed<'a> {
    let (program, labels) = (w.program, w.ir.labels());
    let result = w.layout.held(w.ast.funcs[callee].result);
    let (passed_on, given) = (w.ir.slot(Ty::I1), (result != Ty::Void).then(|| w.ir.slot(result)));
    let call = |w: &mut Writer<'a>, version: Version, args: &[Typed<'a>], hint: &str| {
        let returned = w.ir.call_with(result, program.symbol(callee, version), args, format_args!("{hint}{UNMERGED}"));
        given.into_iter().for_each(|slot| w.ir.store(returned, slot, Class::ANY));
        Typed::NONE
    };
    w.ir.store(Typed::FALSE, passed_on, Class::ANY);
    let hint = if program.facts.funcs[w.id].outsized { "" } else { " alwaysinline" };
    call(w, Version::Leaves, &[args, &[passed_on]].concat(), hint);
    let is_passed_on = w.ir.load(Ty::I1, passed_on, Class::ANY);
    w.ir.go_on_if(is_passed_on, labels.begin(), labels.end(), Odds::Unknown);
    w.keeping_roots(|w| call(w, Version::Counting, args, ""));
    w.ir.enter(labels.end());
    given.map_or(Typed::NONE, |slot| w.ir.load(result, slot, Class::ANY))
}
