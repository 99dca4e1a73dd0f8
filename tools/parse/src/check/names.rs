//! Module-level names, and which declaration each means where it is written.

use fence_schema::ast::Span;

use super::Checker;
use super::builtins::Builtin;
use super::data::DatumId;
use super::functions::TemplateId;
use super::records::{EnumId, RecordId};
use crate::modules::ModuleId;
use crate::syntax::{Name, Sym};

/// Names clash only within one space.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Function,
    Value,
    Type,
    /// The bare variants of tagged enums. Two enums may share one.
    Variant,
}

#[derive(Clone, Copy)]
pub enum Def {
    Function(TemplateId),
    Builtin(Builtin),
    Datum(DatumId),
    Record(RecordId),
    Enum(EnumId),
    Variant(EnumId, u32),
}

#[derive(Clone, Copy)]
pub struct Item {
    pub def: Def,
    pub span: Span,
    pub exported: bool,
    /// The prelude or the checker declares it, so any name of the program's hides it.
    pub library: bool,
}

struct Entry {
    item: Item,
    space: Space,
    private_to: ModuleId,
    /// One more than the index of the previous entry with this name, or 0.
    previous: u32,
}

pub struct Names {
    entries: Vec<Entry>,
    newest: Vec<u32>,
    declared: Vec<Sym>,
}

impl Names {
    pub fn new(symbols: usize) -> Self {
        Self { entries: Vec::new(), newest: vec![0; symbols], declared: Vec::new() }
    }

    fn entries(&self, space: Space, sym: Sym) -> impl Iterator<Item = &Entry> {
        let entry = |link: u32| self.entries.get((link as usize).wrapping_sub(1));
        std::iter::successors(entry(self.newest[sym.index()]), move |last| entry(last.previous))
            .filter(move |entry| entry.space == space)
    }

    pub fn items(&self, space: Space, sym: Sym) -> impl Iterator<Item = Item> {
        self.entries(space, sym).map(|entry| entry.item)
    }

    /// Every name in a space that a program may write.
    pub fn spellings(&self, space: Space) -> impl Iterator<Item = Sym> {
        let offered = move |entry: &Entry| entry.space == space && (entry.item.exported || !entry.item.library);
        self.entries.iter().zip(&self.declared).filter(move |(entry, _)| offered(entry)).map(|(_, &sym)| sym)
    }
}

impl Checker<'_> {
    /// Enters a name, or reports that it is taken.
    pub(super) fn enter(&mut self, space: Space, sym: Sym, item: Item) -> bool {
        let private_to = self.src.modules.private_to(item.span.file(), item.exported || item.library);
        let home = self.src.modules.of(item.span.file());
        let clashes = |entry: &&Entry| {
            let same_module = self.src.modules.of(entry.item.span.file()) == home;
            let generic = self.is_generic_record(item.def) || self.is_generic_record(entry.item.def);
            entry.item.library == item.library && (entry.private_to == private_to || same_module || generic)
        };
        let first = self.names.entries(space, sym).find(clashes).map(|entry| entry.item.span);
        if let Some(first) = first.filter(|_| space != Space::Variant) {
            self.declared_twice(Name { sym, span: item.span }, first);
            return false;
        }
        self.names.entries.push(Entry { item, space, private_to, previous: self.names.newest[sym.index()] });
        self.names.declared.push(sym);
        self.names.newest[sym.index()] = self.names.entries.len() as u32;
        true
    }

    /// The declaration that a name means, whether or not its file may reach that.
    pub(super) fn peek(&self, space: Space, name: Name) -> Option<Item> {
        let (from_prelude, home) = (self.in_prelude(name.span), self.src.modules.of(name.span.file()));
        let rank = |entry: &Entry| match entry.item {
            Item { library: true, exported, .. } => (exported || from_prelude).then_some(3),
            _ if from_prelude => None,
            _ if entry.private_to == home => Some(0),
            _ if entry.private_to == ModuleId::NONE => Some(1),
            Item { span, .. } => Some(if self.src.may_reach(name, span, false) { 2 } else { 4 }),
        };
        let ranked = self.names.entries(space, name.sym).filter_map(|entry| Some((rank(entry)?, entry.item)));
        ranked.min_by_key(|&(rank, _)| rank).map(|(_, item)| item)
    }

    /// The declaration that a name means. If `export` or `uses` forbids it, that is reported.
    pub(super) fn find(&mut self, space: Space, name: Name) -> Option<Def> {
        self.peek(space, name).map(|item| self.reach(name, item))
    }

    pub(super) fn reach(&mut self, name: Name, item: Item) -> Def {
        // Ludic leaves open whether enums need `export`, so a program that omits it is accepted.
        let checked = !item.library && !matches!(item.def, Def::Enum(_) | Def::Variant(..));
        if checked && let Some(refusal) = self.src.forbidden(name, item.span, item.exported) {
            self.report(refusal);
        }
        item.def
    }
}
