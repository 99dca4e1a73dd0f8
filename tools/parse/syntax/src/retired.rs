//! What to write in place of syntax that old versions of Ludic had, or that other languages have.
//!
//! This is only asked after a syntax error, so it takes nothing away from the grammar.

use crate::symbols::Symbols;
use crate::token::{Tok, Token};

/// Tokens before the error, on its line.
const LOOK_BACK: usize = 64;

/// For a word that stands where a declaration should.
pub fn declaration(word: &str) -> Option<String> {
    let now = match word {
        "fn" | "func" => "function",
        "system" => "handler",
        "archetype" => "model",
        "struct" | "class" => "property",
        "main" => "entry",
        "game" => "program",
        "pub" => "export",
        _ => return None,
    };
    Some(format!("there is no `{word}` declaration; write `{now}`"))
}

/// For the token `at`, which cannot be taken.
pub fn advice(tokens: &[Token], at: usize, symbols: &Symbols) -> Option<&'static str> {
    let start = at - tokens[..at].iter().rev().take(LOOK_BACK).take_while(|token| token.tok != Tok::Line).count();
    let line: Vec<Tok> = tokens[start..].iter().take(at - start + 3).map(|token| token.tok).collect();
    let (before, after) = line.split_at(at - start);
    let word = |tok: Tok| if let Tok::Name(name) = tok { symbols.text(name) } else { "" };
    let in_handler = || before.iter().any(|&tok| word(tok) == "handler");
    Some(match (before, after) {
        (
            [.., Tok::Mark(b'[')],
            [Tok::Name(_), Tok::Line, Tok::Int(_) | Tok::Name(_)] | [Tok::Int(_), Tok::Mark(b']'), Tok::Name(_)],
        ) => "there are no fixed-size arrays; write `[]T`",
        (&[.., last], _) if word(last) == "when" => "there is no `when`; write `if`",
        (_, &[next, Tok::Mark(b'{'), ..]) if word(next) == "with" => "there is no `with`; make a `new` record",
        (_, &[next, ..]) if word(next) == "query" && in_handler() => "write `@Queries(these: [..])` before the handler",
        (_, &[next, ..]) if matches!(word(next), "reads" | "writes") && in_handler() => {
            "write `@Reads(..)` or `@Writes(..)` before the handler"
        }
        (&[.., before, _], [Tok::Mark(b'{'), ..]) if word(before) == "in" => "count, and index the list in the loop",
        (&[.., last], [Tok::Mark(b'{'), ..]) if word(last).starts_with(|first: char| first.is_ascii_uppercase()) => {
            "a record is made with `new Name { .. }`"
        }
        _ => return None,
    })
}
