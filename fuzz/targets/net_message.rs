//! `net_actions_receive` takes any words in any role, and what it drops changes nothing.

#![no_main]

mod guest;

libfuzzer_sys::fuzz_target!(|script: &[u8]| guest::try_input(script));
