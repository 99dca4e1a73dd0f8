//! An index, read through the edits that a buffer has had since it was made.
//!
//! A word that the checker saw means what it said. One that is newer, or in a statement that does not parse, is looked up
//! by its spelling among what the checker did see, which is enough to follow `game.foes[i].` to its fields.

use std::path::Path;

use fence_project::ModuleId;
use fence_syntax::{FileId, Span, Sym, Tok, sym};

use crate::declarations::{Declaration, Sort};
use crate::index::{Index, Source};
use crate::text::{Drift, Text};

/// The words before which no local is in scope.
const ROUTINES: &[Sym] = &[sym::FUNCTION, sym::HANDLER, sym::REDUCER];

pub struct View<'a> {
    pub index: &'a Index,
    pub text: &'a Text,
    /// None if the index does not have this file.
    own: Option<(FileId, &'a Source, Drift)>,
}

#[derive(Clone, Copy)]
pub struct Meaning<'a> {
    pub name: &'a str,
    pub owner: &'a str,
    pub sort: Sort,
    /// None for a local that is newer than the index.
    pub declared: Option<Span>,
    pub ty: Option<&'a str>,
}

impl<'a> From<&'a Declaration> for Meaning<'a> {
    fn from(Declaration { name, owner, sort, at, ty, .. }: &'a Declaration) -> Self {
        Self { name, owner, sort: *sort, declared: Some(*at), ty: ty.as_deref() }
    }
}

impl<'a> View<'a> {
    pub fn new(index: &'a Index, path: &Path, text: &'a Text) -> Self {
        let own = index.files().find(|(_, file)| file.path == path);
        Self { index, text, own: own.map(|(id, file)| (id, file, Drift::between(&file.text, text))) }
    }

    /// Where a word was when the index was made.
    pub fn place(&self, word: usize) -> Option<Span> {
        let (id, file, drift) = self.own?;
        let old = drift.back(self.text.words().get(word)?.bytes.clone())?;
        let (line, col) = file.text.line_and_col(old.start);
        (file.text.run_from(old.start) == old).then(|| Span::new(id, line, col))
    }

