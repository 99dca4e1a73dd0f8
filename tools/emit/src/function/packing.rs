//! Puts a short key together in registers and stores it whole, so that the loads that hash it need not wait.

use fence_abi::SMALL_NUMBERS;
use fence_schema::facts::{Fact, MAX_PACKED_BYTES, PACKED_INT_BYTES};

use super::writer::{Fragment, Writer};
use crate::ir::{Arith, Class, Odds, Operation, Test, Ty, Typed};

const _: () = assert!(SMALL_NUMBERS <= 10_usize.pow(PACKED_INT_BYTES as u32));

/// Makes the string whose fragments are waiting: packed if they are small and the arena has room, and else by `draft`.
pub fn packed_or<'a>(
    w: &mut Writer<'a>,
    home: Typed<'a>,
    draft: impl FnOnce(&mut Writer<'a>) -> Typed<'a>,
) -> Typed<'a> {
    if !w.has_fact(Fact::Packs) || w.draft.end.is_some() || most_bytes(w) > MAX_PACKED_BYTES {
        return draft(w);
    }
    let (fragments, labels, made) = (w.draft.waiting.clone(), w.ir.labels(), w.ir.slot(Ty::Ptr));
    let mut fits = w.ir.operate(Operation::MayPack, Ty::I1, &[home]);
    for fragment in &fragments {
        if let Fragment::Number(number) = *fragment {
            let is_small = w.ir.compare(Test::Below, number, Ty::I32.int(SMALL_NUMBERS as i64));
            fits = w.ir.arith(Arith::And, fits, is_small);
        }
    }
    w.ir.go_on_if(fits, labels.begin(), labels.other(), Odds::Likely);
    let packed = pack(w, &fragments);
    w.ir.store(packed, made, Class::ANY);
    w.ir.jump(labels.end());

    w.ir.label(labels.other());
    let drafted = draft(w);
    w.ir.store(drafted, made, Class::ANY);
    w.ir.enter(labels.end());
    w.ir.load(Ty::Ptr, made, Class::ANY)
}

fn most_bytes(w: &Writer) -> usize {
    let bytes = |fragment: &Fragment| match *fragment {
        Fragment::Literal(text) => w.ast.texts[text].len(),
        Fragment::Number(Typed { ty: Ty::I32, .. }) => PACKED_INT_BYTES,
        _ => MAX_PACKED_BYTES + 1,
    };
    w.draft.waiting.iter().map(bytes).sum()
}

/// Goes from the last fragment to the first, so that each shift is a short one.
fn pack<'a>(w: &mut Writer<'a>, fragments: &[Fragment<'a>]) -> Typed<'a> {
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
    ir.operate(Operation::PackedText, Ty::Ptr, &[bytes, len])
}
