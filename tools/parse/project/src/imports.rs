//! Reads the entry file and all that it imports, depth first, into one list of declarations.

use std::path::{Path, PathBuf};
use std::vec;

use fence_schema::diagnostic::Diagnostic;
use fence_syntax::*;
use rustc_hash::FxHashSet;

use crate::ahead::Ahead;
use crate::entry::Entry;
use crate::files::Identity;
use crate::inputs::{Found, Inputs};
use crate::library::{Library, Prelude};
use crate::manifest::Manifest;
use crate::modules::Home;
use crate::search::{Imported, NotFound, Search};
use crate::sources::{SourceFile, Sources};
use crate::{limits, paths};

/// An error after which nothing more is read.
type Stop = Box<Diagnostic>;

pub struct Reader<'a> {
    sources: &'a mut Sources,
    inputs: &'a mut Inputs,
    search: Search,
    ahead: Ahead,
    seen: FxHashSet<Identity>,
    package_folders: FxHashSet<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
    /// Those of all the files together.
    pub faults: Faults,
    pub bytes: usize,
}

/// What a file takes from the one that first imports it.
#[derive(Clone, Copy, Default)]
struct Heritage {
    home: Home,
    numbers_float: bool,
}

/// A file whose declarations are being gone through. These are kept in a list, so that no chain of imports is too deep.
struct Open {
    beside: Vec<PathBuf>,
    /// Where each of the imports that are left leads.
    imports: vec::IntoIter<Imported>,
    heritage: Heritage,
    decls: vec::IntoIter<Decl>,
    /// The rest of the files of the import at this place.
    imported: (vec::IntoIter<Found>, Heritage, Span),
}

impl<'a> Reader<'a> {
    pub fn new(sources: &'a mut Sources, inputs: &'a mut Inputs, search: Search) -> Self {
        let (faults, ahead, seen, package_folders, diagnostics) = Default::default();
        Self { sources, inputs, search, faults, ahead, seen, package_folders, diagnostics, bytes: 0 }
    }

    pub fn program(&mut self, entry: &Entry, prelude: Prelude) -> Result<(), Stop> {
        self.seen.extend(entry.identity);
        let mut open = vec![self.open(&entry.path, Input::Source(entry.source[..].into()), Heritage::default())?];
        while let Some(file) = open.last_mut() {
            if let (Some(found), heritage, at) = (file.imported.0.next(), file.imported.1, file.imported.2) {
                if self.seen.insert(found.identity)
                    && let Some(source) = self.read(&found, at)?
                {
                    open.push(self.open(&found.path, source, heritage)?);
                }
            } else if let Some(decl) = file.decls.next() {
                self.decl(file, decl)?;
            } else {
                open.pop();
            }
        }
        self.sources.library = Library::new(prelude, FileId::of(self.sources.files.len() as u32));
        for (name, _) in prelude.files {
            let file = self.add_file(format!("<prelude>/{name}").as_ref(), Heritage::default());
            self.sources.files[file.get() as usize].prelude = true;
        }
        self.sources.read_library();
        Ok(())
    }

    /// What `read` gives of a file, whose faults are noted.
    fn parse<T>(&mut self, read: impl FnOnce(Parser) -> (T, Faults)) -> T {
        let (parsed, faults) = read(Parser::new(&mut self.sources.tree, &mut self.sources.symbols));
        self.faults.errors.extend(faults.errors);
        self.faults.lost_names.extend(faults.lost_names);
        self.faults.is_partial |= faults.is_partial;
        parsed
    }

    fn add_file(&mut self, path: &Path, heritage: Heritage) -> FileId {
        let (path, packaged) = (path.display().to_string(), heritage.home.packaged);
        let file =
            SourceFile { path, packaged, numbers_float: heritage.numbers_float, prelude: false, resource: false };
        self.sources.files.push(file);
        self.sources.modules.homes.push(heritage.home);
        FileId::of(self.sources.files.len() as u32 - 1)
    }

    fn error(&self, at: Span, message: impl Into<String>) -> Diagnostic {
        self.sources.error(at, message)
    }

    fn not_found(&mut self, at: Span, NotFound { message, help }: NotFound) {
        self.diagnostics.push(self.error(at, message).help(help));
    }

