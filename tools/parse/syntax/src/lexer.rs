//! Bytes to tokens. What is no token becomes a `Bad` one, which the parser reports if it gets there.

use crate::encoding::{lookalike, text_of};
use crate::nodes::{KEY_MARK, PLURAL_KEY_MARK};
use crate::place::{Binary, FileId, Span};
use crate::symbols::{SHORT, Sym, Symbols};
use crate::token::{Lexeme, LexemeKind, Tok, Token};

type Fault = (Span, String);

pub struct Lexer<'a> {
    source: &'a [u8],
    at: usize,
    file: FileId,
    line: u32,
    /// Where the line starts, moved on by one for each byte of it that continues a character.
    line_start: usize,
    symbols: &'a mut Symbols,
    tokens: &'a mut Vec<Token>,
    /// For each template whose hole is being read: its start, and how many braces the hole has open.
    holes: Vec<(Span, u32)>,
    text: Vec<u8>,
    /// Where the token or trivia that is being read starts.
    start: usize,
    lexemes: Option<&'a mut Vec<Lexeme>>,
    /// A name may start with `$`.
    is_template: bool,
}

/// The tokens of a file that was lexed by itself, with symbols of its own.
pub struct Lexed {
    pub bytes: usize,
    symbols: Symbols,
    tokens: Vec<Token>,
}

impl Lexed {
    pub fn new(source: &[u8]) -> Self {
        let (mut symbols, mut tokens) = (Symbols::default(), Vec::with_capacity(source.len() / 3));
        Lexer::new(source, FileId::of(0), &mut symbols, &mut tokens).run();
        Self { bytes: source.len(), symbols, tokens }
    }

    /// Gives what lexing with these `symbols` would have.
    pub(crate) fn adopt(self, file: FileId, symbols: &mut Symbols, tokens: &mut Vec<Token>) {
        let renumbered = symbols.absorb(&self.symbols);
        *tokens = self.tokens;
        for token in tokens {
            token.span = Span::new(file, token.span.line(), token.span.col());
            if let Tok::Name(sym)
            | Tok::Long(sym)
            | Tok::Decimal(sym)
            | Tok::Str(sym)
            | Tok::TextKey(sym)
            | Tok::Bad(sym) = &mut token.tok
            {
                *sym = renumbered[sym.index()];
            }
        }
    }
}

/// A table with an entry for each byte.
macro_rules! for_each_byte {
    ($byte:ident => $entry:expr) => {{
        let mut table = [const {
            let $byte = 0u8;
            $entry
        }; 256];
        let mut $byte = u8::MAX;
        while $byte > 0 {
            table[$byte as usize] = $entry;
            $byte -= 1;
        }
        table
    }};
}

fn in_name(byte: u8) -> bool {
    static TABLE: [bool; 256] = for_each_byte!(byte => byte.is_ascii_alphanumeric() || byte == b'_');
    TABLE[usize::from(byte)]
}

