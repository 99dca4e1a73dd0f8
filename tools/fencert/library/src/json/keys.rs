//! The keys that a reading has met lately, so that equal ones can share a string.

use crate::words::sixteen;

const SLOTS: usize = 128;
const MOST_PROBES: usize = 4;

#[derive(Clone, Copy, Default)]
struct Slot {
    /// The first bytes of the key, its closing quote and a colon, and which bits those take. An empty slot, or that of a
    /// longer key, has bits outside of its mask.
    start: u128,
    mask: u128,
    from: u32,
    len: u32,
    /// 0 if the slot is empty.
    number: u32,
    /// The slots of the last two keys that came after this one unforeseen.
    followers: [u8; 2],
}

pub struct RecentKeys {
    slots: [Slot; SLOTS],
    count: u32,
    last: usize,
    /// Those of the last key.
    followers: [u8; 2],
}

impl RecentKeys {
    pub fn new() -> Self {
        Self { slots: [Slot { start: 1, ..Slot::default() }; _], count: 0, last: 0, followers: [0; 2] }
    }

    /// Records mostly have their keys in one order. If the key at `from` is one that this suggests, and a colon comes
    /// straight after it, gives its number and the place after that.
    #[inline(always)]
    pub fn guess(&mut self, text: &[u8], from: usize) -> Option<(u32, usize)> {
        let start = u128::from_le_bytes(*text.get(from..)?.first_chunk()?);
        for follower in self.followers {
            let at = usize::from(follower) % SLOTS;
            let slot = &self.slots[at];
            if start & slot.mask == slot.start {
                (self.last, self.followers) = (at, slot.followers);
                return Some((slot.number, from + slot.len as usize + 2));
            }
        }
        None
    }

    /// The number of a key like `text[from..to]`, and whether it is a new one.
    pub fn find_or_add(&mut self, text: &[u8], from: usize, to: usize) -> (u32, bool) {
        let len = to - from;
        let first_bytes = |count: usize| !u128::MAX.unbounded_shl(8 * count.min(16) as u32);
        let bytes = u128::from_le_bytes(sixteen(text, from)) & first_bytes(len);
        let (start, mask) = match len {
            ..=14 => (bytes | u128::from(u16::from_le_bytes(*b"\":")) << (8 * len), first_bytes(len + 2)),
            _ => (bytes | 1, 0),
        };
        let folded = bytes as u64 ^ ((bytes >> 64) as u64).rotate_left(5) ^ u64::from(text[to - 1]) << 20;
        let mut at = (folded.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOTS.ilog2())) as usize;
        let is_it = |slot: &Slot| {
            let own = slot.from as usize..slot.from as usize + len;
            slot.start == start && slot.len as usize == len && (mask != 0 || text[own] == text[from..to])
        };
        for _ in 0..MOST_PROBES {
            if self.slots[at].number == 0 || is_it(&self.slots[at]) {
                break;
            }
            at = (at + 1) % SLOTS;
        }
        let is_new = !is_it(&self.slots[at]);
        if is_new {
            self.count += 1;
            self.slots[at] =
                Slot { start, mask, from: from as u32, len: len as u32, number: self.count, followers: [0; 2] };
        }
        let followers = &mut self.slots[self.last].followers;
        *followers = [at as u8, followers[0]];
        (self.last, self.followers) = (at, self.slots[at].followers);
        (self.slots[at].number, is_new)
    }
}
