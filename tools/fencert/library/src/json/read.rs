//! Checks a text against RFC 8259, and lists its tokens for the prelude to make a tree of.
//!
//! The list opens with a word that is 1 if the text is JSON. Each token is then a word with a [`Token`] in its low byte,
//! [`SPAN`] or [`EXACT`] if one more word follows, and a payload in its high half. Depth costs no stack.

use super::ZERO;
use super::keys::RecentKeys;
use super::words::{TOP_BITS, first_special, first_word};

/// The prelude's `JsonToken`. The first eight are the kinds of a `Val`, with its bits as their payload.
#[derive(Clone, Copy, PartialEq)]
enum Token {
    Null,
    Int,
    Fixed,
    Bool,
    /// The payload is 1 if the string has escapes, and so is that of a `NewKey`.
    Str,
    List,
    Object,
    Float,
    End,
    NewKey,
    /// The payload is the number of `NewKey`s before the same one, so that equal keys share one string.
    SameKey,
}

/// The next word is where the token's text starts, and in its high half where that ends.
const SPAN: i64 = 1 << 8;
/// The next word is the `double` nearest to what was written, which the payload does not hold.
const EXACT: i64 = 1 << 9;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// Ludic scales a `fixed` by at most this power of ten.
const LARGEST_EXPONENT: u32 = 12;

#[derive(Clone, Copy)]
pub struct Fault {
    at: usize,
    pub cause: &'static str,
}

impl Fault {
    /// The line, and the column in characters. Both count from 1.
    pub fn place(self, text: &[u8]) -> (usize, usize) {
        let before = &text[..self.at];
        let lines = before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(before).split(|&byte| byte == b'\n');
        let last = lines.clone().next_back().unwrap_or_default();
        (lines.count(), 1 + last.iter().filter(|&&byte| byte & 0xC0 != 0x80).count())
    }
}

/// Lists the tokens as far as they can be read, and gives the first fault.
pub fn scan(text: &[u8], tokens: &mut Vec<i64>) -> Option<Fault> {
    let at = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    tokens.push(0);
    let (mut first_fault, keys) = (None, &mut RecentKeys::new());
    Reader { text, at, tokens, keys, first_fault: &mut first_fault }.document();
    tokens[0] = first_fault.is_none().into();
    first_fault
}

/// A method gives None once the reading cannot go on. The usual ones are inlined, which keeps `at` in a register.
struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    tokens: &'a mut Vec<i64>,
    keys: &'a mut RecentKeys,
    first_fault: &'a mut Option<Fault>,
}

