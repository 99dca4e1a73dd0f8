//! Entities: rows, presence, and queries that skip absent entities by the word.

use fence_abi::FEW_COLUMNS;
use fence_schema::ast::*;
use fence_schema::facts::Fact;
use fence_schema::table::Table;

use super::flow::{QueryTurn, QueryWord, Screen};
use super::numbers::wide;
use super::screen;
use super::writer::Writer;
use crate::ir::{Arith, Builder, Class, Conversion, Label, Labels, Odds, Operation, Test, Ty, Typed};
use crate::piece::Need;

/// The label that looks for another word of presence bits.
const NEXT_WORD: char = 'w';

fn column<'a>(w: &mut Writer<'a>, id: ColumnId) -> Typed<'a> {
    w.need(Need::Column(id));
    Typed::symbol(&w.program.symbols.columns[id])
}

pub fn stride(w: &Writer, id: ColumnId) -> u32 {
    w.layout.stride(w.ast.columns[id].shape)
}

/// The row at `place` in a word, if the word has rows of this column.
pub fn row_in_word<'a>(
    w: &mut Writer<'a>,
    first_rows: &[(ColumnId, Typed<'a>)],
    id: ColumnId,
    place: Typed<'a>,
) -> Option<Typed<'a>> {
    first_rows.iter().find(|(own, _)| *own == id).map(|&(_, first)| w.ir.row(first, stride(w, id), place))
}

pub fn row<'a>(w: &mut Writer<'a>, id: ColumnId, entity: Value) -> Typed<'a> {
    let turn = w.flow.queries().find(|turn| turn.entity == w.values[entity]);
    let turn = turn.map(|turn| (turn.word.first_rows.clone(), turn.bit));
    let row = match turn.and_then(|(first_rows, bit)| row_in_word(w, &first_rows, id, bit)) {
        Some(row) => row,
        None => {
            let (column, entity, [origin, line]) = (column(w, id), wide(w, entity), w.here());
            let row =
                w.ir.operate(Operation::Row, Ty::Ptr, &[column, entity, Ty::I64.int(stride(w, id)), origin, line]);
            if holds_references(w, id) && may_get_references(w, w.at) {
                w.ir.perform(Operation::Claim, &[column, entity, Typed::TRUE]);
            }
            row
        }
    };
    w.fresh(row)
}

fn holds_references(w: &Writer, id: ColumnId) -> bool {
    w.ast.columns[id].shape.some().is_some_and(|shape| w.ast.holds_references(shape))
}

/// Whether the function does more with a row than to read its fields and write its numbers.
fn may_get_references(w: &Writer, row: Value) -> bool {
    let (ast, body) = (w.ast, w.body);
    let handed_on = w.handed_on.get_or_init(|| {
        let mut read = Table::filled(body.locals.len(), false);
        let mut handed_on = Table::filled(body.code.len(), false);
        // Backwards, so that a variable's reads come before its declaration.
        for inst in body.code.rows.iter().rev() {
            match inst.op {
                Op::Get(local) => read[local] = true,
                Op::Field(..) => {}
                Op::SetField(_, _, value) if !ast.is_reference(body.type_of(value)) => {}
                Op::Declare(local, _) if !read[local] => {}
                op => op.each_operand(&body.operands, |value| handed_on[value] = true),
            }
        }
        handed_on
    });
    handed_on[row]
}

pub fn row_or_null<'a>(w: &mut Writer<'a>, id: ColumnId, entity: Typed<'a>) -> Typed<'a> {
    let args = [column(w, id), w.ir.convert(Conversion::ZeroExtend, entity, Ty::I64), Ty::I64.int(stride(w, id))];
    w.ir.operate(Operation::RowOrNull, Ty::Ptr, &args)
}

pub fn has<'a>(w: &mut Writer<'a>, id: ColumnId, entity: Value) -> Typed<'a> {
    let Some(turn) = w.flow.queries().find(|turn| turn.entity == w.values[entity]) else {
        let args = [column(w, id), wide(w, entity)];
        return w.ir.operate(Operation::Has, Ty::I1, &args);
    };
    if let Some(&(_, present)) = turn.word.sifted.iter().find(|&&(has, _)| has == w.at) {
        return if present { Typed::TRUE } else { Typed::FALSE };
    }
    let (first, bit) = (turn.word.first, turn.bit);
    let word = presence(w, id, first);
    let shifted = w.ir.arith(Arith::Shr, word, bit);
    w.ir.convert(Conversion::Truncate, shifted, Ty::I1)
}

pub fn set_has(w: &mut Writer, id: ColumnId, entity: Value, present: Value) {
    let (column, entity, [origin, line]) = (column(w, id), wide(w, entity), w.here());
    w.ir.perform(Operation::SetHas, &[column, entity, w.values[present], origin, line]);
    if w.values[present] != Typed::FALSE && (holds_references(w, id) || w.ast.columns.len() > FEW_COLUMNS) {
        w.ir.perform(Operation::Claim, &[column, entity, Ty::I1.int(holds_references(w, id))]);
    }
}

