//! `growing_text`: finds each `t += piece` in a loop, which can write onto the end of `t` and copy none of it.
//!
//! Such a variable has a second one, its *room*: the length that its string may grow to in place. An append that has too
//! little moves the string to more, in the arena. Any other assignment leaves no room.
//!
//! Invariant: while a variable has room, it is its string's only holder. So a read that may lead to another holder
//! *settles* the string: it takes the room away, and moves the string to the heap if the plan has the last append there. So
//! does a call that may end the frame.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::placement::{Home, Root};
use fence_schema::table::{Id, Table};
use indexmap::{IndexMap, IndexSet};

use super::ownership::{Followed, Ownership};
use super::subject::Subject;

/// Each costs a pass over its function, here and in the verifier.
const MOST_APPENDS: usize = 64;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let types = subject.ast.types.ids().map(|ty| ty == TypeId::STRING).collect();
    let mut ownership = Ownership::new(subject, Followed { types, lists_copy: false });
    for (func, body) in subject.bodies().filter(|_| !subject.survey.c_strings) {
        let mut appends = IndexMap::<LocalId, Vec<Value>>::new();
        for (local, text) in body.code.iter().filter_map(|(at, inst)| append(body, at, inst.op)).take(MOST_APPENDS) {
            appends.entry(local).or_default().push(text);
        }
        for (local, texts) in appends {
            Variable { subject, func, body, local }.note(&texts, &mut ownership, facts);
        }
    }
}

/// The variable and the `Text`, if this is `t = t + ..`.
fn append(body: &Body, at: Value, op: Op) -> Option<(LocalId, Value)> {
    let Op::Set(local, text) = op else { return None };
    let Op::Text { parts, .. } = body.code[text].op else { return None };
    let starts_with_it = body.values(parts).first().is_some_and(|&first| body.code[first].op == Op::Get(local));
    (starts_with_it && text.get() + 1 == at.get() && body.type_of(body.values(parts)[0]) == TypeId::STRING)
        .then_some((local, text))
}

struct Variable<'a> {
    subject: &'a Subject<'a>,
    func: FuncId,
    body: &'a Body,
    local: LocalId,
}

impl Variable<'_> {
    fn note(&self, texts: &[Value], ownership: &mut Ownership, facts: &mut ProgramFacts) {
        let Self { subject, func, body, local } = *self;
        let nesting = subject.nesting(func);
        let declared = body.code.iter().find(|(_, inst)| matches!(inst.op, Op::Declare(own, _) if own == local));
        let own_turn = declared.map_or(Value::NONE, |(at, _)| nesting[at].turn);
        let home_of = |text: Value| subject.plan.uses_at(func, text)[0].home;
        let marks = subject.plan.marks_of(func, body).filter(|(_, held)| held.contains(&Root::Local(local)));
        let marks = Vec::from_iter(marks.map(|(mark, _)| mark));
        // A loop that ends a frame in each turn would copy the string twice.
        let repeats =
            |&text: &Value| nesting[text].turn != own_turn && !marks.iter().any(|&mark| nesting.same_turn(mark, text));
        // `Mem.allocated()` would show that a heap string is only made when it is shared.
        let may_settle_late = !subject.survey.counts_allocations;
        let texts =
            Vec::from_iter(texts.iter().copied().filter(|&text| may_settle_late || home_of(text) == Home::Frame));
        if !texts.iter().any(repeats) {
            return;
        }
        let Uses { shared, stale, lent } = self.uses(&marks, ownership);
        let can_grow = |&&text: &&Value| !shared[text] && !stale[body.values(body.code[text].op.run())[0]];
        let growing: Vec<_> = texts.iter().filter(can_grow).collect();
        if growing.is_empty() {
            return;
        }
        growing.into_iter().for_each(|&text| facts.note(func, text, Fact::Grows(local)));
        for (at, _) in body.code.iter().filter(|&(at, inst)| inst.op == Op::Get(local) && (shared[at] || stale[at])) {
            facts.note(func, at, Fact::Settles);
        }
        lent.into_iter().filter(|&at| !shared[at] && !stale[at]).for_each(|at| facts.note(func, at, Fact::Lent));
        marks.into_iter().for_each(|mark| facts.note(func, mark, Fact::SettlesFirst(local)));
    }

    fn uses(&self, marks: &[Value], ownership: &mut Ownership) -> Uses {
        let (body, nesting) = (self.body, self.subject.nesting(self.func));
        let unmarked = || Table::filled(body.code.len(), false);
        let (mut uses, mut last_set) = (Uses { shared: unmarked(), stale: unmarked(), lent: IndexSet::new() }, 0);
        for (at, inst) in body.code.iter() {
            let is_own_set = matches!(inst.op, Op::Set(own, _) if own == self.local);
            let (ends_frame, mut number) = (marks.binary_search(&at).is_ok(), 0);
            inst.op.each_operand(&body.operands, |value| {
                let is_read = body.code[value].op == Op::Get(self.local);
                let is_lent = is_read && !ends_frame && ownership.only_reads_text(inst.op, number);
                number += 1;
                uses.lent.extend(is_lent.then_some(value));
                uses.shared[value] |= if is_read {
                    !inst.op.only_looks() && !is_lent
                } else {
                    !is_own_set || value.get() + 1 != at.get()
                };
                uses.stale[value] |= value.index() < last_set || !nesting.same_turn(value, at);
            });
            if is_own_set || ends_frame {
                last_set = at.index();
            }
        }
        uses
    }
}

struct Uses {
    /// A read is more than looked at, or another value goes somewhere but straight into the variable.
    shared: Table<Value, bool>,
    /// The value may be used after the variable has been assigned again, or settled for a frame's end.
    stale: Table<Value, bool>,
    /// The reads that are given to a call which only looks at them.
    lent: IndexSet<Value>,
}
