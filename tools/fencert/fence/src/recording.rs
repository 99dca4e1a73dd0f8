//! Writes the recording that `fence_abi::recording` describes.

use std::io::Write;

use fence_abi::recording::{FORMAT, VARIABLE, VERSION};
use fencert_memory::journal::TimedPause;
use fencert_memory::{allocate, mutator};
use fencert_system::global::Global;
use fencert_system::{clock, environment, io, lent, process, reports, stop};
use fencert_world as world;
use serde_json::{Value, json};

use crate::frames::Weighed;
use crate::settings::Mode;
use crate::spans;

/// Two readings of the clocks that are this close had no other program between them.
const UNBROKEN_US: u64 = 200;
const MOST_TRIES: u32 = 4;

struct Recording {
    file: Box<dyn Write>,
    frame_start_us: u64,
    displaced_before_us: u64,
    spilled_before: usize,
    growth: Option<Value>,
}

static RECORDING: Global<Option<Recording>> = Global::new(None);

/// Opens the file, if one is asked for.
pub fn start(mode: Mode) {
    let Some(path) = environment::variable(VARIABLE) else { return };
    let file = reports::start_log(path.as_ref())
        .unwrap_or_else(|error| stop::fail(format_args!("cannot write the recording {}: {error}", path.display())));
    RECORDING.with(|slot| {
        *slot = Some(Recording {
            file,
            frame_start_us: 0,
            displaced_before_us: both_clocks_us().1,
            spilled_before: 0,
            growth: None,
        })
    });
    mutator().journal.with(|journal| journal.pauses = Some(Vec::new()));
    // SAFETY: the title is static text.
    let title = String::from_utf8_lossy(unsafe { lent::bytes(process::program().title.cast()) });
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

/// Writes the line of the frame that has just been weighed.
#[cold]
pub fn frame(number: u64, arena_bytes: usize, weighed: &Weighed) {
    let (heap, spilled) = (allocate::bytes_in_use(), mutator().with_counted_heap(|heap| heap.spill.allocated().bytes));
    let describe = |TimedPause { pause, start_us, time_us }| json!({ "kind": pause.name(), "start_us": start_us, "time_us": time_us });
    let pauses: Vec<_> = mutator()
        .journal
        .with(|journal| journal.pauses.replace(Vec::new()))
        .into_iter()
        .flatten()
        .map(describe)
        .collect();
    let line = RECORDING.with(|recording| {
        let recording = recording.as_mut()?;
        let (now_us, displaced) = both_clocks_us();
        let start_us = std::mem::replace(&mut recording.frame_start_us, now_us);
        let displaced = displaced.saturating_sub(std::mem::replace(&mut recording.displaced_before_us, displaced));
        let arena = arena_bytes + spilled - std::mem::replace(&mut recording.spilled_before, spilled);
        Some(json!({
            "frame": number, "start_us": start_us, "time_us": now_us - start_us, "arena": arena, "heap": heap,
            "entities": world::live_entities(), "displaced_us": displaced,
            "held": weighed.held, "judged": weighed.judged, "pauses": pauses, "spans": spans::end_frame(start_us, now_us),
        }))
    });
    let Some(mut line) = line else { return };
    if let Some(bad) = &weighed.bad {
        line["bad"] = bad.json();
    }
    write_line(&line);
}

/// The time, and how much of it other programs took. If one ran between the two readings, its turn would count as the
/// time of one frame and be taken off another's, so they are made again.
fn both_clocks_us() -> (u64, u64) {
    let mut tries = 0;
    loop {
        let (now, displaced) = (process::elapsed_us(), clock::displaced().map_or(0, |time| time.as_micros() as u64));
        tries += 1;
        if process::elapsed_us() - now < UNBROKEN_US || tries == MOST_TRIES {
            return (now, displaced);
        }
    }
}

/// One write for each line, and no buffer, so that a crash loses at most the last.
fn write_line(line: &Value) {
    let written = RECORDING.try_with(|recording| {
        let error = recording.as_mut()?.file.write_all(format!("{line}\n").as_bytes()).err()?;
        *recording = None;
        Some(error)
    });
    if let Some(error) = written.flatten() {
        io::err(format!("cannot write the recording: {error}\n").as_bytes());
        process::fail_unless_exiting(1);
    }
}