/// The token that each byte is, unless the next byte joins it. `End` stands for none.
static SINGLES: [Tok; 256] = for_each_byte!(byte => match byte {
    b'=' => Tok::Assign(None),
    b'+' => Tok::Op(Binary::Add),
    b'-' => Tok::Op(Binary::Sub),
    b'*' => Tok::Op(Binary::Mul),
    b'/' => Tok::Op(Binary::Div),
    b'%' => Tok::Op(Binary::Rem),
    b'&' => Tok::Op(Binary::And),
    b'|' => Tok::Op(Binary::Or),
    b'^' => Tok::Op(Binary::Xor),
    b'<' => Tok::Op(Binary::Lt),
    b'>' => Tok::Op(Binary::Gt),
    b';' | b'\n' => Tok::Line,
    b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b':' | b'.' | b'@' | b'~' => Tok::Mark(byte),
    _ => Tok::End,
});

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8], file: FileId, symbols: &'a mut Symbols, tokens: &'a mut Vec<Token>) -> Self {
        tokens.clear();
        let (holes, text, start, lexemes, is_template) = Default::default();
        Self { source, at: 0, file, line: 1, line_start: 0, symbols, tokens, holes, text, start, lexemes, is_template }
    }

    pub fn keeping(self, lexemes: &'a mut Vec<Lexeme>) -> Self {
        Self { lexemes: Some(lexemes), ..self }
    }

    pub fn at_line(self, line: u32) -> Self {
        Self { line, ..self }
    }

    pub fn of_template(self) -> Self {
        Self { is_template: true, ..self }
    }

    /// The last token is always `End`.
    pub fn run(mut self) {
        match text_of(self.source) {
            Ok(text) => {
                self.at = self.source.len() - text.len();
                self.line_start = self.at;
                if self.at > 0 {
                    self.keep(LexemeKind::ByteOrderMark);
                }
                self.all();
            }
            Err(message) => {
                let span = self.span();
                self.at = self.source.len();
                self.push_fault((span, message.into()));
            }
        }
        if let Some(&(start, _)) = self.holes.first() {
            self.push_fault((start, "a hole in this template has no `}`".into()));
        }
        self.push(Tok::End, self.end_span());
    }

    /// Takes names, small numbers and lone marks, which are nearly all of a program, and stops at anything else.
    fn common_tokens(&mut self) {
        let Self { source, mut at, file, mut line, mut line_start, .. } = *self;
        let mut tokens = std::mem::take(self.tokens);
        while let Some(window) = source.get(at..).and_then(|rest| rest.first_chunk::<{ SHORT + 1 }>()) {
            let run_of = |belongs: fn(u8) -> bool| window.iter().position(|&byte| !belongs(byte));
            let span = || Span::new(file, line, (at - line_start + 1) as u32);
            let (tok, length) = match *window {
                [b' ', ..] => {
                    at += 1;
                    continue;
                }
                [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => match run_of(in_name) {
                    Some(length) if !matches!(window[length], b'"' | 0x80..) => {
                        (Tok::Name(self.symbols.intern_short(window, length)), length)
                    }
                    _ => break,
                },
                [b'0'..=b'9', ..] => match run_of(|byte| byte.is_ascii_digit()) {
                    Some(length @ ..10) if window[length] != b'.' && !in_name(window[length]) => (
                        Tok::Int(window[..length].iter().fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0'))),
                        length,
                    ),
                    _ => break,
                },
                [b'\n', ..] => {
                    tokens.push(Token { tok: Tok::Line, span: span() });
                    (line, line_start) = (line + 1, at + 1);
                    at += window[1..].iter().take_while(|&&byte| byte == b' ').count() + 1;
                    continue;
                }
                [mark @ (b'(' | b')' | b'[' | b']' | b',' | b':'), ..] => (Tok::Mark(mark), 1),
                [byte, next, ..] => match SINGLES[usize::from(byte)] {
                    Tok::End => break,
                    tok if next <= b' ' || in_name(next) => (tok, 1),
                    _ => break,
                },
            };
            tokens.push(Token { tok, span: span() });
            at += length + usize::from(window[length] == b' ');
        }
        (*self.tokens, self.at, self.line, self.line_start) = (tokens, at, line, line_start);
    }

    fn all(&mut self) {
        loop {
            // The braces in a hole have to be counted.
            if self.holes.is_empty() && self.lexemes.is_none() {
                self.common_tokens();
            }
            let Some(&byte) = self.source.get(self.at) else { break };
            self.start = self.at;
            if let Err(fault) = self.next(byte) {
                self.push_fault(fault);
            }
        }
    }

    /// Takes at least one byte, even if it gives a fault.
    fn next(&mut self, byte: u8) -> Result<(), Fault> {
        let span = self.span();
        let tok = match byte {
            b' ' | b'\t' | b'\r' => {
                self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
                self.keep(LexemeKind::Space);
                return Ok(());
            }
            b'#' => {
                let comment = self.take_while(|byte| byte != b'\n');
                self.at -= usize::from(comment.ends_with(b"\r"));
                self.keep(LexemeKind::Comment);
                return Ok(());
            }
            b'\n' => {
                self.advance();
                Tok::Line
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(span)?,
            b'$' if self.is_template => {
                self.at += 1;
                self.take_while(in_name);
                Tok::Name(self.symbols.intern(&self.source[self.start..self.at]))
            }
            b'0'..=b'9' => self.number(span)?,
            b'"' => Tok::Str(self.string(b"", span)?),
            b'\'' => self.character(span)?,
            b'`' => return self.template(Tok::Backtick, span),
            b'}' if let Some((start, _)) = self.holes.pop_if(|(_, braces)| *braces == 0) => {
                return self.template(Tok::Mark(b'}'), start);
            }
            _ => self.punctuation(byte).ok_or_else(|| self.skip_stray())?,
        };
        self.push(tok, span);
        Ok(())
    }

    fn span(&self) -> Span {
        Span::new(self.file, self.line, (self.at - self.line_start + 1) as u32)
    }

    /// The end of the last line, whether or not a newline ends it.
    fn end_span(&self) -> Span {
        self.tokens.last().filter(|_| self.at == self.line_start).map_or(self.span(), |last| last.span)
    }

    fn push(&mut self, tok: Tok, span: Span) {
        self.tokens.push(Token { tok, span });
        self.keep(LexemeKind::Token(tok, span));
    }

    fn push_fault(&mut self, (span, message): Fault) {
        let message = self.symbols.intern(message);
        self.push(Tok::Bad(message), span);
    }

    /// Ends a lexeme here.
    fn keep(&mut self, kind: LexemeKind) {
        if let Some(lexemes) = &mut self.lexemes {
            lexemes.push(Lexeme { kind, bytes: self.start..self.at });
        }
        self.start = self.at;
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.source.get(self.at + ahead).copied().unwrap_or(0)
    }

    /// Takes one byte that may be any, and keeps count of lines and characters.
    fn advance(&mut self) -> Option<u8> {
        let byte = *self.source.get(self.at)?;
        self.at += 1;
        match byte {
            b'\n' => (self.line, self.line_start) = (self.line + 1, self.at),
            b'\r' if self.peek(0) == b'\n' => return self.advance(),
            0x80..0xC0 => self.line_start += 1,
            _ => {}
        }
        Some(byte)
    }

    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.source[self.at..];
        let taken = &rest[..rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn word(&mut self, span: Span) -> Result<Tok, Fault> {
        match self.take_while(in_name) {
            b"k" if self.peek(0) == b'"' => self.string(&[KEY_MARK], span).map(Tok::TextKey),
            b"kn" if self.peek(0) == b'"' => self.string(&[PLURAL_KEY_MARK], span).map(Tok::TextKey),
            // The parser would complain of half a name first.
            _ if !self.peek(0).is_ascii() => Err(self.skip_stray()),
            word => Ok(Tok::Name(self.symbols.intern(word))),
        }
    }

    fn number(&mut self, span: Span) -> Result<Tok, Fault> {
        let start = self.at;
        let hex = self.peek(0) == b'0' && matches!(self.peek(1), b'x' | b'X') && self.peek(2).is_ascii_hexdigit();
        let radix = if hex { 16 } else { 10 };
        self.at += if hex { 2 } else { 0 };
        let digits = self.take_while(|byte| char::from(byte).is_digit(radix));
        let tok = if !hex && self.peek(0) == b'.' && self.peek(1).is_ascii_digit() {
            self.at += 1;
            self.take_while(|byte| byte.is_ascii_digit());
            Tok::Decimal(self.symbols.intern(&self.source[start..self.at]))
        } else {
            let value = digits.iter().try_fold(0u64, |value, &digit| {
                value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
            });
            let (int_max, long_max) = if hex { (u32::MAX, u64::MAX) } else { (u32::MAX >> 1, u64::MAX >> 1) };
            match value {
                Some(value) if value <= int_max.into() => Tok::Int(value as i32),
                Some(value) if value <= long_max => Tok::Long(self.symbols.intern(value.to_le_bytes())),
                _ => return Err((span, "this number does not fit in a `long`".into())),
            }
        };
        if !self.take_while(in_name).is_empty() {
            return Err((span, "a number takes no exponent, suffix or `_`".into()));
        }
        Ok(tok)
    }

    fn escape(&mut self) -> Option<u8> {
        Some(match self.advance()? {
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'0' => 0,
            other => other,
        })
    }

    fn character(&mut self, span: Span) -> Result<Tok, Fault> {
        self.at += 1;
        let after_quote = (self.at, self.line, self.line_start);
        let byte = self.advance().and_then(|byte| if byte == b'\\' { self.escape() } else { Some(byte) });
        if let (Some(byte), Some(b'\'')) = (byte, self.advance()) {
            return Ok(Tok::Int(byte.into()));
        }
        (self.at, self.line, self.line_start) = after_quote;
        let end = self.source[self.at..].iter().position(|byte| matches!(byte, b'\'' | b'\n')).map(|end| self.at + end);
        while end.is_some_and(|end| self.source[end] == b'\'' && self.at <= end) {
            self.advance();
        }
        Err((span, "a character literal holds one byte or one escape; text goes in double quotes".into()))
    }

    fn string(&mut self, prefix: &[u8], span: Span) -> Result<Sym, Fault> {
        let open = || (span, "this string has no closing `\"`".to_string());
        self.at += 1;
        prefix.clone_into(&mut self.text);
        loop {
            let byte = match self.advance().ok_or_else(open)? {
                b'"' => return Ok(self.symbols.intern(&self.text)),
                b'\\' => self.escape().ok_or_else(open)?,
                byte => byte,
            };
            self.text.push(byte);
        }
    }

    /// Reads from a backtick or the `}` of a hole, up to the next hole or the end of the template.
    fn template(&mut self, first: Tok, start: Span) -> Result<(), Fault> {
        let open = || (start, "this template has no closing backtick".to_string());
        let span = self.span();
        self.at += 1;
        self.push(first, span);
        self.text.clear();
        let piece = self.span();
        let (tok, span) = loop {
            let span = self.span();
            let byte = match self.advance().ok_or_else(open)? {
                b'`' => break (Tok::Backtick, span),
                b'\\' => self.escape().ok_or_else(open)?,
                brace @ (b'{' | b'}') if self.peek(0) == brace => self.advance().ok_or_else(open)?,
                b'{' => {
                    self.holes.push((start, 0));
                    break (Tok::Mark(b'{'), span);
                }
                byte => byte,
            };
            self.text.push(byte);
        };
        if !self.text.is_empty() {
            let text = self.symbols.intern(&self.text);
            self.at -= 1;
            self.push(Tok::Str(text), piece);
            self.at += 1;
        }
        self.push(tok, span);
        Ok(())
    }

    fn punctuation(&mut self, byte: u8) -> Option<Tok> {
        use Binary::*;
        let (tok, length) = match (byte, self.peek(1)) {
            (b'&', b'&') | (b'|', b'|') | (b'+', b'+') | (b'%' | b'|' | b'&' | b'^', b'=') => return None,
            (b'.', b'.') => (Tok::DotDot, 2),
            (b'-', b'>') => (Tok::Arrow, 2),
            (b'=', b'>') => (Tok::FatArrow, 2),
            (b'=', b'=') => (Tok::Op(Eq), 2),
            (b'!', b'=') => (Tok::Op(Ne), 2),
            (b'<', b'=') => (Tok::Op(Le), 2),
            (b'>', b'=') => (Tok::Op(Ge), 2),
            (b'<', b'<') => (Tok::Op(Shl), 2),
            (b'>', b'>') => (Tok::Op(Shr), 2),
            (b'+', b'=') => (Tok::Assign(Some(Add)), 2),
            (b'-', b'=') => (Tok::Assign(Some(Sub)), 2),
            (b'*', b'=') => (Tok::Assign(Some(Mul)), 2),
            (b'/', b'=') => (Tok::Assign(Some(Div)), 2),
            (b'{' | b'}', _) => {
                if let Some((_, braces)) = self.holes.last_mut() {
                    *braces = if byte == b'{' { *braces + 1 } else { *braces - 1 };
                }
                (Tok::Mark(byte), 1)
            }
            _ => (Some(SINGLES[usize::from(byte)]).filter(|&tok| tok != Tok::End)?, 1),
        };
        self.at += length;
        Some(tok)
    }

    /// Takes a character that starts no token, and the rest of the word if that is inside one.
    fn skip_stray(&mut self) -> Fault {
        let fault = (self.span(), self.stray());
        let in_word = self.at > self.start;
        self.advance();
        while in_word && in_name(self.peek(0)) || !self.peek(0).is_ascii() {
            self.advance();
        }
        fault
    }

    /// Says what is wrong with a character that starts no token.
    fn stray(&self) -> String {
        let ahead = String::from_utf8_lossy(&self.source[self.at..self.source.len().min(self.at + 4)]);
        match ahead.chars().next().unwrap_or_default() {
            '&' if self.peek(1) == b'&' => "there is no `&&`; write `and`".into(),
            '|' if self.peek(1) == b'|' => "there is no `||`; write `or`".into(),
            '!' => "there is no `!`; write `not`".into(),
            '+' => "there is no `++`; write `+= 1`".into(),
            '?' => "there is no `?:`; write an `if`".into(),
            op @ ('%' | '|' | '&' | '^') => format!("there is no `{op}=`; write `x = x {op} y`"),
            letter if let Some(message) = lookalike(letter) => message,
            '\u{fffd}' => format!("stray byte 0x{:02X}, which is not UTF-8", self.peek(0)),
            letter if letter.is_alphabetic() => {
                format!("a name holds only ASCII letters, digits and `_`, not `{letter}`")
            }
            other => format!("stray character `{}` (U+{:04X})", other.escape_debug(), u32::from(other)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        /// A template's hole is read the long way.
        #[test]
        fn the_short_way_gives_the_same_tokens(
            code in r#"( *([a-c_]{1,18}[0-9]?|[0-9]{1,11} |[0-9]\.[0-9] |0xF |k?"é"|[-*/<>=.,:;()@~\n\t]|[+%&|^] |\{ \})){1,40}"#,
        ) {
            let mut symbols = Symbols::default();
            let mut second_line_on = |source: String| {
                let mut tokens = Vec::new();
                Lexer::new(source.as_bytes(), FileId::of(0), &mut symbols, &mut tokens).run();
                let tokens = tokens.iter().skip_while(|token| token.span.line() == 1);
                tokens.take_while(|token| !matches!(token.tok, Tok::Mark(b'[') | Tok::Bad(_))).map(|token| (token.tok, token.span)).collect::<Vec<_>>()
            };
            let end = format!("[{}", " ".repeat(SHORT));
            let [short, long] = [format!("\n{code}{end}"), format!("`{{\n{code}{end}}}`")].map(&mut second_line_on);
            prop_assert!(short == long);
        }
    }
}
