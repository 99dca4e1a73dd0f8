//! A call that gives the same in every turn of a loop runs when it is first reached, and is then passed over.

use fence_schema::facts::Fact;

use super::flow::SteadyCall;
use super::writer::Writer;
use crate::ir::{Class, Odds, Ty, Typed};

/// Before a loop or query, none of its calls has run.
pub fn forget(w: &mut Writer) {
    for fact in w.facts() {
        let Fact::Steady { first, call } = fact else { continue };
        let (is_known, result) = (w.ir.slot(Ty::I1), w.ir.slot(w.layout.held(w.type_of(call))));
        w.ir.store(Typed::FALSE, is_known, Class::ANY);
        w.steady.insert(first, SteadyCall { call, is_known, result });
    }
}

/// Writes an instruction, which may be the first or the last of those that are passed over.
pub fn unless_known<'a>(w: &mut Writer<'a>, write: impl FnOnce(&mut Writer<'a>) -> Typed<'a>) -> Typed<'a> {
    if let Some(&own) = w.steady.get(&w.at) {
        let (is_known, labels) = (w.ir.load(Ty::I1, own.is_known, Class::ANY), w.ir.labels());
        w.ir.go_on_unless(is_known, labels.end(), labels.begin(), Odds::Likely);
        w.flow.passed_over = Some((own, labels.end()));
    }
    let (at, value) = (w.at, write(w));
    let Some((own, end)) = w.flow.passed_over.take_if(|(own, _)| own.call == at) else { return value };
    w.ir.store(value, own.result, Class::ANY);
    w.ir.store(Typed::TRUE, own.is_known, Class::ANY);
    w.ir.enter(end);
    w.ir.load(w.layout.held(w.type_of(at)), own.result, Class::ANY)
}
