//! Remembers the long keys that templates have made, by the addresses and numbers that they were made of.
//!
//! To write such a key a part at a time and then hash it takes several times as long as the lookup that it is for.
//!
//! Invariant: an entry is given out only while each of its strings is what it was. So those are static, or on the heap
//! with no sweep since, and none can grow in place.

use std::ops::Range;

use fence_abi::{KEY_PARTS, OWNED_TEXT, TEXT_HASH_SHIFT, keys};
use fencert_system::native;

use super::layout::{LENGTH_BYTES, len_of, stored_bytes};
use crate::header::Header;
use crate::heap::Block;
use crate::{allocate, mutator, types};

/// A shorter key is packed, and a longer one is rare.
const LENGTHS: Range<usize> = 16..32;
const ENTRY_BITS: u32 = 11;
/// So that keys which never come again cost little, only one miss in so many is noted.
const MISSES_FOR_A_NOTE: u32 = 4;
const SPREADERS: Recipe = [0x9E37_79B9_7F4A_7C15, 0xD1B5_4A32_D192_ED03, 0xABC9_8388_FB8F_AC03, 0x8CB9_2BA7_2F3D_8DD7];

/// A string with its length word, and whatever follows it.
type Stored = [u64; (LENGTH_BYTES + LENGTHS.end) / 8];

/// The address of the template's own byte, which has a bit for each part that is a string, and then those parts.
type Recipe = [u64; 1 + KEY_PARTS];

#[derive(Clone, Copy, Default)]
struct Entry {
    recipe: Recipe,
    /// The most sweeps of the heap at which it holds.
    until: u64,
    text: Stored,
}

pub struct RecentKeys {
    /// Empty until the first note.
    entries: Vec<Entry>,
    missed: Recipe,
    misses: u32,
}

impl RecentKeys {
    pub const NONE: Self = Self { entries: Vec::new(), missed: [0; _], misses: 0 };
}

fn slot_of(recipe: Recipe) -> usize {
    let terms = recipe.into_iter().zip(SPREADERS).map(|(word, odd)| word.wrapping_mul(odd));
    (terms.fold(0, u64::wrapping_add) >> (u64::BITS - ENTRY_BITS)) as usize
}

fn sweeps() -> u64 {
    mutator().heap.with(|heap| heap.lasting.sweeps)
}

/// # Safety
/// No draft is open.
#[native]
pub unsafe fn fence_key_recall(heap: u32, template: *const u8, first: i64, second: i64, third: i64) -> *mut u8 {
    let recipe = [template as u64, first as u64, second as u64, third as u64];
    mutator().recent_keys.with(|recent| {
        let entry = recent.entries.get(slot_of(recipe));
        let is_it = |entry: &&Entry| entry.recipe.iter().zip(recipe).all(|(&own, word)| own == word);
        let Some(entry) = entry.filter(is_it).filter(|entry| heap == 0 && sweeps() <= entry.until) else {
            recent.missed = recipe;
            return std::ptr::null_mut();
        };
        let bytes = stored_bytes((entry.text[0] >> 32) as usize);
        let block = allocate::frame_block(bytes).cast::<u64>();
        // SAFETY: the block has all of those words, or all but the last.
        unsafe {
            block.add(bytes / 8 - 1).write(entry.text[bytes / 8 - 1]);
            block.copy_from_nonoverlapping(entry.text.as_ptr(), entry.text.len() - 1);
            block.add(1).cast()
        }
    })
}

/// # Safety
/// `text` has just been made of what `fence_key_recall` last had no key for.
#[native]
pub unsafe fn fence_key_note(heap: u32, text: *mut u8) {
    mutator().recent_keys.with(|recent| {
        recent.misses = (recent.misses + 1) % MISSES_FOR_A_NOTE;
        let (recipe, is_worker) = (recent.missed, mutator().roots.work_stack.with(|stack| stack.is_some()));
        // SAFETY: the caller's promise. A managed string has its length word before it, and slack after it.
        unsafe {
            let block = text.sub(LENGTH_BYTES).cast::<Stored>();
            let len = len_of(text);
            // A worker does not see the sweeps of the heap that it reads.
            if recent.misses != 0 || heap != 0 || !LENGTHS.contains(&len) || is_worker {
                return;
            }
            let Some(until) = holds_until(recipe) else { return };
            let words = keys::words(std::slice::from_raw_parts(text, len), xxhash_rust::xxh3::xxh3_64);
            *block.cast::<u32>() |= keys::hash(words) << TEXT_HASH_SHIFT;
            recent.entries.resize(1 << ENTRY_BITS, Entry::default());
            recent.entries[slot_of(recipe)] = Entry { recipe, until, text: block.read() };
        }
    })
}

/// None if the address of one of its strings may soon be another's.
///
/// # Safety
/// The recipe's strings are managed, and alive.
unsafe fn holds_until([template, parts @ ..]: Recipe) -> Option<u64> {
    // SAFETY: compiled code gave the address of a constant.
    let strings = unsafe { (template as *const u8).read() };
    let mut strings = parts.into_iter().enumerate().filter(|(number, _)| strings >> number & 1 != 0);
    strings.try_fold(u64::MAX, |until, (_, text)| {
        let text = text as usize;
        match Block::lasting(text - LENGTH_BYTES) {
            // SAFETY: the caller's promise.
            Some(_) => (!unsafe { Header::of(text) }.has(OWNED_TEXT)).then(sweeps),
            None => (mutator().interned.with(|table| table.holds(text)) || types::is_static(text)).then_some(until),
        }
    })
}
