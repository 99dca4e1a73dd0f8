//! `steady_calls`: finds the calls that give the same in every turn of a loop, such as `stat(tower, "range")`.
//!
//! Such a call only reads, and the loop writes nothing that it or its arguments read. It still runs where it is first
//! reached, so a check that fails there stops the run at the same point.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::table::{Id, Table};
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::Footprint;
use super::subject::Subject;

/// The most instructions of a loop that a call's arguments are worked out by.
const MOST_INSTRUCTIONS: usize = 32;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let Subject { ast, survey, .. } = *subject;
    let is_plain = !survey.c_strings && !survey.counts_allocations;
    let mut callees = FxHashMap::default();
    for (func, body) in subject.bodies().filter(|&(func, _)| is_plain && !ast.funcs[func].library) {
        let mut search = Search::new(subject, func);
        let mut served_from = body.code.len();
        for (call, inst) in body.code.iter().rev() {
            let Op::Call(callee, _) = inst.op else { continue };
            let mut is_worth_it = || *callees.entry(callee).or_insert_with(|| is_dear_reader(subject, body, inst));
            if call.index() < served_from
                && subject.nesting(func)[call].turn != Value::NONE
                && is_worth_it()
                && let Some((opener, first)) = search.widest_loop(call)
            {
                served_from = first.index();
                facts.note(func, opener, Fact::Steady { first, call });
            }
        }
    }
}

fn is_dear_reader(subject: &Subject, body: &Body, call: &Inst) -> bool {
    let mut reads = Footprint::default();
    call.ty != TypeId::VOID && reads.add_reads(subject, body, call.op, false).is_some() && reads.is_dear
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    func: FuncId,
    body: &'a Body,
    /// For each loop that has been asked about.
    assigned: FxHashMap<Value, FxHashSet<LocalId>>,
    written: FxHashMap<Value, Option<Footprint>>,
    uses: Option<Table<Value, u8>>,
}

impl<'a> Search<'a> {
    fn new(subject: &'a Subject<'a>, func: FuncId) -> Self {
        let (assigned, written, uses) = Default::default();
        Self { subject, func, body: &subject.ast.bodies[func], assigned, written, uses }
    }

    /// What opens the outermost loop in which the call is steady, and the first instruction that is only for the call.
    fn widest_loop(&mut self, call: Value) -> Option<(Value, Value)> {
        let loops = self.subject.nesting(self.func).loops_around(call);
        loops.map_while(|opener| Some((opener, self.first_if_steady(call, opener)?))).last()
    }

    fn first_if_steady(&mut self, call: Value, opener: Value) -> Option<Value> {
        let Self { subject, body, .. } = *self;
        let turn = &body.code.rows[opener.index()..subject.nesting(self.func)[opener].end.index()];
        let (parts, mut reads) = (self.parts(call, opener, turn)?, Footprint::default());
        parts.iter().try_for_each(|&part| reads.add_reads(subject, body, body.code[part].op, false))?;
        // The result is held with no root, so it must not be something that was made for it.
        let written = self.written.entry(opener).or_insert_with(|| Footprint::written_by(subject.ast, body, turn));
        if written.as_ref()?.meets(&reads.places) || reads.may_make(subject.ast, body.type_of(call)) {
            return None;
        }
        let uses = self.uses.get_or_insert_with(|| body.use_counts());
        let is_own = |&at: &Value| uses[at] == 1 && parts.contains(&at);
        let first = (0..call.get()).rev().map(Value::of).take_while(is_own).last().unwrap_or(call);
        // A string or a record may be left half made for its one user.
        let is_whole = |part: Value| uses[part] > 1 || subject.plan.uses_at(self.func, part).is_empty();
        parts.iter().all(|&part| part >= first || is_whole(part)).then_some(first)
    }

    /// The call, and the instructions of the turn that lead to it. None if a variable or an entity of the turn does.
    fn parts(&mut self, call: Value, opener: Value, turn: &[Inst]) -> Option<Vec<Value>> {
        let (body, mut parts, mut next) = (self.body, vec![call], 0);
        let assigned_by =
            |inst: &Inst| if let Op::Set(own, _) | Op::Declare(own, _) = inst.op { Some(own) } else { None };
        let assigned = self.assigned.entry(opener).or_insert_with(|| turn.iter().filter_map(assigned_by).collect());
        while let Some(&part) = parts.get(next) {
            match body.code[part].op {
                _ if parts.len() > MOST_INSTRUCTIONS => return None,
                Op::Query(_) => return None,
                Op::Get(local) if assigned.contains(&local) => return None,
                op => op.each_operand(&body.operands, |read| {
                    parts.extend((read >= opener && !parts.contains(&read)).then_some(read))
                }),
            }
            next += 1;
        }
        Some(parts)
    }
}
