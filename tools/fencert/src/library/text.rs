//! The loops of `Text` and `Json` that go over many bytes at a time. Each string comes with its length.

use std::iter::repeat_n;

use super::{Str, draft};

/// Where `sub` first stands in `text`. An empty one stands at 0.
fn find(text: &[u8], sub: &[u8]) -> Option<usize> {
    if sub.is_empty() {
        return Some(0);
    }
    // SAFETY: both addresses come with their lengths.
    let found = unsafe { libc::memmem(text.as_ptr().cast(), text.len(), sub.as_ptr().cast(), sub.len()) };
    (!found.is_null()).then(|| found.addr() - text.as_ptr().addr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_text_find(text: Str, len: u32, sub: Str, sub_len: u32, from: u32) -> i32 {
    // SAFETY: the prelude passes each string's length.
    let (text, sub) = unsafe { (text.first(len), sub.first(sub_len)) };
    find(&text[from as usize..], sub).map_or(-1, |at| (from as usize + at) as i32)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_text_upper(text: Str, len: u32) -> *const u8 {
    // SAFETY: the prelude passes the string's length.
    let text = unsafe { text.first(len) };
    draft::text(|out| out.extend(text.iter().map(u8::to_ascii_uppercase)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_text_lower(text: Str, len: u32) -> *const u8 {
    // SAFETY: the prelude passes the string's length.
    let text = unsafe { text.first(len) };
    draft::text(|out| out.extend(text.iter().map(u8::to_ascii_lowercase)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_text_repeat(text: Str, len: u32, times: i32) -> *const u8 {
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

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_text_pad(text: Str, len: u32, before: u32, after: u32) -> *const u8 {
    // SAFETY: the prelude passes the string's length.
    let text = unsafe { text.first(len) };
    draft::text(|out| {
        out.extend(repeat_n(b' ', before as usize));
        out.extend_from_slice(text);
        out.extend(repeat_n(b' ', after as usize));
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_text_replace(
    text: Str,
    len: u32,
    old: Str,
    old_len: u32,
    new: Str,
    new_len: u32,
) -> *const u8 {
    // SAFETY: the prelude passes each string's length.
    let (mut rest, old, new) = unsafe { (text.first(len), old.first(old_len), new.first(new_len)) };
    draft::text(|out| {
        while !old.is_empty()
            && let Some(at) = find(rest, old)
        {
            out.extend_from_slice(&rest[..at]);
            out.extend_from_slice(new);
            rest = &rest[at + old.len()..];
        }
        out.extend_from_slice(rest);
    })
}

/// The text that the inside of a JSON string stands for.
#[unsafe(no_mangle)]
unsafe extern "C" fn fence_text_unescape(text: Str, from: u32, to: u32) -> *const u8 {
    // SAFETY: the prelude passes no more than the string's length.
    let mut rest = &unsafe { text.first(to) }[from as usize..];
    draft::text(|out| {
        loop {
            let (byte, after) = match rest {
                [] | [b'\\'] => return,
                [b'\\', b'u', ..] => {
                    let (character, taken) = escaped_character(rest);
                    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                    rest = &rest[taken..];
                    continue;
                }
                [b'\\', b'n', after @ ..] => (b'\n', after),
                [b'\\', b't', after @ ..] => (b'\t', after),
                [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
            };
            out.push(byte);
            rest = after;
        }
    })
}

/// What the `\uXXXX` or the surrogate pair at the start of `text` stands for, and how many bytes spell it.
/// Bad digits, half a pair, and the zero that no string can hold all give U+FFFD.
fn escaped_character(text: &[u8]) -> (char, usize) {
    const ESCAPE: usize = r"\uXXXX".len();
    let unit = |escape: &[u8]| {
        let mut digits = escape.strip_prefix(br"\u")?.iter().map(|&digit| char::from(digit).to_digit(16));
        digits.try_fold(0, |unit, digit| Some(unit << 4 | digit? as u16))
    };
    match char::decode_utf16(text.chunks_exact(ESCAPE).map_while(unit)).next() {
        Some(Ok(character)) if character != '\0' => (character, ESCAPE * character.len_utf16()),
        Some(_) => (char::REPLACEMENT_CHARACTER, ESCAPE),
        None => (char::REPLACEMENT_CHARACTER, r"\u".len()),
    }
}
