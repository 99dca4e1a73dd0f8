//! Entities: rows, presence, and queries that skip absent entities by the word.

use fence_schema::ast::*;

use super::flow::QueryTurn;
use super::numbers::wide;
use super::writer::Writer;
use crate::ir::{Arith, Class, Conversion, Labels, Odds, Operation, Test, Ty, Typed};
use crate::piece::Need;

/// The label that looks for another word of presence bits.
const NEXT_WORD: char = 'w';

fn column<'a>(w: &mut Writer<'a>, id: ColumnId) -> Typed<'a> {
    w.need(Need::Column(id));
    Typed::symbol(&w.program.symbols.columns[id])
}

fn stride(w: &Writer, id: ColumnId) -> u32 {
    w.layout.stride(w.ast.columns[id].shape)
}

pub fn row<'a>(w: &mut Writer<'a>, id: ColumnId, entity: Value) -> Typed<'a> {
    let in_turn = w
        .flow
        .queries()
        .filter(|turn| turn.entity == w.values[entity])
        .find_map(|turn| turn.first_rows.iter().find(|(own, _)| *own == id).map(|&(_, first)| (first, turn.bit)));
    let row = match in_turn {
        Some((first, bit)) => w.ir.row(first, stride(w, id), bit),
        None => {
            let (column, entity, [origin, line]) = (column(w, id), wide(w, entity), w.here());
            w.ir.operate(Operation::Row, Ty::Ptr, &[column, entity, Ty::I64.int(stride(w, id)), origin, line])
        }
    };
    w.fresh(row)
}

pub fn has<'a>(w: &mut Writer<'a>, id: ColumnId, entity: Value) -> Typed<'a> {
    let args = [column(w, id), wide(w, entity)];
    w.ir.operate(Operation::Has, Ty::I1, &args)
}

pub fn set_has(w: &mut Writer, id: ColumnId, entity: Value, present: Value) {
    let (column, entity, [origin, line]) = (column(w, id), wide(w, entity), w.here());
    w.ir.perform(Operation::SetHas, &[column, entity, w.values[present], origin, line]);
}

/// Writes all that comes before a query's turn. `labels.begin()` takes the next bit of the word.
pub fn begin<'a>(w: &mut Writer<'a>, query: QueryId, labels: Labels) -> QueryTurn<'a> {
    let (resume, pending) = (w.ir.slot(Ty::I64), w.ir.slot(Ty::I64));
    w.ir.store(Ty::I64.int(0), resume, Class::ANY);
    w.ir.enter(labels.named(NEXT_WORD));
    let (from, entities) = (w.ir.load(Ty::I64, resume, Class::ANY), w.ir.operate(Operation::Entities, Ty::I64, &[]));
    let more = w.ir.compare(Test::Below, from, entities);
    w.ir.go_on_if(more, labels.named('r'), labels.end(), Odds::Unknown);

    let (first, skipped) = (w.ir.arith_int(Arith::And, from, -64), w.ir.arith_int(Arith::And, from, 63));
    let (mut bits, mut first_rows) = (w.ir.arith(Arith::Shl, Ty::I64.int(-1), skipped), Vec::new());
    for &id in w.ast.queries[query].iter() {
        let column = column(w, id);
        let present = w.ir.operate(Operation::Presence, Ty::I64, &[column, first]);
        bits = w.ir.arith(Arith::And, bits, present);
        if w.ast.columns[id].shape.some().is_some() {
            first_rows
                .push((id, w.ir.operate(Operation::RowAt, Ty::Ptr, &[column, first, Ty::I64.int(stride(w, id))])));
        }
    }
    let ir = &mut w.ir;
    let (version, next) = (ir.operate(Operation::Version, Ty::I64, &[]), ir.arith_int(Arith::AddUnwrapped, first, 64));
    ir.store(next, resume, Class::ANY);
    ir.store(bits, pending, Class::ANY);

    ir.enter(labels.begin());
    let bits = ir.load(Ty::I64, pending, Class::ANY);
    let none = ir.compare(Test::Eq, bits, Ty::I64.int(0));
    ir.go_on_unless(none, labels.named(NEXT_WORD), labels.named('t'), Odds::Unknown);
    let (bit, below) = (ir.call(Ty::I64, "@llvm.cttz.i64", &[bits, Typed::TRUE]), ir.arith_int(Arith::Add, bits, -1));
    let rest = ir.arith(Arith::And, bits, below);
    ir.store(rest, pending, Class::ANY);
    let wide_entity = ir.arith(Arith::Or, first, bit);
    let (entity, disturbed) = (ir.convert(Conversion::Truncate, wide_entity, Ty::I32), ir.slot(Ty::I1));
    ir.store(Typed::FALSE, disturbed, Class::ANY);
    QueryTurn { entity, wide_entity, bit, first_rows, version, resume, disturbed }
}

/// Tells the open queries if this instruction can change what is present.
pub fn disturb(w: &mut Writer, op: Op) {
    if matches!(op, Op::SetHas(..) | Op::Call(..) | Op::CallValue(_) | Op::CallNative(..)) {
        w.flow.queries().for_each(|turn| w.ir.store(Typed::TRUE, turn.disturbed, Class::ANY));
    }
}

/// Goes on in the same word, unless the turn has changed what is present.
pub fn next_entity(w: &mut Writer, turn: &QueryTurn, labels: Labels) {
    let ir = &mut w.ir;
    if ir.has_ended() {
        return;
    }
    let disturbed = ir.load(Ty::I1, turn.disturbed, Class::ANY);
    ir.go_on_if(disturbed, labels.named('d'), labels.begin(), Odds::Unknown);
    let version = ir.operate(Operation::Version, Ty::I64, &[]);
    let changed = ir.compare(Test::Ne, version, turn.version);
    ir.go_on_if(changed, labels.named('c'), labels.begin(), Odds::Unlikely);
    let next = ir.arith_int(Arith::AddUnwrapped, turn.wide_entity, 1);
    ir.store(next, turn.resume, Class::ANY);
    ir.jump(labels.named(NEXT_WORD));
}
