//! `leaves`: finds the short ways out of a recursive function, such as the arms for numbers and names in an interpreter.
//!
//! A recursive caller gets a copy of those, and of the tests that lead to them. Any other path of the copy *passes on*: the
//! function is called after all, and starts again. So such a path must only have read until then.

use fence_schema::analysis::Nesting;
use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::placement::Home;
use fence_schema::table::{Id, Table, rows_at};

use super::subject::Subject;

/// In instructions: of one copy, and of all of a function's copies together.
const MOST_IN_A_COPY: usize = 120;
const MOST_IN_ALL: usize = 4000;
/// What a call counts as, since it may be inlined.
const CALL_COST: usize = 12;
/// About how many copies of a call each level of unrolling makes.
const UNROLLED_COPIES: usize = 3;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let mut calls = Table::<FuncId, usize>::filled(subject.ast.funcs.len(), 0);
    for (func, body) in subject.bodies().filter(|&(func, _)| subject.plan.funcs[func].recursive) {
        for inst in body.code.rows.iter() {
            if let Op::Call(callee, _) = inst.op {
                // Each copy of an unrolled function has its calls again.
                calls[callee] += 1 + usize::from(facts.funcs[func].unrolled) * UNROLLED_COPIES;
            }
        }
    }
    // A copy of the base case serves these.
    facts.notes.iter().filter(|note| matches!(note.fact, Fact::BaseCase(_))).for_each(|note| calls[note.func] = 0);
    for (func, body) in subject.bodies() {
        if !facts.funcs[func].counts || calls[func] == 0 {
            continue;
        }
        let (room, nesting) = (MOST_IN_A_COPY.min(MOST_IN_ALL / calls[func]), subject.nesting(func));
        let cuts = Search { subject, func, code: &body.code.rows, nesting, room, tail: body.code.len() }.cuts();
        let follows_test = |&cut: &usize| body.code.rows[..cut].iter().any(|inst| matches!(inst.op, Op::If(_)));
        if cuts.first().is_some_and(follows_test) {
            facts.funcs[func].has_leaves = true;
            cuts.into_iter().for_each(|cut| facts.note(func, Value::new(cut), Fact::PassesOn));
        }
    }
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    func: FuncId,
    code: &'a [Inst],
    nesting: &'a Nesting,
    room: usize,
    /// A leaf may go on to the code from here to the end, so all of that is copied.
    tail: usize,
}

impl Search<'_> {
    /// Reads the code in straight runs. Gives the start of each that passes on.
    fn cuts(mut self) -> Vec<usize> {
        let (mut cuts, mut start) = (Vec::new(), 0);
        while start < self.tail {
            let is_last = |&at: &usize| self.code[at].op.is_control() || !self.is_repeatable(at);
            let Some(last) = (start..self.tail).find(is_last) else { break };
            let is_closer = last == start && matches!(self.code[last].op, Op::Else | Op::End);
            if is_closer || self.is_repeatable(last) && self.afford(self.cost(start..last)) {
                start = last + 1;
                continue;
            }
            let end = self.end_of_arm(start);
            if self.take_leaf(start, end).is_none() {
                cuts.push(start);
            }
            start = end;
        }
        cuts
    }

    fn is_repeatable(&self, at: usize) -> bool {
        self.subject.ast.is_repeatable(self.code[at].op) && !self.may_collect(at)
    }

    /// The caller's roots are not listed while the copy runs.
    fn may_collect(&self, at: usize) -> bool {
        !rows_at(self.subject.plan.safepoints_of(self.func), Value::new(at), |point| point.inst).is_empty()
    }

    /// The `Else` or `End` that closes the arm with this instruction, or the end of the function.
    fn end_of_arm(&self, inside: usize) -> usize {
        match self.nesting[Value::new(inside)].depth {
            0 => self.code.len(),
            // The search starts after the instruction that it is given.
            _ => self.nesting.end_of_arm(self.code, Value::new(inside - 1)).index(),
        }
    }

    /// Copies the rest of an arm, and all that it can go on to.
    fn take_leaf(&mut self, start: usize, end: usize) -> Option<()> {
        let jumps = self.code[start..end].iter().filter_map(|inst| match inst.op {
            Op::Break(target) if target.index() < start => Some(self.nesting[target].end.index()),
            _ => None,
        });
        let falls_through = !matches!(self.code[end - 1].op, Op::Break(_) | Op::Return(_) | Op::Unreachable);
        let has_else = self.code.get(end).is_some_and(|inst| inst.op == Op::Else);
        let next = falls_through.then(|| if has_else { self.end_of_arm(end + 1) } else { end });
        let tail = jumps.chain(next).fold(self.tail, usize::min);
        let copied = (start..end.min(tail)).chain(tail..self.tail);
        let is_short = copied.clone().nth(self.room).is_none();
        (is_short && copied.clone().all(|at| self.suits_leaf(at)) && self.afford(self.cost(copied)))
            .then(|| self.tail = tail)
    }

    /// Stack would be taken once for each copy, in each call of a recursion.
    fn suits_leaf(&self, at: usize) -> bool {
        let Subject { ast, plan, .. } = self.subject;
        let is_brief = match self.code[at].op {
            Op::Call(callee, _) => !plan.funcs[callee].recursive,
            Op::CallNative(native, _) => ast.natives[native].effect != Effect::Reenters,
            op => !op.loops() && !matches!(op, Op::CallValue(_)),
        };
        is_brief
            && !self.may_collect(at)
            && plan.uses_at(self.func, Value::new(at)).iter().all(|own| own.home != Home::Stack)
    }

    fn cost(&self, copied: impl Iterator<Item = usize>) -> usize {
        copied.map(|at| if matches!(self.code[at].op, Op::Call(..)) { CALL_COST } else { 1 }).sum()
    }

    fn afford(&mut self, cost: usize) -> bool {
        self.room.checked_sub(cost).map(|left| self.room = left).is_some()
    }
}
