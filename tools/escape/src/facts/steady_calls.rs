//! `steady_calls`: finds the calls that a loop need not make again, such as `stat(tower, "range")` or `stat(unit.kind, "hp")`.
//!
//! Such a call only reads. Its arguments are the same in each turn, but for its *keys*: strings in fields, for each of
//! which it has a result. It still runs where it is first reached, so a check that fails there stops the run at that point.
//!
//! Invariant: its results are forgotten before anything that may change what it reads. That includes giving a key's field
//! a string, even in a new record, so no two strings that it meets in between have one address.

use std::ops::Range;

use fence_schema::analysis::Nesting;
use fence_schema::ast::*;
use fence_schema::facts::{Fact, Instructions, ProgramFacts};
use fence_schema::table::{Id, Table};
use rustc_hash::FxHashSet;

use super::readers::{Cost, Readers, Reads};
use super::subject::Subject;
use super::writes::{Place, Writes};

/// The most instructions of a loop that a call's arguments are worked out by.
const MOST_PARTS: usize = 32;
const MOST_KEYS: usize = 2;
/// Each costs a pass over its loops, here and in the verifier.
const MOST_CALLS: usize = 32;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let Subject { ast, survey, .. } = *subject;
    let is_plain = !survey.c_strings && !survey.counts_allocations;
    let unwritten = facts.instructions_with(|fact| matches!(fact, Fact::Filters(_) | Fact::Stretches { .. }));
    let (mut readers, mut writes) = (Readers::new(subject), Writes::new(ast));
    for (func, body) in subject.bodies().filter(|&(func, _)| is_plain && !ast.funcs[func].library) {
        let mut is_dear = |&(call, inst): &(Value, &Inst)| {
            let Op::Call(callee, _) = inst.op else { return false };
            inst.ty != TypeId::VOID
                && subject.nesting(func)[call].turn != Value::NONE
                && readers.of(callee).is_some_and(|(cost, _)| cost > Cost::Slight)
        };
        let calls = Vec::from_iter(body.code.iter().rev().filter(&mut is_dear).take(MOST_CALLS));
        if calls.is_empty() {
            continue;
        }
        let (nesting, uses, arms) = (subject.nesting(func), body.use_counts(), arms(body, subject.nesting(func)));
        let mut search =
            Search { subject, func, body, nesting, uses, arms, unwritten: &unwritten, writes: &mut writes };
        let mut served_from = body.code.len();
        for (call, _) in calls {
            if call.index() < served_from
                && let Some(Steady { opener, first, keys, writers }) = search.in_widest_loop(call)
            {
                served_from = first.index();
                facts.note(func, opener, Fact::Steady { first, call });
                keys.into_iter().for_each(|key| facts.note(func, key, Fact::KeyOf(first)));
                writers.into_iter().for_each(|writer| facts.note(func, writer, Fact::Unsettles(first)));
            }
        }
    }
}

/// For each instruction, the innermost arm of an `If` that it is in, from its `If` or `Else` on.
fn arms(body: &Body, nesting: &Nesting) -> Table<Value, Range<Value>> {
    let mut open = Vec::<Range<Value>>::new();
    let arm_of = |(at, inst): (Value, &Inst)| {
        open.pop_if(|arm| arm.end == at);
        let own = open.last().cloned().unwrap_or(Value::of(0)..Value::new(body.code.len()));
        open.extend(matches!(inst.op, Op::If(_) | Op::Else).then(|| at..nesting.end_of_arm(&body.code.rows, at)));
        own
    };
    body.code.iter().map(arm_of).collect()
}

struct Steady {
    opener: Value,
    /// The first of the instructions that are only for the call.
    first: Value,
    keys: Vec<Value>,
    writers: Vec<Value>,
}

struct Search<'a, 's> {
    subject: &'a Subject<'a>,
    func: FuncId,
    body: &'a Body,
    nesting: &'a Nesting,
    uses: Table<Value, u8>,
    arms: Table<Value, Range<Value>>,
    /// The `If`s and loops whose stores are not all written where they stand.
    unwritten: &'s Instructions,
    writes: &'s mut Writes<'a>,
}

impl Search<'_, '_> {
    /// A loop further out is taken only if it needs no more keys.
    fn in_widest_loop(&mut self, call: Value) -> Option<Steady> {
        let mut loops = self.nesting.loops_around(call);
        let mut widest = self.with_keys(call, loops.next()?)?;
        while let Some(wider) = loops.next().and_then(|opener| self.steady(call, opener, widest.keys.clone())) {
            widest = wider;
        }
        Some(widest)
    }

    fn with_keys(&mut self, call: Value, opener: Value) -> Option<Steady> {
        let is_key = |part: Value| matches!(self.body.code[part], Inst { op: Op::Field(..), ty: TypeId::STRING, .. });
        let (mut keys, may_vary) = (self.parts(call, opener, is_key)?, |key| self.is_of_turn(key, opener));
        keys.retain(|&part| is_key(part) && may_vary(part));
        // Each call of a recursion would have its own table on the stack.
        let has_room = keys.is_empty() || keys.len() <= MOST_KEYS && !self.subject.plan.funcs[self.func].recursive;
        has_room.then(|| self.steady(call, opener, keys))?
    }

