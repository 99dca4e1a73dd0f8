//! The words and the hash of a table's text key, as the prelude's `keys.ludic` works them out.

const MOST_SHORT_BYTES: usize = 15;

/// The front and the back. `long_front` is the 64-bit XXH3 of a key.
pub fn words(key: &[u8], long_front: impl FnOnce(&[u8]) -> u64) -> [u64; 2] {
    if key.len() > MOST_SHORT_BYTES {
        return [long_front(key), u64::MAX];
    }
    let mut bytes = [0; 16];
    bytes[..key.len()].copy_from_slice(key);
    bytes[MOST_SHORT_BYTES] = key.len() as u8;
    let both = u128::from_le_bytes(bytes);
    [both as u64, (both >> 64) as u64]
}

/// It has 27 bits.
pub fn hash([front, back]: [u64; 2]) -> u32 {
    let sum = front.wrapping_mul(0xC13F_A9A9_02A6_328F).wrapping_add(back.wrapping_mul(0x91E1_0DA5_C79E_7B1D));
    ((sum ^ sum >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 37) as u32
}
