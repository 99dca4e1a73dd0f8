//! The natives under `Json`. The prelude makes and walks the tree, and these read and write the text.

mod keys;
mod read;
mod words;
mod write;

use fence_abi::{Site, Slice};
use fencert_system::lent::Str;
use fencert_system::native;
use fencert_system::stop::warn;

use crate::{draft, sort};

/// Lends the tokens of a text as a scratch slice. If the text is not JSON, it says so, and `path` names the file.
#[native]
unsafe fn fence_json_scan(site: &Site, text: Str, len: u32, path: Option<Str>) -> *mut Slice {
    // SAFETY: the prelude passes the string's length.
    let text = unsafe { text.first(len) };
    sort::lend(|tokens| {
        if let Some(fault) = read::scan(text, tokens) {
            let what = path.map_or("the text".into(), |path| format!("{:?}", String::from_utf8_lossy(path.bytes())));
            let (line, column) = fault.place(text);
            warn(site, &format!("{what} is not JSON: line {line}, column {column}: {}", fault.cause));
        }
    })
}

/// The text that the inside of a JSON string stands for.
#[native]
unsafe fn fence_json_unescape(text: Str, from: u32, to: u32) -> *const u8 {
    // SAFETY: the prelude passes no more than the string's length.
    let inside = &unsafe { text.first(to) }[from as usize..];
    draft::text(|out| read::unescape(inside, out))
}

#[native]
unsafe fn fence_json_quoted(before: i32, text: Str, len: u32) {
    // SAFETY: the prelude passes the string's length.
    let text = unsafe { text.first(len) };
    draft::add(|out| write::quoted(before as u8, text, out));
}

#[native]
fn fence_json_int(before: i32, number: i32) {
    draft::add(|out| write::int(before as u8, number, out));
}

#[native]
fn fence_draft_fixed(raw: i32) {
    draft::add(|out| write::fixed(raw, out));
}

#[native]
fn fence_draft_float(number: f32) {
    draft::add(|out| write::float(number, out));
}

#[native]
fn fence_draft_double(number: f64) {
    draft::add(|out| out.extend_from_slice(zmij::Buffer::new().format(number).as_bytes()));
}

/// How a string holds U+0000, since a zero byte would end it. It is that of Java's modified UTF-8.
const ZERO: &[u8] = b"\xC0\x80";
