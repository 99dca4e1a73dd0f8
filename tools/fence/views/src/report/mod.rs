//! `fence report`: one HTML page that loads nothing else, and the same run as trace events.
//!
//! The user's text reaches the page only as JSON, and the script only ever puts it in text nodes.

mod data;
mod recording;
mod slow;
mod trace;

use std::io::Write;
use std::path::PathBuf;

use fence_schema::container::Reader;

use crate::{Analysis, Error, write_file};
use recording::Recording;
use slow::Slow;

const PAGE: &str = include_str!("../../page/page.html");
const STYLE: &str = include_str!("../../page/style.css");
/// They share one scope, and each may use those before it.
const SCRIPTS: [&str; 8] = [
    include_str!("../../page/common.js"),
    include_str!("../../page/source.js"),
    include_str!("../../page/findings.js"),
    include_str!("../../page/charts.js"),
    include_str!("../../page/run.js"),
    include_str!("../../page/slow.js"),
    include_str!("../../page/growth.js"),
    include_str!("../../page/main.js"),
];

#[derive(clap::Args, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Args {
    /// Chart this recording, which a run with FENCE_RECORD=FILE wrote
    #[arg(long, value_name = "FILE")]
    pub recording: Option<PathBuf>,
    /// Also write the run to FILE as Chrome trace events, for Perfetto
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}

/// What a terminal is told of a run.
pub struct Summary {
    pub verdict: String,
    /// Whole lines, or none.
    pub slowest_frames: String,
}

/// Sums up the run, if there is one.
pub fn run(reader: &Reader, args: &Args, out: &mut dyn Write) -> Result<Option<Summary>, Error> {
    let analysis = Analysis::of(reader)?;
    let recording = args.recording.as_deref().map(Recording::read).transpose()?;
    if let Some(path) = &args.trace {
        let no_run = || Error::Missing("--trace needs a run, and there is no recording".into());
        let recording = recording.as_ref().ok_or_else(no_run)?;
        write_file(path, |out| trace::write(recording, out))?;
    }
    let slow = recording.as_ref().map(|recording| Slow::new(analysis.ast, recording));
    let data = serde_json::to_string(&data::Data::new(analysis, recording.as_ref(), slow.as_ref()))
        .map_err(std::io::Error::from)?;
    // Only `<` can end a script element early, and JSON has it only inside strings.
    let data = data.replace('<', "\\u003c");
    write!(out, "{}", PAGE.replace("/* style.css */", STYLE))?;
    writeln!(out, "<script type=\"application/json\" id=\"data\">{data}</script>")?;
    writeln!(out, "<script type=\"module\">\n{}</script>", SCRIPTS.join("\n"))?;
    let sum_up = |(recording, slow): (&Recording, &Slow)| Summary {
        verdict: recording.verdict(),
        slowest_frames: slow.in_words(),
    };
    Ok(recording.as_ref().zip(slow.as_ref()).map(sum_up))
}
