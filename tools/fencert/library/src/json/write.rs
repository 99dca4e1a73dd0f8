//! The JSON text of strings and numbers.

use fence_abi::NUMBER_TEXT_BYTES;
use fencert_memory::text::number::{float_text, write_int};

use super::ZERO;
use crate::words::{json_specials, sixteen};

/// Writes at the end of a buffer, and keeps that end in a register.
pub struct Pen<'a> {
    out: &'a mut Vec<u8>,
    /// The bytes up to here are written.
    end: *mut u8,
    limit: *mut u8,
}

impl<'a> Pen<'a> {
    #[inline(always)]
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        let [end, limit] = [out.len(), out.capacity()].map(|bytes| out.as_mut_ptr().wrapping_add(bytes));
        Self { out, end, limit }
    }

    #[inline(always)]
    pub fn finish(mut self) {
        self.apart(|_| ());
    }

    /// Lends the buffer itself.
    #[inline(always)]
    pub fn apart(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        // SAFETY: the bytes up to the end are written.
        unsafe { self.out.set_len(self.end.addr() - self.out.as_ptr().addr()) };
        write(self.out);
        let Pen { end, limit, .. } = Pen::new(self.out);
        (self.end, self.limit) = (end, limit);
    }

    #[inline(always)]
    fn make_room(&mut self, bytes: usize) {
        if self.limit.addr() - self.end.addr() < bytes {
            self.apart(|out| out.reserve(bytes));
        }
    }

    /// Writes all of `bytes`, and keeps so many.
    ///
    /// # Safety
    /// There is room for all of them, which are at least `kept`.
    #[inline(always)]
    unsafe fn put<const N: usize>(&mut self, bytes: [u8; N], kept: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.end.cast::<[u8; N]>().write(bytes);
            self.end = self.end.add(kept);
        }
    }

    #[inline(always)]
    pub fn word<const N: usize>(&mut self, word: &[u8; N]) {
        self.make_room(N);
        // SAFETY: there is room.
        unsafe { self.put(*word, N) }
    }

    /// # Safety
    /// A comma was written last.
    #[inline(always)]
    pub unsafe fn drop_comma(&mut self) {
        self.end = self.end.wrapping_sub(1);
    }

    /// With a comma after it.
    #[inline(always)]
    pub fn int(&mut self, number: i32) {
        self.make_room(NUMBER_TEXT_BYTES + 1);
        // SAFETY: there is room, and the digits end where their writer says.
        unsafe {
            self.end = write_int(self.end, number);
            self.put([b','], 1);
        }
    }

    /// The text is the first `len` bytes of those that can be read.
    #[inline(always)]
    pub fn quoted(&mut self, readable: &[u8], len: usize, after: u8) {
        let first = sixteen(readable, 0);
        if len >= 16 || json_specials(first).trailing_zeros() as usize != len {
            self.apart(|out| quoted(readable, len, out));
            return self.word(&[after]);
        }
        self.make_room(20);
        // SAFETY: there is room.
        unsafe {
            self.put([b'"'], 1);
            self.put(first, len);
            self.put([b'"', after], 2);
        }
    }
}

#[inline(never)]
fn quoted(readable: &[u8], len: usize, out: &mut Vec<u8>) {
    let mut at = 0;
    out.push(b'"');
    while at < len {
        let bytes = sixteen(readable, at);
        let plain = (json_specials(bytes).trailing_zeros() as usize).min(16).min(len - at);
        out.extend_from_slice(&bytes);
        out.truncate(out.len() - 16 + plain);
        at += plain;
        match readable[at..len] {
            [0x80..=0xFF, ..] => at += wide_characters(&readable[at..len], out),
            [byte, ..] if plain < 16 => {
                escaped_byte(byte, out);
                at += 1;
            }
            _ => {}
        }
    }
    out.push(b'"');
}

/// Writes the bytes before the first that is ASCII, and gives how many. JSON is UTF-8, so those that are not become U+FFFD.
fn wide_characters(text: &[u8], out: &mut Vec<u8>) -> usize {
    let run = &text[..text.iter().position(u8::is_ascii).unwrap_or(text.len())];
    let (mut chunks, mut at) = (run.utf8_chunks(), 0);
    while let Some(chunk) = chunks.next() {
        out.extend_from_slice(chunk.valid().as_bytes());
        at += chunk.valid().len();
        if run[at..].starts_with(ZERO) {
            escaped_byte(0, out);
            at += ZERO.len();
            chunks = run[at..].utf8_chunks();
        } else if !chunk.invalid().is_empty() {
            out.extend_from_slice("\u{FFFD}".as_bytes());
            at += chunk.invalid().len();
        }
    }
    run.len()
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
