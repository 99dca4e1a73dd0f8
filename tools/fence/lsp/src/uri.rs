//! Paths to and from the protocol's addresses.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The real path. A buffer that is no file, such as `untitled:1`, gets one in a folder that does not exist.
pub fn path(uri: &str) -> PathBuf {
    match uri.strip_prefix("file:").map(|rest| rest.trim_start_matches("//localhost")) {
        Some(rest) => {
            let path = OsString::from_vec(percent_decode_str(rest.trim_start_matches('/')).collect());
            fence_project::real_path(&Path::new("/").join(path))
        }
        None => Path::new("/<unsaved>").join(uri.replace('/', "%2F")),
    }
}

pub fn of(path: &Path) -> String {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED))
}
