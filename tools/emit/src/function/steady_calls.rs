//! A call that a loop need not make again runs when it is first reached, and is then passed over.
//!
//! Its results are in a table on the stack, where the addresses of its keys say, and a word has a bit for each that is known.
//! A call with no key has one result.

use fence_schema::ast::{TypeId, Value};
use fence_schema::facts::Fact;

use super::flow::{PassedOver, SteadyCall};
use super::numbers;
use super::writer::Writer;
use crate::ir::{Arith, Class, Conversion, Odds, Test, Ty, Typed};

const ROW_BITS: u32 = 6;
const SPREADER: i64 = 0x9E37_79B9_7F4A_7C15_u64 as i64;

/// Before a loop begins, and before an instruction that may change what a call reads, nothing is known.
pub fn forget(w: &mut Writer) {
    for fact in w.facts() {
        if let Fact::Steady { first, call } = fact {
            let keys = w.instructions_with(Fact::KeyOf(first));
            let rows = if keys.is_empty() { 1 } else { 1 << ROW_BITS };
            let keys = Vec::from_iter(keys.into_iter().map(|key| (key, w.ir.slot(format_args!("[{rows} x i64]")))));
            let (known, results) =
                (w.ir.slot(Ty::I64), w.ir.slot(format_args!("[{rows} x {}]", w.layout.held(w.type_of(call)))));
            w.steady.insert(first, SteadyCall { call, known, keys, results });
        }
        if let Fact::Steady { first, .. } | Fact::Unsettles(first) = fact {
            w.ir.store(Ty::I64.int(0), w.steady[&first].known, Class::ANY);
        }
    }
}

/// Of a call with no key.
pub fn has_run<'a>(w: &mut Writer<'a>, first: Value) -> Typed<'a> {
    let bits = w.ir.load(Ty::I64, w.steady[&first].known, Class::ANY);
    w.ir.compare(Test::Ne, bits, Ty::I64.int(0))
}

/// What such a call gave, or 0.
pub fn result<'a>(w: &mut Writer<'a>, first: Value, ty: TypeId) -> Typed<'a> {
    let (has_run, ty) = (has_run(w, first), w.layout.held(ty));
    let result = w.ir.load(ty, w.steady[&first].results, Class::ANY);
    w.ir.select(has_run, result, numbers::constant(ty, 0))
}

/// Writes an instruction, which may be the first or the last of those that are passed over.
pub fn unless_known<'a>(w: &mut Writer<'a>, write: impl FnOnce(&mut Writer<'a>) -> Typed<'a>) -> Typed<'a> {
    if let Some(steady) = w.steady.get(&w.at).cloned() {
        w.flow.passed_over = Some(pass_over_if_known(w, steady));
    }
    let (at, value) = (w.at, write(w));
    let Some(PassedOver { result, end, .. }) = w.flow.passed_over.take_if(|own| own.call == at) else { return value };
    w.ir.store(value, result, Class::ANY);
    w.ir.enter(end);
    w.ir.load(w.layout.held(w.type_of(at)), result, Class::ANY)
}

fn pass_over_if_known<'a>(
    w: &mut Writer<'a>,
    SteadyCall { call, known, keys, results }: SteadyCall<'a>,
) -> PassedOver<'a> {
    let (ty, labels, ir) = (w.layout.held(w.type_of(call)), w.ir.labels(), &mut w.ir);
    let addresses =
        Vec::from_iter(keys.iter().map(|&(key, _)| ir.convert(Conversion::Address, w.values[key], Ty::I64)));
    let hash = addresses.iter().fold(Ty::I64.int(0), |hash, &address| {
        let sum = ir.arith(Arith::Add, hash, address);
        ir.arith_int(Arith::Mul, sum, SPREADER)
    });
    let row = ir.arith_int(Arith::Shr, hash, (u64::BITS - ROW_BITS).into());
    let (bit, bits) = (ir.arith(Arith::Shl, Ty::I64.int(1), row), ir.load(Ty::I64, known, Class::ANY));
    let (own_bit, result) = (ir.arith(Arith::And, bits, bit), ir.step(results, ty, row));
    let cells = Vec::from_iter(keys.iter().map(|&(_, column)| ir.step(column, Ty::I64, row)).zip(addresses));
    let is_filled = ir.compare(Test::Ne, own_bit, Ty::I64.int(0));
    let is_known = cells.iter().fold(is_filled, |all, &(cell, address)| {
        let last = ir.load(Ty::I64, cell, Class::ANY);
        let is_same = ir.compare(Test::Eq, last, address);
        ir.select(all, is_same, Typed::FALSE)
    });
    ir.go_on_unless(is_known, labels.end(), labels.begin(), Odds::Likely);
    let with_it = ir.arith(Arith::Or, bits, bit);
    ir.store(with_it, known, Class::ANY);
    cells.into_iter().for_each(|(cell, address)| ir.store(address, cell, Class::ANY));
    PassedOver { call, result, end: labels.end() }
}
