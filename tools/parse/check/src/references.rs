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
    pub is_local: bool,
}

/// A field that a program may name. A generic record has its own for each instance.
pub struct Field {
    /// The record's type, as [`Reference::ty`] would give it.
    pub owner: String,
    pub name: Name,
    pub ty: String,
}

#[derive(Default)]
pub struct Index {
    /// In order of place.
    pub references: Vec<Reference>,
    pub fields: Vec<Field>,
}

/// Keeps nothing unless it was asked to.
pub struct References(Option<RefCell<Notes>>);

#[derive(Default)]
struct Notes {
    all: Vec<Reference>,
    fields: Vec<Field>,
    /// Where each name that was moved to its keyword is really written.
    moved: FxHashMap<(Span, Sym), Span>,
}

impl References {
    pub(crate) fn new(wanted: bool) -> Self {
        Self(wanted.then(RefCell::default))
    }

    #[inline]
    pub fn note(&self, name: Name, declared: Span) {
        self.note_typed(name, declared, false, || None);
    }

    #[inline]
    pub(crate) fn note_typed(&self, name: Name, declared: Span, is_local: bool, ty: impl FnOnce() -> Option<String>) {
        if let Some(notes) = &self.0 {
            notes.borrow_mut().all.push(Reference { name: name.sym, at: name.span, declared, ty: ty(), is_local });
        }
    }

    pub(crate) fn are_wanted(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn note_field(&self, field: Field) {
        self.note_typed(field.name, field.name.span, false, || Some(field.ty.clone()));
        self.0.iter().zip([field]).for_each(|(notes, field)| notes.borrow_mut().fields.push(field));
    }

    /// The name in `spawn Name`, moved to the keyword, where its code and its errors stand.
    pub fn at_keyword(&self, name: Name, keyword: Span) -> Name {
        if let Some(notes) = &self.0 {
            notes.borrow_mut().moved.insert((keyword, name.sym), name.span);
        }
        Name { span: keyword, ..name }
    }

    /// Code that was checked more than once, as a generic is, gives its first meaning. A name that both refers and
    /// declares, as one in `@Queries` does, gives what it refers to.
    pub(crate) fn into_index(self) -> Index {
        let Notes { mut all, fields, moved } = self.0.unwrap_or_default().into_inner();
        for one in &mut all {
            [one.at, one.declared] = [one.at, one.declared].map(|at| *moved.get(&(at, one.name)).unwrap_or(&at));
        }
        all.sort_by_key(|one| (one.at.file(), one.at.line(), one.at.col(), one.name, one.at == one.declared));
        all.dedup_by_key(|one| (one.at, one.name));
        Index { references: all, fields }
    }
}
