//! `fence link`: the last step of a pipe or a Makefile.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use fence_schema::container::MAGIC;
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_schema::meter::Meter;
use fence_schema::options::{LL_OPTIONS_PREFIX, Options};
use fence_schema::stage::Work;
use fence_schema::summary::Summary;

use crate::build::{self, Job};
use crate::error::{Context, Error, Result};
use crate::native::{Product, Toolchain, Unit, Units};
use crate::paths::same_file;
use crate::progress::Progress;
use crate::{Bundle, scratch, web};

/// Compile what fence-emit wrote, and link it with the runtime
#[derive(Args)]
#[command(after_help = "Examples:
  fence link game.ll -o game
  fence-parse game.ludic | fence-escape | fence-frame | fence-emit | fence link -o game")]
pub struct Link {
    /// The .ll file, which carries its build options (default: standard input)
    file: Option<PathBuf>,
    /// The executable to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Link an object, a library or a C file of your own, as well as those that the .ll names
    #[arg(long, value_name = "FILE")]
    link: Vec<PathBuf>,
    #[command(flatten)]
    work: Work,
}

impl Link {
    pub fn run(self, bundle: Bundle) -> Result<ExitCode> {
        let file = self.file.as_ref().filter(|file| *file != "-");
        let name = file.map_or("standard input".into(), |file| file.display().to_string());
        let bytes = read(file.map(PathBuf::as_path)).cannot("read", &name)?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let refuse = |why| Error::Program(vec![Diagnostic::error(Location::whole(&name), why)]);
        let mut options = options_in(&text).map_err(refuse)?;
        for file in self.link {
            if !options.link.iter().any(|known| same_file(known, &file)) {
                options.link.push(file);
            }
        }
        build::prepare(&self.output, options.link.iter().chain(file))?;

        let scratch = scratch::folder()?;
        let linked = if options.is_wasm() { &scratch.path().join(web::MODULE) } else { &self.output };
        let (toolchain, mut meter) = (Toolchain::find(bundle)?, Meter::default());
        let draft = meter.time("fence link", |meter| {
            let mut job = Job { toolchain: &toolchain, work: self.work.clone(), progress: Progress::start(), meter };
            let units = Units::all(options.clone(), vec![Unit { name, text, untrusted: true }]);
            let compiled = toolchain.preparing_link(|| job.compile(units))?;
            job.link(&compiled, Product::Executable, linked)
        })?;
        meter.print(&self.work);
        draft.publish()?;
        if options.is_wasm() {
            let has_page = options.windowed;
            web::deliver(linked, &Summary { options, ..Summary::default() }, Some(&self.output), has_page)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn read(file: Option<&Path>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match file {
        Some(file) => std::fs::read(file),
        None if io::stdin().is_terminal() => Err(io::Error::other("name a file, or pipe one in")),
        None => io::stdin().read_to_end(&mut bytes).map(|_| bytes),
    }
}

fn options_in(ir: &str) -> std::result::Result<Options, String> {
    match ir.lines().find_map(|line| line.strip_prefix(LL_OPTIONS_PREFIX)) {
        _ if ir.as_bytes().starts_with(&MAGIC) => Err("a stage was skipped: run this through fence-emit first".into()),
        Some(json) => serde_json::from_str(json).map_err(|why| format!("its options are damaged ({why}); rebuild it")),
        None if ir.is_empty() => Err("the input is empty; did the stage before this one fail?".into()),
        None => Err("this is not LLVM IR from fence-emit".into()),
    }
}
