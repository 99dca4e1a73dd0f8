//! The natives under `Json`. `read` checks a text and `build` makes its tree; `walk` goes through a tree, and `write`
//! gives the text of its parts.

mod build;
mod keys;
mod node;
mod read;
mod walk;
mod write;

use fence_abi::Site;
use fencert_system::lent::Str;
use fencert_system::native;
use fencert_system::stop::warn;

use self::build::Builder;
use crate::passing;

/// Makes the sample the root of what can be read. Gives the most keys that an object has; or, if the text is not JSON,
/// that with its bits inverted, and a warning in which `path` names the file.
///
/// # Safety
/// The sample is as [`Builder::new`] needs it.
#[native]
unsafe fn fence_json_read(site: &Site, text: Str, len: u32, path: Option<Str>, sample: *mut u8) -> i32 {
    // SAFETY: the caller's promise, and the prelude passes the string's length.
    let (text, mut builder) = unsafe { (text.first(len), Builder::new(site, text.first(len), sample.cast())) };
    let fault = read::scan(text, &mut builder);
    // SAFETY: it is the same sample.
    let most_keys = unsafe { builder.finish(sample.cast()) } as i32;
    let Some(fault) = fault else { return most_keys };
    let what = path.map_or("the text".into(), |path| format!("{:?}", String::from_utf8_lossy(path.bytes())));
    let (line, column) = fault.place(text);
    warn(site, &format!("{what} is not JSON: line {line}, column {column}: {}", fault.cause));
    !most_keys
}

/// # Safety
/// `root` is a `Val` or null. If `has_slack`, every string is a managed one.
#[native]
unsafe fn fence_json_encode(site: &Site, root: *const u8, has_slack: i32) -> *const u8 {
    let write = if has_slack != 0 { walk::write::<true> } else { walk::write::<false> };
    // SAFETY: the caller's promise.
    passing::text(|out| unsafe { write(site, root.cast(), out) })
}

/// How a string holds U+0000, since a zero byte would end it. It is that of Java's modified UTF-8.
const ZERO: &[u8] = b"\xC0\x80";
