//! From the entry file to the syntax of the whole program.
//!
//! Invariant: every path that can change the result, by its content or by coming to exist, is among the summary's inputs.

mod ahead;
mod disk;
mod entry;
mod imports;
mod manifest;
mod search;

use std::io;
use std::path::{Path, PathBuf};

use fence_schema::ast::{FileId, Span};
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_schema::meter::Meter;
use fence_schema::options::Options;
use fence_schema::summary::{Summary, Test};

pub use self::disk::Disk;
pub use self::manifest::Manifest;
pub use crate::modules::Crossings;
use crate::modules::{self, Modules};
use crate::syntax::{Decl, DeclKind, Name, Sym, Symbols, Tree, sym};

/// A program that has no syntax error, with the prelude.
pub struct Sources {
    pub tree: Tree,
    pub symbols: Symbols,
    /// Indexed by `FileId`. The entry file is the first.
    pub files: Vec<SourceFile>,
    /// The `program` line's name.
    pub name: Name,
    /// The user's declarations in read order, the `program` line among them. Imports, module lines, `numbers` lines,
    /// `def`s and binds are gone. Each registry has become the constants, `let` and function that it declares, and each
    /// port a namespace of constants.
    pub decls: Vec<Decl>,
    pub prelude: Vec<Decl>,
    pub modules: Modules,
    pub registries: Vec<RegistryKeys>,
    /// With `package.ludic` merged in, and exactly one of `headless` and `windowed` set.
    pub options: Options,
}

/// What is left of a registry once it has become other declarations.
pub struct RegistryKeys {
    pub name: Name,
    /// In the order of their indexes.
    pub keys: Vec<Sym>,
}

pub struct SourceFile {
    /// As messages show it.
    pub path: String,
    pub prelude: bool,
    /// A `.lres` file, where a bare record or an empty list takes the type of its field.
    pub resource: bool,
    /// Its decimal literals are `float`.
    pub numbers_float: bool,
    /// It is in a package, so it may use `unsafe` without the flag.
    pub packaged: bool,
}

pub struct Loaded {
    /// None after an error that would make the checker report false ones.
    pub sources: Option<Sources>,
    pub diagnostics: Vec<Diagnostic>,
    pub summary: Summary,
    /// The checker adds to these.
    pub crossings: Crossings,
}

/// Reads the program that `input` names: a file, a package's folder, or standard input.
pub fn program(input: Option<&Path>, options: Options, meter: &mut Meter) -> Loaded {
    let mut disk = Disk::default();
    let summary = Summary { entry: input.map(PathBuf::from).unwrap_or_default(), options, ..Summary::default() };
    let mut loaded = Loaded { sources: None, diagnostics: Vec::new(), summary, crossings: Crossings::default() };
    match entry::find(&mut disk, input) {
        Ok(entry) => loaded.read(entry, &mut disk, meter),
        Err(errors) => loaded.diagnostics = errors,
    }
    loaded.summary.inputs = disk.into_inputs();
    loaded
}

impl Loaded {
    fn read(&mut self, mut entry: entry::Entry, disk: &mut Disk, meter: &mut Meter) {
        let beside_entry = || Manifest { folder: disk::folders_of(&entry.path).swap_remove(0), ..Manifest::default() };
        let mut manifest = entry.manifest.take().unwrap_or_else(beside_entry);
        manifest.settle(&mut self.summary.options);
        self.diagnostics.append(&mut manifest.diagnostics);
        self.summary.entry.clone_from(&entry.path);

        let mut sources = Sources::new(self.summary.options.clone());
        let only_report = std::env::var_os("LUDIC_VIS_REPORT").is_some_and(|value| !value.is_empty() && value != "0");
        sources.modules.crossings = only_report.then(|| self.crossings.clone());
        let mut reader = imports::Reader::new(&mut sources, disk, search::Search::new(manifest.folder.clone()));
        let outcome = meter.time("parse", |_| reader.program(&entry));
        meter.count("source bytes", reader.bytes);
        self.diagnostics.append(&mut reader.diagnostics);
        if let Err(stop) = outcome {
            return self.diagnostics.push(*stop);
        }
        meter.count("source files", sources.files.iter().filter(|file| !file.prelude).count());

        self.summary.tests = sources.tests();
        let by_default = self.summary.tests.is_empty() && sources.has_frame_loop();
        let options = &mut sources.options;
        options.windowed |= !options.headless && by_default;
        options.headless = !options.windowed;
        self.summary.options = options.clone();

        self.diagnostics.extend(modules::unsupported::refuse(&sources));
        if !self.diagnostics.iter().any(Diagnostic::is_error) {
            let maps = manifest.maps.unwrap_or_else(|| manifest.folder.join("assets/maps"));
            self.diagnostics.extend(meter.time("modules", |_| modules::resolve(&mut sources, disk, &maps)));
            self.sources = Some(sources);
        }
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Location::whole(path.display().to_string()), format!("cannot read this file: {error}"))
}

impl Sources {
    fn new(options: Options) -> Self {
        let (tree, symbols, files, decls, prelude, modules, registries) = Default::default();
        let name = Name { sym: sym::PROGRAM, span: Span::default() };
        Self { tree, symbols, files, name, decls, prelude, modules, registries, options }
    }

    pub fn file(&self, file: FileId) -> &SourceFile {
        &self.files[file.get() as usize]
    }

    pub fn text(&self, sym: Sym) -> &str {
        self.symbols.text(sym)
    }

    pub fn locate(&self, span: Span) -> Location {
        Location { file: self.file(span.file()).path.clone(), line: span.line(), col: span.col() }
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.locate(span), message)
    }

    fn tests(&self) -> Vec<Test> {
        let test = |decl: &Decl| match &decl.kind {
            DeclKind::Test(test) => Some(Test { name: self.text(test.name.sym).into(), at: self.locate(decl.span) }),
            _ => None,
        };
        self.decls.iter().filter_map(test).collect()
    }

    /// It has a scene, or a handler that is neither a listener nor an entity's hook.
    fn has_frame_loop(&self) -> bool {
        let is_hook = |name: &str| name.starts_with("On") && name != "OnStart" && name != "OnQuit";
        self.decls.iter().any(|decl| match &decl.kind {
            DeclKind::Handler(handler) => {
                !self.tree[handler.attrs].iter().any(|attr| is_hook(self.text(attr.name.sym)))
            }
            kind => matches!(kind, DeclKind::Scene(_)),
        })
    }
}