    /// Whether the value is surely worked out from an entity or a variable that each turn has its own of.
    fn is_of_turn(&self, value: Value, opener: Value) -> bool {
        let turn = &self.body.code.rows[opener.index()..self.nesting[opener].end.index()];
        let varies = |&part: &Value| match self.body.code[part].op {
            Op::Get(local) => {
                turn.iter().any(|inst| matches!(inst.op, Op::Set(own, _) | Op::Declare(own, _) if own == local))
            }
            op => op.loops(),
        };
        self.parts(value, opener, |_| false).is_none_or(|parts| parts.iter().any(varies))
    }

    fn steady(&mut self, call: Value, opener: Value, keys: Vec<Value>) -> Option<Steady> {
        let Self { subject, func, body, nesting, .. } = *self;
        let parts = self.parts(call, opener, |part| keys.contains(&part))?;
        if parts.iter().any(|&part| body.code[part].op.loops()) || self.unwritten.contains(&(func, opener)) {
            return None;
        }
        let is_own = |&at: &Value| self.uses[at] == 1 && parts.contains(&at) && !keys.contains(&at);
        let first = (0..call.get()).rev().map(Value::of).take_while(is_own).last().unwrap_or(call);
        // A string or a record may be left half made for its one user.
        let is_whole = |part: Value| self.uses[part] > 1 || subject.plan.uses_at(func, part).is_empty();
        let Reads { mut places, has_more, cost, made, .. } =
            Reads::of(subject, body, parts.iter().map(|&part| body.code[part].op))?;
        // A result is held with no root, so it must not be something that was made for it.
        if has_more
            || made.may_be(subject.ast, body.type_of(call))
            || parts.iter().any(|&part| part < first && !is_whole(part))
            || !keys.is_empty() && (cost < Cost::Search || self.is_library_alone(&parts))
        {
            return None;
        }
        places.extend(parts.iter().filter_map(|&part| match body.code[part].op {
            Op::Get(local) => Some(Place::Local(local)),
            Op::Field(_, field) if keys.contains(&part) => Some(Place::NewField(field)),
            _ => None,
        }));
        // A part that was worked out before a change would then be remembered with what is read after it.
        let earliest = *parts.iter().min()?;
        let is_early = |writer: &Value| {
            (earliest..nesting.end_of_loop_since(earliest.get(), call).unwrap_or(call)).contains(writer)
        };
        let writers = self.writers(call, opener, &places).filter(|writers| !writers.iter().any(is_early))?;
        Some(Steady { opener, first, keys, writers })
    }

    /// Whether it is a method of the library on a string as it stands, which is seldom the same twice and seldom dear.
    fn is_library_alone(&self, parts: &[Value]) -> bool {
        !parts.iter().any(|&part| match self.body.code[part].op {
            Op::Call(callee, _) => !self.subject.ast.funcs[callee].library,
            op => matches!(op, Op::Text { .. }),
        })
    }

    /// A value, and the instructions of the turn that lead to it, as far back as an `is_last`. None if they are many.
    fn parts(&self, value: Value, opener: Value, is_last: impl Fn(Value) -> bool) -> Option<Vec<Value>> {
        let (mut parts, mut next) = (vec![value], 0);
        while let Some(&part) = parts.get(next).filter(|_| parts.len() <= MOST_PARTS) {
            self.body.code[part].op.each_operand(&self.body.operands, |read| {
                parts.extend((read >= opener && !is_last(part) && !parts.contains(&read)).then_some(read))
            });
            next += 1;
        }
        (next == parts.len()).then_some(parts)
    }

    /// What may write those places in a turn, with an inner loop standing for all that it does. None unless each is on a
    /// branch that the call is not on.
    fn writers(&mut self, call: Value, opener: Value, places: &FxHashSet<Place>) -> Option<Vec<Value>> {
        let (nesting, mut writers) = (self.nesting, Vec::new());
        for at in (opener.get() + 1..nesting[opener].end.get()).map(Value::of) {
            if !self.writes.may_write(self.body, self.body.code[at].op, places) {
                continue;
            }
            let apart = nesting.loops_around(at).take_while(|&inner| !(inner..nesting[inner].end).contains(&call));
            let writer = apart.last().unwrap_or(at);
            let arm = &self.arms[writer];
            if arm.contains(&call) && !self.may_skip(call, writer) || self.unwritten.contains(&(self.func, arm.start)) {
                return None;
            }
            writers.extend((writers.last() != Some(&writer)).then_some(writer));
        }
        Some(writers)
    }

    /// Whether a jump after the call may pass over a later instruction, as that of a `where` or a `continue` does.
    fn may_skip(&self, call: Value, later: Value) -> bool {
        let mut between = (call.get()..later.get()).map(|at| self.body.code[Value::of(at)].op);
        between.any(|op| matches!(op, Op::Break(left) if self.nesting[left].end > later))
    }
}
