//! The keys that a reading has met lately, so that equal ones can share a string.

use super::words::{first_bytes, first_word};

const SLOTS: usize = 128;
const MOST_PROBES: usize = 4;

#[derive(Clone, Copy, Default)]
struct Slot {
    start: u64,
    from: u32,
    /// 0 if the slot is empty, since a key comes after a quote.
    to: u32,
    number: i32,
}

pub struct RecentKeys {
    slots: [Slot; SLOTS],
    count: i32,
}

impl RecentKeys {
    pub fn new() -> Self {
        Self { slots: [Slot::default(); _], count: 0 }
    }

    /// The number of an earlier key like `text[from..to]`. If it finds none, the key gets the next number.
    #[inline(always)]
    pub fn find_or_add(&mut self, text: &[u8], from: usize, to: usize) -> Option<i32> {
        let (len, start) = (to - from, first_word(&text[from..]) & first_bytes(to - from));
        let hash = (start ^ u64::from(text[to - 1]) << 20).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut at = (hash >> (64 - SLOTS.ilog2())) as usize;
        for _ in 0..MOST_PROBES {
            let slot = self.slots[at];
            if slot.to == 0 {
                break;
            }
            let own = slot.from as usize..slot.to as usize;
            if slot.start == start && own.len() == len && (len <= 8 || text[own] == text[from..to]) {
                return Some(slot.number);
            }
            at = (at + 1) % SLOTS;
        }
        self.slots[at] = Slot { start, from: from as u32, to: to as u32, number: self.count };
        self.count += 1;
        None
    }
}