/// Reads the presence bits from where the query has got to, or else ends it.
pub fn next_word<'a>(w: &mut Writer<'a>, query: QueryId, labels: Labels) -> QueryWord<'a> {
    let (resume, pending, gap_end) = (w.ir.slot(Ty::I64), w.ir.slot(Ty::I64), w.ir.slot(Ty::I64));
    w.ir.store(Ty::I64.int(-1), gap_end, Class::ANY);
    w.ir.store(Ty::I64.int(0), resume, Class::ANY);
    let screen = w.facts().find_map(|fact| if let Fact::Screens(steps) = fact { Some(steps) } else { None });
    let screen = screen.map(|steps| (steps, screen::prepare(w)));
    w.ir.enter(labels.named(NEXT_WORD));
    let (from, entities) = (w.ir.load(Ty::I64, resume, Class::ANY), w.ir.operate(Operation::Entities, Ty::I64, &[]));
    let more = w.ir.compare(Test::Below, from, entities);
    w.ir.go_on_if(more, labels.named('r'), labels.end(), Odds::Unknown);

    let (first, passed) = (w.ir.arith_int(Arith::And, from, -64), w.ir.arith_int(Arith::And, from, 63));
    let (mut bits, mut first_rows) = (w.ir.arith(Arith::Shl, Ty::I64.int(-1), passed), Vec::new());
    let words = Vec::from_iter(w.ast.queries[query].iter().map(|&id| (id, presence(w, id, first))));
    bits = words.iter().fold(bits, |bits, &(_, present)| w.ir.arith(Arith::And, bits, present));
    if w.has_fact(Fact::Leaps) {
        skip_empty_words(w, &words, [first, bits, resume, gap_end], labels);
    }
    for &(id, _) in &words {
        if w.ast.columns[id].shape.some().is_some() {
            let args = [column(w, id), first, Ty::I64.int(stride(w, id))];
            first_rows.push((id, w.ir.operate(Operation::RowAt, Ty::Ptr, &args)));
        }
    }
    let mut sifted = Vec::new();
    for fact in w.facts() {
        if let Fact::Sifts { has, present } = fact
            && let Op::Has(id, _) = w.body.code[has].op
        {
            let word = presence(w, id, first);
            let wanted = if present { word } else { w.ir.arith_int(Arith::Xor, word, -1) };
            bits = w.ir.arith(Arith::And, bits, wanted);
            sifted.push((has, present));
        }
    }
    let ir = &mut w.ir;
    let (version, next) = (ir.operate(Operation::Version, Ty::I64, &[]), ir.arith_int(Arith::AddUnwrapped, first, 64));
    ir.store(next, resume, Class::ANY);
    ir.store(bits, pending, Class::ANY);
    let mut word = QueryWord { first, passed, pending, first_rows, sifted, version, resume, screen: None };
    word.screen = screen.map(|(steps, rests_until)| screen::write(w, steps, &word, rests_until));
    word
}

/// If the word at `first` has no `bits`, resumes at the next that every column may fill. So a rare component is found at once.
/// One empty word alone is quicker to step over, so this waits for a second, which starts at `gap_end`.
fn skip_empty_words<'a>(w: &mut Writer<'a>, words: &[(ColumnId, Typed<'a>)], at: [Typed<'a>; 4], labels: Labels) {
    let ([first, bits, resume, gap_end], own) = (at, w.ir.labels());
    let none = w.ir.compare(Test::Eq, bits, Ty::I64.int(0));
    w.ir.go_on_if(none, own.begin(), own.end(), Odds::Unknown);
    let mut next = w.ir.arith_int(Arith::AddUnwrapped, first, 64);
    let last_gap_end = w.ir.load(Ty::I64, gap_end, Class::ANY);
    w.ir.store(next, resume, Class::ANY);
    w.ir.store(next, gap_end, Class::ANY);
    let is_second = w.ir.compare(Test::Eq, first, last_gap_end);
    w.ir.go_on_if(is_second, own.other(), labels.named(NEXT_WORD), Odds::Unknown);
    for &(id, present) in words.iter().filter(|(id, _)| id.knows_gaps()) {
        let args = [column(w, id), first, w.ir.compare(Test::Eq, present, Ty::I64.int(0))];
        let filled = w.ir.operate(Operation::NextFilled, Ty::I64, &args);
        let is_later = w.ir.compare(Test::Below, next, filled);
        next = w.ir.select(is_later, filled, next);
    }
    w.ir.store(next, resume, Class::ANY);
    w.ir.store(next, gap_end, Class::ANY);
    w.ir.jump(labels.named(NEXT_WORD));
    w.ir.label(own.end());
}

fn presence<'a>(w: &mut Writer<'a>, id: ColumnId, first: Typed<'a>) -> Typed<'a> {
    let column = column(w, id);
    w.ir.operate(Operation::Presence, Ty::I64, &[column, first])
}

