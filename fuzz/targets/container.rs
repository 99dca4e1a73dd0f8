//! An artifact is refused, or else goes through every later stage and view.
//!
//! The input is tried as a whole artifact. Checksums stop nearly all of those, so it is also read as edits to a sample,
//! whose checksum is then made right: a byte that picks the stage, then two bytes of offset and one of content each.

#![no_main]

use fence_fuzz::{SAMPLES, stages};
use fence_schema::container::Artifact;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = Artifact::read(input).and_then(stages::finish);
    if let [stage, edits @ ..] = input {
        let edits = edits.as_chunks().0.iter().map(|&[low, high, byte]| (u16::from_le_bytes([low, high]).into(), byte));
        _ = stages::finish(stages::forged(&SAMPLES[usize::from(*stage) % SAMPLES.len()], edits));
    }
});
