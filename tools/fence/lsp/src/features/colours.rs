//! Semantic tokens. Most keywords of Ludic can also be names, and only the checker can tell which one is.

use fence_syntax::{LexemeKind, Tok};
use serde_json::{Value, json};

use super::{Asked, builtins};
use crate::declarations::Sort;
use crate::text::{Position, Text};
use crate::view::View;

pub const TYPES: [&str; 16] = [
    "keyword",
    "comment",
    "string",
    "number",
    "decorator",
    "type",
    "function",
    "variable",
    "property",
    "struct",
    "event",
    "enum",
    "enumMember",
    "namespace",
    "class",
    "typeParameter",
];

pub fn tokens(asked: &Asked) -> Value {
    let (text, view) = (asked.text, asked.view());
    let (mut data, mut last) = (Vec::new(), Position { line: 0, character: 0 });
    for lexeme in &text.file().lexemes {
        let name = match lexeme.kind {
            LexemeKind::Comment => "comment",
            LexemeKind::Token(Tok::Str(_) | Tok::TextKey(_) | Tok::Backtick, _) => "string",
            LexemeKind::Token(Tok::Int(_) | Tok::Long(_) | Tok::Decimal(_), _) => "number",
            LexemeKind::Token(Tok::Mark(b'@'), _) => "decorator",
            LexemeKind::Token(Tok::Name(_), _) => of_name(text, view.as_ref(), text.word_from(lexeme.bytes.start)),
            _ => continue,
        };
        let Some(number) = TYPES.iter().position(|&known| known == name) else { continue };
        // No token may span lines.
        let mut start = lexeme.bytes.start;
        for line in text.string[lexeme.bytes.clone()].split(['\r', '\n']) {
            if !line.is_empty() {
                let at = text.position(start);
                let character = at.character - if at.line == last.line { last.character } else { 0 };
                data.extend([at.line - last.line, character, line.encode_utf16().count() as u32, number as u32, 0]);
                last = at;
            }
            start += line.len() + 1;
        }
    }
    json!({ "data": data })
}

/// Empty if nothing is known.
fn of_name(text: &Text, view: Option<&View>, word: usize) -> &'static str {
    let (before, name) = (text.tok(word.wrapping_sub(1)), text.spelling(word));
    match view.and_then(|view| view.checked(word)).map(|meaning| meaning.sort) {
        _ if before == Tok::Mark(b'@') => "decorator",
        Some(Sort::Function | Sort::Handler) => "function",
        Some(Sort::Constant | Sort::Variable | Sort::Local) => "variable",
        Some(Sort::Record) => "struct",
        Some(Sort::Event) => "event",
        Some(Sort::Enum) => "enum",
        Some(Sort::Variant) => "enumMember",
        Some(Sort::Field) => "property",
        Some(Sort::Namespace) => "namespace",
        Some(Sort::Model | Sort::Scene) => "class",
        Some(Sort::Other) if text.tok(word + 1) != Tok::Mark(b':') => "typeParameter",
        _ if view.is_some_and(|view| builtins::called_at(view, word).is_some()) => "function",
        _ if before == Tok::Mark(b'.') || text.tok(word + 1) == Tok::Mark(b':') => "",
        _ if fence_syntax::keywords().contains(&name) => "keyword",
        _ if fence_syntax::basic_types().contains(&name) => "type",
        _ => "",
    }
}
