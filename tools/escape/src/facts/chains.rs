//! `chains`: keeps linked records near the cache, whose misses would otherwise come one after another.
//!
//! A loop that makes a chain asks for its blocks in a row. So a loop that walks one can fetch what lies around its head.

use fence_schema::ast::*;
use fence_schema::facts::{Count, Fact, ProgramFacts};
use fence_schema::placement::Home;
use fence_schema::table::Id;

use super::loops;
use super::subject::Subject;

/// A longer turn leaves the processor time enough.
const MOST_TURN_INSTRUCTIONS: usize = 1000;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body) in subject.bodies() {
        let search = Search { subject, func, body };
        for (at, inst) in body.code.iter() {
            let found = match inst.op {
                Op::Loop => search.makes_chain(at),
                Op::Set(_, next) => search.follows_link(at, next),
                Op::Index(list, index) if !facts.types[inst.ty].inlined => search.walks_chains(at, list, index),
                _ => None,
            };
            found.into_iter().for_each(|fact| facts.note(func, at, fact));
        }
    }
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    func: FuncId,
    body: &'a Body,
}

impl Search<'_> {
    fn op(&self, value: Value) -> Op {
        self.body.code[value].op
    }

    /// The field by which a record of this type leads to another.
    fn link(&self, ty: TypeId) -> Option<FieldId> {
        let Subject { ast, survey, .. } = self.subject;
        let Type::Record(shape) = ast.types[ty] else { return None };
        ast.shapes[shape].fields.ids().find(|&field| ast.fields[field].ty == ty).filter(|_| !survey.types[ty].raw)
    }

    fn count(&self, opener: Value) -> Option<Count> {
        let turn = self.subject.nesting(self.func)[opener].end.index() - opener.index();
        loops::count(self.subject, self.func, opener).filter(|_| turn < MOST_TURN_INSTRUCTIONS)
    }

    /// Names the first linked record that a turn may put on the heap, itself or through a helper.
    fn makes_chain(&self, opener: Value) -> Option<Fact> {
        let count = self.count(opener).filter(|count| count.limit != Value::NONE)?;
        let (uses, end) = (self.subject.plan.uses_of(self.func), self.subject.nesting(self.func)[opener].end);
        let later = uses[uses.partition_point(|own| own.inst < opener)..].iter();
        later.take_while(|own| own.inst < end).find_map(|own| {
            let shape = self.subject.ast.fields[self.link(self.body.type_of(own.inst))?].shape;
            matches!(own.home, Home::Heap | Home::Caller(_)).then_some(Fact::MakesChain {
                home: own.home,
                shape,
                count,
            })
        })
    }

    fn follows_link(&self, at: Value, next: Value) -> Option<Fact> {
        let Op::Field(from, _) = self.op(next) else { return None };
        let is_link = self.body.type_of(from) == self.body.type_of(next);
        (is_link && self.subject.nesting(self.func)[at].turn != Value::NONE).then_some(Fact::FollowsLink)
    }

    fn walks_chains(&self, at: Value, list: Value, index: Value) -> Option<Fact> {
        let link = self.link(self.body.type_of(at))?;
        let opener = self.subject.nesting(self.func).loops_around(at).find(|&opener| self.op(opener) == Op::Loop)?;
        let count = self.count(opener)?;
        let counts = |value: Value| self.op(value) == Op::Get(count.counter);
        let in_step =
            counts(index) || matches!(self.op(index), Op::Binary(Binary::Add, a, b) if counts(a) || counts(b));
        (in_step && !self.subject.survey.types[self.body.type_of(list)].loose)
            .then_some(Fact::WalksChains { link, count })
    }
}
