//! One version of a file, and the three ways to name a place in it: by byte, as the compiler does, and as an editor does.

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use fence_format::Kind;
use fence_syntax::{File, LexemeKind, Tok};
use serde::{Deserialize, Serialize};

/// Both count from 0, and `character` counts UTF-16 code units.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Selection {
    pub start: Position,
    pub end: Position,
}

pub struct Text {
    pub string: String,
    pub kind: Kind,
    /// Where an editor's lines start, and the compiler's, for which a lone CR ends none.
    lines: OnceLock<Vec<usize>>,
    rows: OnceLock<Vec<usize>>,
    syntax: OnceLock<(File, Vec<Word>)>,
}

pub struct Word {
    pub tok: Tok,
    pub bytes: Range<usize>,
}

pub fn in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

impl Text {
    pub fn new(path: &Path, string: String) -> Self {
        let (lines, rows, syntax) = Default::default();
        Self { string, kind: Kind::of(path).unwrap_or(Kind::Source), lines, rows, syntax }
    }

    /// An editor shows a file without its byte-order mark.
    pub fn saved(path: &Path, bytes: &[u8]) -> Self {
        Self::new(path, String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').into())
    }

    fn syntax(&self) -> &(File, Vec<Word>) {
        self.syntax.get_or_init(|| {
            let file = fence_format::parse(self.string.as_bytes(), self.kind);
            let words = file.lexemes.iter().filter_map(|lexeme| match lexeme.kind {
                LexemeKind::Token(tok, _) if !lexeme.bytes.is_empty() => {
                    Some(Word { tok, bytes: lexeme.bytes.clone() })
                }
                _ => None,
            });
            let words = words.collect();
            (file, words)
        })
    }

    pub fn file(&self) -> &File {
        &self.syntax().0
    }

    /// The tokens.
    pub fn words(&self) -> &[Word] {
        &self.syntax().1
    }

    /// `End` for a word that does not exist, such as the one before the first.
    pub fn tok(&self, word: usize) -> Tok {
        self.words().get(word).map_or(Tok::End, |word| word.tok)
    }

    pub fn spelling(&self, word: usize) -> &str {
        self.words().get(word).and_then(|word| self.string.get(word.bytes.clone())).unwrap_or_default()
    }

    /// The number of the first word that starts at this byte or later.
    pub fn word_from(&self, byte: usize) -> usize {
        self.words().partition_point(|word| word.bytes.start < byte)
    }

    /// The name that a cursor is in or just behind.
    pub fn name_at(&self, byte: usize) -> Option<usize> {
        let is_it = |&word: &usize| matches!(self.tok(word), Tok::Name(_)) && self.words()[word].bytes.end >= byte;
        (0..self.word_from(byte + 1)).rev().take(2).find(is_it)
    }

    /// The bytes of the name, or else the character, that starts here.
    pub fn run_from(&self, start: usize) -> Range<usize> {
        let rest = &self.string[start..];
        let first = rest.chars().next().filter(|letter| !matches!(letter, '\r' | '\n')).map_or(0, char::len_utf8);
        start..start + rest.find(|letter| !in_name(letter)).unwrap_or(rest.len()).max(first)
    }

    fn lines(&self) -> &[usize] {
        self.lines.get_or_init(|| {
            let ends =
                self.string.match_indices(['\r', '\n']).filter(|&(at, _)| !self.string[at..].starts_with("\r\n"));
            [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect()
        })
    }

    fn rows(&self) -> &[usize] {
        self.rows.get_or_init(|| {
            let first = if self.string.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
            [first].into_iter().chain(self.string.match_indices('\n').map(|(at, _)| at + 1)).collect()
        })
    }

    /// A position past the end of its line means that end.
    pub fn byte(&self, Position { line, character }: Position) -> usize {
        let Some(&start) = self.lines().get(line as usize) else { return self.string.len() };
        let mut units = 0;
        let is_reached = |&(_, letter): &(usize, char)| {
            units += letter.len_utf16();
            units > character as usize || matches!(letter, '\r' | '\n')
        };
        self.string[start..].char_indices().find(is_reached).map_or(self.string.len(), |(at, _)| start + at)
    }

    pub fn position(&self, byte: usize) -> Position {
        let line = self.lines().partition_point(|&start| start <= byte) - 1;
        let before = &self.string[self.lines()[line]..self.string.floor_char_boundary(byte)];
        Position { line: line as u32, character: before.encode_utf16().count() as u32 }
    }

    pub fn selection(&self, bytes: Range<usize>) -> Selection {
        Selection { start: self.position(bytes.start), end: self.position(bytes.end) }
    }

    /// The byte at the compiler's line and column, which count characters from 1.
    pub fn byte_at(&self, line: u32, col: u32) -> usize {
        let Some(&start) = self.rows().get(line.saturating_sub(1) as usize) else { return self.string.len() };
        let row = &self.string[start..self.rows().get(line.max(1) as usize).map_or(self.string.len(), |next| next - 1)];
        let skipped = col.saturating_sub(1) as usize;
        if row.is_ascii() {
            return start + skipped.min(row.len());
        }
        start + row.char_indices().nth(skipped).map_or(row.len(), |(at, _)| at)
    }

    pub fn line_and_col(&self, byte: usize) -> (u32, u32) {
        let line = self.rows().partition_point(|&start| start <= byte).max(1);
        let before = self.string.get(self.rows()[line - 1]..byte).unwrap_or_default();
        (line as u32, before.chars().count() as u32 + 1)
    }
}

/// What two versions of a file have in common at their start and at their end.
#[derive(Clone, Copy)]
pub struct Drift {
    head: usize,
    /// Where the common end starts in each.
    old_tail: usize,
    new_tail: usize,
}

impl Drift {
    pub fn between(old: &Text, new: &Text) -> Self {
        let (old, new) = (old.string.as_bytes(), new.string.as_bytes());
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        Self { head, old_tail: old.len() - tail, new_tail: new.len() - tail }
    }

    /// Where these bytes of the old version are in the new, unless they were edited.
    pub fn forward(self, Range { start, end }: Range<usize>) -> Option<Range<usize>> {
        let moved = |byte| byte - self.old_tail + self.new_tail;
        if end <= self.head { Some(start..end) } else { (start >= self.old_tail).then(|| moved(start)..moved(end)) }
    }

    pub fn back(self, bytes: Range<usize>) -> Option<Range<usize>> {
        Self { old_tail: self.new_tail, new_tail: self.old_tail, ..self }.forward(bytes)
    }
}
