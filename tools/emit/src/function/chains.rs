//! Asks for a chain's blocks in a row, and fetches chains before they are walked.

use fence_schema::ast::*;
use fence_schema::facts::{Count, Fact};

use super::writer::Writer;
use super::{numbers, objects};
use crate::ir::{Arith, Operation, Ty, Typed};

/// Before a loop.
pub fn keep_together(w: &mut Writer) {
    for fact in w.facts() {
        if let Fact::MakesChain { home, shape, count } = fact
            && let Some([pooled, pool]) = objects::pool_for(w.layout.block(shape))
        {
            let (turns, home) = (turns_left(w, count), w.place_in(home, None).home);
            w.ir.perform(Operation::AskForRow, &[home, turns, pooled, pool]);
        }
    }
}

/// Before a variable is set to `next`.
pub fn prefetch_link(w: &mut Writer, next: Value) {
    if let Op::Field(from, _) = w.body.code[next].op
        && w.has_fact(Fact::FollowsLink)
    {
        w.ir.perform(Operation::PrefetchLink, &[w.values[from], w.values[next]]);
    }
}

/// Before an element is loaded, once its index has been checked.
pub fn prefetch_heads(w: &mut Writer, list: Value, index: Value) {
    for fact in w.facts() {
        if let Fact::WalksChains { link, count } = fact {
            let (turns, next) = (turns_left(w, count), w.ir.slot_holding(Ty::I64.int(-1)));
            let args = [w.values[list], numbers::wide(w, index), turns, Ty::I64.int(w.layout.offsets[link]), next];
            w.ir.perform(Operation::PrefetchChains, &args);
        }
    }
}

/// -1 if the loop's limit is not known.
fn turns_left<'a>(w: &mut Writer<'a>, Count { counter, limit }: Count) -> Typed<'a> {
    let Some(limit) = limit.some() else { return Ty::I32.int(-1) };
    let limit = w.body.code[limit].op.bits().map_or(w.values[limit], |bits| numbers::constant(Ty::I32, bits));
    let count = w.get(counter);
    w.ir.arith(Arith::Sub, limit, count)
}