/// Adds each word's entities to `counter`, and ends the query.
pub fn tally(w: &mut Writer, word: &QueryWord, counter: LocalId, labels: Labels) {
    let bits = w.ir.load(Ty::I64, word.pending, Class::ANY);
    let count = w.ir.call(Ty::I64, "@llvm.ctpop.i64", &[bits]);
    let (count, before) = (w.ir.convert(Conversion::Truncate, count, Ty::I32), w.get(counter));
    let sum = w.ir.arith(Arith::Add, before, count);
    w.set(counter, sum);
    w.ir.jump(labels.named(NEXT_WORD));
    w.ir.label(labels.end());
}

/// Begins a turn for each entity that is left in the word, if all of them are wanted.
pub fn dense_turn<'a>(w: &mut Writer<'a>, word: QueryWord<'a>, labels: Labels) -> QueryTurn<'a> {
    let (ir, again) = (&mut w.ir, labels.named('a'));
    let (bits, all) = (ir.load(Ty::I64, word.pending, Class::ANY), ir.arith(Arith::Shl, Ty::I64.int(-1), word.passed));
    let (is_dense, place) = (ir.compare(Test::Eq, bits, all), ir.slot(Ty::I64));
    ir.store(word.passed, place, Class::ANY);
    ir.go_on_if(is_dense, again, labels.begin(), Odds::Unknown);
    let bit = ir.load(Ty::I64, place, Class::ANY);
    let next = ir.arith_int(Arith::AddUnwrapped, bit, 1);
    ir.store(next, place, Class::ANY);
    turn(ir, word, bit, Some(again))
}

/// Begins a turn for each bit of the word. `labels.begin()` takes the next.
pub fn sparse_turn<'a>(w: &mut Writer<'a>, word: QueryWord<'a>, labels: Labels) -> QueryTurn<'a> {
    let ir = &mut w.ir;
    ir.enter(labels.begin());
    let bits = ir.load(Ty::I64, word.pending, Class::ANY);
    let none = ir.compare(Test::Eq, bits, Ty::I64.int(0));
    ir.go_on_unless(none, labels.named(NEXT_WORD), labels.named('t'), Odds::Unknown);
    let (bit, below) = (ir.call(Ty::I64, "@llvm.cttz.i64", &[bits, Typed::TRUE]), ir.arith_int(Arith::Add, bits, -1));
    let rest = ir.arith(Arith::And, bits, below);
    ir.store(rest, word.pending, Class::ANY);
    turn(ir, word, bit, None)
}

fn turn<'a>(ir: &mut Builder, word: QueryWord<'a>, bit: Typed<'a>, dense: Option<Label>) -> QueryTurn<'a> {
    let wide_entity = ir.arith(Arith::Or, word.first, bit);
    let (entity, disturbed) = (ir.convert(Conversion::Truncate, wide_entity, Ty::I32), ir.slot(Ty::I1));
    ir.store(Typed::FALSE, disturbed, Class::ANY);
    QueryTurn { word, entity, wide_entity, bit, disturbed, dense }
}

/// Tells the open queries if this instruction can change what is present, or what they have screened.
pub fn disturb(w: &mut Writer, op: Op) {
    if matches!(op, Op::SetHas(..) | Op::Call(..) | Op::CallValue(_) | Op::CallNative(..)) {
        let own =
            w.facts().find_map(|fact| if let Fact::ChangesOwn(query) = fact { Some(w.values[query]) } else { None });
        for turn in w.flow.queries().filter(|turn| Some(turn.entity) != own) {
            w.ir.store(Typed::TRUE, turn.disturbed, Class::ANY);
        }
    }
    if w.flow.queries().next().is_some() {
        screen::note_changes(w, op);
    }
}

/// Goes on in the same word, unless the turn has changed what is present.
pub fn next_entity(w: &mut Writer, turn: &QueryTurn, labels: Labels) {
    let ir = &mut w.ir;
    if ir.has_ended() {
        return;
    }
    let (disturbed, own) = (ir.load(Ty::I1, turn.disturbed, Class::ANY), ir.labels());
    let same_word = if turn.dense.is_some() { own.end() } else { labels.begin() };
    ir.go_on_if(disturbed, own.named('d'), same_word, Odds::Unknown);
    let version = ir.operate(Operation::Version, Ty::I64, &[]);
    let mut changed = ir.compare(Test::Ne, version, turn.word.version);
    if let Some(Screen { stale, .. }) = turn.word.screen {
        let is_stale = ir.load(Ty::I1, stale, Class::ANY);
        changed = ir.arith(Arith::Or, changed, is_stale);
    }
    ir.go_on_if(changed, own.named('c'), same_word, Odds::Unlikely);
    let next = ir.arith_int(Arith::AddUnwrapped, turn.wide_entity, 1);
    ir.store(next, turn.word.resume, Class::ANY);
    ir.jump(labels.named(NEXT_WORD));
    if let Some(again) = turn.dense {
        ir.label(same_word);
        let is_last = ir.compare(Test::Eq, turn.bit, Ty::I64.int(63));
        ir.branch(is_last, labels.named(NEXT_WORD), again, Odds::Unknown);
    }
}
