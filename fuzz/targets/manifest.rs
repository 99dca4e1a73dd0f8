//! `package.ludic` gives options and located messages, and CRLF or a byte-order mark changes neither.

#![no_main]

use std::path::Path;

use fence_parse::Manifest;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let parse = |text: &[u8]| Manifest::parse(Path::new("package.ludic"), text);
    let manifest = parse(text);
    manifest.settle(&mut Default::default());
    if let Ok(text) = str::from_utf8(text)
        && !text.contains(['\r', '\0', '\u{feff}'])
    {
        assert_eq!(parse(format!("\u{feff}{}", text.replace('\n', "\r\n")).as_bytes()), manifest);
    }
});
