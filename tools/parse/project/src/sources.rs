//! The syntax of a whole program.

use std::path::PathBuf;
use std::sync::Arc;

use fence_schema::ast::{FileId, Span};
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_schema::options::Options;
use fence_schema::summary::Test;
use fence_syntax::{Decl, DeclKind, Name, Quote, Sym, Symbols, Tree, TypeRef, sym};

use crate::asks::Asks;
use crate::files::{Disk, Files};
use crate::library::{Library, Offer};
use crate::modules::Modules;

/// What parsed of a program, and of the prelude.
pub struct Sources {
    pub tree: Tree,
    pub symbols: Symbols,
    /// Indexed by `FileId`. The entry file is the first.
    pub files: Vec<SourceFile>,
    /// The `program` line's name.
    pub name: Name,
    /// The user's declarations in read order, the `program` line among them. Imports, module lines and `numbers` lines
    /// are gone.
    pub decls: Vec<Decl>,
    pub(crate) library: Library,
    /// The folder that holds one folder for each map.
    pub maps: PathBuf,
    /// The `.po` file of the source language, if the manifest names one.
    pub lang: Option<PathBuf>,
    /// All the `.po` files in its folder.
    pub languages: Vec<PathBuf>,
    /// How many texts still have no key.
    pub english_left: usize,
    /// Once they are applied, only those that set a field of this program.
    pub ref_lines: Vec<RefLine>,
    pub modules: Modules,
    pub registries: Vec<RegistryKeys>,
    /// For the index of references: each name that a lowering has taken out of the syntax, and its declaration.
    pub mentions: Vec<(Name, Span)>,
    pub machines: Vec<TableMachine>,
    /// With `package.ludic` merged in, and exactly one of `headless` and `windowed` set.
    pub options: Options,
    pub asks: Asks,
    /// The folder of the manifest, or else of the entry file.
    pub project: PathBuf,
    pub app: App,
    pub templates: Vec<Template>,
    pub map_tables: Vec<MapTable>,
    /// The program is not its package's entry, but a test or a tool beside it.
    pub is_part: bool,
    /// For what is read once the syntax is settled. A build must not depend on that, since it is no input.
    pub disk: Arc<dyn Files>,
    /// The entry's text, if it came from standard input.
    pub(crate) piped: Option<Vec<u8>>,
}

/// What the manifest calls the program.
#[derive(Default)]
pub struct App {
    pub name: String,
    pub id: String,
    pub version: String,
}

/// The manifest's `ref "Owner.field" "Registry"`. The owner is a record, or a registry of it.
#[derive(Debug, PartialEq)]
pub struct RefLine {
    pub at: Location,
    pub owner: String,
    pub field: String,
    pub registry: String,
    /// The place of the field's name, once it has been found.
    pub field_at: Span,
}

/// What is left of a `@PerMap` registry once it has become a state and its verbs.
#[derive(Clone, Copy)]
pub struct MapTable {
    pub name: Name,
    pub record: TypeRef,
    /// Its path under each map's folder.
    pub file: Sym,
    pub is_chunked: bool,
    /// What its rows' text keys call it.
    pub text_name: Sym,
}

/// The files that lie beside a `component`.
pub struct Template {
    /// The place of the component's name.
    pub component: Span,
    pub xml_path: String,
    pub xml: String,
    pub lss_path: Option<String>,
    /// With its imports inlined.
    pub lss: String,
}

/// What is left of a registry once it has become other declarations.
pub struct RegistryKeys {
    pub name: Name,
    /// In the order of their indexes.
    pub keys: Vec<Sym>,
    /// Where each of those is written.
    pub places: Vec<Span>,
}

/// What is left of a `@Machine` once it has become reducers and a tick.
pub struct TableMachine {
    pub registry: Name,
    /// The place of the attribute, and of the names of all that was written for it.
    pub at: Span,
    pub record: Name,
    pub field: Name,
    /// The state, and then the fields from it to the table.
    pub path: Vec<Name>,
    pub guards: Vec<Name>,
    pub enters: Vec<Name>,
}

pub struct SourceFile {
    /// As messages show it.
    pub path: String,
    pub prelude: bool,
    /// A `.lres` file, where a bare record or an empty list takes the type of its field.
    pub resource: bool,
    /// Its decimal literals are `float`.
    pub numbers_float: bool,
    /// The file is in a package, so it may use `unsafe` without the flag.
    pub packaged: bool,
}

