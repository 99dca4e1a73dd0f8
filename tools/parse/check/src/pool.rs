//! The program's table of names, which every layer adds to.

use std::cell::{Cell, RefCell};

use fence_project::Sources;
use fence_schema::ast::*;
use fence_schema::table::Table;
use fence_syntax::Sym;
use rustc_hash::FxHashMap;

pub struct Pool<'s> {
    src: &'s Sources,
    names: RefCell<Table<NameId, String>>,
    by_symbol: Vec<Cell<NameId>>,
    /// How often each linker symbol has been asked for.
    symbols: RefCell<FxHashMap<String, u32>>,
}

impl<'s> Pool<'s> {
    pub(crate) fn new(src: &'s Sources) -> Self {
        let (names, symbols) = Default::default();
        Self { src, names, by_symbol: vec![Cell::new(NameId::NONE); src.symbols.count()], symbols }
    }

    pub(crate) fn take_names(&self) -> Table<NameId, String> {
        self.names.take()
    }

    pub fn text(&self, name: NameId) -> String {
        self.names.borrow()[name].clone()
    }

    #[inline]
    pub fn name_of(&self, sym: Sym) -> NameId {
        let known = &self.by_symbol[sym.index()];
        if known.get() == NameId::NONE {
            known.set(self.new_name(self.src.text(sym)));
        }
        known.get()
    }

    pub fn new_name(&self, text: &str) -> NameId {
        self.names.borrow_mut().push(text.into())
    }

    /// A name that no other symbol has: `wanted`, or else that with a number.
    pub fn new_symbol(&self, wanted: &str) -> NameId {
        let mut symbols = self.symbols.borrow_mut();
        let uses = symbols.entry(wanted.into()).or_default();
        *uses += 1;
        self.names.borrow_mut().push(if *uses == 1 { wanted.into() } else { format!("{wanted}#{uses}") })
    }
}
