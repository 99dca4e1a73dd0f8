use std::process::ExitCode;

use clap::Parser;
use fence_schema::container::Kind;
use fence_schema::stage::StageIo;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
    Args::parse().io.extend_with("fence-escape", Kind::Placements, |input, meter| {
        let ast = meter.time("verify", |_| input.ast())?;
        Ok(fence_escape::analyse(ast, input.options(), meter))
    })
}
