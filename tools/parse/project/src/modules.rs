//! Which module each file is in, and what it may reach from there.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use fence_schema::ast::{FileId, Span};
use fence_schema::diagnostic::Location;
use fence_syntax::{Name, Sym};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(u32);

impl ModuleId {
    /// Of the files that are in no module, and of the prelude.
    pub const NONE: Self = Self(0);
}

/// Where a file belongs.
#[derive(Clone, Copy, Default)]
pub struct Home {
    module: ModuleId,
    /// A module line chose `module`. Without one it is a package's name, and nothing is private.
    declared: bool,
    pub packaged: bool,
}

impl Home {
    pub fn in_package(module: ModuleId) -> Self {
        Self { module, declared: false, packaged: true }
    }

    pub fn join(&mut self, module: ModuleId) {
        (self.module, self.declared) = (module, true);
    }
}

/// The sum of a module's lines.
#[derive(Default)]
pub(crate) struct Module {
    pub layer: Option<Name>,
    /// None if the module may reach every export.
    pub uses: Option<FxHashSet<ModuleId>>,
    pub friend_of_all: bool,
    pub friend_of: FxHashSet<ModuleId>,
}

/// Under `LUDIC_VIS_REPORT`, the references that would have been errors.
#[derive(Clone, Default)]
pub struct Crossings(pub(crate) Arc<Mutex<BTreeSet<Crossing>>>);

/// Its line, the rule that it breaks, and the message.
type Crossing = (Location, &'static str, String);

impl Crossings {
    /// A `vis:` or `uses:` line for each.
    pub fn report(&self) -> String {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().map(|(at, rule, message)| format!("{rule}: {}:{}: {message}\n", at.file, at.line)).collect()
    }
}

#[derive(Default)]
pub struct Modules {
    /// Indexed by `FileId`.
    pub homes: Vec<Home>,
    /// A module's id is one more than its place here.
    pub(crate) modules: IndexMap<Sym, Module, FxBuildHasher>,
    pub crossings: Option<Crossings>,
    /// If they were asked for, the names that are written in one module and mean something of another.
    pub(crate) references: Mutex<FxHashSet<(Span, Sym, ModuleId)>>,
}

/// The rules that a reference breaks.
#[derive(Default, PartialEq)]
pub(crate) struct Broken {
    pub uses: bool,
    pub export: bool,
}

impl Modules {
    pub fn named(&mut self, name: Sym) -> ModuleId {
        let entry = self.modules.entry(name);
        let id = ModuleId(entry.index() as u32 + 1);
        entry.or_default();
        id
    }

    #[inline]
    pub fn of(&self, file: FileId) -> ModuleId {
        self.homes[file.get() as usize].module
    }

    /// The module that a declaration in `file` is private to, or [`ModuleId::NONE`] if its name is the program's.
    #[inline]
    pub fn private_to(&self, file: FileId, exported: bool) -> ModuleId {
        let home = self.homes[file.get() as usize];
        if exported || !home.declared { ModuleId::NONE } else { home.module }
    }

    #[inline]
    pub fn is_public(&self, file: FileId, exported: bool) -> bool {
        self.private_to(file, exported) == ModuleId::NONE
    }

    pub(crate) fn get(&self, id: ModuleId) -> Option<(&Sym, &Module)> {
        self.modules.get_index(id.0.checked_sub(1)? as usize)
    }

    fn layer(&self, id: ModuleId) -> Option<Sym> {
        Some(self.get(id)?.1.layer?.sym)
    }

    #[inline]
    pub(crate) fn broken(&self, user: FileId, declarer: FileId, exported: bool) -> Broken {
        let (from, to) = (self.of(user), self.of(declarer));
        if from == to || to == ModuleId::NONE {
            return Broken::default();
        }
        let export = !self.is_public(declarer, exported);
        let Some((_, module)) = self.get(from) else { return Broken { uses: false, export } };
        if module.friend_of_all || module.friend_of.contains(&to) {
            return Broken::default();
        }
        let same_layer = module.layer.is_some() && self.layer(from) == self.layer(to);
        Broken { uses: !same_layer && module.uses.as_ref().is_some_and(|uses| !uses.contains(&to)), export }
    }
}
