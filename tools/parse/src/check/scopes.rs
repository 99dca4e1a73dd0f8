//! Local names: which are in scope, and what reading one does.

use std::mem;

use fence_schema::ast::*;

use super::records::{EnumId, Member};
use super::{Checker, Operand};
use crate::syntax::{Name, Sym};

pub struct Scopes {
    bindings: Vec<Binding>,
    /// For each symbol, one more than the index of its newest binding, or 0.
    newest: Vec<u32>,
    /// The first binding of the innermost block.
    block_start: usize,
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
    /// It is never assigned to, so its first value serves for every read.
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
    pub fn new(symbols: usize) -> Self {
        Self { bindings: Vec::new(), newest: vec![0; symbols], block_start: 0 }
    }

    pub fn count(&self) -> usize {
        self.bindings.len()
    }

    pub fn in_innermost_block(&self, binding: usize) -> bool {
        binding >= self.block_start
    }

    pub fn binding(&mut self, index: usize) -> &mut Binding {
        &mut self.bindings[index]
    }
}

impl Checker<'_> {
    /// Names that `inside` declares end with it.
    #[inline]
    pub fn scoped<R>(&mut self, inside: impl FnOnce(&mut Self) -> R) -> R {
        let start = self.scopes.count();
        let outer_start = mem::replace(&mut self.scopes.block_start, start);
        let result = inside(self);
        for binding in self.scopes.bindings.drain(start..).rev() {
            self.scopes.newest[binding.name.sym.index()] = binding.hidden;
        }
        self.scopes.block_start = outer_start;
        result
    }

    /// Declares a local that starts as `first`, and is read-only if that is a read-only record or slice.
    pub fn declare(&mut self, name: Name, first: Operand, access: Access) {
        let value = self.value(first);
        let local = self.named_local(name, value, first.ty);
        let storage = match access {
            Access::Var => Storage::Variable(local),
            Access::Let if matches!(self.kind(first.ty), Type::Func { .. }) => Storage::Function(local),
            Access::Let => Storage::Fixed(value),
        };
        let read_only = first.read_only && self.is_shared(first.ty);
        let binding = self.bind(name, first.ty, storage);
        (binding.read_only, binding.enumeration) = (read_only, first.enumeration);
    }

    /// Starts a local, but does not bring its name into scope.
    pub(super) fn named_local(&mut self, name: Name, first: Value, ty: TypeId) -> LocalId {
        let local = self.temporary(first, ty, name.span);
        self.body.code.locals[local].name = self.name_of(name.sym);
        local
    }

    /// Makes each field of a record a bare name, which reads or writes that field.
    pub fn bind_fields(&mut self, record: Operand) {
        let (value, Type::Record(shape)) = (self.value(record), self.kind(record.ty)) else { return };
        for member in self.members(shape) {
            self.bind(member.name, member.slot, Storage::Field(value, member)).read_only = record.read_only;
        }
    }

    pub(super) fn bind(&mut self, name: Name, slot: TypeId, storage: Storage) -> &mut Binding {
        let hidden = self.scopes.newest[name.sym.index()];
        if hidden as usize > self.scopes.block_start && !matches!(storage, Storage::Field(..)) {
            let first = self.scopes.bindings[hidden as usize - 1].name.span;
            self.declared_twice(name, first);
        }
        let index = self.scopes.count();
        let binding = Binding { name, slot, storage, read_only: false, enumeration: None, annotated: false, hidden };
        self.scopes.bindings.push(binding);
        self.scopes.newest[name.sym.index()] = index as u32 + 1;
        &mut self.scopes.bindings[index]
    }

    #[inline]
    pub(super) fn find_local(&self, sym: Sym) -> Option<usize> {
        let newest = self.scopes.newest[sym.index()] as usize;
        (newest > self.body.first_visible).then(|| newest - 1)
    }

    pub(super) fn visible_locals(&self) -> impl Iterator<Item = Sym> {
        self.scopes.bindings[self.body.first_visible..].iter().map(|binding| binding.name.sym)
    }

    /// Reads the local with this name, if there is one.
    #[inline]
    pub fn local(&mut self, name: Name) -> Option<Operand> {
        self.find_local(name.sym).map(|index| self.read_local(index, name.span))
    }

    #[inline]
    pub(super) fn read_local(&mut self, index: usize, span: Span) -> Operand {
        let Binding { slot, storage, read_only, enumeration, .. } = self.scopes.bindings[index];
        let value = match storage {
            _ if index < self.body.first_own => self.read_capture(index, slot.loaded(), span),
            Storage::Fixed(value) => value,
            Storage::Function(local) | Storage::Variable(local) => self.get(local, span),
            Storage::Field(record, member) => {
                let field = self.read_member(record, member, span);
                return Operand { read_only, ..field };
            }
        };
        Operand { read_only, enumeration, ..Operand::made(value, slot.loaded(), span) }
    }
}
