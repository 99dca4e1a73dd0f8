//! The loops of `Text` that go over many bytes at a time. Each string comes with its length.

use std::iter::repeat_n;

use fencert_system::lent::Str;
use fencert_system::{c, native};
use memchr::memmem;

use crate::draft;

/// In a text as short as this, preparing a search costs more than trying each place that has the first byte.
const SHORT_TEXT: usize = 64;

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

#[native]
unsafe fn fence_text_upper(text: Str, len: u32) -> *const u8 {
    // SAFETY: the prelude passes the string's length.
    let text = unsafe { text.first(len) };
    draft::text(|out| out.extend(text.iter().map(u8::to_ascii_uppercase)))
}

#[native]
unsafe fn fence_text_lower(text: Str, len: u32) -> *const u8 {
    // SAFETY: the prelude passes the string's length.
    let text = unsafe { text.first(len) };
    draft::text(|out| out.extend(text.iter().map(u8::to_ascii_lowercase)))
}

#[native]
unsafe fn fence_text_repeat(text: Str, len: u32, times: i32) -> *const u8 {
    // SAFETY: the prelude passes the string's length.
    let text = unsafe { text.first(len) };
    let total = text.len() * times.max(0) as usize;
    draft::text(|out| {
        out.reserve(total + 1);
        out.extend_from_slice(&text[..text.len().min(total)]);
        while out.len() < total {
            out.extend_from_within(..out.len().min(total - out.len()));
        }
    })
}

#[native]
unsafe fn fence_text_pad(text: Str, len: u32, before: u32, after: u32) -> *const u8 {
    // SAFETY: the prelude passes the string's length.
    let text = unsafe { text.first(len) };
    draft::text(|out| {
        out.extend(repeat_n(b' ', before as usize));
        out.extend_from_slice(text);
        out.extend(repeat_n(b' ', after as usize));
    })
}

#[native]
unsafe fn fence_text_replace(text: Str, len: u32, old: Str, old_len: u32, new: Str, new_len: u32) -> *const u8 {
    // SAFETY: the prelude passes each string's length.
    let (mut rest, old, new) = unsafe { (text.first(len), old.first(old_len), new.first(new_len)) };
    let finder = (rest.len() > SHORT_TEXT).then(|| memmem::Finder::new(old));
    draft::text(|out| {
        while !old.is_empty()
            && let Some(at) = finder.as_ref().map_or_else(|| find(rest, old), |finder| finder.find(rest))
        {
            out.extend_from_slice(&rest[..at]);
            out.extend_from_slice(new);
            rest = &rest[at + old.len()..];
        }
        out.extend_from_slice(rest);
    })
}

#[native]
unsafe fn fence_text_part(text: Str, from: u32, to: u32) -> *const u8 {
    // SAFETY: the prelude passes no more than the string's length.
    let part = &unsafe { text.first(to) }[from as usize..];
    draft::text(|out| out.extend_from_slice(part))
}
