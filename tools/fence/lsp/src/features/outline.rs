//! What a buffer's syntax alone can say: its outline, and where it folds.

use std::ops::Range;

use fence_syntax::{Construct, LexemeKind, Sym, Tok, sym};
use serde_json::{Value, json};

use super::describe::head;
use crate::declarations::Sort;
use crate::text::Text;

const FIELD: u8 = 8;
const ENUM: u8 = 10;
const FUNCTION: u8 = 12;
const ENUM_MEMBER: u8 = 22;
const STRUCT: u8 = 23;
const EVENT: u8 = 24;

/// The protocol's number for what a keyword declares. None for a line that declares no name.
fn kind(keyword: Sym) -> Option<u8> {
    use sym::*;
    Some(match keyword {
        IMPORT | NUMBERS => return None,
        PROGRAM | MODULE => 2,
        NAMESPACE | SCENE | LAYER => 3,
        sym::ENUM => self::ENUM,
        sym::FUNCTION | HANDLER | REDUCER | ENTRY | TEST | ON | ALIAS => self::FUNCTION,
        LET | VAR => 13,
        CONST => 14,
        PROPERTY | STATE | ACTION | PORT => STRUCT,
        sym::EVENT => self::EVENT,
        _ => 5,
    })
}

pub fn symbols(text: &Text) -> Value {
    // An extent comes after those inside it, so its children are the last symbols that have no parent yet.
    let mut found: Vec<(Range<usize>, Construct, Option<Value>)> = Vec::new();
    for extent in &text.file().extents {
        if !matches!(extent.construct, Construct::Declaration | Construct::Item) {
            continue;
        }
        let inner = found.split_off(found.partition_point(|(bytes, ..)| bytes.start < extent.bytes.start));
        let symbol =
            matches!(extent.construct, Construct::Declaration).then(|| declaration(text, extent.bytes.clone(), inner));
        found.push((extent.bytes.clone(), extent.construct, symbol.flatten()));
    }
    found.into_iter().filter_map(|(.., symbol)| symbol).collect()
}

fn declaration(
    text: &Text,
    whole: Range<usize>,
    inner: Vec<(Range<usize>, Construct, Option<Value>)>,
) -> Option<Value> {
    let start = head(text, whole.clone(), Sort::Other).start;
    let is_keyword = |&word: &usize| !matches!(text.tok(word), Tok::Name(sym::UNSAFE | sym::OPEN | sym::FRIEND));
    let first = (text.word_from(start)..).find(is_keyword)?;
    let Tok::Name(keyword) = text.tok(first) else { return None };
    let name = match (text.tok(first + 1), text.tok(first + 2)) {
        (Tok::Name(_), Tok::Name(_)) if keyword == sym::DEF || text.tok(first + 1) == Tok::Name(sym::CANCELLABLE) => {
            first + 2
        }
        (Tok::Name(_) | Tok::Str(_), _) => first + 1,
        _ => first,
    };
    let kind = kind(keyword)?;
    let children = inner.into_iter().filter(|(bytes, ..)| bytes.start > start).filter_map(|(bytes, construct, own)| {
        let part = match (construct, kind) {
            (Construct::Item, STRUCT | EVENT) => FIELD,
            (Construct::Item, ENUM) => ENUM_MEMBER,
            _ => return own,
        };
        Some(symbol(text, text.word_from(head(text, bytes.clone(), Sort::Field).start), part, bytes))
    });
    let mut symbol = symbol(text, name, kind, whole);
    (symbol["detail"], symbol["children"]) = (text.spelling(first).into(), children.collect());
    Some(symbol)
}

fn symbol(text: &Text, name: usize, kind: u8, whole: Range<usize>) -> Value {
    let own = text.words().get(name).map(|word| word.bytes.clone()).filter(|own| own.end <= whole.end);
    let (range, selected) = (text.selection(whole.clone()), text.selection(own.unwrap_or(whole)));
    json!({ "name": text.spelling(name), "kind": kind, "range": range, "selectionRange": selected })
}

/// Brackets, whose closing line stays in sight, and runs of comment lines.
pub fn folds(text: &Text) -> Value {
    let (mut folds, mut open, mut comments) = (Vec::new(), Vec::new(), Vec::new());
    let line = |byte| text.position(byte).line;
    for lexeme in &text.file().lexemes {
        let start = lexeme.bytes.start;
        match lexeme.kind {
            LexemeKind::Token(Tok::Mark(b'(' | b'[' | b'{'), _) => open.push(line(start)),
            LexemeKind::Token(Tok::Mark(b')' | b']' | b'}'), _) => {
                folds.extend(open.pop().map(|first| (first, line(start).saturating_sub(1), "region")));
            }
            LexemeKind::Comment
                if text.string[..start].rsplit('\n').next().is_some_and(|own| own.trim().is_empty()) =>
            {
                comments.push(line(start));
            }
            _ => {}
        }
    }
    folds.extend(
        comments.chunk_by(|above, below| above + 1 == *below).map(|run| (run[0], run[run.len() - 1], "comment")),
    );
    folds.retain(|(first, last, _)| first < last);
    folds.sort_by_key(|&(first, last, _)| (first, std::cmp::Reverse(last)));
    folds.dedup_by_key(|(first, ..)| *first);
    folds.into_iter().map(|(first, last, kind)| json!({ "startLine": first, "endLine": last, "kind": kind })).collect()
}
