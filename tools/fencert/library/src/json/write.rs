//! The JSON text of strings and numbers.

use fence_abi::NUMBER_TEXT_BYTES;
use fencert_memory::text::number::{fence_write_int, float_text};

use super::ZERO;
use super::words::{TOP_BITS, first_bytes, first_special, first_word};

/// Adds the byte `before`, unless it is 0, and gives the end. There is room there for `more` bytes.
#[inline(always)]
fn open(before: u8, more: usize, out: &mut Vec<u8>) -> *mut u8 {
    out.reserve(more + 1);
    let room = out.spare_capacity_mut();
    room[0].write(before);
    room.as_mut_ptr().wrapping_add(usize::from(before != 0)).cast()
}

/// # Safety
/// The bytes up to `end` are written.
#[inline(always)]
unsafe fn close(end: *mut u8, out: &mut Vec<u8>) {
    // SAFETY: the caller's promise.
    unsafe { out.set_len(end.addr() - out.as_ptr().addr()) }
}

#[inline(always)]
pub fn int(before: u8, number: i32, out: &mut Vec<u8>) {
    // SAFETY: the room is reserved, and the digits end where the writer says.
    unsafe { close(fence_write_int(open(before, NUMBER_TEXT_BYTES, out), number), out) }
}

/// JSON is UTF-8, so bytes that are not become U+FFFD.
#[inline(always)]
pub fn quoted(before: u8, text: &[u8], out: &mut Vec<u8>) {
    let (len, quote) = (text.len(), open(before, text.len() + 10, out));
    // SAFETY: there is room for both quotes, and for a word at any place in the text. Each byte up to an end is written.
    unsafe {
        quote.write(b'"');
        let copy = |at: usize, word: u64| {
            quote.add(1 + at).cast::<[u8; 8]>().write(word.to_le_bytes());
            first_special(word) | word & TOP_BITS
        };
        let needs_escapes = match text.last_chunk() {
            None => copy(0, first_word(text)) & first_bytes(len),
            Some(last) => {
                let words = text[..len - 1].as_chunks().0.iter().enumerate();
                let last = copy(len - 8, u64::from_le_bytes(*last));
                words.fold(last, |found, (at, word)| found | copy(at * 8, u64::from_le_bytes(*word)))
            }
        };
        if needs_escapes != 0 {
            close(quote.add(1), out);
            return escaped(text, out);
        }
        quote.add(1 + len).write(b'"');
        close(quote.add(2 + len), out);
    }
}

/// Writes the inside of a string, and its closing quote.
#[inline(never)]
fn escaped(text: &[u8], out: &mut Vec<u8>) {
    let (mut chunks, mut at) = (text.utf8_chunks(), 0);
    while let Some(chunk) = chunks.next() {
        chunk.valid().bytes().for_each(|byte| escaped_byte(byte, out));
        at += chunk.valid().len();
        if text[at..].starts_with(ZERO) {
            escaped_byte(0, out);
            at += ZERO.len();
            chunks = text[at..].utf8_chunks();
        } else if !chunk.invalid().is_empty() {
            out.extend_from_slice("\u{FFFD}".as_bytes());
            at += chunk.invalid().len();
        }
    }
    out.push(b'"');
}

#[inline(always)]
fn escaped_byte(byte: u8, out: &mut Vec<u8>) {
    match byte {
        b'"' | b'\\' => out.extend([b'\\', byte]),
        b'\n' => out.extend(br"\n"),
        b'\r' => out.extend(br"\r"),
        b'\t' => out.extend(br"\t"),
        8 => out.extend(br"\b"),
        12 => out.extend(br"\f"),
        ..b' ' => out.extend(format!(r"\u{byte:04x}").bytes()),
        _ => out.push(byte),
    }
}

/// The exact decimal, with at least one digit after the point.
pub fn fixed(raw: i32, out: &mut Vec<u8>) {
    out.extend((raw < 0).then_some(b'-'));
    out.extend_from_slice(itoa::Buffer::new().format(raw.unsigned_abs() >> 16).as_bytes());
    out.push(b'.');
    let mut fraction = raw.unsigned_abs() & 0xFFFF;
    loop {
        fraction *= 10;
        out.push(b'0' + (fraction >> 16) as u8);
        fraction &= 0xFFFF;
        if fraction == 0 {
            return;
        }
    }
}

pub fn float(number: f32, out: &mut Vec<u8>) {
    if number.is_finite() { out.extend_from_slice(float_text(number).as_bytes()) } else { out.extend(b"null") }
}
