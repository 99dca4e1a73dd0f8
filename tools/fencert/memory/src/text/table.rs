//! A table of interned texts, which lie outside the heap and last for good.

use fence_abi::TEXT_SLACK;
use fencert_system::{pages, stop};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::layout::{LENGTH_BYTES, store, stored_bytes};

const MOST_TEXTS: usize = 196_608;
/// Counts each text with its zero.
const MOST_BYTES: usize = 16 << 20;
/// Room for all of them with their lengths and padding.
const MAPPED_BYTES: usize = MOST_BYTES + MOST_TEXTS * 2 * LENGTH_BYTES + TEXT_SLACK;

pub struct TextTable {
    texts: FxHashSet<&'static [u8]>,
    bytes: usize,
    /// The mapping, once there is one, and where its free part starts.
    start: usize,
    cursor: usize,
    pub has_overflowed: bool,
}

impl TextTable {
    pub const fn new() -> Self {
        Self { texts: FxHashSet::with_hasher(FxBuildHasher), bytes: 0, start: 0, cursor: 0, has_overflowed: false }
    }

    pub fn holds(&self, address: usize) -> bool {
        (self.start..self.cursor).contains(&address)
    }

    pub fn find_or_add(&mut self, bytes: &[u8]) -> Option<*const u8> {
        if let Some(known) = self.texts.get(bytes) {
            return Some(known.as_ptr());
        }
        if self.texts.len() == MOST_TEXTS || self.bytes + bytes.len() >= MOST_BYTES {
            return None;
        }
        if self.start == 0 {
            self.start = pages::try_map(MAPPED_BYTES).unwrap_or_else(|| stop::out_of_memory());
            self.cursor = self.start;
        }
        // SAFETY: the limits keep the cursor within the mapping, which is never changed behind it or unmapped.
        let copy = unsafe {
            std::slice::from_raw_parts(store(self.cursor as *mut u8, bytes.as_ptr(), bytes.len()), bytes.len())
        };
        self.cursor += stored_bytes(bytes.len());
        self.bytes += bytes.len() + 1;
        self.texts.insert(copy);
        Some(copy.as_ptr())
    }
}
