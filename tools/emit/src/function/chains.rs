//! Keeps linked records near the cache, whose misses would otherwise come one after another.
//!
//! A loop that makes a chain asks for its blocks in a row. So a loop that walks one can fetch what lies around its head.

use fence_abi::{SIZE_CLASSES, size_class};
use fence_schema::ast::*;
use fence_schema::placement::Home;
use fence_schema::table::Id;

use super::Writer;
use super::control::Kind;
use crate::lower::Operation;
use crate::operand::{Operand, Ty, put};

/// A longer turn leaves the processor time enough.
const MOST_TURN_INSTRUCTIONS: usize = 1000;

impl<'a> Writer<'a> {
    /// The field by which a record of this type leads to another.
    fn link(&self, ty: TypeId) -> Option<FieldId> {
        let Type::Record(shape) = self.ast.types[ty] else { return None };
        let link = self.ast.shapes[shape].fields.ids::<FieldId>().find(|&field| self.ast.fields[field].ty == ty);
        link.filter(|_| self.program.optimises() && !self.program.survey.types[ty].raw)
    }

    /// The instructions of a loop, and the variable that it adds 1 to as the last of them.
    fn counted_turn(&self, opener: Value) -> Option<(&'a [Inst], LocalId)> {
        let (code, mut depth) = (&self.body.code.rows[opener.index()..], 0);
        let end = code.iter().take(MOST_TURN_INSTRUCTIONS).position(|inst| {
            depth = inst.op.depth_after(depth);
            depth == 0
        })?;
        let (turn, op) = (&code[1..end], |value: Value| self.body.code[value].op);
        let Op::Set(local, value) = turn.last()?.op else { return None };
        let steps =
            matches!(op(value), Op::Binary(Binary::Add, a, b) if op(a) == Op::Get(local) && op(b).bits() == Some(1));
        steps.then_some((turn, local))
    }

    /// Before a loop whose turns are known in number, if it makes linked records.
    pub(super) fn keep_chain_together(&mut self) {
        let Some((turn, counter)) = self.program.optimises().then(|| self.counted_turn(self.at)).flatten() else {
            return;
        };
        let Some((home, shape)) = self.link_made_in(turn) else { return };
        let Some(class) = size_class(self.program.layout.block(shape) as usize) else { return };
        let Some(count) = self.turns_left(self.at, turn, counter) else { return };
        let home = self.place_in(home, None).home;
        let [pooled, pool] = [SIZE_CLASSES[class], class].map(|number| (Ty::I64, Operand::Int(number as i64)));
        self.operate(Operation::AskForRow, Ty::Void, &[(Ty::I32, home), (Ty::I32, count), pooled, pool]);
    }

    fn turns_left(&mut self, opener: Value, turn: &[Inst], counter: LocalId) -> Option<Operand<'a>> {
        let op = |value: Value| self.body.code[value].op;
        let Op::If(test) = turn.iter().find(|inst| inst.op.opens())?.op else { return None };
        let Op::Binary(Binary::Ge, count, limit) = op(test) else { return None };
        let known = op(limit).bits().map(|bits| self.constant(TypeId::INT, bits));
        let known = known.or((limit < opener).then(|| self.values[limit]));
        let limit = known.filter(|_| op(count) == Op::Get(counter) && self.body.type_of(limit) == TypeId::INT)?;
        let count = self.get(counter);
        Some(value!(self, "sub i32 {limit}, {count}"))
    }

    /// The first linked record that a turn may put on the heap, itself or through a helper.
    fn link_made_in(&self, turn: &[Inst]) -> Option<(Home, ShapeId)> {
        let uses = self.program.plan.uses_of(self.id);
        let later = uses[uses.partition_point(|own| own.inst < self.at)..].iter();
        later.take_while(|own| own.inst.index() <= self.at.index() + turn.len()).find_map(|own| {
            let link = self.link(self.body.type_of(own.inst))?;
            matches!(own.home, Home::Heap | Home::Caller(_)).then_some((own.home, self.ast.fields[link].shape))
        })
    }

    /// For a value that a variable is set to, as in `node = node.next`.
    pub(super) fn prefetch_link(&mut self, next: Value) {
        if let Op::Field(from, _) = self.body.code[next].op
            && self.body.type_of(from) == self.body.type_of(next)
            && self.program.optimises()
            && self.is_in_loop()
        {
            self.operate(Operation::PrefetchLink, Ty::Void, &[self.typed(from), self.typed(next)]);
        }
    }

    /// For an element whose index has been checked, if a loop counts through a slice of the heads of chains.
    pub(super) fn prefetch_chains(&mut self, list: Value, index: Value, element: TypeId) {
        let Some(link) = self.link(element) else { return };
        let innermost = self.flow.open.iter().rfind(|construct| matches!(construct.kind, Kind::Loop));
        let Some(opener) = innermost.map(|construct| construct.opener) else { return };
        let Some((turn, counter)) = self.counted_turn(opener) else { return };
        let counts = |value: Value| self.body.code[value].op == Op::Get(counter);
        if counts(index) || matches!(self.body.code[index].op, Op::Binary(Binary::Add, a, b) if counts(a) || counts(b))
        {
            let link = (Ty::I64, Operand::Int(self.program.layout.offsets[link].into()));
            let (turns, next) =
                (self.turns_left(opener, turn, counter).unwrap_or(Operand::Int(-1)), self.slot(Ty::I64));
            put!(self.slots, " store i64 -1, ptr {next}\n");
            let args = [self.typed(list), self.wide(index), (Ty::I32, turns), link, (Ty::Ptr, next)];
            self.operate(Operation::PrefetchChains, Ty::Void, &args);
        }
    }
}
