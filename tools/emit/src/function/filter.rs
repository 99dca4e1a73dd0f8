//! Writes `if wanted { push(out, x) }` with no branch.
//!
//! The element is stored past the end either way, and the length grows by the test. Whenever that could be seen, or a
//! check would fail, the code goes the ordinary way.

use fence_schema::ast::*;

use super::formula::go_on_if;
use super::writer::Writer;
use super::{lists, numbers};
use crate::ir::{Labels, Test, Typed};

/// Before an `If` with these `labels`, writes a quicker way to its other arm. `write` writes each step before `push`.
pub fn push_without_branch<'a>(
    w: &mut Writer<'a>,
    test: Typed<'a>,
    labels: Labels,
    push: Value,
    write: fn(&mut Writer<'a>, &Inst) -> Typed<'a>,
) {
    let Op::Push { list, item, .. } = w.body.code[push].op else { return };
    let (opener, ordinary, learnt) = (w.at, w.ir.labels(), w.flow.learnt());
    let has_room = lists::has_room(w, list);
    go_on_if(w, has_room, ordinary.end());
    for at in (opener.get() + 1..push.get()).map(Value::of) {
        let inst = &w.body.code[at];
        w.at = at;
        if let Op::Field(of, _) | Op::Index(of, _) = inst.op {
            let exists = w.ir.compare(Test::Ne, w.values[of], Typed::NULL);
            go_on_if(w, exists, ordinary.end());
            w.fresh(w.values[of]);
        }
        if let Op::Index(of, index) = inst.op {
            let (len, index) = (lists::len(w, of), numbers::wide(w, index));
            let len = numbers::widen(&mut w.ir, len);
            let within = w.ir.compare(Test::Below, index, len);
            go_on_if(w, within, ordinary.end());
        }
        w.values[at] = write(w, inst);
    }
    w.at = opener;
    lists::push_if(w, test, list, item);
    w.ir.jump(labels.other());
    w.flow.forget_since(learnt);
    w.ir.label(ordinary.end());
}
