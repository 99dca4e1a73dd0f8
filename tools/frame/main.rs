use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use fence_schema::container::{Content, Kind};
use fence_schema::stage::StageIo;

/// Find what the frames of a Ludic program allocate and keep.
#[derive(Parser)]
#[command(
    name = "fence-frame",
    version,
    after_help = "With LUDIC_DEPS=FILE in the environment, the findings' lines are written to FILE.\n\n\
                  Example:\n  fence-parse game.ludic | fence-escape | fence-frame -o game.framed"
)]
struct Args {
    #[command(flatten)]
    io: StageIo,
    /// Record the findings without failing, even under --arena-strict
    #[arg(long)]
    report_only: bool,
}

fn main() -> ExitCode {
    fence_process::widen_pipes();
    let Args { io, report_only } = Args::parse();
    let lines = std::env::var_os("LUDIC_DEPS").filter(|path| !path.is_empty()).map(PathBuf::from);
    io.extend("fence-frame", Kind::Frames, &[Kind::Ast, Kind::Placements], |input, meter, _| {
        let (ast, placements) = (input.ast()?, input.placements()?);
        let report = fence_frame::analyse(ast, placements, meter);
        if let Some(path) = lines {
            fence_frame::write_lines(ast, &report, &path)?;
        }
        if input.options().arena_strict && !report_only {
            fence_frame::refuse_keeps(ast, &report)?;
        }
        Ok(report.to_section())
    })
}
