//! `Json.parse` takes any text, and what it gives is encoded as text that reads back the same.

#![no_main]

mod guest;

libfuzzer_sys::fuzz_target!(|text: &[u8]| guest::try_input(text));
