//! `packs.index`, which stands beside a game's executable. Each line is a word, and then a name that may have spaces.

pub const FILE_NAME: &str = "packs.index";

#[derive(Clone, Copy)]
pub enum Line<'a> {
    /// A file in the same folder. It hides what earlier ones hold.
    Pack(&'a [u8]),
    /// The game's folder among the user's data.
    Home(&'a [u8]),
}

/// Passes over other lines, such as Ludic's for a splash screen.
pub fn read(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    text.split(|&byte| byte == b'\n' || byte == b'\r').map(<[u8]>::trim_ascii).filter_map(|line| {
        match line.split_at(line.iter().position(u8::is_ascii_whitespace)?) {
            (b"pack", name) => Some(Line::Pack(name.trim_ascii())),
            (b"home", name) => Some(Line::Home(name.trim_ascii())),
            _ => None,
        }
    })
}

pub fn write<'a>(lines: impl IntoIterator<Item = Line<'a>>) -> Vec<u8> {
    let parts = lines.into_iter().flat_map(|line| match line {
        Line::Pack(name) => [b"pack ", name, b"\n"],
        Line::Home(name) => [b"home ", name, b"\n"],
    });
    parts.flatten().copied().collect()
}
