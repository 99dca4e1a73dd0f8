//! The rule that tells make what a program was built from.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Each input also gets an empty rule, so that deleting it causes a rebuild and not an error from make.
pub fn write(out: &mut dyn Write, target: &Path, inputs: &[PathBuf]) -> io::Result<()> {
    let (found, missing): (Vec<_>, Vec<_>) = inputs.iter().partition(|path| path.exists());
    let mut text = escape(target, Side::Target);
    text.push(b':');
    for path in &found {
        text.extend(b" \\\n  ");
        text.extend(escape(path, Side::Prerequisite));
    }
    // A file that was looked for in vain counts once it appears.
    for path in missing {
        // What `wildcard` gives is split at spaces, so it only decides, and make expands the pattern again itself.
        let name = path.as_os_str().as_bytes().iter().map(|&byte| if is_plain(byte) { byte } else { b'?' });
        let pattern = &name.collect::<Vec<u8>>()[..];
        text.extend([b" \\\n  $(if $(wildcard ", pattern, b"),", pattern, b")"].concat());
    }
    text.push(b'\n');
    for path in found {
        text.extend(escape(path, Side::Target));
        text.extend(b":\n");
    }
    out.write_all(&text)
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Target,
    Prerequisite,
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"/._-+@".contains(&byte)
}

fn escape(path: &Path, side: Side) -> Vec<u8> {
    let name = path.as_os_str().as_bytes();
    let mut text = Vec::new();
    for (index, &byte) in name.iter().enumerate() {
        match byte {
            b'$' => text.extend(b"$$"),
            b' ' | b'#' | b':' | b'*' | b'?' | b'[' => text.extend([b'\\', byte]),
            b'%' if side == Side::Target => text.extend(b"\\%"),
            // make has no dependable escape for these, but it expands a `?` to the name that is there.
            b';' | b'=' | b'|' | b'\\' | ..b' ' => text.push(b'?'),
            b'~' if index == 0 => text.push(b'?'),
            b')' | b'&' if index + 1 == name.len() => text.push(b'?'),
            _ => text.push(byte),
        }
    }
    text
}
