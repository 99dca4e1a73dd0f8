//! C's `atoi`, `strtod` and `abs`.

use crate::lent::Text;
use crate::native;

/// Whether the number is negative, and what follows its sign.
fn signed(text: &[u8]) -> (bool, &[u8]) {
    let blanks = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
    match &text[blanks..] {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        rest => (false, rest),
    }
}

fn digits(text: &[u8], radix: u32) -> impl Iterator<Item = u32> {
    text.iter().map_while(move |&byte| char::from(byte).to_digit(radix))
}

/// It stops at the limits of a `long`.
fn whole(text: &[u8]) -> i64 {
    let (is_negative, rest) = signed(text);
    let digits = digits(rest, 10).map(|digit| if is_negative { -i64::from(digit) } else { digit.into() });
    digits.fold(0, |number, digit| number.saturating_mul(10).saturating_add(digit))
}

#[native]
fn fence_c_atoi(text: Text) -> i32 {
    whole(text.bytes()) as i32
}

#[native]
fn fence_c_abs(number: i32) -> i32 {
    number.wrapping_abs()
}

/// The lengths of the digits and point that open `text`, and of the exponent that follows them with this `mark`.
fn extent(text: &[u8], radix: u32, mark: u8) -> Option<[usize; 2]> {
    let before = digits(text, radix).count();
    let after = text[before..].strip_prefix(b".").map(|rest| digits(rest, radix).count());
    let body = (before + after.unwrap_or(0) > 0).then(|| before + after.map_or(0, |after| after + 1))?;
    let exponent = text[body..].split_first().filter(|(first, _)| first.eq_ignore_ascii_case(&mark));
    let exponent = exponent.and_then(|(_, rest)| {
        let sign = usize::from(matches!(rest.first(), Some(b'+' | b'-')));
        Some(digits(&rest[sign..], 10).count()).filter(|&count| count > 0).map(|count| 1 + sign + count)
    });
    Some([body, exponent.unwrap_or(0)])
}

fn decimal(text: &[u8]) -> Option<(f64, usize)> {
    let is_there = |word: &&str| text.get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word.as_bytes()));
    let word = ["infinity", "inf", "nan"].into_iter().find(is_there);
    let len = word.map(str::len).or_else(|| Some(extent(text, 10, b'e')?.iter().sum()))?;
    Some((str::from_utf8(&text[..len]).ok()?.parse().ok()?, len))
}

fn hexadecimal(text: &[u8]) -> Option<(f64, usize)> {
    unsafe extern "C" {
        safe fn ldexp(number: f64, exponent: i32) -> f64;
    }
    let text = text.strip_prefix(b"0x").or_else(|| text.strip_prefix(b"0X"))?;
    let [body, exponent] = extent(text, 16, b'p')?;
    let mut power = if exponent > 0 { whole(&text[body + 1..]).clamp(-1 << 30, 1 << 30) as i32 } else { 0 };
    let (mut bits, mut is_fraction) = (0u64, false);
    for &byte in &text[..body] {
        match char::from(byte).to_digit(16).map(u64::from) {
            None => is_fraction = true,
            Some(digit) if bits >> 60 == 0 => (bits, power) = (bits << 4 | digit, power - 4 * i32::from(is_fraction)),
            // A digit that does not fit can only break a tie.
            Some(digit) => (bits, power) = (bits | u64::from(digit != 0), power + 4 * i32::from(!is_fraction)),
        }
    }
    Some((ldexp(bits as f64, power), 2 + body + exponent))
}

#[native]
unsafe fn fence_c_strtod(text: Text, end: *mut *const u8) -> f64 {
    let (is_negative, rest) = signed(text.bytes());
    let read = hexadecimal(rest).or_else(|| decimal(rest));
    if !end.is_null() {
        // SAFETY: the program gave room for an address.
        unsafe { end.write(read.map_or(text.bytes(), |(_, len)| &rest[len..]).as_ptr()) };
    }
    read.map_or(0.0, |(number, _)| if is_negative { -number } else { number })
}
