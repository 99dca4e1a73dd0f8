//! `Json.parse` takes any text, and what it gives can be encoded.

#![no_main]

mod guest;

libfuzzer_sys::fuzz_target!(|text: &[u8]| guest::try_input(text));
