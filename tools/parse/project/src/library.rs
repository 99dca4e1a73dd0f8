//! The prelude. A file of it is parsed only if something mentions a name that it declares.
//!
//! Every word of every file that has been parsed is a symbol, so "is mentioned" is "has a symbol". That errs only
//! toward reading a file for nothing.

use fence_schema::ast::FileId;
use fence_syntax::{Decl, Dialect, Input, Parser, Symbols, Tree};

/// A file of the prelude, which was parsed without error when the compiler was built.
pub struct LibraryFile {
    pub name: &'static str,
    pub source: &'static [u8],
    /// All that it declares at module level; at least one.
    pub names: &'static [(&'static str, Offer)],
}

/// What a name of the prelude's is to a program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offer {
    Function,
    Value,
    Type,
    Namespace,
    /// No program can write it by itself.
    Nothing,
}

#[derive(Default)]
pub(crate) struct Library {
    files: &'static [LibraryFile],
    pub first_file: FileId,
    /// For each file, its declarations once it has been read.
    pub read: Vec<Option<Vec<Decl>>>,
}

impl Library {
    pub fn new(files: &'static [LibraryFile], first_file: FileId) -> Self {
        Self { files, first_file, read: vec![None; files.len()] }
    }

    pub fn unread(&self) -> impl Iterator<Item = &'static LibraryFile> {
        self.files.iter().zip(&self.read).filter(|(_, read)| read.is_none()).map(|(file, _)| file)
    }

    pub fn read_mentioned(&mut self, tree: &mut Tree, symbols: &mut Symbols) {
        let mut known = 0;
        while known < symbols.count() {
            known = symbols.count();
            for ((id, file), read) in (self.first_file.get()..).zip(self.files).zip(&mut self.read) {
                if read.is_none() && file.names.iter().any(|(name, _)| symbols.find(name).is_some()) {
                    let input = Input::Source(file.source.into());
                    *read = Some(Parser::new(tree, symbols).source(input, FileId::of(id), Dialect::Prelude).0);
                }
            }
        }
    }
}
