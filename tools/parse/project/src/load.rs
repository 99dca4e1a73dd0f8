//! The steps from a path to [`Sources`].

use std::path::{Path, PathBuf};

use fence_schema::diagnostic::Diagnostic;
use fence_schema::meter::Meter;
use fence_schema::options::Options;
use fence_schema::summary::Summary;

use crate::entry::{self, Entry};
use crate::imports::Reader;
use crate::inputs::Inputs;
use crate::library::Prelude;
use crate::manifest::Manifest;
use crate::modules::Crossings;
use crate::search::Search;
use crate::sources::Sources;
use crate::{access, paths, prebuilt, unsupported};

#[derive(Default)]
pub struct Loaded {
    /// None after an error that would make the checker report false ones.
    pub sources: Option<Sources>,
    /// The sources after such an error, in which an editor can still look names up.
    pub unsound: Option<Sources>,
    /// A syntax error has hidden an unknown part of the program.
    pub is_partial: bool,
    /// In read order.
    pub syntax_errors: Vec<Diagnostic>,
    /// The names that text with a syntax error may have declared, in lower case.
    lost_names: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// Without its inputs, since a lowering may read more.
    pub summary: Summary,
    /// The checker adds to these.
    pub crossings: Crossings,
}

/// Reads the program that `input` names: a file, a package's folder, or standard input.
pub fn load(
    input: Option<&Path>,
    options: Options,
    inputs: &mut Inputs,
    prelude: Prelude,
    meter: &mut Meter,
) -> Loaded {
    let summary = Summary { entry: input.map(PathBuf::from).unwrap_or_default(), options, ..Summary::default() };
    let mut loaded = Loaded { summary, ..Loaded::default() };
    match entry::find(inputs, input) {
        Ok(entry) => loaded.read(entry, inputs, prelude, meter),
        Err(errors) => loaded.diagnostics = errors,
    }
    loaded
}

impl Loaded {
    fn read(&mut self, mut entry: Entry, inputs: &mut Inputs, prelude: Prelude, meter: &mut Meter) {
        let beside_entry = || Manifest { folder: paths::folders_of(&entry.path).swap_remove(0), ..Manifest::default() };
        let mut manifest = entry.manifest.take().unwrap_or_else(beside_entry);
        manifest.settle(&mut self.summary.options);
        self.diagnostics.append(&mut manifest.diagnostics);
        self.diagnostics.extend(crate::lock::stale_links(inputs, &manifest));
        self.summary.entry.clone_from(&entry.path);

        let (app, is_part) = (manifest.app(), entry::is_part(inputs, &entry, &manifest));
        let maps = manifest.maps.unwrap_or_else(|| manifest.folder.join("assets/maps"));
        let mut sources = Sources::new(self.summary.options.clone(), maps);
        (sources.app, sources.project, sources.disk) = (app, manifest.folder.clone(), inputs.files.clone());
        sources.is_part = is_part;
        sources.piped = entry.identity.is_none().then(|| entry.source.clone());
        (sources.lang, sources.ref_lines) = (manifest.lang, manifest.ref_lines);
        let only_report = std::env::var_os("LUDIC_VIS_REPORT").is_some_and(|value| !value.is_empty() && value != "0");
        sources.modules.crossings = only_report.then(|| self.crossings.clone());
        let search = Search::new(manifest.folder, manifest.package.requires);
        sources.options.link.extend(prebuilt::libraries(inputs, &search));
        let mut reader = Reader::new(&mut sources, inputs, search);
        let outcome = meter.time("parse", |_| reader.program(&entry, prelude));
        let Reader { bytes, mut diagnostics, faults, .. } = reader;
        meter.count("source bytes", bytes);
        self.diagnostics.append(&mut diagnostics);
        self.syntax_errors.extend(faults.errors.into_iter().map(|error| sources.error(error.span, error.message)));
        self.lost_names.extend(faults.lost_names.iter().map(|&name| sources.text(name).to_lowercase()));
        if let Err(stop) = outcome {
            return self.diagnostics.push(*stop);
        }
        meter.count("source files", sources.files.iter().filter(|file| !file.prelude).count());

        self.summary.tests = sources.tests();
        let by_default = self.summary.tests.is_empty() && sources.has_frame_loop();
        let options = &mut sources.options;
        options.windowed |= !options.headless && by_default;
        options.headless = !options.windowed;
        let here = options.debug.then(std::env::current_dir).and_then(Result::ok);
        options.source_folder = here.map(|folder| folder.to_string_lossy().into());
        self.summary.options = options.clone();
        if faults.is_partial {
            (self.unsound, self.is_partial) = (Some(sources), true);
            return;
        }

        self.diagnostics.extend(unsupported::refuse(&sources));
        if !self.diagnostics.iter().any(Diagnostic::is_error) {
            self.diagnostics.extend(access::declare(&mut sources));
            self.sources = Some(sources);
        } else {
            self.unsound = Some(sources);
        }
    }

    /// Takes the unsound sources for the program's. What the checker then reports may be false.
    pub fn make_do(&mut self) {
        if let Some(mut sources) = self.unsound.take() {
            access::declare(&mut sources);
            (self.sources, self.is_partial) = (Some(sources), true);
        }
    }

    /// The syntax errors, and then the rest in order of place. What may only follow from a syntax error is left out:
    /// a message that names something lost, as `fire`, or as a namespace or a registry would, as `kiln_fire`.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        let lost: rustc_hash::FxHashSet<&str> = self.lost_names.iter().map(String::as_str).collect();
        let is_lost = |name: &str| {
            let name = name.to_lowercase();
            lost.contains(&*name) || name.match_indices(['_', '.']).any(|(at, _)| lost.contains(&name[at + 1..]))
        };
        self.diagnostics.retain(|found| !found.message.split('`').skip(1).step_by(2).any(is_lost));
        self.diagnostics.sort();
        self.diagnostics.dedup();
        self.syntax_errors.drain(..).chain(self.diagnostics.drain(..)).collect()
    }
}
