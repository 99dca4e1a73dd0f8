//! Goes through a file's tokens, and sets the space before each: by `spacing` within a line, and by the open brackets at
//! the start of one.

use std::ops::Range;

use fence_syntax::{File, LexemeKind, Tok, sym};

use crate::Edit;
use crate::roles::roles;
use crate::spacing::{Gap, Within, Word, between};

const INDENT: usize = 2;

/// A column as it was written, and as it will be.
#[derive(Clone, Copy, Default)]
struct Moved {
    from: usize,
    to: usize,
}

struct Bracket {
    /// That of the line on which the construct starts.
    margin: Moved,
    /// Its first item follows it on the same line, so later lines may be aligned with that by hand.
    hangs: bool,
    within: Within,
}

#[derive(Default)]
struct Layout<'a> {
    source: &'a [u8],
    edits: Vec<Edit>,
    open: Vec<Bracket>,
    /// The last two tokens that were no line's end, the later first.
    previous: [Option<Word>; 2],
    margin: Moved,
    /// How far this line's edits have moved what follows them.
    shift: isize,
    /// The column of a comment that follows code or continues such a one: on this line, and on the one before.
    side_comment: Option<Moved>,
    side_comment_above: Option<Moved>,
}

/// The edits for these whole lines of a file that has no errors.
pub fn edits(source: &[u8], file: &File, lines: Range<usize>) -> Vec<Edit> {
    let mut layout = Layout { source, ..Layout::default() };
    let (mut end, mut starts_line, mut template) = (lines.start, true, Template::default());
    for (lexeme, role) in file.lexemes.iter().zip(roles(file)).filter(|(one, _)| lines.contains(&one.bytes.start)) {
        let (gap, text) = (end..lexeme.bytes.start, &source[lexeme.bytes.clone()]);
        match lexeme.kind {
            LexemeKind::Space => continue,
            LexemeKind::ByteOrderMark => {}
            _ if template.is_open() => template.take(lexeme.kind),
            LexemeKind::Comment => layout.comment(gap, starts_line),
            LexemeKind::Token(..) if text == b"\n" => layout.end_line(gap),
            LexemeKind::Token(tok, _) => {
                layout.token(gap, Word::after(tok, role, layout.previous[0].filter(|_| !starts_line)), starts_line);
                template.take(lexeme.kind);
            }
        }
        if text.contains(&b'\n') {
            layout.shift = 0;
        }
        starts_line = lexeme.kind == LexemeKind::ByteOrderMark || text == b"\n" && !template.is_open();
        end = lexeme.bytes.end;
    }
    let is_crlf = source.windows(2).find(|pair| pair[1] == b'\n').is_some_and(|pair| pair[0] == b'\r');
    let ending = if is_crlf || source[..end].ends_with(b"\r") { "\r\n" } else { "\n" };
    layout.set(end..lines.end, if starts_line { "" } else { ending }.into());
    layout.edits
}

impl Layout<'_> {
    fn set(&mut self, gap: Range<usize>, text: String) {
        if self.source[gap.clone()] != *text.as_bytes() {
            self.shift += text.len() as isize - gap.len() as isize;
            self.edits.push(Edit { bytes: gap, text });
        }
    }

    /// A run of spaces or a tab aligns something, and stays.
    fn space(&mut self, gap: Range<usize>, wanted: Gap) {
        if matches!(self.source[gap.clone()], [] | [b' ' | b'\r']) && wanted != Gap::AsWritten {
            self.set(gap, " ".repeat(usize::from(wanted == Gap::Space)));
        }
    }

    fn end_line(&mut self, gap: Range<usize>) {
        let spaces = gap.start..gap.end - usize::from(self.source[gap].ends_with(b"\r"));
        self.set(spaces, String::new());
        self.side_comment_above = self.side_comment.take();
    }

    fn indent(&self, written: usize) -> usize {
        let Some(&Bracket { margin, hangs, .. }) = self.open.last() else { return 0 };
        margin.to + if hangs { written.saturating_sub(margin.from).max(INDENT) } else { INDENT }
    }

    fn comment(&mut self, gap: Range<usize>, starts_line: bool) {
        if starts_line {
            self.side_comment = self.side_comment_above.filter(|above| above.from == gap.len());
            let column = self.side_comment.map_or(self.indent(gap.len()), |above| above.to);
            return self.set(gap, " ".repeat(column));
        }
        let line = self.source[..gap.end].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let from = String::from_utf8_lossy(line).trim_start_matches('\u{feff}').chars().count();
        self.space(gap, Gap::Space);
        self.side_comment = Some(Moved { from, to: from.saturating_add_signed(self.shift) });
    }

    fn token(&mut self, gap: Range<usize>, word: Word, starts_line: bool) {
        let within = self.open.last().map_or(Within::Code, |bracket| bracket.within);
        let closes = matches!(word.tok, Tok::Mark(b')' | b']' | b'}'));
        let [previous, earlier] = self.previous.map(|word| word.map(|word| word.tok));
        if starts_line {
            let continues = matches!(previous, Some(Tok::FatArrow | Tok::Mark(b':'))) && word.tok != Tok::Mark(b'{');
            let extra = if continues { INDENT } else { 0 };
            let to = match self.open.last() {
                Some(bracket) if closes => bracket.margin.to,
                _ => self.indent(gap.len().saturating_sub(extra)) + extra,
            };
            self.margin = Moved { from: gap.len(), to };
            self.set(gap, " ".repeat(to));
        } else if let Some(left) = self.previous[0] {
            self.space(gap, between(left, word, within));
            if let (Tok::Mark(b'(' | b'[' | b'{'), Some(bracket)) = (left.tok, self.open.last_mut()) {
                bracket.hangs = true;
            }
        }
        if let Tok::Mark(mark @ (b'(' | b'[' | b'{')) = word.tok {
            let within = match (mark, within) {
                (b'[', _) if previous == Some(Tok::Name(sym::QUERY)) => Within::Query,
                (b'[', _) => Within::Square,
                (b'{', Within::Query) => Within::Tag,
                (b'{', _) if within == Within::Ui || earlier == Some(Tok::Name(sym::UI)) => Within::Ui,
                _ => Within::Code,
            };
            self.open.push(Bracket { margin: self.margin, hangs: false, within });
        } else if let Some(bracket) = self.open.pop_if(|_| closes) {
            // After `f(a,` and `b) {` on two lines, the block is indented from the first.
            self.margin = bracket.margin;
        }
        self.previous = [Some(word), self.previous[0]];
    }
}

/// How deep the tokens are in templates, whose holes stay as they are written.
#[derive(Default)]
struct Template(Vec<Tok>);

impl Template {
    fn is_open(&self) -> bool {
        !self.0.is_empty()
    }

    fn take(&mut self, kind: LexemeKind) {
        let LexemeKind::Token(tok, _) = kind else { return };
        match (tok, self.0.last()) {
            (Tok::Backtick, Some(Tok::Backtick)) | (Tok::Mark(b'}'), Some(_)) => _ = self.0.pop(),
            (Tok::Backtick, _) | (Tok::Mark(b'{'), Some(_)) => self.0.push(tok),
            _ => {}
        }
    }
}
