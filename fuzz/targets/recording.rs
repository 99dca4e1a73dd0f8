//! A recording is refused, or else becomes a page and a trace.

#![no_main]

use fence_fuzz::{SAMPLES, as_file};
use fence_views::report;

libfuzzer_sys::fuzz_target!(|recording: &[u8]| {
    let args = report::Args { recording: Some(as_file("run.jsonl", recording)), trace: Some("trace.json".into()) };
    _ = report::run(&SAMPLES[2].open(), &args, &mut std::io::sink());
});
