//! Makes strings. Each is one allocation, written in place with all that is streamed into it.

use fence_abi::{NUMBER_TEXT_BYTES, SiteKind};
use fence_schema::ast::*;
use fence_schema::facts::Fact;

use super::numbers::{bool_to_int, wide, widen};
use super::text::{literal, measure, wide_len};
use super::writer::{Fragment, Writer};
use super::{growing_text, late_strings, packing, recycling};
use crate::ir::{Arith, Odds, Operation, Ty, Typed};
use crate::program::{DRAFT_END, Version};

/// The `Text` or `Return` that a streamed value is written for, and which of its parts the value is.
#[derive(Clone, Copy)]
struct Outflow {
    into: Value,
    part: usize,
}

fn outflow(w: &Writer, value: Value) -> Option<Outflow> {
    w.facts_at(value).find_map(|fact| match fact {
        Fact::Streamed { appending, into, part } if appending == (w.version == Version::Appending) => {
            Some(Outflow { into, part: part.get() as usize })
        }
        _ => None,
    })
}

pub fn is_streamed(w: &Writer, value: Value) -> bool {
    outflow(w, value).is_some()
}

pub fn is_open(w: &Writer) -> bool {
    w.draft.end.is_some() || w.version == Version::Appending
}

fn grows(w: &Writer, text: Value) -> bool {
    w.facts_at(text).any(|fact| matches!(fact, Fact::Grows(_) | Fact::Extends))
}

pub fn text<'a>(w: &mut Writer<'a>, lone: bool, parts: &[Value]) -> Typed<'a> {
    // A part that was written early is checked only now, since a later part may stop the run first.
    for &part in parts {
        if w.type_of(part) == TypeId::STRING && (!is_streamed(w, part) || matches!(w.body.code[part].op, Op::Call(..)))
        {
            w.not_null(part);
        }
    }
    catch_up(w, Some(Outflow { into: w.at, part: parts.len() }));
    w.draft.begun.remove(&w.at);
    if grows(w, w.at) {
        let (text, grown) = (w.values[parts[0]], growing_text::grown_by(w, w.at));
        let end = match grown.filter(|_| !is_open(w)) {
            Some(local) => write_waiting_at(w, |w, most| growing_text::place_after(w, local, text, most)),
            None => write_waiting(w),
        };
        w.draft.end = None;
        return match grown {
            Some(local) => growing_text::append(w, local, text, end),
            None => recycling::extend(w, text, end),
        };
    }
    close(w, if lone { SiteKind::Number } else { SiteKind::Concat })
}

pub fn substring<'a>(w: &mut Writer<'a>, text: Value, from: Value, to: Value) -> Typed<'a> {
    catch_up(w, outflow(w, w.at));
    let (len, [origin, line]) = (wide_len(w, text), w.here());
    let (from, to) = (wide(w, from), wide(w, to));
    w.ir.perform(Operation::Range, &[from, to, len, origin, line]);
    let (first, len) = (w.ir.step(w.values[text], Ty::I8, from), w.ir.arith(Arith::Sub, to, from));
    w.draft.waiting.push(Fragment::Bytes { from: first, len });
    close(w, SiteKind::Substring)
}

/// Makes the string of a native that `drafts`. `call` is given the draft's end, and gives the new one.
pub fn written_by<'a>(w: &mut Writer<'a>, call: impl FnOnce(&mut Writer<'a>, Typed<'a>) -> Typed<'a>) -> Typed<'a> {
    catch_up(w, outflow(w, w.at));
    let end = write_waiting(w);
    w.draft.end = Some(call(w, end));
    close(w, SiteKind::Call)
}

/// Lets `call` append this instruction's string. It is given the draft's end, and gives the new one, or null for null.
/// That stands for the string.
pub fn stream_call<'a>(w: &mut Writer<'a>, call: impl FnOnce(&mut Writer<'a>, Typed<'a>) -> Typed<'a>) -> Typed<'a> {
    let outflow = outflow(w, w.at);
    catch_up(w, outflow);
    let end = write_waiting(w);
    let returned = call(w, end);
    w.draft.end = Some(match outflow.map(|outflow| w.body.code[outflow.into].op) {
        Some(Op::Text { .. }) if !w.program.is_never_null(w.id, w.at) => {
            let wrote_nothing = w.ir.is_null(returned);
            w.ir.select(wrote_nothing, end, returned)
        }
        _ => returned,
    });
    returned
}

/// Returns from the version that appends.
pub fn return_appended(w: &mut Writer, value: Value) {
    if !is_streamed(w, value) {
        let (text, labels) = (w.values[value], w.ir.labels());
        let none = w.ir.is_null(text);
        w.ir.go_on_if(none, labels.begin(), labels.end(), Odds::Unknown);
        w.ir.give_back(Typed::NULL);
        w.ir.label(labels.end());
        w.flow.note_not_null(text);
        add_part(w, value);
    }
    let end = write_waiting(w);
    w.draft.end = None;
    w.ir.give_back(end);
}

