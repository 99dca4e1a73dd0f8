//! Source text is refused with errors, or else passes every stage's verifier.

#![no_main]

use std::sync::LazyLock;

use fence_fuzz::{as_file, stages};
use fence_parse::limits::STACK_BYTES;
use fence_schema::options::Options;
use rayon::{ThreadPool, ThreadPoolBuilder};

static POOL: LazyLock<ThreadPool> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build().unwrap());

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    // An import must not lead out of the scratch folder.
    let text = String::from_utf8_lossy(source).replace('\\', "");
    if text.contains("\"/") || text.contains("../") {
        return;
    }
    let file = as_file("main.ludic", source);
    let options =
        Options { allow_unsafe: true, globals: true, debug: source.len().is_multiple_of(2), ..Options::default() };
    POOL.install(|| stages::parse(&file, options).map(|artifact| stages::finish(artifact).unwrap()));
});