impl Reader<'_> {
    fn document(&mut self) -> Option<()> {
        // The byte that closes each open container.
        let mut open = Vec::new();
        loop {
            if open.last() == Some(&b'}') {
                self.key()?;
            }
            if let Some(closer) = self.value()? {
                open.push(closer);
                if self.peek_past_blanks() != closer {
                    continue;
                }
            }
            loop {
                match (self.peek_past_blanks(), open.last()) {
                    (_, None) if self.at == self.text.len() => return Some(()),
                    (_, None) => return self.unexpected("there is more text after the value"),
                    (b',', _) => break self.at += 1,
                    (byte, Some(&closer)) if byte == closer => self.at += 1,
                    (_, Some(b']')) => return self.unexpected("expected `,` or `]`"),
                    _ => return self.unexpected("expected `,` or `}`"),
                }
                open.pop();
                self.token(Token::End, 0);
            }
        }
    }

    /// Reads a scalar; or opens a container, and gives the byte that will close it.
    #[inline(always)]
    fn value(&mut self) -> Option<Option<u8>> {
        match self.peek_past_blanks() {
            b'[' => return self.word(b"[", Token::List, 0).and(Some(Some(b']'))),
            b'{' => return self.word(b"{", Token::Object, 0).and(Some(Some(b'}'))),
            b'"' => {
                let (from, to, escapes) = self.string();
                self.token_with_text(Token::Str, escapes.into(), from, to);
            }
            b'-' | b'0'..=b'9' => self.number()?,
            b't' => self.word(b"true", Token::Bool, 1)?,
            b'f' => self.word(b"false", Token::Bool, 0)?,
            b'n' => self.word(b"null", Token::Null, 0)?,
            _ => return self.unexpected("expected a value"),
        }
        Some(None)
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8], token: Token, payload: i32) -> Option<()> {
        if !self.text[self.at..].starts_with(word) {
            return self.unexpected("expected a value");
        }
        self.at += word.len();
        self.token(token, payload);
        Some(())
    }

    #[inline(always)]
    fn key(&mut self) -> Option<()> {
        if self.peek_past_blanks() != b'"' {
            return self.unexpected("expected a key in double quotes");
        }
        let (from, to, escapes) = self.string();
        match self.keys.find_or_add(self.text, from, to) {
            Some(number) => self.token(Token::SameKey, number),
            None => self.token_with_text(Token::NewKey, escapes.into(), from, to),
        }
        self.peek_past_blanks();
        if self.take(b':') { Some(()) } else { self.unexpected("expected `:`") }
    }

    /// Where the inside starts and ends, and whether it has escapes. The reading goes on past a fault in it.
    #[inline(always)]
    fn string(&mut self) -> (usize, usize, bool) {
        let from = self.at + 1;
        let to = from + plain_run(&self.text[from..], TOP_BITS);
        if self.text.get(to) != Some(&b'"') {
            return self.apart(|reader| reader.any_string());
        }
        self.at = to + 1;
        (from, to, false)
    }

    /// Reads something rare with a copy of the reader, so that only the copy has to be in memory.
    #[inline(always)]
    fn apart<R>(&mut self, read: impl FnOnce(&mut Reader) -> R) -> R {
        let Self { text, at, .. } = *self;
        let mut copy = Reader { text, at, tokens: self.tokens, keys: self.keys, first_fault: self.first_fault };
        let result = read(&mut copy);
        self.at = copy.at;
        result
    }

    #[inline(never)]
    fn any_string(&mut self) -> (usize, usize, bool) {
        let (from, mut escapes) = (self.at + 1, false);
        self.at = from;
        let to = loop {
            self.at += plain_run(&self.text[self.at..], 0);
            match self.text[self.at..] {
                [b'"', ..] => break self.at,
                [] => {
                    self.note(from - 1, "this string is never closed");
                    break self.at;
                }
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => self.at += 1,
                [b'\\', ..] if code_unit(&self.text[self.at..]).is_some() => {}
                [b'\\', ..] => self.note(self.at, r"unknown escape; a backslash is written `\\`"),
                _ => self.note(self.at, "a line break or other control character in a string must be escaped"),
            }
            escapes = true;
            self.at += 1;
        };
        self.take(b'"');
        if !self.text[from..to].is_ascii()
            && let Err(error) = str::from_utf8(&self.text[from..to])
        {
            self.note(from + error.valid_up_to(), "this is not UTF-8");
        }
        (from, to, escapes)
    }

    #[inline(always)]
    fn number(&mut self) -> Option<()> {
        let first = self.at + usize::from(self.text[self.at] == b'-');
        let (mut end, mut whole) = (first, 0i32);
        while let Some(digit @ b'0'..=b'9') = self.text.get(end) {
            (end, whole) = (end + 1, whole.wrapping_mul(10).wrapping_add(i32::from(digit - b'0')));
        }
        let is_plain = (1..10).contains(&(end - first)) && (self.text[first] != b'0' || end == self.at + 1);
        if !is_plain || matches!(self.text.get(end), Some(b'.' | b'e' | b'E')) {
            return self.apart(|reader| reader.any_number());
        }
        self.token(Token::Int, if first > self.at { -whole } else { whole });
        self.at = end;
        Some(())
    }

    #[inline(never)]
    fn any_number(&mut self) -> Option<()> {
        let (text, from) = (self.text, self.at);
        let sign = if self.take(b'-') { -1 } else { 1 };
        let digits = self.digits()?;
        if text[digits] == b'0' && self.at > digits + 1 {
            self.note(digits, "a number cannot start with a needless 0");
            return None;
        }
        let whole = value_of(&text[digits..self.at]);
        let fraction = if self.take(b'.') { Some(&text[self.digits()?..self.at]) } else { None };
        let mut exponent = None;
        if self.take(b'e') || self.take(b'E') {
            let sign = if !self.take(b'+') && self.take(b'-') { -1 } else { 1 };
            exponent = Some(sign * value_of(&text[self.digits()?..self.at]));
        }
        let is_integer = fraction.is_none() && exponent.is_none();
        if is_integer && let Ok(number) = i32::try_from(sign * whole) {
            match (number, sign) {
                (0, -1) => self.token_with_text(Token::Int, 0, from, self.at),
                _ => self.token(Token::Int, number),
            }
            return Some(());
        }
        let written = str::from_utf8(&text[from..self.at]).ok()?;
        let exact: f64 = written.parse().ok()?;
        if !is_integer && (-32768.0..32768.0).contains(&exact) {
            let size = ludic_fixed(whole, fraction.unwrap_or_default(), exponent.unwrap_or(0));
            let raw = size.map_or((exact * 65536.0) as i32, |size| (sign * size) as i32);
            self.token(Token::Fixed, raw);
            if (f64::from(raw) / 65536.0).to_bits() != exact.to_bits() {
                self.add_exact(exact);
            }
            return Some(());
        }
        let bits = written.parse::<f32>().ok()?.to_bits() as i32;
        if is_integer || exact.is_infinite() {
            self.token_with_text(Token::Float, bits, from, self.at);
        } else {
            self.token(Token::Float, bits);
            self.add_exact(exact);
        }
        Some(())
    }

    /// Passes one or more digits, and gives where they start.
    fn digits(&mut self) -> Option<usize> {
        let from = self.at;
        self.at += self.text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        if self.at > from { Some(from) } else { self.unexpected("expected a digit") }
    }

    /// 0 at the end.
    #[inline(always)]
    fn peek_past_blanks(&mut self) -> u8 {
        loop {
            match self.text.get(self.at) {
                Some(&byte) if byte > b' ' => return byte,
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                next => return next.copied().unwrap_or(0),
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline(always)]
    fn token(&mut self, token: Token, payload: i32) {
        self.tokens.push(i64::from(payload) << 32 | token as i64);
    }

    #[inline(always)]
    fn token_with_text(&mut self, token: Token, payload: i32, from: usize, to: usize) {
        self.tokens
            .extend_from_slice(&[i64::from(payload) << 32 | token as i64 | SPAN, (to as i64) << 32 | from as i64]);
    }

    fn add_exact(&mut self, exact: f64) {
        let last = self.tokens.len() - 1;
        self.tokens[last] |= EXACT;
        self.tokens.push(exact.to_bits() as i64);
    }

    #[cold]
    fn note(&mut self, at: usize, cause: &'static str) {
        self.first_fault.get_or_insert(Fault { at, cause });
    }

    #[inline(always)]
    fn unexpected<T>(&mut self, cause: &'static str) -> Option<T> {
        self.apart(|reader| reader.explain(cause));
        None
    }

    #[cold]
    #[inline(never)]
    fn explain(&mut self, cause: &'static str) {
        let cause = match self.text[self.at..] {
            [] => "the text ends too soon",
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => "this is UTF-16; save it as UTF-8",
            [b'/', b'/' | b'*', ..] => "JSON has no comments",
            [b']' | b'}', ..] if self.text[..self.at].trim_ascii_end().ends_with(b",") => "a comma cannot come last",
            _ => cause,
        };
        self.note(self.at, cause);
    }
}

/// How many bytes come before a quote, a backslash, a control character, or one with a bit of `also`.
#[inline(always)]
fn plain_run(text: &[u8], also: u64) -> usize {
    let mut len = 0;
    loop {
        // The zeros past the end count as control characters.
        let word = first_word(&text[len..]);
        match first_special(word) | word & also {
            0 => len += 8,
            found => return len + found.trailing_zeros() as usize / 8,
        }
    }
}

/// The value stays at the greatest `i64` once it gets there.
fn value_of(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |value: i64, digit| value.saturating_mul(10).saturating_add(i64::from(digit - b'0')))
}

