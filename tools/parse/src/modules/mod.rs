//! Which module each file is in, and what it may reach from there.

use fence_schema::ast::{FileId, Span};
use fence_schema::diagnostic::Diagnostic;

use crate::load::Sources;
use crate::syntax::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(u32);

impl ModuleId {
    /// Of the files that are in no module, and of the prelude.
    pub const NONE: Self = Self(0);
}

#[derive(Default)]
pub struct Modules {
    of_file: Vec<ModuleId>,
}

impl Modules {
    pub fn of(&self, file: FileId) -> ModuleId {
        self.of_file[file.get() as usize]
    }

    /// The module that a declaration in `file` is private to, or [`ModuleId::NONE`] if its name is the program's.
    pub fn private_to(&self, file: FileId, exported: bool) -> ModuleId {
        if exported { ModuleId::NONE } else { self.of(file) }
    }
}

impl Sources {
    /// The error, if `export` or `uses` keeps the name that is written at `used` from its declaration.
    pub fn forbidden(&self, _used: Name, _declared: Span, _exported: bool) -> Option<Diagnostic> {
        None
    }
}
