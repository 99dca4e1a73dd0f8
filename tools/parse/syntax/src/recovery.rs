//! Going on after a syntax error, so that one run finds them all and none causes another.
//!
//! The unit that is given up is the innermost statement, declaration or item of a list in braces. Braces say where it
//! ends, and indentation where they cannot. If the braces of the declaration around it do not match, the parser unwinds:
//! it closes all that is open, and goes on at the next declaration that starts no further right.

use crate::parser::{Construct, Failed, NESTING, Parsed, Parser};
use crate::symbols::{Sym, sym};
use crate::token::Tok;

/// After so many errors, the rest of a file is not read.
pub const MOST_ERRORS: usize = 100;

/// The words that start a declaration and never a statement, if a name follows.
const DECLARING: &[Sym] = {
    use sym::*;
    &[
        ACTION, BIND, CONST, DEF, ENUM, EVENT, EXPORT, EXTERN, FUNCTION, HANDLER, MODEL, MODULE, NAMESPACE, PORT,
        PREFAB, PROPERTY, REDUCER, REGISTRY, SCENE, STATE,
    ]
};

/// The words of what has a block of statements, which may hold more errors.
const WITH_BLOCK: &[Sym] = {
    use sym::*;
    &[ELSE, ENTRY, FOR, FUNCTION, HANDLER, IF, REDUCER, TEST, WHILE]
};

/// The lines that change what the rest of the program means.
const FAR_REACHING: &[Sym] = {
    use sym::*;
    &[FRIEND, FROM, IMPORT, MODULE, NUMBERS, PROGRAM, REGISTRY]
};

