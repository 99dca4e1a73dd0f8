//! Takes out of a word of a query the entities whose turn would do nothing, by testing all 64 rows with no branch.

use fence_schema::ast::Op;
use fence_schema::facts::Fact;
use fence_schema::formula::{Step, Term};
use fence_schema::table::{Id, Run};

use super::flow::{ConstructKind, QueryWord, Screen};
use super::formula::{Formula, go_on_if};
use super::query;
use super::writer::Writer;
use crate::ir::{Arith, Class, Conversion, Operation, Test, Ty, Typed};
use crate::layout::HEADER;

/// Fewer entities than a row has bytes are quicker to test one by one, within these bounds.
const LEAST_SCREENED: [u32; 2] = [8, 40];
/// A field of a row up to this wide is picked out by shuffles, from so many rows at a time.
const MOST_SHUFFLED_BYTES: u32 = 32;
const SHUFFLED_ROWS: u32 = 16;
/// So many entities go unscreened after a word in which a screen took out less than a third.
const REST: i64 = 1024;

/// Before a query. Gives a slot with the first entity that may be screened again.
pub fn prepare<'a>(w: &mut Writer<'a>) -> Typed<'a> {
    let rests_until = w.ir.slot(Ty::I64);
    w.ir.store(Ty::I64.int(0), rests_until, Class::ANY);
    rests_until
}

pub fn write<'a>(w: &mut Writer<'a>, steps: Run, word: &QueryWord<'a>, rests_until: Typed<'a>) -> Screen<'a> {
    let [ran, stale] = [(); 2].map(|()| w.ir.slot(Ty::I1));
    [ran, stale].into_iter().for_each(|slot| w.ir.store(Typed::FALSE, slot, Class::ANY));
    let formula = Formula::new(w, steps);
    let mut formula = Formula { first_rows: word.first_rows.clone(), first: word.first, ..formula };
    let (done, answers) = (w.ir.labels().end(), w.ir.storage(64));
    let (bits, rested) = (w.ir.load(Ty::I64, word.pending, Class::ANY), w.ir.load(Ty::I64, rests_until, Class::ANY));
    let count = w.ir.call(Ty::I64, "@llvm.ctpop.i64", &[bits]);
    let stride = |step: &Step| if let Term::Row(column) = step.term { query::stride(w, column) } else { 0 };
    let row_bytes: u32 = formula.steps.iter().map(stride).sum();
    for (test, a, b) in [
        (Test::Ge, word.first, rested),
        (Test::Ge, count, Ty::I64.int(row_bytes.clamp(LEAST_SCREENED[0], LEAST_SCREENED[1]))),
        (Test::Eq, word.passed, Ty::I64.int(0)),
    ] {
        let holds = w.ir.compare(test, a, b);
        go_on_if(w, holds, done);
    }
    formula.prepare(w, done, |_, _, _| {});
    transpose(w, &mut formula);
    formula.repeat(w, [0, 64].map(|place| Ty::I64.int(place)), |w, formula, place| {
        let Some(Term::Wanted(wanted)) = formula.steps.last().map(|step| step.term) else { return };
        let answer = w.ir.convert(Conversion::SignExtend, formula.values[wanted], Ty::I8);
        let address = w.ir.row(answers, 1, place);
        w.ir.store(answer, address, Class::ANY);
    });
    let wanted = w.ir.operate(Operation::Signs, Ty::I64, &[answers]);
    let left = w.ir.arith(Arith::And, bits, wanted);
    w.ir.store(left, word.pending, Class::ANY);
    w.ir.store(Typed::TRUE, ran, Class::ANY);

    let kept = w.ir.call(Ty::I64, "@llvm.ctpop.i64", &[left]);
    let (kept, count) = (w.ir.arith_int(Arith::Mul, kept, 3), w.ir.arith_int(Arith::Mul, count, 2));
    let (was_in_vain, later) = (w.ir.compare(Test::Gt, kept, count), w.ir.arith_int(Arith::Add, word.first, REST));
    // Until a steady call has run, the screen passes all who may come to it.
    let have_run =
        formula.steps.iter().zip(&formula.values.rows).filter(|(step, _)| matches!(step.term, Term::HasRun(_)));
    let was_in_vain = have_run.fold(was_in_vain, |all, (_, &has_run)| w.ir.arith(Arith::And, all, has_run));
    let rested = w.ir.select(was_in_vain, later, rested);
    w.ir.store(rested, rests_until, Class::ANY);
    w.ir.enter(done);
    Screen { ran, stale, rests_until }
}

/// Copies each field that the screen reads into an array. LLVM would leave the last rows of a loop over them unvectorised.
fn transpose<'a>(w: &mut Writer<'a>, formula: &mut Formula<'a>) {
    for step in formula.steps {
        let Term::Field(row, field) = step.term else { continue };
        let Term::Row(column) = formula.steps[row.index()].term else { continue };
        let (cell, stride) = (w.layout.stored(w.ast.fields[field].ty), query::stride(w, column));
        let cell = if cell == Ty::Ptr { Ty::I64 } else { cell };
        if stride > MOST_SHUFFLED_BYTES || !matches!(cell, Ty::I32 | Ty::I64 | Ty::Float | Ty::Double) {
            continue;
        }
        let Some(&(_, first)) = formula.first_rows.iter().find(|&&(own, _)| own == column) else { continue };
        let header = if w.ast.holds_references(w.ast.fields[field].shape) { HEADER } else { 0 };
        let (bytes, place) = (w.layout.bytes(cell), header + w.layout.offsets[field]);
        let array = w.ir.storage((64 * bytes).into());
        for row in (0..64).step_by(SHUFFLED_ROWS as usize) {
            let from = w.ir.step(first, Ty::I8, Ty::I64.int(i64::from(row * stride) - i64::from(header)));
            let to = w.ir.offset(array, row * bytes);
            w.ir.transpose(to, from, cell, [SHUFFLED_ROWS, stride / bytes, place / bytes]);
        }
        formula.arrays.push((field, array));
    }
}

/// Has each query whose screen this instruction may make wrong read its word again.
pub fn note_changes(w: &mut Writer, op: Op) {
    for fact in w.facts() {
        if let Fact::Stales(query) = fact
            && let Some(ConstructKind::Query(turn)) = w.flow.open.get(w.flow.depth_of(query)).map(|own| &own.kind)
            && let Some(Screen { ran, stale, rests_until }) = turn.word.screen
        {
            let ran = w.ir.load(Ty::I1, ran, Class::ANY);
            w.ir.store(ran, stale, Class::ANY);
            w.ir.store(Typed::TRUE, turn.disturbed, Class::ANY);
            // A search for the nearest passes everything at first, and less each time that it sets its variable.
            if matches!(op, Op::Set(..)) {
                w.ir.store(Ty::I64.int(0), rests_until, Class::ANY);
            }
        }
    }
}
