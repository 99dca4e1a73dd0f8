//! From source to executable: the stamp, or else the stages, LLVM and the link.

use std::path::{Path, PathBuf};
use std::{env, fs};

use fence_schema::meter::Meter;
use fence_schema::options::Options;
use fence_schema::stage::{Work, write_atomically};

use crate::cache::{self, Key, key, tool_identity};
use crate::error::{Context, Error, Result};
use crate::native::{Draft, Product, Toolchain, Units};
use crate::paths::{BUILD_FOLDER, same_file};
use crate::progress::Progress;
use crate::stages::{self, Goal, Pipeline};
use crate::stamp::{self, Moment, Stamp};
use crate::web;

/// Where an executable goes.
#[derive(Hash)]
pub enum Destination {
    Named(PathBuf),
    BuildFolder,
    /// For a program that is only to be run. Each set of flags has a file of its own, so two runs at once never meet.
    Cache,
    /// In the cache too, and linked to run on another machine.
    Bundle,
}

/// Builds the pipeline's program unless it is up to date, and gives its path. For WebAssembly that is what
/// [`web::deliver`] gives.
pub fn executable(toolchain: &Toolchain, pipeline: &mut Pipeline, destination: &Destination) -> Result<PathBuf> {
    if !pipeline.options.is_wasm() {
        return linked(toolchain, pipeline, destination);
    }
    if let Destination::Bundle = destination {
        return Err(Error::Usage(
            "a page needs no bundle: `fence build --target wasm32` writes all that it ships".into(),
        ));
    }
    let module = linked(toolchain, pipeline, &Destination::Cache)?;
    let folder = match destination {
        Destination::Named(folder) => Some(folder.clone()),
        Destination::Cache if pipeline.summary.options.headless => None,
        _ => Some(default_output(pipeline)),
    };
    // A program with no frame loop is headless unasked, and its page shows what it prints.
    web::deliver(&module, &pipeline.summary, folder.as_deref(), !pipeline.options.headless)
}

fn linked(toolchain: &Toolchain, pipeline: &mut Pipeline, destination: &Destination) -> Result<PathBuf> {
    let mut meter = Meter::default();
    let built = meter.time("fence build", |meter| {
        let request = request(toolchain, pipeline, destination)?;
        // These ask about the stages, which must then run.
        let observed = pipeline.work.timings
            || pipeline.work.stats
            || pipeline.asks.maps
            || ["LUDIC_DEPS", "LUDIC_VIS_REPORT"].into_iter().any(stages::asks_for);
        match Stamp::load(&toolchain.cache, request).filter(|_| !observed) {
            Some(stamp) => {
                (pipeline.summary, pipeline.warnings) = (stamp.summary, stamp.warnings);
                // To make, the output is then newer than a source that was only touched.
                cache::touch(&stamp.output);
                Ok(stamp.output)
            }
            None => rebuild(toolchain, pipeline, destination, request, meter),
        }
    });
    meter.print(&pipeline.work);
    built
}

/// A hash of everything but files that decides what a build gives.
fn request(toolchain: &Toolchain, pipeline: &Pipeline, destination: &Destination) -> Result<Key> {
    let mut tools = vec![tool_identity(&env::current_exe().cannot("find", "fence")?), toolchain.identity()];
    for name in stages::NAMES {
        tools.push(tool_identity(&stages::locate(name)?));
    }
    let mut variables: Vec<_> =
        env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("LUDIC_")).collect();
    variables.sort_unstable();
    let place = (env::current_dir().cannot("find", "the working folder")?, env::home_dir());
    Ok(key((
        tools,
        variables,
        place,
        &pipeline.file,
        format!("{:?} {:?}", pipeline.options, pipeline.asks),
        destination,
    )))
}

