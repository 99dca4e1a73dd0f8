//! `load()` refuses a file, or else gives every field a value of its own type.

#![no_main]

mod guest;

use xxhash_rust::xxh3::xxh3_64;

/// Magic and version, before the length and checksum of the rest.
const NAMING_BYTES: usize = 12;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let mut file = file.to_vec();
    // All but one input in eight get a header that fits, so that they reach the checks behind it.
    if let Some((header, body)) = file.split_at_mut_checked(NAMING_BYTES + 16)
        && body.len() % 8 != 7
    {
        header[NAMING_BYTES..].copy_from_slice([body.len() as u64, xxh3_64(body)].map(u64::to_le_bytes).as_flattened());
    }
    std::fs::write("ludic.sav", file).unwrap();
    guest::try_input(b"");
});
