//! The parameters of the call that the cursor is in.

use fence_syntax::{Binary, Tok, sym};
use serde_json::{Value, json};

use super::describe::{self, Description};
use super::{Asked, builtins, markdown};
use crate::declarations::Sort;
use crate::text::Text;
use crate::view::{Meaning, View};

pub fn help(asked: &Asked) -> Option<Value> {
    let (text, view, end) = (asked.text, asked.view()?, asked.text.word_from(asked.cursor()?));
    let openers = std::iter::successors(view.opener(end), |&inner| view.opener(inner));
    let mut in_statement = openers.take_while(|&open| text.tok(open) != Tok::Mark(b'{') || is_literal(text, open));
    let (open, descriptions) = in_statement.find_map(|open| {
        let descriptions = callees(&view, open.checked_sub(1).filter(|_| text.tok(open) == Tok::Mark(b'('))?);
        (!descriptions.is_empty()).then_some((open, descriptions))
    })?;

    let commas = (open + 1..end).filter(|&word| text.tok(word) == Tok::Mark(b',') && view.opener(word) == Some(open));
    let (count, start) = commas.fold((0, open), |(count, _), comma| (count + 1, comma));
    let first = (start + 1..).find(|&word| text.tok(word) != Tok::Line)?;
    let label = (text.tok(first + 1) == Tok::Mark(b':')).then(|| format!("{}:", text.spelling(first)));
    let mut active = Vec::new();
    let signatures = Vec::from_iter(descriptions.iter().map(|Description { code, about }| {
        let code = Vec::from_iter(code.lines().map(str::trim)).join(" ").replace("( ", "(").replace(" )", ")");
        let params = parameters(&code);
        let named = label.as_ref().and_then(|label| params.iter().position(|param| param.starts_with(label)));
        active.push((named.unwrap_or(count), params.len()));
        let params = Vec::from_iter(params.iter().map(|param| json!({ "label": param })));
        json!({ "label": code, "documentation": markdown(about), "parameters": params })
    }));
    let fitting = active.iter().position(|&(param, count)| param < count).unwrap_or(0);
    Some(json!({ "signatures": signatures, "activeSignature": fitting, "activeParameter": active[fitting].0 }))
}

fn is_literal(text: &Text, brace: usize) -> bool {
    text.tok(brace.wrapping_sub(2)) == Tok::Name(sym::NEW)
}

/// The library has several functions of some names.
fn callees(view: &View, word: usize) -> Vec<Description> {
    if matches!(view.text.tok(word.wrapping_sub(1)), Tok::Name(sym::FUNCTION | sym::HANDLER)) {
        return Vec::new();
    }
    let is_callable = |one: &Meaning| {
        matches!(one.sort, Sort::Function | Sort::Variant) || one.ty.is_some_and(|ty| ty.starts_with("fn("))
    };
    let mut all = Vec::from_iter(view.namesakes(word).into_iter().filter(is_callable));
    if all.first().is_some_and(|first| first.declared.is_none_or(|at| !view.index.file(at).is_library)) {
        all.truncate(1);
    }
    let known = all.into_iter().map(|meaning| describe::describe(view.index, meaning));
    known.chain(builtins::called_at(view, word).map(Description::from)).collect()
}

/// What stands between the commas of a signature's first parentheses.
fn parameters(signature: &str) -> Vec<&str> {
    let Some(open) = signature.find('(') else { return Vec::new() };
    let text = Text::new("".as_ref(), signature[open..].into());
    let (mut params, mut depth, mut start) = (Vec::new(), 0, open + 1);
    for word in text.words() {
        match word.tok {
            Tok::Mark(b'(' | b'[' | b'{') | Tok::Op(Binary::Lt) => depth += 1,
            Tok::Mark(b')' | b']' | b'}') | Tok::Op(Binary::Gt) => depth -= 1,
            Tok::Op(Binary::Shr) => depth -= 2,
            _ => {}
        }
        if depth <= 0 || depth == 1 && word.tok == Tok::Mark(b',') {
            params.extend(Some(signature[start..open + word.bytes.start].trim()).filter(|param| !param.is_empty()));
            start = open + word.bytes.end;
        }
        if depth <= 0 {
            break;
        }
    }
    params
}
