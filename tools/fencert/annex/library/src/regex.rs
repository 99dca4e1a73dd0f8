//! Regular expressions over bytes. Every call names its pattern, and the automata of the latest ones are kept.

use std::cell::RefCell;

use fencert_annex::{Text, answer, fill, lent, native};
use regex::bytes::{CaptureLocations, Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use crate::dialect::respell;

/// With the limits of one pattern, this bounds the memory that the fence does not see.
const MOST_KEPT: usize = 256;
const MOST_PATTERN_BYTES: usize = 1 << 20;
const MOST_DFA_BYTES: usize = 256 << 10;

struct Compiled {
    regex: Regex,
    groups: CaptureLocations,
}

thread_local! {
    /// None for a pattern that is bad.
    static KEPT: RefCell<FxHashMap<Box<[u8]>, Option<Compiled>>> = RefCell::default();
    /// Where each group of the last match starts and ends.
    static SPANS: RefCell<Vec<i32>> = const { RefCell::new(Vec::new()) };
}

fn compile(pattern: &[u8]) -> Option<Compiled> {
    let mut builder = RegexBuilder::new(&respell(pattern));
    let regex = builder.unicode(false).size_limit(MOST_PATTERN_BYTES).dfa_size_limit(MOST_DFA_BYTES).build().ok()?;
    Some(Compiled { groups: regex.capture_locations(), regex })
}

/// None if the pattern is null or bad.
fn with_pattern<R>(pattern: &Text, act: impl FnOnce(&mut Compiled) -> R) -> Option<R> {
    let pattern = pattern.given()?;
    KEPT.with_borrow_mut(|kept| {
        if let Some(known) = kept.get_mut(pattern) {
            return known.as_mut().map(act);
        }
        if kept.len() == MOST_KEPT {
            kept.clear();
        }
        kept.entry(pattern.into()).or_insert(compile(pattern)).as_mut().map(act)
    })
}

#[native]
fn fence_annex_library_regex_valid(pattern: Text) -> i32 {
    with_pattern(&pattern, |_| ()).is_some().into()
}

#[native]
unsafe fn fence_annex_library_regex_test(text: *const u8, len: i32, pattern: Text) -> i32 {
    // SAFETY: the prelude passes a string and its length.
    let text = unsafe { lent(text, len) };
    with_pattern(&pattern, |compiled| compiled.regex.is_match(text).into()).unwrap_or(0)
}

/// Gives how many numbers `fence_annex_library_regex_spans` then has, which is 0 for no match.
#[native]
unsafe fn fence_annex_library_regex_search(text: *const u8, len: i32, pattern: Text, from: u32) -> i32 {
    // SAFETY: the prelude passes a string and its length.
    let (text, from) = (unsafe { lent(text, len) }, from as usize);
    let search = |Compiled { regex, groups }: &mut Compiled| {
        (from <= text.len()).then(|| regex.captures_read_at(groups, text, from))??;
        let span = |group| groups.get(group).map_or([-1; 2], |(start, end)| [start as i32, end as i32]);
        SPANS.with_borrow_mut(|spans| {
            spans.clear();
            spans.extend((0..groups.len()).flat_map(span));
            Some(spans.len() as i32)
        })
    };
    with_pattern(&pattern, search).flatten().unwrap_or(0)
}

#[native]
unsafe fn fence_annex_library_regex_spans(to: *mut i32, count: i32) {
    // SAFETY: the prelude passes a slice and its length.
    SPANS.with_borrow(|spans| unsafe { fill(to, count, spans.iter().copied()) });
}

#[native]
fn fence_annex_library_regex_replace(text: Text, pattern: Text, replacement: Text) -> *const u8 {
    let (text, replacement, mut copied) = (text.bytes(), replacement.bytes(), 0);
    answer(|out| {
        with_pattern(&pattern, |Compiled { regex, groups }| {
            for found in regex.find_iter(text) {
                out.extend_from_slice(&text[copied..found.start()]);
                copied = found.end();
                if replacement.contains(&b'\\') {
                    regex.captures_read_at(groups, text, found.start());
                }
                expand(out, replacement, |group| groups.get(group).map_or(&[], |(start, end)| &text[start..end]));
            }
        });
        out.extend_from_slice(&text[copied..]);
    })
}

fn expand<'a>(out: &mut Vec<u8>, mut replacement: &[u8], group: impl Fn(usize) -> &'a [u8]) {
    loop {
        replacement = match replacement {
            [] => return,
            [b'\\', digit @ b'0'..=b'9', rest @ ..] => {
                out.extend_from_slice(group(usize::from(digit - b'0')));
                rest
            }
            [b'\\', byte @ b'\\', rest @ ..] | [byte, rest @ ..] => {
                out.push(*byte);
                rest
            }
        };
    }
}
