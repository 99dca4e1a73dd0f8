//! A variable whose string grows in place, for as long as it is the only holder.

use fence_abi::SiteKind;
use fence_schema::ast::*;
use fence_schema::facts::Fact;

use super::writer::{Growing, Writer};
use crate::ir::{Class, Operation, Ty, Typed};

/// As the function starts, no variable has room.
pub fn reserve(w: &mut Writer) {
    for fact in w.all_facts() {
        if let Fact::Grows(local) = fact
            && !w.growing.contains_key(&local)
        {
            let (room, site) = (w.ir.slot_holding(Ty::I64.int(0)), w.ir.slot_holding(Typed::NULL));
            w.growing.insert(local, Growing { room, site });
        }
    }
}

/// The variable whose string this `Text` is written onto, if any.
pub fn grown_by(w: &Writer, text: Value) -> Option<LocalId> {
    w.facts_at(text).find_map(|fact| if let Fact::Grows(local) = fact { Some(local) } else { None })
}

/// Gives `text`, which `local` holds, followed by the draft that ends at `end`.
pub fn append<'a>(w: &mut Writer<'a>, local: LocalId, text: Typed<'a>, end: Typed<'a>) -> Typed<'a> {
    let (growing, [_, site, _]) = (w.growing[&local], w.place_text(SiteKind::Concat));
    w.ir.store(site, growing.site, Class::ANY);
    let longer = w.ir.operate(Operation::DraftAppend, Ty::Ptr, &[text, growing.room, site, end]);
    w.fresh(longer)
}

/// Before a variable is given `value`, which has no room unless an append has just made it.
pub fn assign(w: &mut Writer, local: LocalId, value: Value) {
    if let Some(growing) = w.growing.get(&local).filter(|_| grown_by(w, value) != Some(local)) {
        w.ir.store(Ty::I64.int(0), growing.room, Class::ANY);
    }
}

/// Before an instruction, takes the room from each variable whose string may get another holder or outlast the frame.
pub fn settle(w: &mut Writer, op: Op) {
    if w.growing.is_empty() {
        return;
    }
    for fact in w.facts() {
        let ((Fact::Settles(home), Op::Get(local)) | (Fact::SettlesFirst { local, home }, _)) = (fact, op) else {
            continue;
        };
        let Some(&Growing { room, site }) = w.growing.get(&local) else { continue };
        let at = if w.func.library { w.calling_site() } else { Typed::NULL };
        let (home, site, text) = (w.place_in(home, None).home, w.ir.load(Ty::Ptr, site, Class::ANY), w.get(local));
        let settled = w.ir.operate(Operation::Settle, Ty::Ptr, &[home, text, room, site, at]);
        w.set(local, settled);
    }
}
