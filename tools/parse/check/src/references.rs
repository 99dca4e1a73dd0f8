//! The index of references, for an editor: where each name is written, and what it means there.

use std::cell::RefCell;

use fence_schema::ast::*;
use fence_syntax::{Name, Sym};
use rustc_hash::FxHashMap;

#[derive(Clone, PartialEq)]
pub struct Reference {
    /// A lowering's own names stand at some place of the user's, so a reader compares this with the text at `at`.
    pub name: Sym,
    pub at: Span,
    /// Where the name is declared. That place has a reference to itself.
    pub declared: Span,
    /// The type of a local or a field, as the user would write it.
    pub ty: Option<String>,
}

/// Keeps nothing unless it was asked to.
pub struct References(Option<RefCell<Notes>>);

#[derive(Default)]
struct Notes {
    all: Vec<Reference>,
    /// Where each name that was moved to its keyword is really written.
    moved: FxHashMap<(Span, Sym), Span>,
}

impl References {
    pub(crate) fn new(wanted: bool) -> Self {
        Self(wanted.then(RefCell::default))
    }

    #[inline]
    pub fn note(&self, name: Name, declared: Span) {
        self.note_typed(name, declared, || None);
    }

    #[inline]
    pub(crate) fn note_typed(&self, name: Name, declared: Span, ty: impl FnOnce() -> Option<String>) {
        if let Some(notes) = &self.0 {
            notes.borrow_mut().all.push(Reference { name: name.sym, at: name.span, declared, ty: ty() });
        }
    }

    /// The name in `spawn Name`, moved to the keyword, where its code and its errors stand.
    pub fn at_keyword(&self, name: Name, keyword: Span) -> Name {
        if let Some(notes) = &self.0 {
            notes.borrow_mut().moved.insert((keyword, name.sym), name.span);
        }
        Name { span: keyword, ..name }
    }

    /// In order of place. Code that was checked more than once, as a generic is, gives its first meaning.
    pub(crate) fn into_sorted(self) -> Vec<Reference> {
        let Notes { mut all, moved } = self.0.unwrap_or_default().into_inner();
        all.iter_mut().for_each(|one| one.at = *moved.get(&(one.at, one.name)).unwrap_or(&one.at));
        all.sort_by_key(|one| (one.at.file(), one.at.line(), one.at.col(), one.name));
        all.dedup_by_key(|one| (one.at, one.name));
        all
    }
}
