//! What may be written at the cursor.

use fence_syntax::{LexemeKind, Tok, sym};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::describe::{Description, describe};
use super::{Asked, builtins, markdown};
use crate::declarations::Sort;
use crate::text::{Text, in_name};
use crate::view::{Meaning, View};

/// In a large program a longer list is cut, and the editor asks again after the next letter.
const MOST_ITEMS: usize = 400;

const FUNCTION: u8 = 3;
const CLASS: u8 = 7;
const KEYWORD: u8 = 14;
const ENUM_MEMBER: u8 = 20;

#[derive(Clone, Copy)]
enum Offer<'a> {
    Name(Meaning<'a>),
    Builtin(builtins::Builtin),
    /// With the protocol's number for its kind.
    Word(&'a str, u8),
}

impl<'a> Offer<'a> {
    fn label(self) -> &'a str {
        match self {
            Self::Name(Meaning { name, .. }) | Self::Word(name, _) => name,
            Self::Builtin(builtin) => builtin.name,
        }
    }

    fn kind(self) -> u8 {
        match self {
            Self::Word(_, kind) => kind,
            Self::Builtin(_) => FUNCTION,
            Self::Name(meaning) => match meaning.sort {
                Sort::Function | Sort::Handler => FUNCTION,
                Sort::Field => 5,
                Sort::Local | Sort::Variable | Sort::Other => 6,
                Sort::Model | Sort::Scene => CLASS,
                Sort::Namespace => 9,
                Sort::Enum => 13,
                Sort::Variant => ENUM_MEMBER,
                Sort::Constant => 21,
                Sort::Record => 22,
                Sort::Event => 23,
            },
        }
    }
}

pub fn complete(asked: &Asked) -> Option<Value> {
    let (text, view, cursor) = (asked.text, asked.view()?, asked.cursor()?);
    if is_in_prose(text, cursor) {
        return Some(json!({ "isIncomplete": false, "items": [] }));
    }
    let start = text.string[..cursor].trim_end_matches(in_name).len();
    let (typed, word) = (&text.string[start..cursor], text.word_from(start));
    let is_member = text.tok(word.wrapping_sub(1)) == Tok::Mark(b'.');
    let (mut offers, mut seen, phases) = (Vec::new(), FxHashSet::default(), fence_parse::phase_names());
    let mut fitting = offers_at(&view, word, &phases).filter(|offer| fits(typed, offer.label()));
    let most = if asked.program?.is_small() { usize::MAX } else { MOST_ITEMS };
    offers.extend(fitting.by_ref().filter(|offer| seen.insert(offer.label())).take(most));

    let items = offers.iter().enumerate().map(|(rank, &offer)| {
        let mut item = json!({ "label": offer.label(), "kind": offer.kind(), "sortText": format!("{rank:05}") });
        match offer {
            Offer::Builtin(builtin) => explain(&mut item, builtin.into()),
            // A description takes a parse of the declaring file, and only members share theirs.
            Offer::Name(meaning) if is_member || meaning.sort == Sort::Local => {
                explain(&mut item, describe(view.index, meaning))
            }
            Offer::Name(meaning) => item["data"] = json!({ "uri": asked.document.uri, "owner": meaning.owner }),
            Offer::Word(..) => {}
        }
        item
    });
    (!offers.is_empty()).then(|| json!({ "isIncomplete": fitting.next().is_some(), "items": Vec::from_iter(items) }))
}

pub fn resolve(asked: &Asked) -> Value {
    let mut item = asked.params.clone();
    if let Some(view) = asked.view()
        && let Some(owner) = asked.params["data"]["owner"].as_str()
        && let Some(meaning) = view.visible(owner).find(|one| asked.params["label"] == one.name)
    {
        explain(&mut item, describe(view.index, meaning));
    }
    item
}

fn explain(item: &mut Value, Description { code, about }: Description) {
    item["detail"] = code.into();
    if !about.is_empty() {
        item["documentation"] = markdown(about);
    }
}

/// Whether the typed letters are in the name in this order, in either case.
fn fits(typed: &str, name: &str) -> bool {
    let mut rest = name.bytes();
    typed.bytes().all(|letter| rest.any(|own| own.eq_ignore_ascii_case(&letter)))
}

fn is_in_prose(text: &Text, cursor: usize) -> bool {
    let lexemes = &text.file().lexemes;
    lexemes[..lexemes.partition_point(|lexeme| lexeme.bytes.start < cursor)].last().is_some_and(|last| {
        matches!(last.kind, LexemeKind::Comment | LexemeKind::Token(Tok::Str(_) | Tok::TextKey(_) | Tok::Bad(_), _))
    })
}

/// The likeliest first.
fn offers_at<'a>(view: &'a View, word: usize, phases: &'a [String]) -> Box<dyn Iterator<Item = Offer<'a>> + 'a> {
    let (text, before) = (view.text, word.wrapping_sub(1));
    let only = |sorts: &'static [Sort]| view.globals().filter(|one| sorts.contains(&one.sort)).map(Offer::Name);
    let basic_types = fence_syntax::basic_types().iter().map(|name| Offer::Word(name, CLASS));
    match text.tok(before) {
        Tok::Mark(b'.') => {
            let members = view.members(word.wrapping_sub(2)).into_iter().map(Offer::Name);
            Box::new(members.chain(builtins::at(view, word).map(Offer::Builtin)))
        }
        Tok::Mark(b'@') | Tok::Name(sym::LET | sym::VAR | sym::CONST | sym::FUNCTION) => Box::new(std::iter::empty()),
        Tok::Name(sym::PHASE) => Box::new(phases.iter().map(|name| Offer::Word(name, ENUM_MEMBER))),
        Tok::Name(sym::NEW | sym::MUT) | Tok::Arrow => Box::new(only(&[Sort::Record, Sort::Enum]).chain(basic_types)),
        Tok::Name(sym::SPAWN) => Box::new(only(&[Sort::Model])),
        Tok::Name(sym::EMIT) => Box::new(only(&[Sort::Event])),
        Tok::Name(sym::DISPATCH | sym::ATTACH | sym::DETACH) => Box::new(only(&[Sort::Record])),
        Tok::Mark(b'{' | b',') | Tok::Line if let Some(fields) = labels(view, word) => {
            Box::new(fields.into_iter().map(Offer::Name))
        }
        _ => {
            let is_own = move |one: &Meaning| one.declared.is_some_and(|at| view.is_own(at));
            let near = view.locals(word).into_iter().chain(view.globals().filter(is_own)).map(Offer::Name);
            let keywords = fence_syntax::keywords().iter().map(|name| Offer::Word(name, KEYWORD));
            let fixed = builtins::at(view, word).map(Offer::Builtin).chain(keywords).chain(basic_types);
            Box::new(near.chain(fixed).chain(only(&[Sort::Namespace])).chain(view.globals().map(Offer::Name)))
        }
    }
}

/// The fields of the record whose literal a word is directly in.
fn labels<'a>(view: &View<'a>, word: usize) -> Option<Vec<Meaning<'a>>> {
    let (text, open) = (view.text, view.opener(word).filter(|&open| view.text.tok(open) == Tok::Mark(b'{'))?);
    let name = open.checked_sub(1)?;
    let is_literal = matches!(
        text.tok(name.wrapping_sub(1)),
        Tok::Name(sym::NEW | sym::DISPATCH | sym::BIND) | Tok::Mark(b'{' | b',') | Tok::Line
    );
    let is_name = matches!(text.tok(name), Tok::Name(_));
    Some(view.fields(text.spelling(name))).filter(|fields| is_literal && is_name && !fields.is_empty())
}
