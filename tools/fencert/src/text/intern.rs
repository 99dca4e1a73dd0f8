//! The one permanent copy of each interned text, outside the heap.

use std::ptr;

use fence_abi::{Site, TEXT_SLACK};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{LENGTH_BYTES, store, stored_bytes};
use crate::global::Global;
use crate::{collector, fence, object, stop, system};

const MOST_TEXTS: usize = 196_608;
/// Counts each text with its zero.
const MOST_BYTES: usize = 16 << 20;
/// Room for all of them with their lengths and padding.
const MAPPED_BYTES: usize = MOST_BYTES + MOST_TEXTS * 2 * LENGTH_BYTES + TEXT_SLACK;

struct Table {
    texts: FxHashSet<&'static [u8]>,
    bytes: usize,
    /// The mapping, once there is one, and where its free part starts.
    start: usize,
    cursor: usize,
    has_overflowed: bool,
}

/// The program's, and one for the runtime's own texts, which so do not count towards the program's limits.
static TABLE: Global<Table> = Global::new(Table::new());
static OWN_TABLE: Global<Table> = Global::new(Table::new());

/// A string with these bytes that lasts for good.
pub fn intern(bytes: &[u8]) -> *const u8 {
    OWN_TABLE.with(|table| table.find_or_add(bytes)).unwrap_or_else(|| plain_copy(&object::string_type().site, bytes))
}

/// Compiled code keeps no root for an interned text, so the copy is pinned.
#[cold]
fn plain_copy(at: &Site, bytes: &[u8]) -> *const u8 {
    let copy = object::declared(|| object::new_text(object::site_for(object::string_type(), at), bytes));
    collector::pin(copy as usize);
    copy
}

pub fn is_interned(address: usize) -> bool {
    [&TABLE, &OWN_TABLE].iter().any(|table| table.with(|table| (table.start..table.cursor).contains(&address)))
}

impl Table {
    const fn new() -> Self {
        Self { texts: FxHashSet::with_hasher(FxBuildHasher), bytes: 0, start: 0, cursor: 0, has_overflowed: false }
    }

    fn find_or_add(&mut self, bytes: &[u8]) -> Option<*const u8> {
        if let Some(known) = self.texts.get(bytes) {
            return Some(known.as_ptr());
        }
        if self.texts.len() == MOST_TEXTS || self.bytes + bytes.len() >= MOST_BYTES {
            return None;
        }
        if self.start == 0 {
            self.start = system::try_map(MAPPED_BYTES).unwrap_or_else(|| stop::out_of_memory());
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

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_intern_text(at: &Site, text: *const u8) -> *const u8 {
    if text.is_null() {
        return ptr::null();
    }
    // SAFETY: the program passes a string.
    let bytes = unsafe { super::bytes(text) };
    TABLE.with(|table| table.find_or_add(bytes)).unwrap_or_else(|| {
        if !TABLE.with(|table| std::mem::replace(&mut table.has_overflowed, true)) {
            let place = fence::line_of(at);
            fence::table_is_full(
                b"the intern table",
                &format!("{place}: `intern` is for a few texts, and never frees one"),
            );
        }
        plain_copy(at, bytes)
    })
}
