//! Looks at eight bytes of text at a time.

const ONES: u64 = u64::from_le_bytes([1; 8]);
pub const TOP_BITS: u64 = ONES << 7;

/// The first eight bytes, the first lowest, with zeros for those that the text lacks.
#[inline(always)]
pub fn first_word(text: &[u8]) -> u64 {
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

/// The bits of so many first bytes.
#[inline(always)]
pub fn first_bytes(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(8 * count.min(8) as u32)
}

/// The top bit of the first quote, backslash or control character. Later bytes may have theirs set for nothing.
#[inline(always)]
pub fn first_special(word: u64) -> u64 {
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit));
    let [quote, backslash] = [b'"', b'\\'].map(|byte| below(word ^ (ONES * u64::from(byte)), 1));
    (quote | backslash | below(word, b' ')) & !word & TOP_BITS
}
