//! Where the slowest frames of a recording went.

use std::cmp::Reverse;

use fence_schema::ast::Ast;
use indexmap::IndexMap;
use serde::Serialize;

use super::recording::{Frame, Recording, Span};

/// How many frames the page can take apart, and how many the terminal shows.
const FRAMES_ON_THE_PAGE: usize = 100;
const FRAMES_IN_WORDS: usize = 3;

#[derive(Serialize)]
pub struct Slow<'a> {
    /// The median length of a frame.
    usual: u64,
    parts: Vec<Part<'a>>,
    /// The slowest first, not counting what other programs took. Empty if the recording has no spans.
    frames: Vec<SlowFrame>,
}

/// A handler, phase or kind of pause, with its own time in the frames that it ran in. That leaves out what it holds.
#[derive(Serialize)]
struct Part<'a> {
    label: String,
    /// Where a handler is written.
    file: Option<&'a str>,
    line: u32,
    total: u64,
    usual: u64,
    worst: u64,
    worst_index: usize,
}

#[derive(Serialize)]
struct SlowFrame {
    /// Its place in the recording.
    index: usize,
    frame: u64,
    time: u64,
    /// How much of that other programs had the processor for. It is within the parts' times.
    displaced: u64,
    /// Each part's number and time, the longest first.
    parts: Vec<(usize, u64)>,
}

/// A kind and a name.
type Key<'a> = (&'a str, &'a str);

/// What no span covers.
const REST: Key = ("", "the rest of the frame");

impl<'a> Slow<'a> {
    pub fn new(ast: &'a Ast, recording: &'a Recording) -> Self {
        let frames = &recording.frames[..];
        let mut times: IndexMap<Key, Vec<(u64, usize)>> = IndexMap::new();
        let mut slowest = Vec::new();
        if frames.iter().any(|frame| !frame.spans.is_empty()) {
            for (index, frame) in frames.iter().enumerate() {
                own_times(frame).into_iter().for_each(|(key, time)| times.entry(key).or_default().push((time, index)));
            }
            slowest.extend(0..frames.len());
            slowest.sort_by_key(|&index| Reverse(frames[index].time_us.saturating_sub(frames[index].displaced_us)));
            slowest.truncate(FRAMES_ON_THE_PAGE);
        }
        let slow_frame = |index: usize| {
            let own = own_times(&frames[index]).into_iter().filter(|&(_, time)| time > 0);
            let mut parts: Vec<_> = own.filter_map(|(key, time)| Some((times.get_index_of(&key)?, time))).collect();
            parts.sort_by_key(|&(_, time)| Reverse(time));
            let Frame { frame, time_us: time, displaced_us: displaced, .. } = frames[index];
            SlowFrame { index, frame, time, displaced, parts }
        };
        let slowest = slowest.into_iter().map(slow_frame).collect();
        let handlers: IndexMap<_, _> =
            ast.funcs.rows.iter().filter(|func| func.handler).map(|func| (ast.name(func.name), func.span)).collect();
        let part = |((kind, name), mut times): (Key, Vec<(u64, usize)>)| {
            let at = handlers.get(name).filter(|_| kind == "handler");
            let (worst, worst_index) = times.iter().copied().max().unwrap_or_default();
            Part {
                label: label(kind, name),
                file: at.map(|&at| ast.path(at)),
                line: at.map_or(0, |at| at.line()),
                total: times.iter().fold(0, |sum, (time, _)| time.saturating_add(sum)),
                usual: median(&mut times).0,
                worst,
                worst_index,
            }
        };
        let usual = median(&mut Vec::from_iter(frames.iter().map(|frame| frame.time_us)));
        Self { usual, parts: times.into_iter().map(part).collect(), frames: slowest }
    }

    /// Whole lines, or none.
    pub fn in_words(&self) -> String {
        let line = |SlowFrame { frame, time, displaced, parts, .. }: &SlowFrame| {
            let (Part { label, file, line, usual, .. }, own) =
                parts.first().map(|&(part, own)| (&self.parts[part], own))?;
            let place = file.map(|file| format!(" ({file}:{line})")).unwrap_or_default();
            let others = (*displaced > time / 10).then(|| format!("; other programs took {}", in_units(*displaced)));
            let others = others.unwrap_or_default();
            let [time, own, usual] = [*time, own, *usual].map(in_units);
            Some(format!("  frame {frame} took {time}: {own} in {label}{place}, which usually takes {usual}{others}\n"))
        };
        let lines: String = self.frames.iter().take(FRAMES_IN_WORDS).filter_map(line).collect();
        if lines.is_empty() {
            lines
        } else {
            format!("The usual frame takes {}. The slowest:\n{lines}", in_units(self.usual))
        }
    }
}

/// The time of each part, less that of the parts inside it.
fn own_times(frame: &Frame) -> IndexMap<Key<'_>, u64> {
    let spans = frame.spans.iter().map(|Span(kind, name, start, time)| ((&**kind, &**name), *start, *time));
    let pauses = frame
        .pauses
        .iter()
        .map(|one| (("pause", &*one.kind), one.start_us.saturating_sub(frame.start_us), one.time_us));
    let mut all: Vec<_> = spans.chain(pauses).collect();
    all.sort_by_key(|&(_, start, time)| (start, Reverse(time)));
    let mut own = IndexMap::from([(REST, frame.time_us)]);
    let mut around: Vec<(Key, u64)> = Vec::new();
    for (key, start, time) in all {
        let end = start.saturating_add(time);
        while around.pop_if(|&mut (_, outer_end)| outer_end < end).is_some() {}
        let outer = &mut own[&around.last().map_or(REST, |&(outer, _)| outer)];
        *outer = outer.saturating_sub(time);
        let inner = own.entry(key).or_default();
        *inner = inner.saturating_add(time);
        around.push((key, end));
    }
    own
}

fn label(kind: &str, name: &str) -> String {
    match kind {
        "phase" => format!("phase {name}, outside its handlers"),
        "pause" => format!("{name} collections"),
        "wait" => format!("the wait for {name} and for the frame's turn"),
        "fence" => format!("the {name}"),
        _ => format!("{kind} {name}").trim_start().into(),
    }
}

fn median<T: Ord + Copy + Default>(values: &mut [T]) -> T {
    if values.is_empty() { T::default() } else { *values.select_nth_unstable(values.len() / 2).1 }
}

fn in_units(micros: u64) -> String {
    if micros < 1000 { format!("{micros} µs") } else { format!("{:.1} ms", micros as f64 / 1000.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_not_charged_for_what_it_holds() {
        let line = r#"{"frame":0,"start_us":1000,"time_us":100,"arena":0,"heap":0,"judged":true,
            "pauses":[{"kind":"young","start_us":1020,"time_us":30},{"kind":"young","start_us":1090,"time_us":4}],
            "spans":[["phase","Update",10,70],["handler","A",10,50],["handler","B",60,0],["handler","C",60,15]]}"#;
        let frame: Frame = serde_json::from_str(line).unwrap();
        let own = own_times(&frame);
        let parts =
            [REST, ("phase", "Update"), ("handler", "A"), ("handler", "B"), ("handler", "C"), ("pause", "young")];
        assert_eq!(parts.map(|part| own[&part]), [26, 5, 20, 0, 15, 34]);
    }
}
