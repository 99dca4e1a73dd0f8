//! Looks at several bytes of text at a time. An optimised build writes the natives here in place.

use fencert_system::lent::Str;
use fencert_system::native;

/// The first eight bytes, the first lowest, with zeros for those that the text lacks.
#[inline(always)]
fn first_word(text: &[u8]) -> u64 {
    if let Some(word) = text.first_chunk() {
        return u64::from_le_bytes(*word);
    }
    let at = |place: usize, bytes: u32| u64::from(bytes) << (8 * place);
    match (text.first_chunk(), text.last_chunk(), text.len()) {
        (Some(low), Some(high), len) => at(0, u32::from_le_bytes(*low)) | at(len - 4, u32::from_le_bytes(*high)),
        (.., 0) => 0,
        (.., len) => [0, len / 2, len - 1].into_iter().fold(0, |word, place| word | at(place, text[place].into())),
    }
}

/// The sixteen bytes from `at` on, likewise.
#[inline(always)]
pub fn sixteen(text: &[u8], at: usize) -> [u8; 16] {
    #[inline(never)]
    fn padded(rest: &[u8]) -> u128 {
        u128::from(first_word(rest)) | u128::from(first_word(rest.get(8..).unwrap_or_default())) << 64
    }
    match text.get(at..).and_then(<[u8]>::first_chunk) {
        Some(bytes) => *bytes,
        None => padded(text.get(at..).unwrap_or_default()).to_le_bytes(),
    }
}

/// A bit for each quote, backslash, control character and byte that is not ASCII.
#[inline(always)]
#[cfg(target_arch = "x86_64")]
pub fn json_specials(bytes: [u8; 16]) -> u32 {
    use std::arch::x86_64::*;
    // SAFETY: every such processor has SSE2, and sixteen bytes are read.
    unsafe {
        let (bytes, all) = (_mm_loadu_si128(bytes.as_ptr().cast()), |byte: u8| _mm_set1_epi8(byte as i8));
        let marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, all(b'"')), _mm_cmpeq_epi8(bytes, all(b'\\')));
        _mm_movemask_epi8(_mm_or_si128(marks, _mm_cmplt_epi8(bytes, all(b' ')))) as u32
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn json_specials(bytes: [u8; 16]) -> u32 {
    bits_of(&bytes, |byte| byte == b'"' || byte == b'\\' || (byte as i8) < b' ' as i8)
}

fn bits_of(bytes: &[u8], is_wanted: impl Fn(u8) -> bool) -> u32 {
    bytes.iter().rfold(0, |bits, &byte| bits << 1 | u32::from(is_wanted(byte)))
}

#[native]
unsafe fn fence_text_word(text: Str, len: u32, from: u32) -> u64 {
    // SAFETY: the prelude passes the string's length.
    first_word(unsafe { text.first(len) }.get(from as usize..).unwrap_or_default())
}

/// A bit for each of the 32 bytes from `from` on that is this one.
#[native]
unsafe fn fence_text_matches(text: Str, len: u32, from: u32, byte: u32) -> u32 {
    // SAFETY: the prelude passes the string's length.
    let rest = &unsafe { text.first(len) }[from as usize..];
    bits_of(&rest[..rest.len().min(32)], |own| own == byte as u8)
}

/// Only the compiler can tell that no string is raw memory.
#[native]
fn fence_texts_are_managed() -> i32 {
    false.into()
}

/// The bits of so many first bytes of a word.
#[native]
fn fence_first_bytes(count: i32) -> u64 {
    !u64::MAX.unbounded_shl(8 * count.clamp(0, 8) as u32)
}

#[native]
fn fence_trailing_zeros(bits: u64) -> u32 {
    bits.trailing_zeros()
}

#[native]
fn fence_first_equal_byte(low: u64, high: u64, byte: i32) -> u32 {
    let bytes = (u128::from(high) << 64 | u128::from(low)).to_le_bytes();
    bytes.iter().position(|&own| own == byte as u8).unwrap_or(bytes.len()) as u32
}