    /// What the checker said of a word.
    pub fn checked(&self, word: usize) -> Option<Meaning<'a>> {
        let (at, name) = (self.place(word)?, self.text.spelling(word));
        let Some(reference) = self.index.reference(at) else {
            return self.index.declaration(at, name).filter(|own| own.name == name).map(Meaning::from);
        };
        let declared = self.index.origin(reference);
        let sort = if reference.is_local { Sort::Local } else { Sort::Other };
        let bare = Meaning { name, owner: "", sort, declared: Some(declared), ty: None };
        let meaning = self.index.declaration(declared, name).map_or(bare, Meaning::from);
        Some(Meaning { ty: reference.ty.as_deref().filter(|&ty| ty != "?").or(meaning.ty), ..meaning })
    }

    pub fn meaning(&self, word: usize) -> Option<Meaning<'a>> {
        self.checked(word).or_else(|| self.namesakes(word).into_iter().next())
    }

    /// All that a word's spelling could mean where it stands, the nearest first.
    pub fn namesakes(&self, word: usize) -> Vec<Meaning<'a>> {
        let is_namesake = |one: &Meaning| one.name == self.text.spelling(word);
        match (self.text.tok(word.wrapping_sub(1)), self.text.tok(word)) {
            (Tok::Mark(b'.'), Tok::Name(_)) => {
                self.members(word.wrapping_sub(2)).into_iter().filter(is_namesake).collect()
            }
            (_, Tok::Name(_)) => self.locals(word).into_iter().chain(self.globals()).filter(is_namesake).collect(),
            _ => Vec::new(),
        }
    }

    pub fn globals(&self) -> impl Iterator<Item = Meaning<'a>> + use<'a> {
        self.visible("")
    }

    pub fn is_own(&self, at: Span) -> bool {
        self.own.is_some_and(|(id, ..)| id == at.file())
    }

    pub fn visible(&self, owner: &str) -> impl Iterator<Item = Meaning<'a>> + use<'a> {
        let module = self.own.map_or(ModuleId::NONE, |(_, file, _)| file.module);
        let members = self.index.members(owner);
        members.filter(move |one| [ModuleId::NONE, module].contains(&one.private_to)).map(Meaning::from)
    }

    pub fn fields(&self, ty: &str) -> Vec<Meaning<'a>> {
        self.visible(ty).filter(|one| one.sort == Sort::Field).collect()
    }

    /// Whether a word is the name of one of the program's records, and not of a value.
    pub fn names_record(&self, word: usize) -> bool {
        let is_own = |at| !self.index.file(at).is_library;
        self.meaning(word).is_some_and(|one| one.sort == Sort::Record && one.declared.is_some_and(is_own))
    }

    /// What may follow a dot after the operand that ends with this word.
    pub fn members(&self, last: usize) -> Vec<Meaning<'a>> {
        if let Some(ty) = self.type_of(last) {
            return self.fields(ty);
        }
        let name = Some(self.text.spelling(last)).filter(|_| matches!(self.text.tok(last), Tok::Name(_)));
        let members = name.into_iter().flat_map(|name| self.visible(name));
        let (fields, methods): (Vec<_>, Vec<_>) = members.partition(|one| one.sort == Sort::Field);
        if methods.is_empty() { fields } else { methods }
    }

    /// The type of the operand that ends with this word.
    fn type_of(&self, last: usize) -> Option<&'a str> {
        match self.text.tok(last) {
            Tok::Name(_) => self.meaning(last).filter(|one| one.sort != Sort::Function)?.ty,
            Tok::Mark(b']') => self.type_of(self.opener(last)?.checked_sub(1)?)?.strip_prefix("[]"),
            Tok::Mark(b')') if let Some(component) = self.component_of(self.opener(last)?) => Some(component),
            Tok::Mark(b')') => match self.opener(last)?.checked_sub(1).and_then(|callee| self.meaning(callee)) {
                Some(Meaning { sort: Sort::Function, ty, .. }) => ty,
                Some(Meaning { ty, .. }) => Some(ty?.rsplit_once("-> ")?.1),
                None => self.type_of(last - 1),
            },
            _ => None,
        }
    }

    /// The `Pos` of a `Pos.of(` that ends with this word.
    fn component_of(&self, open: usize) -> Option<&'a str> {
        let owner = open.checked_sub(3)?;
        let is_it = [1, 2].map(|after| self.text.spelling(owner + after)) == [".", "of"] && self.names_record(owner);
        is_it.then(|| self.text.spelling(owner))
    }

    /// The innermost bracket that is open before this word.
    pub fn opener(&self, word: usize) -> Option<usize> {
        let mut depth = 0usize;
        (0..word).rev().find(|&at| match self.text.tok(at) {
            Tok::Mark(b')' | b']' | b'}') => (depth += 1, false).1,
            Tok::Mark(b'(' | b'[' | b'{') => depth.checked_sub(1).map(|less| depth = less).is_none(),
            _ => false,
        })
    }

    /// The locals in scope before this word, the nearest first: those of a `let` or `var` in a block that is still open,
    /// and those that the line which opened such a block declares.
    pub fn locals(&self, word: usize) -> Vec<Meaning<'a>> {
        let (mut locals, mut closed, mut parentheses, mut in_head) = (Vec::new(), 0usize, 0usize, true);
        for at in (0..word).rev() {
            match self.text.tok(at) {
                Tok::Mark(b'}') => closed += 1,
                Tok::Mark(b'{') if closed > 0 => closed -= 1,
                Tok::Mark(b'{') => (in_head, parentheses) = (true, 0),
                _ if closed > 0 => {}
                Tok::Mark(b')') => parentheses += 1,
                Tok::Mark(b'(') => parentheses = parentheses.saturating_sub(1),
                Tok::Line => in_head &= parentheses > 0 || self.text.tok(at + 1) == Tok::Mark(b'{'),
                Tok::Name(keyword) if ROUTINES.contains(&keyword) && matches!(self.text.tok(at + 1), Tok::Name(_)) => {
                    break;
                }
                Tok::Name(_) => {
                    let is_let = matches!(self.text.tok(at.wrapping_sub(1)), Tok::Name(sym::LET | sym::VAR));
                    let is_param = parentheses > 0 && self.text.tok(at + 1) == Tok::Mark(b':');
                    let name = self.text.spelling(at);
                    match (is_let || in_head).then(|| self.checked(at)) {
                        Some(Some(known)) if known.sort == Sort::Local && known.declared == self.place(at) => {
                            locals.push(known)
                        }
                        Some(None) if is_let || is_param => {
                            locals.push(Meaning { name, owner: "", sort: Sort::Local, declared: None, ty: None })
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        locals
    }
}
