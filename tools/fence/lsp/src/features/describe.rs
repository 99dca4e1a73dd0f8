//! A declaration as a reader wants it: its head from the source, and the comment that goes with it.

use std::ops::Range;

use fence_syntax::{Construct, Extent, LexemeKind, Tok, sym};

use super::builtins::{self, Builtin};
use crate::declarations::Sort;
use crate::index::Index;
use crate::text::Text;
use crate::view::{Meaning, View};

/// How much of a record, an enum or a constant is shown.
const MOST_LINES: usize = 24;

pub struct Description {
    pub code: String,
    pub about: String,
}

impl Description {
    pub fn markdown(&self) -> String {
        // The code may hold backticks, and so needs a longer fence.
        let fence = "`".repeat(self.code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        format!("{fence}ludic\n{}\n{fence}\n\n{}", self.code, self.about).trim_end().into()
    }
}

impl From<Builtin> for Description {
    fn from(Builtin { signature, about, .. }: Builtin) -> Self {
        Self { code: format!("function {signature}"), about: about.into() }
    }
}

pub fn word(view: &View, word: usize) -> Option<Description> {
    let builtin = || builtins::called_at(view, word).map(Description::from);
    let known = |meaning| describe(view.index, meaning);
    view.checked(word).map(known).or_else(builtin).or_else(|| view.meaning(word).map(known))
}

pub fn describe(index: &Index, Meaning { name, owner, sort, declared, ty }: Meaning) -> Description {
    let path = if owner.is_empty() { name.into() } else { format!("{owner}.{name}") };
    let typed = ty.map_or(path.clone(), |ty| format!("{path}: {ty}"));
    let written = declared.filter(|_| !matches!(sort, Sort::Local | Sort::Other)).and_then(|at| {
        let (text, own) = (&*index.file(at).text, index.bytes(at));
        let is_whole = |extent: &&Extent| match extent.construct {
            Construct::Item => matches!(sort, Sort::Field | Sort::Variant | Sort::Constant),
            construct => matches!(construct, Construct::Declaration),
        };
        Some((text, text.file().around(own.start).find(is_whole)?.bytes.clone(), own))
    });
    let Some((text, whole, own)) = written else { return Description { code: typed, about: String::new() } };
    let head = head(text, whole.clone(), sort);
    let code = match sort {
        Sort::Field => typed,
        // A bare name of the library stands in an attribute of its method.
        Sort::Function if own.start < head.start => {
            let code = &text.string[head];
            format!("function {name}{}", &code[code.find(['(', '<']).unwrap_or(0)..])
        }
        _ if !head.contains(&own.start) || text.string[own.clone()] != *name => typed,
        _ => format!("{}{path}{}", &text.string[head.start..own.start], &text.string[own.end..head.end]),
    };
    let margin = text.line_and_col(whole.start).1 as usize - 1;
    let mut lines =
        Vec::from_iter(code.lines().map(|line| &line[margin.min(line.len() - line.trim_ascii_start().len())..]));
    if lines.len() > MOST_LINES {
        lines.splice(MOST_LINES.., ["  ..."]);
    }
    Description { code: lines.join("\n"), about: comment(text, whole) }
}

/// A declaration without its attributes, its `export` or its `extern`, and without a body of code.
pub fn head(text: &Text, whole: Range<usize>, sort: Sort) -> Range<usize> {
    let (mut first, end) = (text.word_from(whole.start), text.word_from(whole.end));
    while first + 1 < end {
        let start = text.words()[first].bytes.start;
        let attribute = || text.file().around(start).find(|extent| matches!(extent.construct, Construct::Attribute));
        first = match text.tok(first) {
            Tok::Line | Tok::Name(sym::EXPORT | sym::EXTERN | sym::INTERNAL) if sort != Sort::Field => first + 1,
            Tok::Mark(b'@') if let Some(attribute) = attribute() => text.word_from(attribute.bytes.end),
            Tok::Line => first + 1,
            _ => break,
        };
    }
    let mut depth = 0;
    let is_body = |&word: &usize| {
        depth += i32::from(text.tok(word) == Tok::Mark(b'(')) - i32::from(text.tok(word) == Tok::Mark(b')'));
        depth == 0
            && matches!((text.tok(word), text.tok(word + 1)), (Tok::Mark(b'{'), _) | (Tok::Assign(_), Tok::Str(_)))
    };
    let has_body = matches!(sort, Sort::Function | Sort::Namespace | Sort::Scene | Sort::Handler);
    let body = (first..end).find(is_body).filter(|_| has_body).map_or(whole.end, |body| text.words()[body].bytes.start);
    let start = text.words().get(first).map_or(body, |word| word.bytes.start.min(body));
    start..start + text.string[start..body].trim_end().len()
}

/// The comment lines just above a declaration that starts its line, or else the comment after it.
fn comment(text: &Text, whole: Range<usize>) -> String {
    let words = |comment: &str| comment.trim().trim_start_matches('#').trim().to_owned();
    let mut above = text.string[..whole.start].rsplit('\n');
    let starts_line = above.next().is_some_and(|line| line.trim().is_empty());
    let mut lines =
        Vec::from_iter(above.take_while(|line| starts_line && line.trim_start().starts_with('#')).map(words));
    lines.reverse();
    let lexemes = &text.file().lexemes;
    let mut after = lexemes[lexemes.partition_point(|lexeme| lexeme.bytes.start < whole.end)..].iter();
    let next = after.find(|one| !matches!(one.kind, LexemeKind::Space | LexemeKind::Token(Tok::Mark(b','), _)));
    match next.filter(|next| lines.is_empty() && next.kind == LexemeKind::Comment) {
        Some(beside) => words(&text.string[beside.bytes.clone()]),
        None => lines.join("\n"),
    }
}