impl Sources {
    pub(crate) fn new(options: Options, maps: PathBuf) -> Self {
        let (tree, symbols, files, decls, library, modules, registries, machines, lang, languages) = Default::default();
        let (asks, project, app, templates, map_tables, is_part, piped) = Default::default();
        let disk = Arc::new(Disk);
        let name = Name { sym: sym::PROGRAM, span: Span::default() };
        Self {
            tree,
            symbols,
            files,
            name,
            decls,
            library,
            modules,
            registries,
            mentions: Vec::new(),
            machines,
            lang,
            languages,
            english_left: 0,
            ref_lines: Vec::new(),
            options,
            maps,
            asks,
            project,
            app,
            templates,
            map_tables,
            is_part,
            disk,
            piped,
        }
    }

    #[inline]
    pub fn file(&self, file: FileId) -> &SourceFile {
        &self.files[file.get() as usize]
    }

    #[inline]
    pub fn text(&self, sym: Sym) -> &str {
        self.symbols.text(sym)
    }

    /// The text of one of the user's files; empty if it has gone.
    pub fn read_again(&self, file: FileId) -> Vec<u8> {
        let piped = self.piped.clone().filter(|_| file.get() == 0);
        piped.or_else(|| self.disk.read(self.file(file).path.as_ref()).ok()).unwrap_or_default()
    }

    /// A part of a game lacks the game's constants, and so cannot judge its maps.
    pub fn checks_maps(&self) -> bool {
        !self.asks.no_maps && (self.asks.maps || self.asks.check && !self.is_part)
    }

    pub fn locate(&self, span: Span) -> Location {
        Location { file: self.file(span.file()).path.clone(), line: span.line(), col: span.col() }
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.locate(span), message)
    }

    pub fn twice(&self, message: String, second: Span, first: Span) -> Diagnostic {
        self.error(second, message).label(self.locate(first), "the first is here")
    }

    #[inline]
    pub fn in_prelude(&self, span: Span) -> bool {
        self.file(span.file()).prelude
    }

    /// Whether it is in a file that the user can edit: neither the prelude nor a package.
    pub fn in_project(&self, span: Span) -> bool {
        let file = self.file(span.file());
        !file.prelude && !file.packaged
    }

    /// Starts a template, whose own words stand at `span`.
    pub fn quote(&mut self, span: Span) -> Quote<'_> {
        Quote::new(&mut self.tree, &mut self.symbols, span)
    }

    pub fn new_name(&mut self, text: &str, span: Span) -> Name {
        Name { sym: self.symbols.intern(text), span }
    }

    /// A name that is resolved as the prelude's own code would, so it may be private, and no program can hide it.
    pub fn library_name(&mut self, text: &str) -> Name {
        self.new_name(text, Span::new(self.library.first_file, 1, 1))
    }

    /// Has the prelude's declarations of these names read, though the program may not mention them.
    pub fn need<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) {
        names.into_iter().for_each(|name| _ = self.symbols.intern(name));
    }

    /// Has all of the prelude read, as an editor needs for completion.
    pub fn need_whole_library(&mut self) {
        self.need(self.library.prelude.names.iter().map(|&(name, ..)| name));
    }

    /// Reads the prelude's declarations that have come to be mentioned.
    pub fn read_library(&mut self) {
        self.library.read_mentioned(&mut self.tree, &mut self.symbols);
    }

    /// The prelude's declarations that have been read, in source order.
    pub fn prelude(&self) -> impl Iterator<Item = &Decl> {
        self.library.read.values()
    }

    /// The names of one kind that the rest of the prelude would give a program.
    pub fn unread_names(&self, wanted: Offer) -> impl Iterator<Item = &'static str> {
        let is_wanted = move |(_, offer, decl): &&_| *offer == wanted && !self.library.read.contains_key(decl);
        self.library.prelude.names.iter().filter(is_wanted).map(|&(name, ..)| name)
    }

    /// The line at which the prelude declares a name, whether or not that has been read.
    pub fn library_line(&self, name: &str) -> Option<Span> {
        self.library.declaring(name.as_bytes()).next().map(|decl| self.library.start_of(decl))
    }

    pub(crate) fn tests(&self) -> Vec<Test> {
        let test = |decl: &Decl| match &decl.kind {
            DeclKind::Test(test) => Some(Test { name: self.text(test.name.sym).into(), at: self.locate(decl.span) }),
            _ => None,
        };
        self.decls.iter().filter_map(test).collect()
    }

    /// Whether the program has a scene, or a handler that is neither a listener nor an entity's hook.
    pub(crate) fn has_frame_loop(&self) -> bool {
        let is_hook = |name: &str| name.starts_with("On") && name != "OnStart" && name != "OnQuit";
        self.decls.iter().any(|decl| match &decl.kind {
            DeclKind::Handler(handler) => {
                !self.tree[handler.attrs].iter().any(|attr| is_hook(self.text(attr.name.sym)))
            }
            kind => matches!(kind, DeclKind::Scene(_)),
        })
    }
}
