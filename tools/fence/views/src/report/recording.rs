//! Reads the file that a run writes under `FENCE_RECORD`, as far as it goes.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use fence_abi::recording::{FORMAT, VARIABLE, VERSION};
use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Debug)]
pub struct Recording {
    pub title: String,
    pub mode: String,
    pub frames: Vec<Frame>,
    /// None if the run crashed, or the file is cut short.
    pub exit: Option<i32>,
    /// None too if the growth judge was off, or the recording is from before it.
    pub growth: Option<GrowthVerdict>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct GrowthVerdict {
    too_short: bool,
    holders: Vec<Grower>,
}

#[derive(Debug, Deserialize, Serialize)]
struct Grower {
    holder: String,
    leaks: bool,
    unit: String,
    since: u64,
    per_hour: u64,
    bytes_per_hour: u64,
    samples: Vec<(u64, u64)>,
    sites: Vec<Growth>,
}

impl GrowthVerdict {
    fn in_words(&self) -> String {
        match self.holders.first() {
            Some(Grower { holder, leaks: true, .. }) => format!("{holder} grows without bound"),
            Some(Grower { holder, .. }) => format!("too short to judge {holder}, which is still growing"),
            None if self.too_short => "too short for the growth judge".into(),
            None => "nothing grows without bound".into(),
        }
    }
}

#[derive(Debug, Deserialize)]
pub struct Frame {
    pub frame: u64,
    pub start_us: u64,
    pub time_us: u64,
    #[serde(default)]
    pub displaced_us: u64,
    pub arena: u64,
    pub heap: u64,
    pub held: Option<u64>,
    #[serde(default)]
    pub entities: u64,
    pub judged: bool,
    pub pauses: Vec<Pause>,
    /// A recording of 0.1.0 has none.
    #[serde(default)]
    pub spans: Vec<Span>,
    pub bad: Option<Bad>,
}

/// A kind, a name, the start within the frame and the length.
#[derive(Debug, Deserialize)]
pub struct Span(pub Box<str>, pub Box<str>, pub u64, pub u64);

#[derive(Debug, Deserialize)]
pub struct Pause {
    pub kind: String,
    pub start_us: u64,
    pub time_us: u64,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Bad {
    pub kept: i64,
    pub sites: Vec<Growth>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Growth {
    pub bytes: i64,
    #[serde(flatten)]
    pub site: Culprit,
}

#[derive(Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Culprit {
    function: String,
    file: String,
    line: u32,
    kind: String,
    holder: Option<String>,
    #[serde(default)]
    callers: Vec<String>,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
    #[serde(default)]
    title: String,
    #[serde(default)]
    mode: String,
}

#[derive(Deserialize)]
struct End {
    exit: i32,
    growth: Option<GrowthVerdict>,
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(|error| format!("cannot read it: {error}"));
        file.and_then(|file| Self::parse(BufReader::new(file))).map_err(|why| Error::File(path.into(), why))
    }

    /// What the fence made of the run, in a few words.
    pub fn verdict(&self) -> String {
        let count = |which: fn(&&Frame) -> bool| self.frames.iter().filter(which).count();
        let (judged, bad) = (count(|frame| frame.judged), count(|frame| frame.bad.is_some()));
        let by_frames = (self.mode != "growth").then(|| format!(", {judged} judged, {bad} bad"));
        let by_growth = self.growth.as_ref().map(|verdict| format!("; {}", verdict.in_words()));
        format!("frames: {} run{}{}", self.frames.len(), by_frames.unwrap_or_default(), by_growth.unwrap_or_default())
    }

    fn parse(input: impl BufRead) -> Result<Self, String> {
        let mut lines = input.lines().map_while(Result::ok);
        let header = lines.next().and_then(|line| serde_json::from_str::<Header>(&line).ok());
        let Header { version, title, mode, .. } = header
            .filter(|header| header.format == FORMAT)
            .ok_or(format!("this is not a recording; run the program with {VARIABLE}=FILE to make one"))?;
        if version != VERSION {
            return Err(format!("this recording has format version {version}, and this fence reads {VERSION}"));
        }
        let mut recording = Self { title, mode, frames: Vec::new(), exit: None, growth: None };
        for line in lines {
            let Ok(frame) = serde_json::from_str(&line) else {
                if let Ok(End { exit, growth }) = serde_json::from_str(&line) {
                    (recording.exit, recording.growth) = (Some(exit), growth);
                }
                break;
            };
            recording.frames.push(frame);
        }
        Ok(recording)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: &str = r#"{"format":"fence-recording","version":1,"title":"Né","mode":"warn"}
{"frame":0,"start_us":0,"time_us":3,"arena":0,"heap":9,"held":null,"judged":false,"pauses":[],"later":1}
{"frame":1,"start_us":4,"time_us":2,"arena":8,"heap":9,"held":9,"judged":true,"pauses":[]}
{"exit":86}
"#;

    #[test]
    fn a_recording_cut_anywhere_gives_the_frames_before_the_cut() {
        let ends: Vec<usize> = WHOLE.match_indices('\n').map(|(at, _)| at).collect();
        for cut in 0..=WHOLE.len() {
            let read = Recording::parse(&WHOLE.as_bytes()[..cut]).ok().map(|run| (run.frames.len(), run.exit));
            let whole_lines = ends.iter().filter(|&&end| end <= cut).count();
            let expected = [None, Some((0, None)), Some((1, None)), Some((2, None)), Some((2, Some(86)))];
            assert_eq!(read, expected[whole_lines], "cut at {cut}");
        }
    }

    #[test]
    fn another_file_and_a_later_version_are_refused() {
        let why = |text: &str| Recording::parse(text.as_bytes()).unwrap_err();
        assert!(why("program Purse {}").contains("not a recording"));
        assert!(why(&WHOLE.replace("\"version\":1", "\"version\":2")).contains("version 2"));
    }
}
