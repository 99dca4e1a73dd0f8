//! Writes the recording that `fence_abi::recording` describes.

use std::fs::File;
use std::io::Write;

use fence_abi::recording::{FORMAT, VARIABLE, VERSION};
use serde_json::{Value, json};

use crate::collector::Pause;
use crate::fence::{Mode, Weighed};
use crate::global::Global;
use crate::heap::{self, HEAP};
use crate::{process, stop, text};

struct Recording {
    file: File,
    frame_start_us: u64,
    spilled_before: usize,
    pauses: Vec<Value>,
    growth: Option<Value>,
}

static RECORDING: Global<Option<Recording>> = Global::new(None);

/// Opens the file, if one is asked for.
pub fn start(mode: Mode) {
    let Some(path) = process::variable(VARIABLE) else { return };
    let file = File::create(&path)
        .unwrap_or_else(|error| stop::fail(format_args!("cannot write the recording {}: {error}", path.display())));
    RECORDING.with(|slot| {
        *slot = Some(Recording { file, frame_start_us: 0, spilled_before: 0, pauses: Vec::new(), growth: None })
    });
    // SAFETY: the title is static text.
    let title = String::from_utf8_lossy(unsafe { text::bytes(process::program().title.cast()) });
    write_line(&json!({ "format": FORMAT, "version": VERSION, "title": title, "mode": mode.name() }));
    process::at_exit(|status| match RECORDING.try_with(|recording| recording.as_mut()?.growth.take()).flatten() {
        Some(growth) => write_line(&json!({ "exit": status, "growth": growth })),
        None => write_line(&json!({ "exit": status })),
    });
}

/// Keeps the growth judge's verdict for the last line.
pub fn growth(verdict: impl FnOnce() -> Value) {
    RECORDING.try_with(|recording| recording.as_mut().map(|recording| recording.growth = Some(verdict())));
}

#[inline]
pub fn is_on() -> bool {
    RECORDING.with(|recording| recording.is_some())
}

pub fn pause(pause: Pause, start_us: u64, time_us: u64) {
    RECORDING.with(|recording| {
        if let Some(recording) = recording {
            recording.pauses.push(json!({ "kind": pause.name(), "start_us": start_us, "time_us": time_us }));
        }
    });
}

/// Writes the line of the frame that has just been weighed.
#[cold]
pub fn frame(number: u64, arena_bytes: usize, weighed: &Weighed) {
    let (heap, spilled) = (heap::bytes_in_use(), HEAP.with(|heap| heap.spill.allocated().bytes));
    let line = RECORDING.with(|recording| {
        let recording = recording.as_mut()?;
        let now_us = process::elapsed_us();
        let start_us = std::mem::replace(&mut recording.frame_start_us, now_us);
        let arena = arena_bytes + spilled - std::mem::replace(&mut recording.spilled_before, spilled);
        Some(json!({
            "frame": number, "start_us": start_us, "time_us": now_us - start_us, "arena": arena, "heap": heap,
            "entities": crate::world::live_entities(),
            "held": weighed.held, "judged": weighed.judged, "pauses": std::mem::take(&mut recording.pauses),
        }))
    });
    let Some(mut line) = line else { return };
    if let Some(bad) = &weighed.bad {
        line["bad"] = bad.json();
    }
    write_line(&line);
}

/// One write for each line, and no buffer, so that a crash loses at most the last.
fn write_line(line: &Value) {
    let written = RECORDING.try_with(|recording| {
        let error = recording.as_mut()?.file.write_all(format!("{line}\n").as_bytes()).err()?;
        *recording = None;
        Some(error)
    });
    if let Some(error) = written.flatten() {
        crate::io::err(format!("cannot write the recording: {error}\n").as_bytes());
        process::fail_unless_exiting(1);
    }
}
