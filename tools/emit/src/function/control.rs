//! Turns nested constructs into labels and jumps, and leaves out code that never runs.

use fence_schema::ast::*;
use fence_schema::table::Id;
use rustc_hash::FxHashSet;

use super::Writer;
use super::query::Walk;
use crate::lower::{Operation, tag};
use crate::operand::{Operand, Ty, put};
use crate::program::Version;

#[derive(Default)]
pub struct Flow<'a> {
    pub open: Vec<Construct<'a>>,
    /// The last instruction jumped away, and nothing leads to the next.
    pub dead: bool,
    /// How many constructs were opened in dead code and are not yet closed.
    skipped: u32,
    /// How many of the next instructions are written already.
    ahead: u8,
    /// References that are known not to be null here, and the order in which that became known.
    not_null: FxHashSet<Operand<'a>>,
    learnt: Vec<Operand<'a>>,
}

/// Its labels end in `number`: `b` begins a turn or the first arm, `o` is the other arm, and `e` follows it.
pub struct Construct<'a> {
    pub opener: Value,
    number: u32,
    pub kind: Kind<'a>,
    /// Something jumps to its `e` label.
    left: bool,
    learnt_before: usize,
}

pub enum Kind<'a> {
    Block,
    /// With the runtime's state before it.
    Declared(Operand<'a>),
    Loop,
    Query(Walk<'a>),
    Then,
    Otherwise,
}

impl<'a> Flow<'a> {
    /// Whether this is news.
    pub fn note_not_null(&mut self, reference: Operand<'a>) -> bool {
        let news = self.not_null.insert(reference);
        self.learnt.extend(news.then_some(reference));
        news
    }

    pub fn knows_not_null(&self, reference: Operand<'a>) -> bool {
        matches!(reference, Operand::Symbol(..)) || self.not_null.contains(&reference)
    }

    pub fn learnt(&self) -> usize {
        self.learnt.len()
    }

    pub fn forget_since(&mut self, count: usize) {
        for reference in self.learnt.drain(count..) {
            self.not_null.remove(&reference);
        }
    }
}

impl<'a> Writer<'a> {
    /// Whether the instruction must be written.
    pub(super) fn runs(&mut self, op: Op) -> bool {
        let flow = &mut self.flow;
        match op {
            _ if flow.ahead > 0 => flow.ahead -= 1,
            _ if !flow.dead => return true,
            Op::Else | Op::End if flow.skipped == 0 => return true,
            Op::End => flow.skipped -= 1,
            _ => flow.skipped += u32::from(op.opens()),
        }
        false
    }

    pub(super) fn is_in_loop(&self) -> bool {
        self.flow.open.iter().any(|construct| matches!(construct.kind, Kind::Loop | Kind::Query(_)))
    }

    pub(super) fn label(&mut self, letter: char, number: u32) {
        put!(self.code, "{letter}{number}:\n");
        self.flow.dead = false;
    }

    /// Ends the block with a jump, unless it has ended.
    pub(super) fn jump(&mut self, letter: char, number: u32) {
        if !self.flow.dead {
            act!(self, "br label %{letter}{number}");
        }
        self.flow.dead = true;
    }

    pub(super) fn open(&mut self, number: u32, kind: Kind<'a>) {
        let left = matches!(kind, Kind::Query(_));
        self.flow.open.push(Construct { opener: self.at, number, kind, left, learnt_before: self.flow.learnt.len() });
        self.open_scope();
    }

    pub(super) fn open_block(&mut self, region: Region) {
        let kind = match region {
            Region::Declared => Kind::Declared(self.operate(Operation::Declare, Ty::I64, &[])),
            Region::Plain | Region::Quiet => Kind::Block,
        };
        let number = self.name();
        self.open(number, kind);
    }

    pub(super) fn open_loop(&mut self) {
        self.keep_chain_together();
        let number = self.name();
        self.jump('b', number);
        self.label('b', number);
        self.open(number, Kind::Loop);
        self.poll();
    }

    pub(super) fn open_if(&mut self, test: Value) {
        let known = self.base_case.filter(|case| case.at == self.at).map(|case| Operand::Int(case.when.into()));
        let (test, number) = (known.unwrap_or(self.values[test]), self.name());
        if let Some(exit) = self.lone_break() {
            act!(self, "br i1 {test}, label %e{exit}, label %o{number}");
            return self.label('o', number);
        }
        self.push_without_branch(test, number);
        act!(self, "br i1 {test}, label %b{number}, label %o{number}");
        self.label('b', number);
        self.open(number, Kind::Then);
    }

    /// Takes an `If` that only jumps, as each loop's test is, and gives the number of what it leaves.
    fn lone_break(&mut self) -> Option<u32> {
        let [Inst { op: Op::Break(target), span, .. }, Inst { op: Op::End, .. }, ..] =
            self.body.code.rows[self.at.index() + 1..]
        else {
            return None;
        };
        let depth = self.flow.open.partition_point(|construct| construct.opener < target);
        if span.line() != self.span.line() || self.region_within(depth + 1).is_some() {
            return None;
        }
        (self.flow.open[depth].left, self.flow.ahead) = (true, 2);
        Some(self.flow.open[depth].number)
    }

    pub(super) fn otherwise(&mut self) {
        let falls_out = !self.flow.dead;
        let Some(construct) = self.flow.open.last_mut() else { return };
        (construct.kind, construct.left) = (Kind::Otherwise, falls_out);
        let Construct { number, learnt_before, .. } = *construct;
        self.without_line(|writer| writer.jump('e', number));
        self.flow.forget_since(learnt_before);
        self.close_scope();
        self.open_scope();
        self.label('o', number);
    }

    pub(super) fn close(&mut self) {
        let Some(Construct { opener, number, kind, left, learnt_before }) = self.flow.open.pop() else { return };
        self.flow.forget_since(learnt_before);
        self.close_scope();
        self.without_line(|writer| {
            match &kind {
                Kind::Loop => writer.turn_again(opener, number),
                Kind::Query(walk) => writer.next_entity(walk, number),
                _ => {}
            }
            let after = if matches!(kind, Kind::Then) { Some('o') } else { left.then_some('e') };
            if let Some(letter) = after {
                writer.jump(letter, number);
                writer.label(letter, number);
            }
            if let (Kind::Declared(before), false) = (&kind, writer.flow.dead) {
                writer.operate(Operation::Restamp, Ty::Void, &[(Ty::I64, *before)]);
            }
        });
    }

    /// Unrolling costs build time, so it is kept for the loops that count through a slice.
    fn turn_again(&mut self, opener: Value, number: u32) {
        let mut test = self.body.code.rows[opener.index() + 1..].iter().take_while(|inst| !inst.op.opens());
        if self.program.optimises() && !self.flow.dead && !test.any(|inst| matches!(inst.op, Op::Len(_))) {
            act!(self, "br label %b{number}{}", tag::ROLLED);
            self.flow.dead = true;
        }
        self.jump('b', number);
    }

    pub(super) fn jump_out(&mut self, target: Value) {
        let depth = self.flow.open.partition_point(|construct| construct.opener < target);
        self.leave_regions(depth + 1);
        self.flow.open[depth].left = true;
        self.jump('e', self.flow.open[depth].number);
    }

    pub(super) fn give_back(&mut self, value: Value) {
        self.leave_regions(0);
        match value.some().map(|value| self.typed(value)) {
            Some(_) if self.version == Version::Appending => self.return_appended(value),
            Some((ty, value)) => act!(self, "ret {ty} {value}"),
            None => act!(self, "ret void"),
        }
        self.flow.dead = true;
    }

    pub(super) fn unreachable(&mut self) {
        act!(self, "unreachable");
        self.flow.dead = true;
    }

    /// Ends the function.
    pub(super) fn leave(&mut self) {
        match self.func.result {
            _ if self.flow.dead => {}
            TypeId::VOID => self.without_line(|writer| writer.give_back(Value::NONE)),
            _ => self.unreachable(),
        }
    }

    /// Undoes the declared regions among the constructs from `depth` inwards.
    fn leave_regions(&mut self, depth: usize) {
        if let Some(before) = self.region_within(depth) {
            self.operate(Operation::Restamp, Ty::Void, &[(Ty::I64, before)]);
        }
    }

    fn region_within(&self, depth: usize) -> Option<Operand<'a>> {
        self.flow.open[depth..].iter().find_map(|construct| match construct.kind {
            Kind::Declared(before) => Some(before),
            _ => None,
        })
    }
}
