//! A map's `.lres` file, as the running game reads it.

#![no_main]

#[path = "../../tools/parse/maps/tests/promise/mod.rs"]
mod promise;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    promise::holds(file);
});
