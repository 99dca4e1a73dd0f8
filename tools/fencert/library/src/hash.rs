//! The hashes that read many bytes at a time.

use fencert_system::lent::Str;
use fencert_system::native;

/// The front of a table's long key. Saved games hold it.
pub fn key_hash(key: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(key)
}

#[native]
unsafe fn fence_key_hash(key: Str, len: u32) -> i64 {
    // SAFETY: the prelude passes the string's length.
    key_hash(unsafe { key.first(len) }) as i64
}

#[native]
unsafe fn fence_crc32(text: Str, len: u32) -> u32 {
    // SAFETY: the prelude passes the string's length.
    crc32fast::hash(unsafe { text.first(len) })
}

/// Only an optimised build keeps a key's hash in the string, and then it does not call these two.
#[native]
fn fence_kept_hash(_key: Str) -> u32 {
    0
}

#[native]
fn fence_keep_hash(_key: Str, _hash: u32) {}
