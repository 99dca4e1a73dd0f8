use std::process::ExitCode;

use clap::Parser;
use fence_emit::Input;
use fence_schema::container::Artifact;
use fence_schema::stage::StageIo;

/// Write a placed Ludic program as LLVM IR.
#[derive(Parser)]
#[command(
    name = "fence-emit",
    version,
    after_help = "Example:\n  fence-parse game.ludic | fence-escape | fence-frame | fence-emit -o game.ll"
)]
struct Args {
    #[command(flatten)]
    io: StageIo,
    /// Write an artifact of modules that LLVM can compile apart, in place of one `.ll`
    #[arg(long)]
    units: bool,
}

fn main() -> ExitCode {
    fence_process::widen_pipes();
    let Args { io, units } = Args::parse();
    io.run("fence-emit", |meter| {
        io.work.start_threads()?;
        let artifact = meter.time("read", |_| Artifact::read(io.input()?))?;
        let reader = artifact.open_trusting();
        let input = meter.time("verify", |_| Input::read(&reader))?;
        if units {
            io.write_binary(|out| fence_emit::units(input, meter, out))
        } else {
            io.write(|out| fence_emit::module(input, meter, out))
        }
    })
}
