//! Marks the parts of a frame, so that a recording can say where its time went.

use fence_check::Checker;
use fence_schema::ast::Span;

/// The prelude's functions that [`timed`] calls.
pub const LIBRARY: [&str; 2] = ["span_begin", "span_end"];

/// `kind` is one that `fence_abi::recording` lists. What `inside` writes must not jump out.
pub fn timed(cx: &mut Checker, kind: &str, name: &str, span: Span, inside: impl FnOnce(&mut Checker)) {
    let words = [kind, name].map(|word| cx.code.literal(word.as_bytes(), span));
    cx.callees().call_prelude("span_begin", &words, span);
    inside(cx);
    cx.callees().call_prelude("span_end", &[], span);
}