/// Adds all that comes before this part, in its own `Text` and in those around it.
fn catch_up(w: &mut Writer, mut next: Option<Outflow>) {
    let mut runs = Vec::new();
    while let Some(Outflow { into, part }) = next
        && let Op::Text { parts, .. } = w.body.code[into].op
    {
        let written = w.draft.begun.insert(into, part + 1);
        // A string that grows stays where it is, and the draft has only what follows it.
        let first = usize::from(grows(w, into));
        runs.push(w.body.values(parts).get(written.unwrap_or(first)..part).unwrap_or_default());
        next = outflow(w, into).filter(|_| written.is_none());
    }
    runs.into_iter().rev().flatten().for_each(|&part| add_part(w, part));
}

/// A string that is yet to be checked counts as empty if it is null.
fn add_part(w: &mut Writer, value: Value) {
    let given = w.values[value];
    let fragment = match w.type_of(value) {
        _ if let Op::Literal(text) = w.body.code[value].op => Fragment::Literal(text),
        TypeId::STRING => {
            let is_there = w.program.is_never_null(w.id, value) || w.flow.knows_not_null(given);
            let from = if is_there { given } else { w.ir.operate(Operation::TextOrEmpty, Ty::Ptr, &[given]) };
            let len = measure(w, from);
            Fragment::Bytes { len: widen(&mut w.ir, len), from }
        }
        _ => Fragment::Number(given),
    };
    w.draft.waiting.push(fragment);
}

fn write_waiting<'a>(w: &mut Writer<'a>) -> Typed<'a> {
    let end = match w.draft.end {
        Some(end) => end,
        None if w.version == Version::Appending => DRAFT_END,
        None => w.ir.operate(Operation::DraftOpen, Ty::Ptr, &[]),
    };
    if w.draft.waiting.is_empty() {
        return end;
    }
    write_waiting_at(w, |w, most| w.ir.operate(Operation::DraftRoom, Ty::Ptr, &[end, most]))
}

/// `place` is given the most bytes that there can be.
fn write_waiting_at<'a>(w: &mut Writer<'a>, place: impl FnOnce(&mut Writer<'a>, Typed<'a>) -> Typed<'a>) -> Typed<'a> {
    let (ast, fragments) = (w.ast, std::mem::take(&mut w.draft.waiting));
    let lens = fragments.iter().map(|fragment| match *fragment {
        Fragment::Bytes { len, .. } => len,
        Fragment::Literal(text) => Ty::I64.int(ast.texts[text].len() as i64),
        Fragment::Number(_) => Ty::I64.int(NUMBER_TEXT_BYTES as i64),
    });
    let known = Ty::I64.int(lens.clone().filter_map(Typed::as_int).sum::<i64>());
    let most = lens.filter(|len| !len.is_constant()).fold(known, |sum, len| w.ir.arith(Arith::Add, sum, len));
    let start = place(w, most);
    fragments.into_iter().fold(start, |to, fragment| write_fragment(w, to, fragment))
}

fn write_fragment<'a>(w: &mut Writer<'a>, to: Typed<'a>, fragment: Fragment<'a>) -> Typed<'a> {
    match fragment {
        Fragment::Literal(text) => {
            let (from, len) = (literal(w, text), Ty::I64.int(w.ast.texts[text].len() as i64));
            write_fragment(w, to, Fragment::Bytes { from, len })
        }
        Fragment::Bytes { from, len } if len.is_constant() || w.program.facts.c_strings => {
            w.ir.copy(to, from, len);
            w.ir.step(to, Ty::I8, len)
        }
        Fragment::Bytes { from, len } => w.ir.operate(Operation::DraftBytes, Ty::Ptr, &[to, from, len]),
        Fragment::Number(number) => match number.ty {
            Ty::I64 => w.ir.call(Ty::Ptr, "@fence_write_long", &[to, number]),
            Ty::Float => w.ir.call(Ty::Ptr, "@fence_write_float", &[to, number]),
            Ty::Double => w.ir.call(Ty::Ptr, "@fence_write_double", &[to, number]),
            _ => {
                let int = bool_to_int(&mut w.ir, number);
                w.ir.operate(Operation::DraftInt, Ty::Ptr, &[to, int])
            }
        },
    }
}

/// Makes this instruction's string, unless it is streamed into another.
fn close<'a>(w: &mut Writer<'a>, kind: SiteKind) -> Typed<'a> {
    if is_streamed(w, w.at) {
        return Typed::NONE;
    }
    let [home, site, at] = w.place_text(kind);
    let text = late_strings::make(w, [home, site], |w, home| {
        let draft = |w: &mut Writer<'a>| {
            let end = write_waiting(w);
            w.draft.end = None;
            w.ir.operate(Operation::DraftClose, Ty::Ptr, &[home, site, at, end])
        };
        packing::packed_or(w, [home, site, at], |w| packing::recalled_or(w, home, draft))
    });
    w.fresh(text)
}