impl Parser<'_> {
    /// Declarations, or members of one, up to `close`.
    pub(crate) fn declarations(&mut self, close: Tok, mut item: impl FnMut(&mut Self) -> Parsed<()>) {
        let (outer, mut previous) = (self.margin, None);
        loop {
            self.skip_lines();
            self.unwinding &= self.span().col() <= outer || self.tok() == Tok::End;
            if self.unwinding || self.tok() == Tok::End && close != Tok::End {
                // The declarations that followed may have been taken for members.
                self.faults.is_partial |= outer > 0;
                _ = self.expect(close);
                self.unwinding = true;
                break;
            }
            if self.eat(close) {
                break;
            }
            let (start, depth) = (self.at, self.depth);
            let col = if self.starts_line(start) { self.span().col() } else { previous.unwrap_or(outer.max(1)) };
            let around = std::mem::replace(&mut self.declaration, start);
            self.margin = col;
            let parsed = item(self);
            (self.margin, self.declaration) = (outer, around);
            if parsed.is_ok() {
                self.note(Construct::Declaration, start);
                previous = Some(col);
            } else {
                self.depth = depth;
                self.skip_declaration(start, col, previous);
            }
            if self.unwinding {
                self.lose_names(start);
            }
            self.skip_lines();
            self.eat_mark(b',');
        }
        self.margin = outer;
    }

    /// `previous` is the column of the last declaration that was whole.
    fn skip_declaration(&mut self, start: usize, col: u32, previous: Option<u32>) {
        if let Some(previous) =
            previous.filter(|&previous| previous < col || !self.starts_line(start) && self.has_stray_brace())
            && !self.starts_declaration(start, col)
        {
            // A stray `}` has ended the previous declaration early, and this is the rest of its body.
            (self.faults.is_partial, self.unbalanced) = (true, true);
            if self.gives_up(start) {
                return;
            }
            self.bump();
            while self.tok() != Tok::End && (self.span().col() > previous || self.tok() == Tok::Line) {
                self.bump();
            }
            if self.span().col() == previous {
                self.eat_mark(b'}');
            }
            return self.note(Construct::Skipped, start);
        }
        let head = self.tokens[start..=self.at].iter().take_while(|token| token.tok != Tok::Mark(b'{')).take(8);
        self.faults.is_partial |=
            { head }.any(|token| matches!(token.tok, Tok::Name(word) if FAR_REACHING.contains(&word)));
        if !self.unwinds_from(start) {
            let outer = (self.margin, self.declaration);
            (self.margin, self.declaration) = (col, start);
            self.skip(start);
            (self.margin, self.declaration) = outer;
            self.at += usize::from(self.at == start && self.tok() != Tok::End);
        }
    }

    /// Moves past the statement or item that began at `start` and has failed.
    pub(crate) fn skip_item(&mut self, start: usize) {
        if !self.unwinds_from(start) {
            self.skip(start);
        }
    }

    /// Whether the item at `start` is a declaration that belongs further out, or the parser is unwinding already.
    fn unwinds_from(&mut self, start: usize) -> bool {
        if !self.unwinding && self.starts_declaration(start, self.margin) {
            (self.at, self.unwinding, self.unbalanced) = (start, true, true);
        }
        self.unwinding
    }

    /// Counts one more failure. After too many, passes over all that is left.
    fn gives_up(&mut self, start: usize) -> bool {
        self.failures += 1;
        if self.failures >= MOST_ERRORS {
            (self.at, self.unwinding, self.faults.is_partial) = (self.tokens.len() - 1, true, true);
            self.note(Construct::Skipped, start);
        }
        self.failures >= MOST_ERRORS
    }

    fn skip(&mut self, start: usize) {
        let failed_at = std::mem::replace(&mut self.at, start);
        if self.holds_runaway_text(start, failed_at) {
            self.failures = MOST_ERRORS;
        }
        if self.gives_up(start) {
            return;
        }
        if let Some(end) = self.end_of_unbalanced_declaration(failed_at) {
            // Text that runs to the end of the file has hidden whatever is declared there.
            self.faults.is_partial |=
                self.tokens[end].tok == Tok::End && matches!(self.tokens[end - 1].tok, Tok::Bad(_));
            (self.at, self.unwinding, self.unbalanced) = (end, true, true);
        }
        let (mut braces, mut brackets, mut has_block) = (0usize, 0usize, false);
        while !self.unwinding {
            let past = self.at >= failed_at;
            match self.tok() {
                Tok::End => break,
                Tok::Name(word) if braces == 0 => has_block |= WITH_BLOCK.contains(&word),
                Tok::Mark(b'{')
                    if past && has_block && braces == 0 && self.ahead(1) == Tok::Line && self.depth < NESTING / 2 =>
                {
                    self.depth += 1;
                    _ = self.block();
                    self.depth -= 1;
                    continue;
                }
                Tok::Mark(b'{') => braces += 1,
                Tok::Mark(b'}') if braces == 0 && past => break,
                Tok::Mark(b'}') => braces = braces.saturating_sub(1),
                Tok::Mark(b'(' | b'[') => brackets += 1,
                Tok::Mark(b')' | b']') => brackets = brackets.saturating_sub(1),
                Tok::Line => {
                    let line = self.at;
                    self.skip_lines();
                    let is_over = past && braces == 0 && self.starts_next_item(start, line, brackets);
                    if (is_over || self.starts_declaration(self.at, self.margin)) && self.declares_before(start, line) {
                        self.at = line;
                        break;
                    }
                    continue;
                }
                _ => {}
            }
            self.bump();
        }
        self.unbalanced |= braces > 0;
        self.lose_names(start);
        self.note(Construct::Skipped, start);
    }

    fn has_stray_brace(&self) -> bool {
        self.count_marks(b'}', 0..self.tokens.len()) > self.count_marks(b'{', 0..self.tokens.len())
    }

    fn count_marks(&self, mark: u8, among: std::ops::Range<usize>) -> usize {
        self.tokens[among].iter().filter(|token| token.tok == Tok::Mark(mark)).count()
    }

    fn starts_line(&self, at: usize) -> bool {
        at == 0 || self.tokens[at - 1].span.line() < self.tokens[at].span.line()
    }

    /// Where indentation says that the current declaration ends, if its braces do not match by then.
    fn end_of_unbalanced_declaration(&self, failed_at: usize) -> Option<usize> {
        let is_end = |&at: &usize| match self.tokens[at].tok {
            Tok::End => true,
            Tok::Line => false,
            _ => {
                self.starts_line(at)
                    && (self.tokens[at].span.col() < self.margin || self.starts_declaration(at, self.margin))
            }
        };
        let end = (failed_at.max(self.declaration + 1)..self.tokens.len()).find(is_end)?;
        let count = |brace| self.count_marks(brace, self.declaration..end);
        // A declaration that shares a line with the braces around it cannot be told from them.
        (count(b'{') != count(b'}') && self.starts_line(self.declaration)).then_some(end)
    }

    /// False while all that has been skipped is attributes, whose declaration starts on a later line.
    fn declares_before(&self, start: usize, end: usize) -> bool {
        let line = self.tokens[start..end].rsplit(|token| token.tok == Tok::Line).next().unwrap_or_default();
        line.first().is_none_or(|first| first.tok != Tok::Mark(b'@'))
            || line.windows(2).any(|pair| matches!((pair[0].tok, pair[1].tok), (Tok::Name(word), Tok::Name(_)) if DECLARING.contains(&word)))
    }

    /// Whether the current token, which follows the `;` or newline at `line`, is no part of the item at `start`.
    fn starts_next_item(&self, start: usize, line: usize, brackets: usize) -> bool {
        match self.tok() {
            Tok::Name(sym::ELSE) | Tok::Mark(b'{' | b')' | b']') => false,
            _ if self.span().line() == self.tokens[line].span.line() => brackets == 0,
            // Its span may be that of a letter inside it.
            Tok::Bad(_) => brackets == 0,
            _ => self.span().col() <= self.tokens[start].span.col(),
        }
    }

    fn starts_declaration(&self, at: usize, margin: u32) -> bool {
        let next = self.tokens.get(at + 1).map(|token| token.tok);
        self.tokens[at].span.col() <= margin
            && match (self.tokens[at].tok, next) {
                (Tok::Name(word), Some(Tok::Name(_))) => DECLARING.contains(&word),
                (Tok::Name(sym::ENTRY), Some(Tok::Mark(b'{' | b'('))) => true,
                (Tok::Name(sym::IMPORT | sym::TEST), Some(Tok::Str(_))) => true,
                (Tok::Mark(b'@'), Some(Tok::Name(attribute))) => attribute != sym::ALLOC_OK,
                _ => false,
            }
    }

    /// After a missing quote, text and code change places to the end of the file, so nothing there can be trusted.
    fn holds_runaway_text(&self, start: usize, failed_at: usize) -> bool {
        let pairs = self.tokens[start..self.tokens.len().min(failed_at + 2)].windows(2);
        { pairs }
            .any(|pair| matches!(pair[0].tok, Tok::Str(_) | Tok::Bad(_)) && pair[0].span.line() < pair[1].span.line())
    }

    /// Notes the names that the tokens from `start` on may have declared.
    fn lose_names(&mut self, start: usize) {
        let toks: Vec<Tok> = self.tokens[start..self.at.max(start)].iter().map(|token| token.tok).collect();
        let is_enum = toks.iter().take(2).any(|&tok| tok == Tok::Name(sym::ENUM));
        let (mut leading, mut awaited) = (true, false);
        for (at, &tok) in toks.iter().enumerate() {
            let Tok::Name(name) = tok else {
                leading = false;
                continue;
            };
            // A misspelt keyword leaves `lett x`, and another language's syntax `int x` or `x := 1`.
            let is_first = at == 0 && matches!(toks.get(1), Some(Tok::Mark(b':' | b'{')));
            self.faults
                .lost_names
                .extend((awaited || is_enum || is_first || leading && at > 0 && !name.is_known()).then_some(name));
            awaited = DECLARING.contains(&name) || matches!(name, sym::LET | sym::VAR);
        }
    }

    /// Items up to `close`, with optional commas and newlines between them. A list in braces, or a file's, goes on after
    /// a wrong item, and fails at its end.
    pub(crate) fn each_until(&mut self, close: Tok, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let mut outcome = Ok(());
        loop {
            self.skip_lines();
            if self.unwinding {
                return Err(Failed);
            }
            if self.eat(close) {
                return outcome;
            }
            if self.tok() == Tok::End {
                return self.expect(close);
            }
            let (start, depth) = (self.at, self.depth);
            match item(self) {
                Ok(()) => self.note(Construct::Item, start),
                Err(failed) if self.is_guessing || !matches!(close, Tok::Mark(b'}') | Tok::End) => return Err(failed),
                Err(failed) => {
                    (outcome, self.depth) = (Err(failed), depth);
                    self.skip_item(start);
                    self.at += usize::from(self.at == start && !self.unwinding);
                }
            }
            self.skip_lines();
            self.eat_mark(b',');
        }
    }
}
