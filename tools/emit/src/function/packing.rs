//! Puts a short key together in registers and stores it whole, so that the loads that hash it need not wait.
//!
//! A key that only passes through a lookup is stored on the stack, just before a copy of that call for it alone. Once
//! that is inlined, LLVM takes the words from the registers.

use std::ops::Range;

use fence_abi::{KEY_PARTS, LEAST_SMALL_NUMBER, TEXT_SLACK};
use fence_schema::ast::*;
use fence_schema::facts::{Fact, MAX_KEY_PARTS, MAX_PACKED_BYTES, PACKED_INT_BYTES};

use super::writer::{Fragment, PassingKey, Writer};
use crate::ir::{Arith, Class, Conversion, Label, Odds, Operation, Test, Ty, Typed, home, put};
use crate::layout::HEADER;

/// No number this far from 0 is packed.
const LARGE_LIMIT: i32 = 1_000_000;
const _: () = assert!(MAX_KEY_PARTS == KEY_PARTS);

/// Makes the string whose fragments are waiting: packed if they are small and there is room, and else by `draft`.
pub fn packed_or<'a>(
    w: &mut Writer<'a>,
    [home, site, at]: [Typed<'a>; 3],
    draft: impl FnOnce(&mut Writer<'a>) -> Typed<'a>,
) -> Typed<'a> {
    if !w.has_fact(Fact::Packs) || w.draft.end.is_some() || !may_fit(w) {
        return draft(w);
    }
    let fragments = w.draft.waiting.clone();
    if w.has_fact(Fact::Passes) {
        return put_off(w, fragments.clone(), |w| in_home_or(w, [home, site, at], &fragments, draft));
    }
    in_home_or(w, [home, site, at], &fragments, draft)
}

fn in_home_or<'a>(
    w: &mut Writer<'a>,
    [home, site, at]: [Typed<'a>; 3],
    fragments: &[Fragment<'a>],
    draft: impl FnOnce(&mut Writer<'a>) -> Typed<'a>,
) -> Typed<'a> {
    let has_room = w.ir.operate(Operation::MayPack, Ty::I1, &[home]);
    let are_small = are_within(w, fragments, 1 - LARGE_LIMIT..LARGE_LIMIT);
    let fits = w.ir.arith(Arith::And, has_room, are_small);
    let packed = |w: &mut Writer<'a>, too_long: Label| {
        let lens = lens(w, fragments, true);
        let (len, labels) = (sum(w, &lens), w.ir.labels());
        // The empty string is left to the runtime, as it is when a draft is closed.
        let last = w.ir.arith_int(Arith::Sub, len, 1);
        let is_short = w.ir.compare(Test::Below, last, Ty::I64.int(MAX_PACKED_BYTES as i64));
        w.ir.go_on_if(is_short, labels.begin(), too_long, Odds::Likely);
        let bytes = pack(w, fragments, &lens, true);
        w.ir.operate(Operation::PackedText, Ty::Ptr, &[home, site, at, bytes, len])
    };
    either(w, fits, Ty::Ptr, packed, draft)
}

/// Makes a key by `draft`, unless the runtime remembers it.
pub fn recalled_or<'a>(
    w: &mut Writer<'a>,
    home: Typed<'a>,
    draft: impl FnOnce(&mut Writer<'a>) -> Typed<'a>,
) -> Typed<'a> {
    let parts = w.has_fact(Fact::Recalled).then(|| w.body.key_parts(w.at)).flatten();
    let Some(parts) = parts else { return draft(w) };
    let (template, mut strings) = (w.private(), 0);
    let mut args = [Ty::I64.int(0); 2 + KEY_PARTS];
    args[..2].copy_from_slice(&[w.ir.arith_int(Arith::And, home, home::HEAP), template]);
    for (number, part) in parts.into_iter().enumerate() {
        let is_string = w.type_of(part) == TypeId::STRING;
        let conversion = if is_string { Conversion::Address } else { Conversion::ZeroExtend };
        args[2 + number] = w.ir.convert(conversion, w.values[part], Ty::I64);
        strings |= u8::from(is_string) << number;
    }
    put!(w.ir.data, "{} = private constant i8 {strings}\n", template.operand);
    let known = w.ir.call(Ty::Ptr, "@fence_key_recall", &args);
    let is_known = w.ir.compare(Test::Ne, known, Typed::NULL);
    let noted = |w: &mut Writer<'a>| {
        let text = draft(w);
        w.ir.call(Ty::Void, "@fence_key_note", &[args[0], text]);
        text
    };
    either(w, is_known, Ty::Ptr, |_, _| known, noted)
}

