//! Respells a pattern for the `regex` crate, where PCRE takes for a plain byte what that takes for syntax.

use std::fmt::Write;

pub fn respell(pattern: &[u8]) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'\\' => rest = escape(&mut out, rest),
            b'[' => rest = class(&mut out, rest),
            b'{' if !is_count(rest) => plain(&mut out, byte),
            _ if byte.is_ascii() => out.push(byte.into()),
            _ => plain(&mut out, byte),
        }
    }
    out
}

fn plain(out: &mut String, byte: u8) {
    _ = write!(out, "\\x{byte:02X}");
}

fn copy<'a>(out: &mut String, rest: &'a [u8], count: usize) -> &'a [u8] {
    let (copied, rest) = rest.split_at(count.min(rest.len()));
    out.extend(copied.iter().copied().map(char::from));
    rest
}

/// Whether what follows a `{` is `n}`, `n,}` or `n,m}`.
fn is_count(rest: &[u8]) -> bool {
    let inside = rest.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b',').count();
    rest.first().is_some_and(u8::is_ascii_digit) && rest.get(inside) == Some(&b'}')
}

/// Respells what follows a backslash, and gives the rest.
fn escape<'a>(out: &mut String, rest: &'a [u8]) -> &'a [u8] {
    match rest {
        [byte, rest @ ..] if !byte.is_ascii_alphanumeric() => {
            plain(out, *byte);
            rest
        }
        _ => {
            out.push('\\');
            copy(out, rest, if rest.starts_with(b"x") { 3 } else { 1 })
        }
    }
}

/// Respells what follows a `[`, where `[`, `&&`, `--` and `~~` are no operators, and gives the rest.
fn class<'a>(out: &mut String, rest: &'a [u8]) -> &'a [u8] {
    out.push('[');
    let members = copy(out, rest, rest.starts_with(b"^").into());
    let mut rest = members;
    while !rest.is_empty() && (rest[0] != b']' || rest.len() == members.len()) {
        let opens_range = !is_set(rest);
        rest = member(out, rest);
        if opens_range
            && let [b'-', last @ ..] = rest
            && !last.starts_with(b"]")
            && !is_set(last)
        {
            out.push('-');
            rest = member(out, last);
        }
    }
    copy(out, rest, 1)
}

/// The bytes of a name such as `[:alpha:]`, if one comes next.
fn named_set(rest: &[u8]) -> Option<usize> {
    let name = rest.strip_prefix(b"[:")?;
    let letters = name.iter().take_while(|byte| byte.is_ascii_lowercase()).count();
    name[letters..].starts_with(b":]").then_some(letters + 4)
}

fn is_set(rest: &[u8]) -> bool {
    matches!(rest, [b'\\', b'd' | b'D' | b's' | b'S' | b'w' | b'W', ..]) || named_set(rest).is_some()
}

fn member<'a>(out: &mut String, rest: &'a [u8]) -> &'a [u8] {
    match rest {
        _ if let Some(bytes) = named_set(rest) => copy(out, rest, bytes),
        [b'\\', rest @ ..] => escape(out, rest),
        [byte, rest @ ..] => {
            plain(out, *byte);
            rest
        }
        [] => rest,
    }
}
