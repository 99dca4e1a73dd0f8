//! Puts a short key together in registers and stores it whole, so that the loads that hash it need not wait.
//!
//! A key that only passes through a lookup is stored on the stack, just before a copy of that call for it alone. Once
//! that is inlined, LLVM takes the words from the registers.

use fence_abi::TEXT_SLACK;
use fence_schema::ast::*;
use fence_schema::facts::{Fact, MAX_PACKED_BYTES, PACKED_INT_BYTES};

use super::writer::{Fragment, PassingKey, Writer};
use crate::ir::{Arith, Class, Odds, Operation, Ty, Typed};
use crate::layout::HEADER;

/// Makes the string whose fragments are waiting: packed if they are small and there is room, and else by `draft`.
pub fn packed_or<'a>(
    w: &mut Writer<'a>,
    home: Typed<'a>,
    draft: impl FnOnce(&mut Writer<'a>) -> Typed<'a>,
) -> Typed<'a> {
    if !w.has_fact(Fact::Packs) || w.draft.end.is_some() || most_bytes(w) > MAX_PACKED_BYTES {
        return draft(w);
    }
    let fragments = w.draft.waiting.clone();
    if w.has_fact(Fact::Passes) {
        return put_off(w, fragments, draft);
    }
    let (has_room, are_small) = (w.ir.operate(Operation::MayPack, Ty::I1, &[home]), are_small(w, &fragments));
    let fits = w.ir.arith(Arith::And, has_room, are_small);
    let packed = |w: &mut Writer<'a>| {
        let packed = pack(w, &fragments);
        w.ir.operate(Operation::PackedText, Ty::Ptr, &packed)
    };
    either(w, fits, Ty::Ptr, packed, draft)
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
    let packed = |w: &mut Writer<'a>| {
        let ([bytes, len], block) = (pack(w, &fragments), w.ir.storage(u64::from(HEADER) + 16 + TEXT_SLACK as u64));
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
    let are_small = are_small(w, &fragments);
    let text = either(w, are_small, Ty::Ptr, |_| Typed::NULL, make);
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

fn either<'a>(
    w: &mut Writer<'a>,
    is_usual: Typed<'a>,
    ty: Ty,
    usual: impl FnOnce(&mut Writer<'a>) -> Typed<'a>,
    other: impl FnOnce(&mut Writer<'a>) -> Typed<'a>,
) -> Typed<'a> {
    let (labels, made) = (w.ir.labels(), w.ir.slot(ty));
    w.ir.go_on_if(is_usual, labels.begin(), labels.other(), Odds::Likely);
    let value = usual(w);
    w.ir.store(value, made, Class::ANY);
    w.ir.jump(labels.end());

    w.ir.label(labels.other());
    let value = other(w);
    w.ir.store(value, made, Class::ANY);
    w.ir.enter(labels.end());
    w.ir.load(ty, made, Class::ANY)
}

fn are_small<'a>(w: &mut Writer<'a>, fragments: &[Fragment<'a>]) -> Typed<'a> {
    fragments.iter().fold(Typed::TRUE, |all, fragment| {
        let Fragment::Number(number) = *fragment else { return all };
        let is_small = w.ir.operate(Operation::IsSmall, Ty::I1, &[number]);
        w.ir.arith(Arith::And, all, is_small)
    })
}

fn most_bytes(w: &Writer) -> usize {
    let bytes = |fragment: &Fragment| match *fragment {
        Fragment::Literal(text) => w.ast.texts[text].len(),
        Fragment::Number(Typed { ty: Ty::I32, .. }) => PACKED_INT_BYTES,
        _ => MAX_PACKED_BYTES + 1,
    };
    w.draft.waiting.iter().map(bytes).sum()
}

/// The bytes and their count. It goes from the last fragment to the first, so that each shift is a short one.
fn pack<'a>(w: &mut Writer<'a>, fragments: &[Fragment<'a>]) -> [Typed<'a>; 2] {
    let (ir, mut bytes, mut len) = (&mut w.ir, Ty::I128.int(0), Ty::I64.int(0));
    for fragment in fragments.iter().rev() {
        match *fragment {
            Fragment::Literal(text) => {
                for &byte in w.ast.texts[text].iter().rev() {
                    let moved = ir.arith_int(Arith::Shl, bytes, 8);
                    bytes = ir.arith_int(Arith::Or, moved, byte.into());
                }
                len = ir.arith_int(Arith::Add, len, w.ast.texts[text].len() as i64);
            }
            Fragment::Number(number) => {
                let digits = ir.operate(Operation::CountDigits, Ty::I64, &[number]);
                bytes = ir.operate(Operation::PackInt, Ty::I128, &[number, digits, bytes]);
                len = ir.arith(Arith::Add, len, digits);
            }
            Fragment::Bytes { .. } => unreachable!("`most_bytes` lets no other text through"),
        }
    }
    [bytes, len]
}