/// Writes a call, which may make a key that passes, or be given one. `write` is told whether the call is a rare one.
pub fn call<'a>(
    w: &mut Writer<'a>,
    callee: FuncId,
    values: &[Value],
    write: impl Fn(&mut Writer<'a>, bool) -> Typed<'a>,
) -> Typed<'a> {
    if w.has_fact(Fact::Passes) {
        let fragments = fragments_of(w, callee, values);
        return put_off(w, fragments, |w| write(w, true));
    }
    let Some(PassingKey { key, are_small, fragments }) = w.draft.passing.take_if(|own| values.contains(&own.key))
    else {
        return write(w, false);
    };
    let packed = |w: &mut Writer<'a>, _| {
        let may_be_large = most_digits(w, &fragments) > PACKED_INT_BYTES;
        let (lens, block) =
            (lens(w, &fragments, may_be_large), w.ir.storage(u64::from(HEADER) + 16 + TEXT_SLACK as u64));
        let (bytes, len) = (pack(w, &fragments, &lens, may_be_large), sum(w, &lens));
        let text = w.ir.operate(Operation::LayText, Ty::Ptr, &[block, bytes, len]);
        let drafted = std::mem::replace(&mut w.values[key], text);
        let result = write(w, false);
        w.values[key] = drafted;
        result
    };
    let result = w.layout.held(w.ast.funcs[callee].result);
    either(w, are_small, result, packed, |w| write(w, true))
}

/// Leaves a key of small numbers to its lookup, and gives null for it.
fn put_off<'a>(
    w: &mut Writer<'a>,
    fragments: Vec<Fragment<'a>>,
    make: impl FnOnce(&mut Writer<'a>) -> Typed<'a>,
) -> Typed<'a> {
    if w.draft.passing.is_some() {
        return make(w);
    }
    let limit = 10_i32.pow(most_digits(w, &fragments) as u32);
    let are_small = are_within(w, &fragments, LEAST_SMALL_NUMBER..limit);
    let text = either(w, are_small, Ty::Ptr, |_, _| Typed::NULL, make);
    w.draft.passing = Some(PassingKey { key: w.at, are_small, fragments });
    text
}

/// What a function that only returns a template would write, for these arguments.
fn fragments_of<'a>(w: &Writer<'a>, maker: FuncId, values: &[Value]) -> Vec<Fragment<'a>> {
    let parts = w.ast.bodies[maker].lone_template().unwrap_or_default().iter();
    let fragment = |&part: &Value| match w.ast.bodies[maker].code[part].op {
        Op::Literal(text) => Fragment::Literal(text),
        Op::Get(param) => Fragment::Number(w.values[values[param.get() as usize]]),
        _ => unreachable!("a lone template has no other part"),
    };
    parts.map(fragment).collect()
}

/// `usual` may still turn to the other way, at the label that it is given.
fn either<'a>(
    w: &mut Writer<'a>,
    is_usual: Typed<'a>,
    ty: Ty,
    usual: impl FnOnce(&mut Writer<'a>, Label) -> Typed<'a>,
    other: impl FnOnce(&mut Writer<'a>) -> Typed<'a>,
) -> Typed<'a> {
    let (labels, made) = (w.ir.labels(), w.ir.slot(ty));
    w.ir.go_on_if(is_usual, labels.begin(), labels.other(), Odds::Likely);
    let value = usual(w, labels.other());
    w.ir.store(value, made, Class::ANY);
    w.ir.jump(labels.end());

    w.ir.label(labels.other());
    let value = other(w);
    w.ir.store(value, made, Class::ANY);
    w.ir.enter(labels.end());
    w.ir.load(ty, made, Class::ANY)
}

