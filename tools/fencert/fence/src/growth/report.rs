//! The growth judge's words, on standard error and in a recording.

use serde_json::{Value, json};

use super::super::place::BlockRole;
use super::super::report::{say, site_json, site_rows};
use super::diagnosis::{Grower, Measure};
use super::{LONG_RUN, SHORT_RUN, Verdict};

/// At 60 frames a second.
const FRAMES_PER_HOUR: f64 = 216_000.0;
const MOST_HOLDERS: usize = 4;

impl Verdict {
    pub fn is_too_short(&self) -> bool {
        self.frames < SHORT_RUN && self.leaks.is_empty()
    }

    /// `was_judged` says whether the frame judge has spoken for the run, or has said that it could not.
    pub fn report(&self, was_judged: bool) {
        let frames = self.frames;
        for leak in self.leaks.iter().take(MOST_HOLDERS) {
            let is_declared = leak.sites.first().is_some_and(|site| site.maker.is_declared());
            let what = if is_declared { "is declared but unbounded" } else { "grows without bound" };
            say(format!("growth judge: {} {what}{}", leak.holder(), leak.details(leak.sites.len())));
        }
        if self.leaks.len() > MOST_HOLDERS {
            say(format!("growth judge: so do {} more holders", self.leaks.len() - MOST_HOLDERS));
        }
        if self.is_early {
            say(format!("growth judge: the run is ended in frame {}, before it takes all the memory", frames - 1));
        }
        if !self.leaks.is_empty() {
            return;
        }
        if self.is_too_short() && !was_judged {
            say_too_short(frames);
        }
        for suspect in self.suspects.iter().take(MOST_HOLDERS) {
            let (holder, details) = (suspect.holder(), suspect.details(1));
            say(format!(
                "growth judge: {frames} frames are too short to judge {holder}, which is still growing{details}"
            ));
        }
    }

    /// The `growth` of a recording's last line.
    pub fn json(&self) -> Value {
        let growers =
            self.leaks.iter().map(|leak| leak.json(true)).chain(self.suspects.iter().map(|one| one.json(false)));
        verdict_json(self.is_too_short(), growers.collect())
    }
}

pub fn say_too_short(frames: u64) {
    say(format!(
        "no frame was judged: the run ended in frame {frames}, too short for the growth judge; \
         play {SHORT_RUN} frames to find a fast leak, and {LONG_RUN} for a slow one"
    ));
}

pub fn verdict_json(is_too_short: bool, holders: Vec<Value>) -> Value {
    json!({ "too_short": is_too_short, "holders": holders })
}

impl Grower {
    fn holder(&self) -> &str {
        self.sites.first().map_or("something", |site| &site.holder)
    }

    fn unit(&self) -> &'static str {
        match (self.measure, self.sites.first().map(|site| site.maker.part)) {
            (Measure::Objects, Some(BlockRole::Entity)) => "entities",
            (Measure::Objects, _) => "objects",
            (Measure::Elements, _) => "elements",
            (Measure::Bytes, _) => "bytes",
        }
    }

    fn per_hour(&self, gain: f64) -> u64 {
        (gain * FRAMES_PER_HOUR / self.frames.max(1) as f64).round() as u64
    }

    /// Lines that each start with a newline: the rate, and the first sites.
    fn details(&self, sites: usize) -> String {
        let (since, unit, gain, hourly) = (self.since, self.unit(), self.gain as u64, self.per_hour(self.gain));
        let bytes = in_units(self.per_hour(self.bytes as f64));
        let mut text =
            format!("\n  since frame {since} it gained {gain} {unit}: {hourly} in an hour of play, and {bytes}");
        for (number, site) in self.sites.iter().take(sites).enumerate() {
            if number == 1 {
                text += "\n  and with it:";
            }
            text += &site_rows(site.bytes as i64, &site.maker.place(), &site.maker.callers(), &site.holder);
        }
        text
    }

    fn json(&self, leaks: bool) -> Value {
        let sites = self
            .sites
            .iter()
            .map(|site| site_json(site.bytes as i64, &site.maker.place(), &site.maker.callers(), &site.holder));
        json!({
            "holder": self.holder(), "leaks": leaks, "unit": self.unit(), "since": self.since,
            "per_hour": self.per_hour(self.gain), "bytes_per_hour": self.per_hour(self.bytes as f64),
            "samples": self.series, "sites": Value::from_iter(sites),
        })
    }
}

fn in_units(bytes: u64) -> String {
    match (bytes.max(1).ilog2() / 10).min(4) as usize {
        0 => format!("{bytes} B"),
        power => {
            format!("{:.1} {}", bytes as f64 / 1024_f64.powi(power as i32), ["KiB", "MiB", "GiB", "TiB"][power - 1])
        }
    }
}
