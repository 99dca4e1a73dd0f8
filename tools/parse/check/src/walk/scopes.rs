//! Local names: which are in scope, and where their values are.

use std::mem;

use fence_schema::ast::*;
use fence_syntax::{Name, Sym};

use crate::ids::EnumId;
use crate::types::parts::Member;

pub struct Scopes {
    bindings: Vec<Binding>,
    /// For each symbol, one more than the index of its newest binding, or 0.
    newest: Vec<u32>,
    /// The first binding of the innermost block.
    block_start: usize,
    /// The first binding that the function can see, and the first that it declared itself. Those between are captured.
    pub first_visible: usize,
    pub first_own: usize,
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub name: Name,
    pub slot: TypeId,
    pub storage: Storage,
    pub read_only: bool,
    pub enumeration: Option<EnumId>,
    /// Its type is written out, and not taken from its first value.
    pub annotated: bool,
    hidden: u32,
}

#[derive(Clone, Copy)]
pub enum Storage {
    /// The local is never assigned to, so its first value serves for every read.
    Fixed(Value),
    /// A `let` of a function value. Each read is a `Get`, which `late_closures` may replace.
    Function(LocalId),
    Variable(LocalId),
    /// A field of this record, under its bare name.
    Field(Value, Member),
}

/// What code may do with a local name.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Let,
    Var,
}

impl Scopes {
    pub(crate) fn new(symbols: usize) -> Self {
        Self { bindings: Vec::new(), newest: vec![0; symbols], block_start: 0, first_visible: 0, first_own: 0 }
    }

    pub fn count(&self) -> usize {
        self.bindings.len()
    }

    pub(crate) fn in_innermost_block(&self, binding: usize) -> bool {
        binding >= self.block_start
    }

    pub(crate) fn binding(&mut self, index: usize) -> &mut Binding {
        &mut self.bindings[index]
    }

    /// Starts a block, and gives what [`Self::close`] needs to end it.
    #[inline]
    pub(crate) fn open(&mut self) -> usize {
        mem::replace(&mut self.block_start, self.bindings.len())
    }

    #[inline]
    pub(crate) fn close(&mut self, outer_start: usize) {
        for binding in self.bindings.drain(self.block_start..).rev() {
            self.newest[binding.name.sym.index()] = binding.hidden;
        }
        self.block_start = outer_start;
    }

    /// Where the innermost block has declared this name already.
    #[inline]
    pub(crate) fn namesake(&self, sym: Sym) -> Option<Span> {
        let newest = self.newest[sym.index()] as usize;
        (newest > self.block_start).then(|| self.bindings[newest - 1].name.span)
    }

    #[inline]
    pub fn push(&mut self, name: Name, slot: TypeId, storage: Storage) -> &mut Binding {
        let index = self.count();
        let hidden = mem::replace(&mut self.newest[name.sym.index()], index as u32 + 1);
        self.bindings.push(Binding {
            name,
            slot,
            storage,
            read_only: false,
            enumeration: None,
            annotated: false,
            hidden,
        });
        &mut self.bindings[index]
    }

    #[inline]
    pub(crate) fn find_local(&self, sym: Sym) -> Option<usize> {
        let newest = self.newest[sym.index()] as usize;
        (newest > self.first_visible).then(|| newest - 1)
    }

    pub(crate) fn visible_locals(&self) -> impl Iterator<Item = Sym> {
        self.bindings[self.first_visible..].iter().map(|binding| binding.name.sym)
    }
}
