//! Does a stretch of a loop's turns by its formula, from the top of an ordinary turn.
//!
//! The ordinary code does the turns before the stretch and after it. One of those grows a slice that is full, so that
//! the heap sees the same blocks in every build, and then another stretch begins.

use fence_schema::ast::LocalId;
use fence_schema::facts::Fact;
use fence_schema::formula::{LEAST_STRETCH, Term};
use fence_schema::table::Run;

use super::formula::{Formula, go_on_if};
use super::writer::Writer;
use super::{lists, numbers};
use crate::ir::{Arith, Class, Conversion, Odds, Operation, Test, Ty, Typed};

/// Before a loop. Gives a slot with the turn at which a stretch is next tried.
pub fn prepare<'a>(w: &mut Writer<'a>) -> Option<(LocalId, Run, Typed<'a>)> {
    let (counter, steps) = w.facts().find_map(|fact| match fact {
        Fact::Stretches { counter, steps } => Some((counter, steps)),
        _ => None,
    })?;
    let next_try = w.ir.slot(Ty::I64);
    w.ir.store(Ty::I64.int(i64::MIN), next_try, Class::ANY);
    Some((counter, steps, next_try))
}

pub fn write<'a>(w: &mut Writer<'a>, (counter, steps, next_try): (LocalId, Run, Typed<'a>)) {
    let (mut formula, labels, count) = (Formula::new(w, steps), w.ir.labels(), w.get(counter));
    let (ordinary, now) = (labels.end(), numbers::widen(&mut w.ir, count));
    let wanted = w.ir.load(Ty::I64, next_try, Class::ANY);
    let is_due = w.ir.compare(Test::Ge, now, wanted);
    w.ir.go_on_if(is_due, labels.begin(), ordinary, Odds::Unknown);
    w.ir.store(Ty::I64.int(i64::MAX), next_try, Class::ANY);

    let (mut from, mut until, mut is_long_enough) = (now, Ty::I64.int(i32::MAX), false);
    formula.prepare(w, ordinary, |w, guard, turn| {
        if let Term::From(_) = guard {
            return from = chosen(w, Test::Gt, turn, from);
        }
        until = chosen(w, Test::Lt, turn, until);
        // The first bound is the loop's own, so a short loop pays for no other guard.
        if !std::mem::replace(&mut is_long_enough, true) {
            let least = w.ir.arith_int(Arith::Add, now, LEAST_STRETCH);
            let is_long = w.ir.compare(Test::Ge, until, least);
            go_on_if(w, is_long, ordinary);
        }
    });
    let has_turns = w.ir.compare(Test::Lt, from, until);
    go_on_if(w, has_turns, ordinary);
    w.ir.store(from, next_try, Class::ANY);
    let has_begun = w.ir.compare(Test::Eq, from, now);
    go_on_if(w, has_begun, ordinary);

    let (wanted, mut end, mut pushes) = (w.ir.arith(Arith::Sub, until, now), until, Vec::new());
    for step in formula.steps {
        let Term::Push(list, item) = step.term else { continue };
        let room = lists::reserve(w, formula.type_of(list), formula.values[list], wanted);
        let len = w.ir.operate(Operation::Len, Ty::I32, &[formula.values[list]]);
        let (len, full_at) = (numbers::widen(&mut w.ir, len), w.ir.arith(Arith::Add, now, room));
        end = chosen(w, Test::Lt, full_at, end);
        pushes.push((list, item, w.ir.arith(Arith::Sub, len, now)));
    }
    let (is_cut, has_room) = (w.ir.compare(Test::Lt, end, until), w.ir.compare(Test::Lt, now, end));
    let again = w.ir.select(is_cut, end, Ty::I64.int(i64::MAX));
    w.ir.store(again, next_try, Class::ANY);
    go_on_if(w, has_room, ordinary);

    formula.repeat(w, [now, end], |w, formula, turn| {
        for &(list, item, offset) in &pushes {
            let index = w.ir.arith(Arith::Add, turn, offset);
            formula.set_element(w, list, index, item);
        }
    });
    for (list, _, offset) in pushes {
        let len = w.ir.arith(Arith::Add, end, offset);
        w.ir.perform(Operation::SetLen, &[formula.values[list], len]);
    }
    let count = w.ir.convert(Conversion::Truncate, end, Ty::I32);
    w.set(counter, count);
    w.ir.enter(ordinary);
}

/// `a` if it passes the test against `b`, or else `b`.
fn chosen<'a>(w: &mut Writer<'a>, test: Test, a: Typed<'a>, b: Typed<'a>) -> Typed<'a> {
    let passes = w.ir.compare(test, a, b);
    w.ir.select(passes, a, b)
}
