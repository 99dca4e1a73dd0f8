//! A recording as Chrome trace events, which Perfetto opens.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::recording::{Frame, Recording, Span};

pub fn write(recording: &Recording, out: &mut dyn Write) -> io::Result<()> {
    let process = json!({ "ph": "M", "pid": 1, "name": "process_name", "args": { "name": recording.title } });
    write!(out, "{{\"traceEvents\":[\n{process}")?;
    for mut event in recording.frames.iter().flat_map(events) {
        (event["pid"], event["tid"]) = (1.into(), 1.into());
        write!(out, ",\n{event}")?;
    }
    writeln!(out, "\n]}}")
}

fn events(frame: &Frame) -> Vec<Value> {
    let end = frame.start_us.saturating_add(frame.time_us);
    let slice = |name: &str, start: u64, length: u64| json!({ "ph": "X", "name": name, "ts": start, "dur": length });
    let mut whole = slice("frame", frame.start_us, frame.time_us);
    whole["args"] = json!({ "frame": frame.frame, "judged": frame.judged });
    let spans = frame.spans.iter().map(|Span(kind, name, start, length)| {
        let mut span = slice(name, frame.start_us.saturating_add(*start), *length);
        span["cat"] = (**kind).into();
        span
    });
    let pauses = frame.pauses.iter().map(|one| slice(&format!("{} collection", one.kind), one.start_us, one.time_us));
    let counters = [("arena", Some(frame.arena)), ("heap", Some(frame.heap)), ("held", frame.held)].into_iter();
    let counters = counters
        .filter_map(|(name, bytes)| Some(json!({ "ph": "C", "name": name, "ts": end, "args": { "bytes": bytes? } })));
    let entities = json!({ "ph": "C", "name": "entities", "ts": end, "args": { "live": frame.entities } });
    let bad = frame.bad.iter().map(|bad| json!({ "ph": "i", "s": "t", "name": "bad frame", "ts": end, "args": bad }));
    [whole].into_iter().chain(spans).chain(pauses).chain(counters).chain([entities]).chain(bad).collect()
}
