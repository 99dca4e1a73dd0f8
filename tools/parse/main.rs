use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use fence_parse::{Asks, Disk, Files, Goal, Outcome, Request, Unsaved, depfile, limits, real_path};
use fence_schema::container::Artifact;
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_schema::meter::Meter;
use fence_schema::options::Options;
use fence_schema::stage::{Failure, StageIo, write_atomically};

/// Read and check a Ludic program, and write its AST.
#[derive(Parser)]
#[command(
    name = "fence-parse",
    version,
    mut_arg("input", |input| input.help(
        "The program's entry file, or its package's folder (default: what is piped in, or else the package here)"
    )),
    after_help = "Examples:\n  fence-parse game.ludic | fence-escape | fence-frame | fence-emit > game.ll\n  \
                  fence-parse game.ludic --depfile game.ast.d -o game.ast"
)]
struct Args {
    #[command(flatten)]
    io: StageIo,
    /// Write a make rule that names every file and folder that was read
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// Write the entry, settled options, inputs and tests as JSON, even after an error (`-` is standard error)
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Read this file's text from standard input
    #[arg(long, value_name = "FILE")]
    stdin_file: Option<PathBuf>,
    #[command(flatten)]
    asks: Asks,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    fence_process::widen_pipes();
    let args = Args::parse();
    args.io.run("fence-parse", |meter| {
        let threads = args.io.work.threads().min(limits::THREADS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(limits::STACK_BYTES).build();
        pool.map_err(io::Error::other)?.install(|| args.compile(meter))
    })
}

impl Args {
    fn compile(&self, meter: &mut Meter) -> Result<(), Failure> {
        let files: Arc<dyn Files> = match &self.stdin_file {
            Some(file) => Arc::new(Unsaved::piped_as(file)?),
            None => Arc::new(Disk),
        };
        let goal = if self.asks.check { Goal::Diagnostics } else { Goal::Program };
        let request = Request {
            input: self.io.input.as_deref(),
            options: self.options.clone(),
            asks: self.asks.clone(),
            goal,
            files,
        };
        let Outcome { program, mut diagnostics, summary, crossings, sources, .. } =
            fence_parse::compile(request, meter);
        if let Some(file) = &self.stdin_file
            && !summary.inputs.iter().map(|input| real_path(input)).any(|input| input == real_path(file))
        {
            let at = Location::whole(file.display().to_string());
            diagnostics.push(Diagnostic::warning(at, "the program does not read this file, so it was not checked"));
        }
        let json = || serde_json::to_string(&summary).map(|json| json + "\n").map_err(io::Error::from);
        match &self.summary {
            Some(path) if path == "-" => io::stderr().write_all(json()?.as_bytes())?,
            Some(path) => write_atomically(path, |out| out.write_all(json()?.as_bytes()))?,
            None => {}
        }
        eprint!("{}", crossings.report());
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(diagnostics.into());
        }
        self.io.work.report(&diagnostics);
        if let Some(path) = &self.depfile {
            let target = self.io.output.clone().unwrap_or_else(|| path.with_extension(""));
            write_atomically(path, |out| depfile::write(out, &target, &summary.inputs))?;
        }
        let Some(program) = program else {
            // The process is about to end, and freeing a large program takes time.
            std::mem::forget(sources);
            return Ok(());
        };
        meter.time("free", |_| fence_process::give_back(sources));
        let artifact = meter.time("serialise", |_| Artifact::new(summary.options, &program));
        meter.time("free", |_| fence_process::give_back(program));
        meter.time("write", |_| self.io.write_binary(|out| artifact.write(out)))
    }
}
