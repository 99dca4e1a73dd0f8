//! What each name of a program means, as of one compilation.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use fence_parse::{Goal, Reference};
use fence_project::{ModuleId, real_path};
use fence_syntax::{FileId, Span, Symbols};
use rustc_hash::FxHashMap;

use crate::declarations::{self, Declaration};
use crate::programs::Entry;
use crate::snapshot::{Compiled, Snapshot};
use crate::text::Text;

pub struct Index {
    files: Vec<Source>,
    symbols: Symbols,
    /// In order of place, and only those that are written where they stand.
    pub references: Vec<Reference>,
    declarations: Vec<Declaration>,
    by_owner: FxHashMap<String, Vec<usize>>,
    by_place: FxHashMap<Span, Vec<usize>>,
    pub errors: Vec<String>,
    /// A syntax error has hidden an unknown part of the program.
    pub is_partial: bool,
}

pub struct Source {
    /// A real path, but for a file of the library, which has only a name.
    pub path: PathBuf,
    pub text: Arc<Text>,
    pub module: ModuleId,
    pub is_library: bool,
    pub is_packaged: bool,
}

/// These outlive an index, so each is parsed once.
static LIBRARY: LazyLock<FxHashMap<&str, Arc<Text>>> = LazyLock::new(|| {
    fence_parse::library_files().iter().map(|&(name, bytes)| (name, Text::saved(name.as_ref(), bytes).into())).collect()
});

pub fn order(at: Span) -> (u32, u32, u32) {
    (at.file().get(), at.line(), at.col())
}

impl Index {
    /// None if the entry could not be read as a program.
    pub fn new(snapshot: &Snapshot, entry: &Entry) -> Option<Self> {
        let Compiled { outcome, texts } = snapshot.compile(entry, Goal::References);
        let sources = outcome.sources?;
        let files = sources.files.iter().zip(0..).map(|(file, id)| {
            let (path, text) = match file.path.rsplit_once('/').filter(|_| file.prelude) {
                Some((_, name)) => (name.into(), LIBRARY.get(name)),
                None => (real_path(file.path.as_ref()), texts.get(Path::new(&file.path))),
            };
            let text = text.cloned().unwrap_or_else(|| Text::saved(&path, b"").into());
            Source {
                path,
                text,
                module: sources.modules.of(FileId::of(id)),
                is_library: file.prelude,
                is_packaged: file.packaged,
            }
        });
        let (files, declarations) = (files.collect(), declarations::collect(&sources, outcome.fields));
        let (mut by_owner, mut by_place) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for (number, declaration) in declarations.iter().enumerate() {
            by_owner.entry(declaration.owner.clone()).or_default().push(number);
            by_place.entry(declaration.at).or_default().push(number);
        }
        let errors = outcome.diagnostics.into_iter().filter(|one| one.is_error()).map(|one| one.message).collect();
        let (symbols, is_partial, mut references) = (sources.symbols, outcome.is_partial, outcome.references);
        let mut index =
            Self { files, symbols, references: Vec::new(), declarations, by_owner, by_place, errors, is_partial };
        references.retain(|one| !index.file(one.at).is_library && index.spelling(one.at) == index.name(one));
        index.references = references;
        Some(index)
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &Source)> {
        (0..).map(FileId::of).zip(&self.files)
    }

    pub fn file(&self, at: Span) -> &Source {
        &self.files[at.file().get() as usize]
    }

    /// Those of the word at this place.
    pub fn bytes(&self, at: Span) -> Range<usize> {
        let text = &self.file(at).text;
        text.run_from(text.byte_at(at.line(), at.col()))
    }

    pub fn spelling(&self, at: Span) -> &str {
        &self.file(at).text.string[self.bytes(at)]
    }

    pub fn name(&self, reference: &Reference) -> &str {
        self.symbols.text(reference.name)
    }

    pub fn reference(&self, at: Span) -> Option<&Reference> {
        self.references.binary_search_by_key(&order(at), |one| order(one.at)).ok().map(|found| &self.references[found])
    }

    /// Where a name comes from. In a `@Queries` handler, `Pos` is a local that is declared by naming the property.
    pub fn origin(&self, reference: &Reference) -> Span {
        self.reference(reference.declared).map_or(reference.declared, |first| first.declared)
    }

    /// A registry declares many names at its own, so the name decides among them.
    pub fn declaration(&self, at: Span, name: &str) -> Option<&Declaration> {
        let here = self.by_place.get(&at)?.iter().map(|&number| &self.declarations[number]);
        here.clone().find(|one| one.name == name).or(here.clone().next())
    }

    /// What goes after `owner.`, or for the empty owner, what stands alone.
    pub fn members(&self, owner: &str) -> impl Iterator<Item = &Declaration> + use<'_> {
        let numbers = self.by_owner.get(owner).into_iter().flatten();
        numbers.map(|&number| &self.declarations[number]).filter(|one| !one.is_hidden)
    }
}
