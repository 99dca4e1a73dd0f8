//! Times the phases and handlers of a frame, while a recording is on.

use std::borrow::Cow;

use fencert_system::global::Global;
use fencert_system::{lent, native, process};
use serde_json::{Value, json};

use crate::recording;

/// A program may run its phases for ever and end no frame.
const MOST_IN_A_FRAME: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Span {
    kind: &'static [u8],
    name: &'static [u8],
    start_us: u64,
    /// None while it is open.
    end_us: Option<u64>,
}

struct Spans {
    /// This frame's, in the order that they began.
    all: Vec<Span>,
    /// Indexes of `all`, the innermost last. None for a span that there was no room for.
    open: Vec<Option<usize>>,
}

static SPANS: Global<Spans> = Global::new(Spans { all: Vec::new(), open: Vec::new() });

fn open(kind: &'static [u8], name: &'static [u8]) {
    SPANS.with(|Spans { all, open }| {
        let has_room = all.len() < MOST_IN_A_FRAME;
        open.push(has_room.then_some(all.len()));
        all.extend(has_room.then(|| Span { kind, name, start_us: process::elapsed_us(), end_us: None }));
    });
}

/// For the fence's own work.
pub fn timed<R>(name: &'static str, work: impl FnOnce() -> R) -> R {
    if !recording::is_on() {
        return work();
    }
    open(b"fence", name.as_bytes());
    let result = work();
    fence_span_close();
    result
}

/// The spans of the frame that ends now. One that is still open goes on in the next.
pub fn end_frame(start_us: u64, now_us: u64) -> Value {
    SPANS.with(|Spans { all, open }| {
        let row = |span: &Span| {
            let [kind, name]: [Cow<str>; 2] = [span.kind, span.name].map(String::from_utf8_lossy);
            json!([kind, name, span.start_us - start_us, span.end_us.unwrap_or(now_us) - span.start_us])
        };
        let rows = all.iter().map(row).collect();
        all.retain(|span| span.end_us.is_none());
        all.iter_mut().for_each(|span| span.start_us = now_us);
        open.iter_mut().flatten().zip(0..).for_each(|(index, kept)| *index = kept);
        rows
    })
}

#[native]
fn fence_spans_wanted() -> i32 {
    recording::is_on().into()
}

#[native]
unsafe fn fence_span_open(kind: *const u8, name: *const u8) {
    // SAFETY: the frame loop passes literals, and code is never unloaded.
    unsafe { open(lent::bytes(kind), lent::bytes(name)) }
}

#[native]
fn fence_span_close() {
    SPANS.with(|Spans { all, open }| {
        if let Some(index) = open.pop().flatten() {
            all[index].end_us = Some(process::elapsed_us());
        }
    });
}