    fn read(&mut self, file: &Found, at: Span) -> Result<Option<Input<'static>>, Stop> {
        if self.sources.files.len() >= limits::FILES {
            return Err(self
                .error(at, format!("the program has more than the limit of {} files", limits::FILES))
                .into());
        }
        let lexed = self.ahead.take(self.inputs, file);
        let read = || self.inputs.read(&file.path).map(|source| Input::Source(source.into()));
        let source = lexed.map_or_else(read, |lexed| Ok(Input::Lexed(lexed)));
        let report = |error| self.error(at, format!("cannot read `{}`: {error}", file.path.display()));
        let source = source.map_err(report).map_err(|error| self.diagnostics.push(error)).ok();
        if (self.bytes + source.as_ref().map_or(0, Input::bytes)) as u64 > limits::PROGRAM_BYTES {
            let message = format!("the program is larger than the limit of {} MiB", limits::PROGRAM_BYTES >> 20);
            return Err(self.error(at, message).into());
        }
        Ok(source)
    }

    /// Parses a file. Its `module` and `numbers` lines hold for all of it, wherever they stand.
    fn open(&mut self, path: &Path, source: Input, mut heritage: Heritage) -> Result<Open, Stop> {
        self.bytes += source.bytes();
        let file = self.add_file(path, heritage);
        let mut decls = self.parse(|parser| parser.source(source, file, Dialect::Program));
        let is_entry = file.get() == 0;
        let program = decls.iter().position(|decl| matches!(decl.kind, DeclKind::Program(_)));
        match program {
            None if is_entry && !self.faults.errors.is_empty() => self.faults.is_partial = true,
            None if is_entry => {
                let error = self.error(Span::default(), "this file has no `program` block");
                return Err(error.help("name the file that imports it, or put it in `program Name { ... }`").into());
            }
            Some(line) if !is_entry => {
                let error = self.error(decls.remove(line).span, "an imported file cannot hold a `program` block");
                self.diagnostics.push(error.help("an imported file holds bare declarations"));
            }
            _ => {}
        }
        let mut named: Option<Name> = None;
        for (index, decl) in decls.iter().enumerate() {
            match &decl.kind {
                DeclKind::NumbersFloat => heritage.numbers_float = true,
                DeclKind::Module(_) if is_entry && Some(index) < program => {
                    let message = "a `module` line has no effect before the `program` block";
                    let warning = Diagnostic::warning(self.sources.locate(decl.span), message);
                    self.diagnostics.push(warning.help("move it inside the block"));
                }
                DeclKind::Module(line) if let Some(first) = named.filter(|first| first.sym != line.name.sym) => {
                    let message = format!("this file is already in module `{}`", self.sources.symbols.text(first.sym));
                    self.diagnostics.push(self.error(decl.span, message));
                }
                DeclKind::Module(line) => {
                    named = Some(line.name);
                    heritage.home.join(self.sources.modules.named(line.name.sym));
                }
                _ => {}
            }
        }
        if is_entry {
            let mut index = 0..;
            decls.retain(|decl| index.next() >= program || !matches!(decl.kind, DeclKind::Module(_)));
        }
        self.sources.files[file.get() as usize].numbers_float = heritage.numbers_float;
        self.sources.modules.homes[file.get() as usize] = heritage.home;
        let imported = (Vec::new().into_iter(), heritage, Span::default());
        let beside = paths::folders_of(path);
        let imports = self.find_imports(&beside, &decls).into_iter();
        Ok(Open { beside, imports, heritage, decls: decls.into_iter(), imported })
    }

    fn find_imports(&mut self, beside: &[PathBuf], decls: &[Decl]) -> Vec<Imported> {
        let paths =
            decls.iter().filter_map(|decl| if let DeclKind::Import(path) = decl.kind { Some(path) } else { None });
        let imports: Vec<_> =
            paths.map(|path| self.search.import(self.inputs, beside, self.sources.symbols.text(path))).collect();
        let mut files =
            imports.iter().flatten().flat_map(|(files, _)| files).filter(|file| !self.seen.contains(&file.identity));
        let bytes: u64 = files.clone().map(|file| file.size).sum();
        self.sources.tree.expect_source(bytes.min(limits::PROGRAM_BYTES) as usize);
        // The parser is about to need the first itself.
        files.next();
        self.ahead.expect(self.inputs, files);
        imports
    }

    fn decl(&mut self, file: &mut Open, mut decl: Decl) -> Result<(), Stop> {
        let mut rows_of_registry = None;
        match &mut decl.kind {
            DeclKind::NumbersFloat => return Ok(()),
            DeclKind::Import(_) => {
                self.import(file, decl.span);
                return Ok(());
            }
            DeclKind::Program(name) => self.sources.name = *name,
            DeclKind::Def(Def { from: Some(path), rows, .. }) => *rows = self.resource(file, *path, decl.span)?,
            // The rows of a map table are each map's own.
            DeclKind::Registry(_) if self.sources.tree.attr(decl.attrs, sym::PER_MAP).is_some() => {}
            &mut DeclKind::Registry(Registry { name, from: from @ Some(path), .. }) => {
                rows_of_registry = Some(Def { registry: name, from, rows: self.resource(file, path, decl.span)? });
            }
            _ => {}
        }
        let span = decl.span;
        self.sources.decls.push(decl);
        let def = |def| Decl { attrs: List::EMPTY, exported: false, span, kind: DeclKind::Def(def) };
        self.sources.decls.extend(rows_of_registry.map(def));
        Ok(())
    }

    fn import(&mut self, file: &mut Open, at: Span) {
        let (files, package) = match file.imports.next().expect("each import was looked for when its file was opened") {
            Ok(found) => found,
            Err(missing) => return self.not_found(at, missing),
        };
        let mut heritage = file.heritage;
        if let Some(package) = package {
            let name = self.sources.symbols.intern(&package.name);
            heritage.home = Home::in_package(self.sources.modules.named(name));
            if self.package_folders.insert(package.folder.clone())
                && let Some(manifest) = Manifest::in_folder(self.inputs, &package.folder)
            {
                self.sources.options.link.extend(manifest.options.link);
            }
        }
        file.imported = (files.into_iter(), heritage, at);
    }

    fn resource(&mut self, file: &mut Open, path: Sym, at: Span) -> Result<List<Initializer>, Stop> {
        let found = self.search.resource(self.inputs, &file.beside, self.sources.symbols.text(path));
        let Ok(found) = found.map_err(|missing| self.not_found(at, missing)) else { return Ok(List::EMPTY) };
        let Some(source) = self.read(&found, at)? else { return Ok(List::EMPTY) };
        self.bytes += source.bytes();
        let resource = self.add_file(&found.path, file.heritage);
        self.sources.files[resource.get() as usize].resource = true;
        Ok(self.parse(|parser| parser.resource(source, resource)))
    }
}
