//! A variable whose string grows in place, for as long as it is the only holder.

use fence_abi::SiteKind;
use fence_schema::ast::*;
use fence_schema::facts::Fact;

use super::draft;
use super::writer::{Growing, Writer};
use crate::ir::{Class, Operation, Ty, Typed, home};

/// As the function starts, no variable has room.
pub fn reserve(w: &mut Writer) {
    for fact in w.all_facts() {
        if let Fact::Grows(local) = fact
            && !w.growing.contains_key(&local)
        {
            let [room, home, site] =
                [Ty::I64.int(0), Ty::I32.int(home::FRAME), Typed::NULL].map(|own| w.ir.slot_holding(own));
            let stamp = w.body.declares().then(|| w.ir.slot_holding(Ty::I64.int(0)));
            w.growing.insert(local, Growing { room, home, site, stamp });
        }
    }
}

/// The variable whose string this `Text` is written onto, if any.
pub fn grown_by(w: &Writer, text: Value) -> Option<LocalId> {
    w.facts_at(text).find_map(|fact| if let Fact::Grows(local) = fact { Some(local) } else { None })
}

/// Where to write up to `most` bytes for [`append`], if no draft is open.
pub fn place_after<'a>(w: &mut Writer<'a>, local: LocalId, text: Typed<'a>, most: Typed<'a>) -> Typed<'a> {
    w.ir.operate(Operation::DraftAfter, Ty::Ptr, &[text, w.growing[&local].room, most])
}

/// Gives `text`, which `local` holds, followed by what has been written up to `end`.
pub fn append<'a>(w: &mut Writer<'a>, local: LocalId, text: Typed<'a>, end: Typed<'a>) -> Typed<'a> {
    let (growing, [home, site, _]) = (w.growing[&local], w.place_text(SiteKind::Concat));
    w.ir.store(home, growing.home, Class::ANY);
    w.ir.store(site, growing.site, Class::ANY);
    if let Some(slot) = growing.stamp {
        let stamp = w.ir.operate(Operation::Stamp, Ty::I64, &[]);
        w.ir.store(stamp, slot, Class::ANY);
    }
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
        let ((Fact::Settles, Op::Get(local)) | (Fact::SettlesFirst(local), _)) = (fact, op) else {
            continue;
        };
        let Some(&Growing { room, home, site, stamp }) = w.growing.get(&local) else { continue };
        let at = if w.func.library { w.calling_site() } else { Typed::NULL };
        let (home, site, text) =
            (w.ir.load(Ty::I32, home, Class::ANY), w.ir.load(Ty::Ptr, site, Class::ANY), w.get(local));
        if !draft::is_open(w) {
            w.ir.perform(Operation::DropRoom, &[text, room]);
        }
        let own_stamp = stamp.map(|slot| {
            let (own, appended_under) =
                (w.ir.operate(Operation::Stamp, Ty::I64, &[]), w.ir.load(Ty::I64, slot, Class::ANY));
            w.ir.perform(Operation::Restamp, &[appended_under]);
            own
        });
        let settled = w.ir.operate(Operation::Settle, Ty::Ptr, &[home, text, room, site, at]);
        own_stamp.into_iter().for_each(|own| w.ir.perform(Operation::Restamp, &[own]));
        w.set(local, settled);
    }
}