/// How many digits each number of a key that passes may have. A lone one is often an id, and gets more if they fit.
fn most_digits(w: &Writer, fragments: &[Fragment]) -> usize {
    let is_lone = fragments.iter().filter(|fragment| matches!(fragment, Fragment::Number(_))).count() == 1;
    let room = MAX_PACKED_BYTES.saturating_sub(literal_bytes(w, fragments));
    if is_lone { room.clamp(PACKED_INT_BYTES, 2 * PACKED_INT_BYTES) } else { PACKED_INT_BYTES }
}

fn literal_bytes(w: &Writer, fragments: &[Fragment]) -> usize {
    let bytes = |fragment: &Fragment| if let Fragment::Literal(text) = *fragment { w.ast.texts[text].len() } else { 0 };
    fragments.iter().map(bytes).sum()
}

fn are_within<'a>(w: &mut Writer<'a>, fragments: &[Fragment<'a>], range: Range<i32>) -> Typed<'a> {
    let [least, limit] = [range.start, range.end].map(|bound| Ty::I32.int(bound));
    fragments.iter().fold(Typed::TRUE, |all, fragment| {
        let Fragment::Number(number) = *fragment else { return all };
        let is_small = w.ir.operate(Operation::IsInRange, Ty::I1, &[number, least, limit]);
        w.ir.arith(Arith::And, all, is_small)
    })
}

/// Whether the waiting fragments are of kinds that can be packed. Only a managed string can be read past its end.
fn may_fit(w: &Writer) -> bool {
    let packs = |fragment: &Fragment| match *fragment {
        Fragment::Literal(_) => true,
        Fragment::Number(number) => number.ty == Ty::I32,
        Fragment::Bytes { .. } => !w.program.facts.c_strings,
    };
    w.draft.waiting.iter().all(packs) && literal_bytes(w, &w.draft.waiting) <= MAX_PACKED_BYTES
}

/// The length of each fragment, once the numbers are known to be small.
fn lens<'a>(w: &mut Writer<'a>, fragments: &[Fragment<'a>], may_be_large: bool) -> Vec<Typed<'a>> {
    let may_be_large = Ty::I1.int(may_be_large);
    let len = |fragment: &Fragment<'a>| match *fragment {
        Fragment::Literal(text) => Ty::I64.int(w.ast.texts[text].len() as i64),
        Fragment::Number(number) => w.ir.operate(Operation::CountDigits, Ty::I64, &[number, may_be_large]),
        Fragment::Bytes { len, .. } => len,
    };
    fragments.iter().map(len).collect()
}

fn sum<'a>(w: &mut Writer<'a>, lens: &[Typed<'a>]) -> Typed<'a> {
    lens.iter().fold(Ty::I64.int(0), |sum, &len| w.ir.arith(Arith::Add, sum, len))
}

/// It goes from the last fragment to the first, so that each shift is a short one.
fn pack<'a>(w: &mut Writer<'a>, fragments: &[Fragment<'a>], lens: &[Typed<'a>], may_be_large: bool) -> Typed<'a> {
    let (may_be_large, ir) = (Ty::I1.int(may_be_large), &mut w.ir);
    fragments.iter().zip(lens).rev().fold(Ty::I128.int(0), |rest, (fragment, &len)| {
        let first = match *fragment {
            Fragment::Literal(text) => {
                return w.ast.texts[text].iter().rev().fold(rest, |rest, &byte| {
                    let moved = ir.arith_int(Arith::Shl, rest, 8);
                    ir.arith_int(Arith::Or, moved, byte.into())
                });
            }
            Fragment::Number(number) => ir.operate(Operation::Digits, Ty::I128, &[number, may_be_large]),
            Fragment::Bytes { from, len } => ir.operate(Operation::ShortBytes, Ty::I128, &[from, len]),
        };
        let bits = ir.arith_int(Arith::Shl, len, 3);
        let shift = ir.convert(Conversion::ZeroExtend, bits, Ty::I128);
        let moved = ir.arith(Arith::Shl, rest, shift);
        ir.arith(Arith::Or, moved, first)
    })
}
