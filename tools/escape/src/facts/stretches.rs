//! `stretches`: finds the counted loops that can do a stretch of turns with no check, call or branch.
//!
//! In `for x in 0 .. w { push(row, cave[y][x - 1]) }` the row `cave[y]` is loaded once, and its length says for which
//! `x` the index is in range. The other turns, such as those at a grid's edge, run the ordinary code.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::formula::{LEAST_STRETCH, Step, StepId, Term};
use fence_schema::table::{Id, Run, Table};

use super::formula::{Path, Slot, Unfolding};
use super::subject::Subject;
use super::writes::Place;

/// Each pass but the last learns what a turn changes, or what to assume.
const MOST_PASSES: usize = 5;
const MOST_STEPS: usize = 400;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body) in subject.bodies().filter(|_| !subject.ast.raw_memory) {
        let is_plain = !facts.funcs[func].outsized && facts.funcs[func].unrolled == 0;
        for (opener, _) in body.code.iter().filter(|(_, inst)| is_plain && inst.op == Op::Loop) {
            let turn = &body.code.rows[opener.index() + 1..subject.nesting(func)[opener].end.index()];
            let Some(counter) = counter(body, turn).filter(|&own| may_gain(subject.ast, body, turn, own)) else {
                continue;
            };
            let mut unfolding = Unfolding::new(subject, func, opener);
            // A worker may write only what its turn would.
            unfolding.may_rewrite = facts.batches.is_empty();
            if let Some(steps) = formula(&mut unfolding, body, counter) {
                let steps = Run::append(&mut facts.steps, steps.rows);
                facts.note(func, opener, Fact::Stretches { counter, steps });
            }
        }
    }
}

fn counter(body: &Body, turn: &[Inst]) -> Option<LocalId> {
    let Op::Set(counter, next) = turn.last()?.op else { return None };
    (body.type_of(next) == TypeId::INT).then_some(counter)
}

/// A quick look, since most loops are short, allocate, follow references or are plain enough for LLVM.
fn may_gain(ast: &Ast, body: &Body, turn: &[Inst], counter: LocalId) -> bool {
    let is_object = |value: Value| ast.is_reference(body.type_of(value)) && body.type_of(value) != TypeId::STRING;
    let (mut gains, mut has_elements, mut branches) = (false, false, 0);
    for inst in turn {
        match inst.op {
            Op::If(test) if branches == 0 && is_short(body, test) => return false,
            Op::Push { item, .. } if ast.is_reference(body.type_of(item)) => return false,
            Op::Index(_, index) if ast.is_reference(inst.ty) && body.code[index].op == Op::Get(counter) => {
                return false;
            }
            op if ast.is_site(op) => return false,
            Op::Push { .. } => gains = true,
            Op::Index(..) if ast.element(inst.ty).is_some() => gains = true,
            Op::Index(list, _) | Op::SetIndex(list, ..) => has_elements |= is_object(list),
            Op::Call(_, args) if body.values(args).iter().copied().any(is_object) => gains = true,
            Op::If(_) => branches += 1,
            _ => {}
        }
    }
    gains || has_elements && branches > 1
}

/// Whether a loop with this first test is known to have few turns.
fn is_short(body: &Body, test: Value) -> bool {
    matches!(body.code[test].op, Op::Binary(Binary::Ge, _, limit)
        if greatest(body, limit).is_some_and(|most| most < 2 * LEAST_STRETCH))
}

/// The most that an `int` such as `n % 4 + 1` can be.
fn greatest(body: &Body, value: Value) -> Option<i64> {
    let constant = |value: Value| Some(i64::from(body.code[value].op.bits()? as i32));
    let of_term = |term: Value| match body.code[term].op {
        Op::Binary(Binary::And | Binary::Rem, _, mask) => constant(mask).filter(|&mask| mask >= 0),
        _ => constant(term),
    };
    match body.code[value].op {
        Op::Binary(Binary::Add, a, b) => Some(of_term(a)? + of_term(b)?),
        _ => of_term(value),
    }
}

fn formula(unfolding: &mut Unfolding, body: &Body, counter: LocalId) -> Option<Table<StepId, Step>> {
    for _ in 0..MOST_PASSES {
        let known = (unfolding.changed.len(), unfolding.steps.assumptions());
        let start = start(unfolding, body, counter);
        let end = unfolding.pass(start);
        let Unfolding { steps, exits, changed, .. } = unfolding;
        for tests in exits.iter() {
            tests.iter().rev().find(|&&test| steps.assume(test, false))?;
        }
        if known == (changed.len(), steps.assumptions()) {
            return exits.is_empty().then(|| finish(unfolding, end?, counter))?;
        }
    }
    None
}

fn start(Unfolding { steps, changed, .. }: &mut Unfolding, body: &Body, counter: LocalId) -> Path {
    steps.begin_pass();
    let mut slots = vec![(Slot::Local(0, counter), steps.counter())];
    for local in carried(changed.iter()) {
        slots.push((Slot::Local(0, local), steps.load(Term::Local(local), body.locals[local].ty, true)));
    }
    Path { tests: Vec::new(), slots }
}

/// The variables from outside that a turn assigns, in order.
fn carried<'a>(changed: impl Iterator<Item = &'a Place>) -> Vec<LocalId> {
    let local = |place: &Place| if let Place::Local(local) = *place { Some(local) } else { None };
    let mut locals = Vec::from_iter(changed.filter_map(local));
    locals.sort_unstable();
    locals
}

fn finish(unfolding: &mut Unfolding, end: Path, counter: LocalId) -> Option<Table<StepId, Step>> {
    let Unfolding { steps, changed, .. } = unfolding;
    let stride = steps.offset(end.get(Slot::Local(0, counter))?)?;
    for local in carried(changed.iter()) {
        steps.store(Term::Set(local, end.get(Slot::Local(0, local))?));
    }
    for (slot, item) in end.slots {
        let Slot::Pushed(list) = slot else { continue };
        for other in steps.lists(steps[list].ty) {
            let is_another = (other != list).then(|| steps.binary(Binary::Ne, list, other))?;
            steps.require(is_another);
        }
        // Measuring it has a later push guard against it too.
        steps.pure(Term::Len(list), TypeId::INT);
        steps.store(Term::Push(list, item));
    }
    let has_edges = steps.assumptions() > 1;
    steps.finish().filter(|formula| steps.known(stride) == Some(1) && is_worth_it(formula, has_edges))
}

/// LLVM does as well by itself with a loop that has no push, no nested slice and no edge.
fn is_worth_it(formula: &Table<StepId, Step>, has_edges: bool) -> bool {
    let gains = |step: &Step| match step.term {
        Term::Index(list, index) | Term::SetIndex(list, index, _) => {
            formula[index].varies && (has_edges || matches!(formula[list].term, Term::Index(..)))
        }
        term => matches!(term, Term::Push(..)),
    };
    formula.len() <= MOST_STEPS && formula.rows.iter().any(gains)
}
