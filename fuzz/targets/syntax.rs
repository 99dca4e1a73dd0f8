//! Tokens and trivia give back the source exactly, whatever it is.

#![no_main]

#[path = "../../tools/parse/syntax/tests/promises/mod.rs"]
mod promises;

use fence_syntax::Dialect;

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    promises::hold(source, Dialect::Program);
    promises::hold(source, Dialect::Resource);
});
