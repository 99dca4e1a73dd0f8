//! Fetches linked records ahead of the loops that walk them, whose cache misses would otherwise come one after another.
//!
//! The records of a chain were usually made in a row, so they lie around the first.

use fence_schema::ast::*;
use fence_schema::table::Id;

use super::Writer;
use super::control::Kind;
use crate::lower::Operation;
use crate::operand::{Operand, Ty};

/// A longer turn leaves the processor time enough.
const MOST_TURN_INSTRUCTIONS: usize = 1000;

impl Writer<'_> {
    fn is_in_optimised_loop(&self) -> bool {
        self.program.optimises() && self.flow.open.iter().any(|construct| matches!(construct.kind, Kind::Loop))
    }

    /// The variable that the innermost loop adds 1 to, as the last thing in each turn.
    fn counter(&self) -> Option<LocalId> {
        let opener = self.flow.open.iter().rfind(|construct| matches!(construct.kind, Kind::Loop))?.opener;
        let mut depth = 0;
        let turn = self.body.code.rows[opener.index()..].iter().take(MOST_TURN_INSTRUCTIONS).take_while(|inst| {
            depth = depth + usize::from(inst.op.opens()) - usize::from(inst.op == Op::End);
            depth > 0
        });
        let Op::Set(local, value) = turn.last()?.op else { return None };
        is_increment(self.body, local, value).then_some(local)
    }

    /// For a value that a variable is set to, as in `node = node.next`.
    pub(super) fn prefetch_link(&mut self, next: Value) {
        if let Op::Field(from, _) = self.body.code[next].op
            && self.body.type_of(from) == self.body.type_of(next)
            && self.is_in_optimised_loop()
        {
            self.operate(Operation::PrefetchLink, Ty::Void, &[self.typed(from), self.typed(next)]);
        }
    }

    /// For an element whose index has been checked, if a loop counts through a slice of the heads of chains.
    pub(super) fn prefetch_chains(&mut self, list: Value, index: Value, element: TypeId) {
        let Type::Record(shape) = self.ast.types[element] else { return };
        let link = self.ast.shapes[shape].fields.ids::<FieldId>().find(|&field| self.ast.fields[field].ty == element);
        let counts = |value: Value| matches!(self.body.code[value].op, Op::Get(local) if self.counter() == Some(local));
        let rises = || {
            counts(index) || matches!(self.body.code[index].op, Op::Binary(Binary::Add, a, b) if counts(a) || counts(b))
        };
        if let Some(link) =
            link.filter(|_| !self.program.survey.types[element].raw && self.is_in_optimised_loop() && rises())
        {
            let args =
                [self.typed(list), self.wide(index), (Ty::I64, Operand::Int(self.program.layout.offsets[link].into()))];
            self.operate(Operation::PrefetchChains, Ty::Void, &args);
        }
    }
}

/// Whether `value` is `local + 1`.
fn is_increment(body: &Body, local: LocalId, value: Value) -> bool {
    let op = |value: Value| body.code[value].op;
    matches!(op(value), Op::Binary(Binary::Add, a, b) if op(a) == Op::Get(local) && op(b).bits() == Some(1))
}
