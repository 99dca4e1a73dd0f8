//! Files as people save them.

/// A file's bytes without their byte-order mark.
pub fn text_of(file: &[u8]) -> Result<&[u8], &'static str> {
    match file {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 1..=255, ..] | [1..=255, 0, ..] => {
            Err("this file is UTF-16; save it as UTF-8")
        }
        // Its first comment would hide the rest.
        _ if !file.contains(&b'\n') && file.trim_ascii().contains(&b'\r') => {
            Err("this file's lines end in CR alone; save it with LF or CRLF")
        }
        _ => Ok(file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file)),
    }
}

/// What to say of a character that a word processor puts in place of a plain one.
pub fn lookalike(letter: char) -> Option<String> {
    Some(match letter {
        '“' | '”' | '„' => format!("`{letter}` is a curly quote; write a straight `\"`"),
        '‘' | '’' => format!("`{letter}` is a curly quote; write a straight `'`"),
        '–' | '—' | '−' => format!("`{letter}` is a dash; write a plain `-`"),
        '\u{a0}' | '\u{202f}' => "this is a non-breaking space; write an ordinary one".into(),
        _ => return None,
    })
}
