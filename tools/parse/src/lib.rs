//! Reads Ludic source, checks it, and lowers it to the small typed core of `fence_schema::ast`.
//!
//! Invariant: a program that this crate accepts passes `fence_schema::verify::ast`, and any other input gives located
//! errors. It knows nothing of placement or of LLVM.
//!
//! It only joins its layers, and gives them the prelude. `fence_project` reads the files with `fence_syntax`, and
//! `fence_check` checks them with the lowerings of `fence_game`.

pub mod depfile;
mod late_closures;
mod web;

use std::path::Path;
use std::sync::Arc;

use fence_check::Index;
pub use fence_check::{BUILTINS, Field, Goal, LOG_LEVELS, Reference};
pub use fence_game::phase_names;
pub use fence_project::{Asks, Disk, Files, Manifest, Unsaved, limits, real_path};
use fence_project::{Crossings, Excerpt, Inputs, Loaded, Offer, Prelude, Sources};
use fence_schema::ast::Program;
use fence_schema::diagnostic::Diagnostic;
use fence_schema::meter::Meter;
use fence_schema::optimisation::Optimisation;
use fence_schema::options::Options;
use fence_schema::summary::Summary;

const PRELUDE: Prelude = include!(concat!(env!("OUT_DIR"), "/prelude.rs"));

pub struct Request<'a> {
    /// A file, a package's folder, or `-`. Without it, what is piped in is read, or else the package here.
    pub input: Option<&'a Path>,
    pub options: Options,
    pub asks: Asks,
    pub goal: Goal,
    pub files: Arc<dyn Files>,
}

impl<'a> Request<'a> {
    /// For the program at this path on the disk.
    pub fn new(input: &'a Path, options: Options) -> Self {
        Self { input: Some(input), options, asks: Asks::default(), goal: Goal::Program, files: Arc::new(Disk) }
    }
}

pub struct Outcome {
    /// None after an error, or if it was not the goal.
    pub program: Option<Program>,
    /// The syntax errors in read order, and then the rest in order of place.
    pub diagnostics: Vec<Diagnostic>,
    pub summary: Summary,
    pub crossings: Crossings,
    /// Empty unless they were the goal.
    pub references: Vec<Reference>,
    pub fields: Vec<Field>,
    /// A syntax error or a bad import has hidden part of the program. References are still given, but with false errors.
    pub is_partial: bool,
    /// What the references' spans and names mean. None if the program could not be checked.
    pub sources: Option<Sources>,
}

/// The name and text of each file of the prelude.
pub fn library_files() -> &'static [(&'static str, &'static [u8])] {
    PRELUDE.files
}

/// Needs a stack of [`limits::STACK_BYTES`]. On a thread of a rayon pool, it lexes on the pool's other threads.
pub fn compile(Request { input, options, asks, goal, files }: Request, meter: &mut Meter) -> Outcome {
    let mut inputs = Inputs::new(files);
    let mut loaded = meter.time("load", |meter| fence_project::load(input, options, &mut inputs, PRELUDE, meter));
    if goal == Goal::References {
        loaded.make_do();
    }
    let (mut program, mut index) = (None, Index::default());
    if let Some(sources) = &mut loaded.sources {
        sources.asks = asks;
        // Only the program tells what a module would lack.
        let goal = if goal == Goal::Diagnostics && sources.options.is_wasm() { Goal::Program } else { goal };
        let checked = fence_check::check(sources, &mut inputs, fence_game::LOWERINGS, goal, meter);
        (program, index) = (checked.program, checked.index);
        loaded.summary.description = checked.description;
        loaded.diagnostics.extend(checked.diagnostics);
    }
    let mut diagnostics = loaded.take_diagnostics();
    if loaded.summary.options.is_wasm() && !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(program.iter().flat_map(|program| web::refusals(program, &loaded.summary)));
    }
    let mut program = program.filter(|_| goal == Goal::Program && !diagnostics.iter().any(Diagnostic::is_error));
    if let Some(program) = &mut program {
        meter.count("instructions", program.bodies.rows.iter().map(|body| body.code.len()).sum());
        if loaded.summary.options.uses(Optimisation::LateClosures) {
            meter.time("late closures", |_| late_closures::remake(program));
        }
    }
    let (Index { references, fields }, Loaded { summary, crossings, is_partial, sources, .. }) = (index, loaded);
    let summary = Summary { inputs: inputs.into_paths(), ..summary };
    Outcome { program, diagnostics, summary, crossings, references, fields, is_partial, sources }
}
