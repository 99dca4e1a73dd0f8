//! Code points, graphemes and case. A byte that is part of no character counts as one U+FFFD.

use std::iter::repeat_n;

use fencert_annex::{Text, answer, fill, lent, native};
use unicode_segmentation::UnicodeSegmentation;

const MOST_CHAR_BYTES: i32 = 4;

/// Each code point, with the bytes that it takes.
fn points(text: &[u8]) -> impl Iterator<Item = (char, usize)> {
    text.utf8_chunks().flat_map(|chunk| {
        let strays = repeat_n((char::REPLACEMENT_CHARACTER, 1), chunk.invalid().len());
        chunk.valid().chars().map(|point| (point, point.len_utf8())).chain(strays)
    })
}

/// As much of a text as its first `count` code points can take, so that the rest is not read.
unsafe fn opening<'call>(text: *const u8, len: i32, count: i32) -> &'call [u8] {
    // SAFETY: the prelude passes a string and its length.
    unsafe { lent(text, len.min(count.saturating_mul(MOST_CHAR_BYTES))) }
}

#[native]
fn fence_annex_library_unicode_len(text: Text) -> i32 {
    let text = text.bytes();
    str::from_utf8(text).map_or_else(|_| points(text).count(), |valid| valid.chars().count()) as i32
}

#[native]
fn fence_annex_library_unicode_graphemes(text: Text) -> i32 {
    let chunks = text.bytes().utf8_chunks();
    chunks.map(|chunk| chunk.valid().graphemes(true).count() + chunk.invalid().len()).sum::<usize>() as i32
}

#[native]
fn fence_annex_library_unicode_is_valid(text: Text) -> i32 {
    str::from_utf8(text.bytes()).is_ok().into()
}

#[native]
unsafe fn fence_annex_library_unicode_char_at(text: *const u8, len: i32, index: i32) -> i32 {
    // SAFETY: the prelude passes a string and its length.
    let text = unsafe { opening(text, len, index.saturating_add(1)) };
    points(text).nth(index as usize).map_or(-1, |(point, _)| point as i32)
}

#[native]
unsafe fn fence_annex_library_unicode_offset(text: *const u8, len: i32, count: i32) -> i32 {
    // SAFETY: the prelude passes a string and its length.
    points(unsafe { opening(text, len, count) }).take(count as usize).map(|(_, bytes)| bytes as i32).sum()
}

#[native]
unsafe fn fence_annex_library_unicode_chars(text: Text, to: *mut i32, count: i32) {
    // SAFETY: the prelude passes a slice and its length.
    unsafe { fill(to, count, points(text.bytes()).map(|(point, _)| point as i32)) };
}

fn recased<Case>(text: &[u8], ascii: impl Fn(&u8) -> u8, other: impl Fn(char) -> Case) -> *const u8
where
    Case: ExactSizeIterator<Item = char>,
{
    answer(|out| {
        out.reserve(text.len() + 1);
        for chunk in text.utf8_chunks() {
            for point in chunk.valid().chars() {
                if point.is_ascii() {
                    out.push(ascii(&(point as u8)));
                    continue;
                }
                let mut changed = other(point);
                let changed = if changed.len() == 1 { changed.next() } else { None };
                out.extend_from_slice(changed.unwrap_or(point).encode_utf8(&mut [0; 4]).as_bytes());
            }
            out.extend_from_slice(chunk.invalid());
        }
    })
}

#[native]
fn fence_annex_library_unicode_upper(text: Text) -> *const u8 {
    recased(text.bytes(), u8::to_ascii_uppercase, char::to_uppercase)
}

#[native]
fn fence_annex_library_unicode_lower(text: Text) -> *const u8 {
    recased(text.bytes(), u8::to_ascii_lowercase, char::to_lowercase)
}
