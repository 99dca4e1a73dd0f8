//! The loops of `Text` that go over many bytes at a time. Each string comes with its length.

use std::iter::repeat_n;

use fencert_memory::text::draft::{Draft, Piece};
use fencert_system::lent::{self, Str};
use fencert_system::{c, native};
use memchr::memmem;

/// In a text as short as this, preparing a search costs more than trying each place that has the first byte.
const SHORT_TEXT: usize = 64;
/// Up to so many, writing each copy costs less than doubling.
const FEW_TIMES: usize = 32;

/// Where `sub` first stands in `text`. An empty one stands at 0.
#[inline(always)]
fn find(text: &[u8], sub: &[u8]) -> Option<usize> {
    match *sub {
        [] => Some(0),
        [byte] => c::find_byte(text, byte),
        _ => find_several(text, sub),
    }
}

#[inline(never)]
fn find_several(text: &[u8], sub: &[u8]) -> Option<usize> {
    if text.len() > SHORT_TEXT {
        return memmem::find(text, sub);
    }
    let (starts, mut at) = (&text[..(text.len() + 1).checked_sub(sub.len())?], 0);
    loop {
        at += c::find_byte(&starts[at..], sub[0])?;
        if text[at + sub.len() - 1] == sub[sub.len() - 1] && text[at..].starts_with(sub) {
            return Some(at);
        }
        at += 1;
    }
}

#[native]
unsafe fn fence_text_find(text: Str, len: u32, sub: Str, sub_len: u32, from: u32) -> i32 {
    // SAFETY: the prelude passes each string's length.
    let (text, sub) = unsafe { (text.first(len), sub.first(sub_len)) };
    find(&text[from as usize..], sub).map_or(-1, |at| (from as usize + at) as i32)
}

/// # Safety
/// `len` is the string's length, and `managed` is what `fence_texts_are_managed` gave.
#[inline(always)]
unsafe fn piece(text: Str, len: u32, managed: i32) -> Piece {
    // SAFETY: the caller's promise.
    unsafe { Piece::new(text.first(len), managed != 0) }
}

/// # Safety
/// `managed` is what `fence_texts_are_managed` gave.
#[inline(always)]
unsafe fn whole(text: Str, managed: i32) -> Piece {
    // SAFETY: the caller's promise.
    unsafe { Piece::new(if managed == 0 { text.bytes() } else { text.managed() }, managed != 0) }
}

#[native]
unsafe fn fence_text_upper(draft: Draft, text: Str, len: u32, managed: i32) -> Draft {
    // SAFETY: the prelude passes what `piece` needs.
    draft.push_changed(unsafe { piece(text, len, managed) }, u8::to_ascii_uppercase)
}

#[native]
unsafe fn fence_text_lower(draft: Draft, text: Str, len: u32, managed: i32) -> Draft {
    // SAFETY: the prelude passes what `piece` needs.
    draft.push_changed(unsafe { piece(text, len, managed) }, u8::to_ascii_lowercase)
}

#[native]
unsafe fn fence_text_repeat(draft: Draft, text: Str, len: u32, times: i32, managed: i32) -> Draft {
    // SAFETY: the prelude passes what `piece` needs.
    let (text, times) = (unsafe { piece(text, len, managed) }, times.max(0) as usize);
    match *text.bytes() {
        [byte] => draft.fill(byte, times),
        _ if times <= FEW_TIMES => repeat_n(text, times).fold(draft, Draft::push),
        _ => draft.push_many(text, times),
    }
}

#[native]
unsafe fn fence_text_pad(draft: Draft, text: Str, len: u32, before: u32, after: u32, managed: i32) -> Draft {
    // SAFETY: the prelude passes what `piece` needs.
    let text = unsafe { piece(text, len, managed) };
    draft.fill(b' ', before as usize).push(text).fill(b' ', after as usize)
}

#[native]
unsafe fn fence_text_replace(
    draft: Draft,
    text: Str,
    len: u32,
    old: Str,
    old_len: u32,
    new: Str,
    new_len: u32,
    managed: i32,
) -> Draft {
    // SAFETY: the prelude passes what `piece` needs, for each string.
    let (mut rest, old, new) = unsafe { (piece(text, len, managed), old.first(old_len), piece(new, new_len, managed)) };
    let (mut draft, finder) = (draft, (len as usize > SHORT_TEXT).then(|| memmem::Finder::new(old)));
    while !old.is_empty()
        && let Some(at) = finder.as_ref().map_or_else(|| find(rest.bytes(), old), |finder| finder.find(rest.bytes()))
    {
        draft = draft.push(rest.split_at(at)[0]).push(new);
        rest = rest.split_at(at + old.len())[1];
    }
    draft.push(rest)
}

/// An element of a `[]string` that is not null. Its string lasts for the call.
#[repr(C, align(8))]
struct Element(Str<'static>);

#[native]
unsafe fn fence_text_join(draft: Draft, parts: *const Element, count: u32, between: Str, managed: i32) -> Draft {
    // SAFETY: the prelude passes a slice with no null and its length, and what `whole` needs.
    unsafe {
        let [first, rest @ ..] = lent::table(parts, count as usize) else { return draft };
        let between = whole(between, managed);
        rest.iter()
            .fold(draft.push(whole(first.0, managed)), |draft, part| draft.push(between).push(whole(part.0, managed)))
    }
}
