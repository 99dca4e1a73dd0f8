//! The graph of the references between modules that the checker has resolved.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::PoisonError;

use fence_schema::ast::{FileId, Span};
use fence_schema::coupling::{Coupling, Edge, Module};
use fence_syntax::Name;

use crate::modules::ModuleId;
use crate::sources::Sources;

impl Sources {
    #[cold]
    pub(crate) fn note_reference(&self, used: Name, declared: Span) {
        let (from, to) = (self.modules.of(used.span.file()), self.modules.of(declared.file()));
        if from != to && from != ModuleId::NONE && to != ModuleId::NONE {
            self.modules.references.lock().unwrap_or_else(PoisonError::into_inner).insert((used.span, used.sym, to));
        }
    }

    /// The modules and their edges.
    pub fn module_graph(&self) -> Coupling {
        let mut modules = BTreeMap::new();
        for (id, file) in (0..).map(FileId::of).zip(&self.files) {
            if let Some((&name, module)) = self.modules.get(self.modules.of(id)) {
                let names = |uses: &rustc_hash::FxHashSet<ModuleId>| {
                    Vec::from_iter(BTreeSet::from_iter(uses.iter().map(|&used| self.module_name(used).to_owned())))
                };
                modules.entry(self.text(name)).or_insert_with(|| Module {
                    name: self.text(name).into(),
                    packaged: file.packaged,
                    layer: module.layer.map(|layer| self.text(layer.sym).into()),
                    uses: module.uses.as_ref().map(names),
                });
            }
        }
        let modules = Vec::from_iter(modules.into_values());
        let number = |id| modules.partition_point(|module| *module.name < *self.module_name(id));
        let mut edges = BTreeMap::<_, (usize, BTreeSet<String>)>::new();
        for &(at, name, to) in &*self.modules.references.lock().unwrap_or_else(PoisonError::into_inner) {
            let (references, names) = edges.entry((number(self.modules.of(at.file())), number(to))).or_default();
            *references += 1;
            names.insert(self.text(name).into());
        }
        let edge = |((from, to), (references, names))| Edge { from, to, references, names: Vec::from_iter(names) };
        Coupling {
            edges: edges.into_iter().map(edge).collect(),
            modules,
            english_left: self.english_left,
            ..Coupling::default()
        }
    }
}
