//! The natives under `Xml`. They turn text into tokens, from which the prelude makes the tree.
//!
//! A token is three numbers: its [`Token`], and a range of the text's bytes. Templates are HTML-shaped, with attributes
//! that have no value and a bare `&` or `<` in those that do, so the reader must be one that does not validate.

use std::ops::Range;

use fence_abi::Slice;
use fencert_system::lent::{Str, elements};
use fencert_system::native;
use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};

use crate::{passing, sort};

/// In the order of the prelude's `XmlToken`.
#[derive(Clone, Copy, PartialEq)]
enum Token {
    /// An element starts, and this is its name.
    Open,
    Key,
    Attribute,
    /// Text between tags that is not all white space.
    Run,
    /// The element ends. Its range is of the tokens just before it, which are the pieces of its text.
    Close,
    Raw,
    Escaped,
}

/// The longest entity, `&#x0010FFFF;`, with room for more leading zeros.
const ENTITY_BYTES: usize = 16;

struct Scan<'a> {
    text: &'a [u8],
    tokens: &'a mut Vec<i64>,
    /// The pieces of text of all the open elements, and where each element's begin.
    pieces: Vec<(Token, Range<usize>)>,
    open: Vec<usize>,
}

impl Scan<'_> {
    fn push(&mut self, token: Token, range: Range<usize>) {
        self.tokens.extend([token as i64, range.start as i64, range.end as i64]);
    }

    /// Where a part of the text lies in it. An attribute with no value has an empty part from elsewhere.
    fn range_of(&self, part: &[u8]) -> Range<usize> {
        let start = part.first().and_then(|first| self.text.element_offset(first)).unwrap_or(0);
        start..start + part.len()
    }

    fn open(&mut self, tag: &BytesStart, at: usize) {
        self.push(Token::Open, at + 1..at + 1 + tag.name().0.len());
        self.open.push(self.pieces.len());
        for attribute in tag.html_attributes().with_checks(false).flatten() {
            self.push(Token::Key, self.range_of(attribute.key.0));
            self.push(Token::Attribute, self.range_of(&attribute.value));
        }
    }

    fn characters(&mut self, run: Range<usize>) {
        if !run.is_empty() && !self.open.is_empty() {
            if !self.text[run.clone()].trim_ascii().is_empty() {
                self.push(Token::Run, run.clone());
            }
            self.pieces.push((Token::Escaped, run));
        }
    }

    fn close(&mut self) {
        let Some(own) = self.open.pop() else { return };
        let first = self.tokens.len() / 3;
        self.pieces.split_off(own).into_iter().for_each(|(token, range)| self.push(token, range));
        self.push(Token::Close, first..self.tokens.len() / 3);
    }

    /// Reads to the end of the first element.
    fn run(mut self) {
        // The reader would skip the mark, and leave it out of its positions.
        let skipped = self.text.len() - self.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(self.text).len();
        let mut reader = Reader::from_reader(&self.text[skipped..]);
        let config = reader.config_mut();
        (config.check_end_names, config.allow_unmatched_ends, config.allow_dangling_amp) = (false, true, true);
        let position = |reader: &Reader<_>| skipped + reader.buffer_position() as usize;
        let mut run_start = skipped;
        while self.tokens.is_empty() || !self.open.is_empty() {
            let (at, event) = (position(&reader), reader.read_event());
            if matches!(event, Ok(Event::Text(_) | Event::GeneralRef(_))) {
                continue;
            }
            self.characters(std::mem::replace(&mut run_start, position(&reader))..at);
            match event {
                Ok(Event::Start(tag)) => self.open(&tag, at),
                Ok(Event::Empty(tag)) => {
                    self.open(&tag, at);
                    self.close();
                }
                Ok(Event::End(_)) => self.close(),
                Ok(Event::CData(data)) => self.pieces.push((Token::Raw, self.range_of(&data))),
                Ok(Event::Eof) | Err(_) => break,
                Ok(_) => {}
            }
        }
        (0..self.open.len()).for_each(|_| self.close());
    }
}

/// XML reads a CRLF as one line feed, so a file gives the same tree however it was saved.
fn copy_lines(text: &[u8], out: &mut Vec<u8>) {
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(line) => out.extend(line.iter().chain(b"\n")),
            None => out.extend_from_slice(line),
        }
    }
}

fn unescape(text: &[u8], out: &mut Vec<u8>) {
    let mut parts = text.split(|&byte| byte == b'&');
    copy_lines(parts.next().unwrap_or_default(), out);
    for part in parts {
        let (letter, rest) = entity(part).unwrap_or(('&', part));
        out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
        copy_lines(rest, out);
    }
}

/// The character that the text after an `&` starts by naming, and the rest.
fn entity(text: &[u8]) -> Option<(char, &[u8])> {
    let end = text.iter().take(ENTITY_BYTES).position(|&byte| byte == b';')?;
    let name = str::from_utf8(&text[..end]).ok()?;
    let named = resolve_xml_entity(name).and_then(|letter| letter.chars().next());
    Some((named.or_else(|| BytesRef::new(name).resolve_char_ref().ok()?)?, &text[end + 1..]))
}

/// Lends the tokens of a text as a scratch slice.
#[native]
unsafe fn fence_xml_scan(text: Str, len: u32) -> *mut Slice {
    // SAFETY: the prelude passes the string's length.
    let text = unsafe { text.first(len) };
    sort::lend(|tokens| Scan { text, tokens, pieces: Vec::new(), open: Vec::new() }.run())
}

#[native]
unsafe fn fence_xml_unescape(text: Str, from: u32, to: u32) -> *const u8 {
    // SAFETY: the prelude passes no more than the string's length.
    let escaped = &unsafe { text.first(to) }[from as usize..];
    passing::text(|out| unescape(escaped, out))
}

/// Joins the pieces that a `Close` token names.
#[native]
unsafe fn fence_xml_text(text: Str, tokens: *mut i64, first: u32, end: u32) -> *const u8 {
    // SAFETY: the prelude passes the tokens of this text, and a range of them.
    let pieces = &unsafe { elements(tokens, 3 * end) }.as_chunks().0[first as usize..];
    passing::text(|out| {
        for &[token, from, to] in pieces {
            // SAFETY: a piece lies within the text.
            let piece = &unsafe { text.first(to as u32) }[from as usize..];
            if token == Token::Raw as i64 { copy_lines(piece, out) } else { unescape(piece, out) }
        }
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PARTS: &[&str] = &[
        "<",
        ">",
        "/",
        "</",
        "a",
        " ",
        "=",
        "\"",
        "'",
        "&",
        ";",
        "&#",
        "é",
        "<!",
        "--",
        "<![CDATA[",
        "]]>",
        "<?",
        "?>",
        "\u{feff}",
        "<b c>",
        "DOCTYPE",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_gives_balanced_tokens_that_lie_within_it(parts in prop::collection::vec(prop::sample::select(PARTS), 0..24)) {
            let (text, mut tokens, mut depth) = (parts.concat(), Vec::new(), 0);
            Scan { text: text.as_bytes(), tokens: &mut tokens, pieces: Vec::new(), open: Vec::new() }.run();
            for &[token, from, to] in tokens.as_chunks().0 {
                let limit = if token == Token::Close as i64 { tokens.len() / 3 } else { text.len() };
                prop_assert!(from <= to && to as usize <= limit);
                depth += i32::from(token == Token::Open as i64) - i32::from(token == Token::Close as i64);
                prop_assert!(depth >= 0);
            }
            prop_assert_eq!(depth, 0);
        }
    }
}
