//! The JSON text of strings and numbers.

use fencert_memory::text::number::float_text;

use super::ZERO;

/// JSON is UTF-8, so bytes that are not become U+FFFD.
pub fn quoted(text: &[u8], out: &mut Vec<u8>) {
    out.reserve(text.len() + 2);
    out.push(b'"');
    if text.iter().fold(true, |plain, &byte| plain & (b' '..0x80).contains(&byte) & (byte != b'"') & (byte != b'\\')) {
        out.extend_from_slice(text);
    } else {
        escaped(text, out);
    }
    out.push(b'"');
}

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
}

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
