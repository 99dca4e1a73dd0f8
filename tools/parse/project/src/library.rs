//! The prelude. A declaration of it is parsed only if something mentions a name that it declares.
//!
//! Every word of all that has been parsed is a symbol, so "is mentioned" is "has a symbol". That errs only toward
//! reading a declaration for nothing.

use std::collections::BTreeMap;
use std::ops::Range;

use fence_schema::ast::{FileId, Span};
use fence_syntax::{Decl, Dialect, Input, Parser, Symbols, Tree};
use rustc_hash::FxHashMap;

/// The prelude's source and its index, which are made when the compiler is built.
#[derive(Clone, Copy, Default)]
pub struct Prelude {
    /// Each file's name and text.
    pub files: &'static [(&'static str, &'static [u8])],
    pub decls: &'static [Excerpt],
    /// Each module-level name, and the number of a declaration that it needs, in order of names.
    pub names: &'static [(&'static str, Offer, usize)],
}

/// One declaration, which starts a line.
pub struct Excerpt {
    pub file: usize,
    pub line: u32,
    pub bytes: Range<usize>,
}

/// What a name of the prelude's is to a program.
#[derive(Clone, Copy, PartialEq)]
pub enum Offer {
    Function,
    Value,
    Type,
    Namespace,
    /// No program can write the name by itself.
    Nothing,
}

#[derive(Default)]
pub(crate) struct Library {
    pub prelude: Prelude,
    pub first_file: FileId,
    /// The rows of `prelude.names` that each name has.
    rows: FxHashMap<&'static [u8], Range<usize>>,
    /// How many symbols have been looked up.
    known: usize,
    pub read: BTreeMap<usize, Decl>,
}

impl Library {
    pub fn new(prelude: Prelude, first_file: FileId) -> Self {
        let mut rows = FxHashMap::with_capacity_and_hasher(prelude.names.len(), Default::default());
        for (row, (name, ..)) in prelude.names.iter().enumerate() {
            rows.entry(name.as_bytes()).or_insert(row..row).end += 1;
        }
        Self { prelude, first_file, rows, known: 0, read: BTreeMap::new() }
    }

    pub fn declaring(&self, name: &[u8]) -> impl Iterator<Item = usize> + use<> {
        self.prelude.names[self.rows.get(name).cloned().unwrap_or_default()].iter().map(|&(.., decl)| decl)
    }

    pub fn start_of(&self, decl: usize) -> Span {
        let Excerpt { file, line, .. } = self.prelude.decls[decl];
        Span::new(FileId::of(self.first_file.get() + file as u32), line, 1)
    }

    pub fn read_mentioned(&mut self, tree: &mut Tree, symbols: &mut Symbols) {
        while self.known < symbols.count() {
            let wanted: Vec<usize> = symbols.texts_from(self.known).flat_map(|name| self.declaring(name)).collect();
            self.known = symbols.count();
            for decl in wanted {
                let (Excerpt { file, line, bytes }, id) = (&self.prelude.decls[decl], self.start_of(decl).file());
                let input = Input::Lines(&self.prelude.files[*file].1[bytes.clone()], *line);
                let parse = || Parser::new(tree, symbols).source(input, id, Dialect::Prelude).0.swap_remove(0);
                self.read.entry(decl).or_insert_with(parse);
            }
        }
    }
}
