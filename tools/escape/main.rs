use std::process::ExitCode;

use clap::Parser;
use fence_schema::container::Kind;
use fence_schema::stage::StageIo;

/// Decide where each allocation of a Ludic program lives.
#[derive(Parser)]
#[command(
    name = "fence-escape",
    version,
    after_help = "Example:\n  fence-parse game.ludic | fence-escape -o game.placed"
)]
struct Args {
    #[command(flatten)]
    io: StageIo,
}

fn main() -> ExitCode {
    fence_process::widen_pipes();
    Args::parse().io.extend("fence-escape", Kind::Placements, &[Kind::Ast], |input, meter, send| {
        let [_, facts] = fence_escape::analyse(input.ast()?, input.options(), meter, |placed| send(placed.clone()));
        Ok(facts)
    })
}
