//! Entities: rows, presence, and queries that skip absent entities by the word.

use fence_schema::ast::*;

use super::Writer;
use super::control::Kind;
use crate::lower::{Operation, tag};
use crate::operand::{Operand, Ty};
use crate::piece::Need;

/// A query's turn.
pub struct Walk<'a> {
    entity: Operand<'a>,
    wide_entity: Operand<'a>,
    /// The entity's place in its word.
    bit: Operand<'a>,
    /// Each component's row for the first entity of the word.
    first_rows: Vec<(ColumnId, Operand<'a>)>,
    /// `Context::world_version` when the word was read.
    version: Operand<'a>,
    /// A slot with the entity that the next word is read from.
    resume: Operand<'a>,
    /// A slot that says whether this turn has run anything that can change what is present.
    disturbed: Operand<'a>,
}

impl<'a> Writer<'a> {
    fn column(&mut self, column: ColumnId) -> (Ty, Operand<'a>) {
        self.need(Need::Column(column));
        (Ty::Ptr, Operand::Symbol(&self.program.symbols.columns[column], 0))
    }

    fn stride(&self, column: ColumnId) -> (Ty, Operand<'a>) {
        (Ty::I64, Operand::Int(self.program.layout.stride(self.ast.columns[column].shape).into()))
    }

    pub(super) fn row(&mut self, column: ColumnId, entity: Value) -> Operand<'a> {
        let walked = self.flow.open.iter().find_map(|construct| match &construct.kind {
            Kind::Query(walk) if walk.entity == self.values[entity] => {
                walk.first_rows.iter().find(|(own, _)| *own == column).map(|&(_, first)| (first, walk.bit))
            }
            _ => None,
        });
        let stride = self.stride(column);
        let row = match walked {
            Some((first, bit)) => value!(self, "getelementptr inbounds [{} x i8], ptr {first}, i64 {bit}", stride.1),
            None => {
                let (column, entity, [origin, line]) = (self.column(column), self.wide(entity), self.here());
                self.operate(Operation::Row, Ty::Ptr, &[column, entity, stride, origin, line])
            }
        };
        self.fresh(row)
    }

    pub(super) fn has(&mut self, column: ColumnId, entity: Value) -> Operand<'a> {
        let args = [self.column(column), self.wide(entity)];
        self.operate(Operation::Has, Ty::I1, &args)
    }

    pub(super) fn set_has(&mut self, column: ColumnId, entity: Value, present: Value) {
        let (column, entity, [origin, line]) = (self.column(column), self.wide(entity), self.here());
        self.operate(Operation::SetHas, Ty::Void, &[column, entity, self.typed(present), origin, line]);
    }

    /// Its labels: `w` looks for another word, `r` reads it, `b` takes the next bit, and `t` is the turn.
    pub(super) fn open_query(&mut self, query: QueryId) -> Operand<'a> {
        let (number, resume, pending) = (self.name(), self.slot(Ty::I64), self.slot(Ty::I64));
        act!(self, "store i64 0, ptr {resume}");
        self.jump('w', number);
        self.label('w', number);
        let (from, entities) =
            (value!(self, "load i64, ptr {resume}"), self.operate(Operation::Entities, Ty::I64, &[]));
        let more = value!(self, "icmp ult i64 {from}, {entities}");
        act!(self, "br i1 {more}, label %r{number}, label %e{number}");

        self.label('r', number);
        let (first, skipped) = (value!(self, "and i64 {from}, -64"), value!(self, "and i64 {from}, 63"));
        let (mut bits, mut first_rows) = (value!(self, "shl i64 -1, {skipped}"), Vec::new());
        for &id in self.ast.queries[query].iter() {
            let column = self.column(id);
            let present = self.operate(Operation::Presence, Ty::I64, &[column, (Ty::I64, first)]);
            bits = value!(self, "and i64 {bits}, {present}");
            if self.ast.columns[id].shape.some().is_some() {
                first_rows
                    .push((id, self.operate(Operation::RowAt, Ty::Ptr, &[column, (Ty::I64, first), self.stride(id)])));
            }
        }
        let (version, next) = (self.operate(Operation::Version, Ty::I64, &[]), value!(self, "add nuw i64 {first}, 64"));
        act!(self, "store i64 {next}, ptr {resume}");
        act!(self, "store i64 {bits}, ptr {pending}");
        self.jump('b', number);

        self.label('b', number);
        let bits = value!(self, "load i64, ptr {pending}");
        let none = value!(self, "icmp eq i64 {bits}, 0");
        act!(self, "br i1 {none}, label %w{number}, label %t{number}");
        self.label('t', number);
        let (bit, below) =
            (value!(self, "call i64 @llvm.cttz.i64(i64 {bits}, i1 true)"), value!(self, "add i64 {bits}, -1"));
        let rest = value!(self, "and i64 {bits}, {below}");
        act!(self, "store i64 {rest}, ptr {pending}");
        let wide_entity = value!(self, "or i64 {first}, {bit}");
        let entity = value!(self, "trunc i64 {wide_entity} to i32");
        let disturbed = self.slot(Ty::I1);
        act!(self, "store i1 false, ptr {disturbed}");
        self.open(number, Kind::Query(Walk { entity, wide_entity, bit, first_rows, version, resume, disturbed }));
        self.poll();
        entity
    }

    /// Tells the open queries if this instruction can change what is present.
    pub(super) fn disturb_queries(&mut self, op: Op) {
        if matches!(op, Op::SetHas(..) | Op::Call(..) | Op::CallValue(_) | Op::CallNative(..)) {
            for depth in 0..self.flow.open.len() {
                if let Kind::Query(Walk { disturbed, .. }) = self.flow.open[depth].kind {
                    act!(self, "store i1 true, ptr {disturbed}");
                }
            }
        }
    }

    /// Goes on in the same word, unless the turn has changed what is present.
    pub(super) fn next_entity(&mut self, walk: &Walk<'a>, number: u32) {
        if self.flow.dead {
            return;
        }
        let disturbed = value!(self, "load i1, ptr {}", walk.disturbed);
        act!(self, "br i1 {disturbed}, label %d{number}, label %b{number}");
        self.label('d', number);
        let version = self.operate(Operation::Version, Ty::I64, &[]);
        let changed = value!(self, "icmp ne i64 {version}, {}", walk.version);
        act!(self, "br i1 {changed}, label %c{number}, label %b{number}{}", tag::UNLIKELY);
        self.label('c', number);
        let next = value!(self, "add nuw i64 {}, 1", walk.wide_entity);
        act!(self, "store i64 {next}, ptr {}", walk.resume);
        self.jump('w', number);
    }
}