/// The raw size that Ludic's own steps give, unless they would wrap or cut the exponent.
fn ludic_fixed(whole: i64, fraction: &[u8], exponent: i64) -> Option<i64> {
    let steps = u32::try_from(exponent.unsigned_abs()).ok().filter(|&steps| steps <= LARGEST_EXPONENT)?;
    let fraction = fraction.iter().rfold(0, |raw, digit| (i64::from(digit - b'0') * 65536 + raw) / 10);
    let (raw, scale) = (whole.checked_mul(65536)? + fraction, 10i64.pow(steps));
    if exponent < 0 { Some(raw / scale) } else { raw.checked_mul(scale) }
}

/// The `\uXXXX` at the start of `text`.
fn code_unit(text: &[u8]) -> Option<u16> {
    let mut digits = text.strip_prefix(br"\u")?.get(..4)?.iter().map(|&digit| char::from(digit).to_digit(16));
    digits.try_fold(0, |unit, digit| Some(unit << 4 | digit? as u16))
}

/// Half of a surrogate pair gives U+FFFD, and an unknown escape stays as it is.
pub fn unescape(mut rest: &[u8], out: &mut Vec<u8>) {
    const ESCAPE: usize = r"\uXXXX".len();
    while let Some(plain) = rest.iter().position(|&byte| byte == b'\\') {
        out.extend_from_slice(&rest[..plain]);
        rest = &rest[plain..];
        let (character, taken) = match rest.get(1) {
            Some(b'b') => ('\x08', 2),
            Some(b'f') => ('\x0C', 2),
            Some(b'n') => ('\n', 2),
            Some(b'r') => ('\r', 2),
            Some(b't') => ('\t', 2),
            Some(&byte @ (b'"' | b'\\' | b'/')) => (byte.into(), 2),
            _ => match char::decode_utf16(rest.chunks(ESCAPE).map_while(code_unit)).next() {
                Some(Ok(character)) => (character, ESCAPE * character.len_utf16()),
                Some(Err(_)) => (char::REPLACEMENT_CHARACTER, ESCAPE),
                None => ('\\', 1),
            },
        };
        match character {
            '\0' => out.extend_from_slice(ZERO),
            _ => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        rest = &rest[taken..];
    }
    out.extend_from_slice(rest);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn it_takes_just_what_serde_json_takes(pieces in prop::collection::vec(prop::sample::select(&[
            "[", "]", "{", "}", ",", ":", "\"", "\"k\":", "\"é\"", "0", "1", "-", ".", "e", "+", "true", "nul", "l", " ", "\n",
            "\\", "u00e9",
        ]), 0..7)) {
            let text = pieces.concat();
            let theirs = serde_json::from_str::<serde_json::Value>(&text);
            prop_assume!(!theirs.as_ref().is_err_and(|why| why.to_string().contains("out of range")));
            prop_assert_eq!(scan(text.as_bytes(), &mut Vec::new()).is_none(), theirs.is_ok(), "{}", text);
        }
    }
}