fn rebuild(
    toolchain: &Toolchain,
    pipeline: &mut Pipeline,
    destination: &Destination,
    request: Key,
    meter: &mut Meter,
) -> Result<PathBuf> {
    let (began, progress) = (Moment::now(), Progress::start());
    let mut job = Job { toolchain, work: pipeline.work.clone(), progress, meter };
    let compiled = toolchain.warming_up(|| {
        pipeline.run(Goal::Units, |output| {
            let units = job.meter.time("stages", |_| Units::read(output))?;
            job.compile(units)
        })
    })??;
    // A C file may include anything, so no stamp can vouch for it.
    let is_binary = |path: &PathBuf| path.extension().is_some_and(|end| end == "o" || end == "a" || end == "so");
    let inputs = stamp::settled_inputs(&pipeline.summary, began);
    let inputs = inputs.filter(|_| pipeline.summary.options.link.iter().all(is_binary));
    let output = match destination {
        Destination::Named(path) => path.clone(),
        Destination::BuildFolder => default_output(pipeline),
        Destination::Cache | Destination::Bundle => {
            let ending = if pipeline.options.is_wasm() { ".wasm" } else { "" };
            toolchain.cache.folder.join(format!("{}-{request:032x}{ending}", program_name(pipeline)))
        }
    };
    prepare(&output, pipeline.summary.inputs.iter().chain(&pipeline.summary.options.link))?;
    let kind = if let Destination::Bundle = destination { Product::Bundled } else { Product::Executable };
    let draft = job.link(&compiled, kind, &output)?;
    // Another build may replace the output as soon as it is in place.
    let product = stamp::fingerprint(&draft.path());
    if let (Destination::Cache | Destination::Bundle, Ok(found)) = (destination, draft.path().metadata()) {
        toolchain.cache.grew(product, found.len());
    }
    draft.publish()?;
    if let Some(inputs) = inputs {
        let (summary, warnings) = (pipeline.summary.clone(), pipeline.warnings.clone());
        Stamp { summary, warnings, output: output.clone(), inputs, product }.save(&toolchain.cache, request);
    }
    Ok(output)
}

/// The part of a build that follows the stages.
pub struct Job<'a> {
    pub toolchain: &'a Toolchain,
    pub work: Work,
    pub progress: Progress,
    pub meter: &'a mut Meter,
}

pub struct Compiled {
    options: Options,
    objects: Vec<Vec<u8>>,
}

impl Job<'_> {
    pub fn compile(&mut self, units: Units) -> Result<Compiled> {
        let (options, threads) = (units.options.clone(), self.work.threads());
        let objects = self.meter.time("LLVM", |meter| self.toolchain.compile(units, threads, &self.progress, meter))?;
        Ok(Compiled { options, objects })
    }

    pub fn link(self, Compiled { options, objects }: &Compiled, product: Product, output: &Path) -> Result<Draft> {
        // The linker may have something to say.
        drop(self.progress);
        // The draft is made last, so that an interrupted build hardly ever leaves one.
        let draft = Draft::new(output)?;
        self.meter.time("link", |_| self.toolchain.link(objects, product, options, &draft))?;
        Ok(draft)
    }
}

/// `build/NAME`, or `build/NAME_headless` under `--headless`, or `build/libNAME.so` for a binary module.
/// For WebAssembly, `_web` follows `NAME`.
pub fn default_output(pipeline: &Pipeline) -> PathBuf {
    if pipeline.options.emit_module {
        return Path::new(BUILD_FOLDER).join(format!("lib{}.so", program_name(pipeline)));
    }
    let suffix = if pipeline.options.headless { "_headless" } else { "" };
    let machine = if pipeline.options.is_wasm() { "_web" } else { "" };
    Path::new(BUILD_FOLDER).join(program_name(pipeline) + machine + suffix)
}

/// The name of the entry file. A package's `main.ludic` goes by the name of its folder.
fn program_name(pipeline: &Pipeline) -> String {
    let stem = pipeline.summary.entry.file_stem().unwrap_or_default();
    let package = env::current_dir().ok().filter(|_| pipeline.file.is_none() && stem == "main");
    package.as_deref().and_then(Path::file_name).unwrap_or(stem).to_string_lossy().into()
}

/// Refuses an output that would replace an input or has no folder, and makes its folder if that is under `build/`.
pub fn prepare<'a>(output: &Path, mut inputs: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let is_source = output.extension().is_some_and(|end| end == "ludic" || end == "lres");
    if is_source || output.is_file() && inputs.any(|input| same_file(input, output)) {
        return Err(Error::Usage(format!("{} is an input; give the output another name", output.display())));
    }
    match output.parent().filter(|folder| *folder != "") {
        Some(folder) if folder.starts_with(BUILD_FOLDER) => fs::create_dir_all(folder).cannot("make", folder),
        Some(folder) => folder.metadata().map(drop).cannot("write", output),
        None => Ok(()),
    }
}

/// Writes a file that the user asked for, whole or not at all.
pub fn save(path: &Path, content: &[u8]) -> Result<()> {
    prepare(path, [].iter())?;
    write_atomically(path, |out| out.write_all(content)).cannot("write", path)
}
