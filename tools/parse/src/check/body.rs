//! Writes the instructions of one function.

use std::mem;

use fence_schema::ast::*;
use fence_schema::table::{Id, Run, U32};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::generics::Setting;
use super::matching::Machine;
use super::{Checker, Named};
use crate::game;

#[derive(Default)]
pub struct Body {
    pub code: FuncBody,
    /// The slot that `return` fills.
    pub result: TypeId,
    /// The loops that `break` and `continue` can reach, the innermost last.
    pub loops: Vec<Loop>,
    /// A closure starts with that of the code around it.
    pub game: game::Context,
    pub(super) returns: Returns,
    pub(super) setting: Setting,
    pub(super) is_unsafe: bool,
    pub(super) name: NameId,
    pub(super) symbol: NameId,
    /// How many closures it has made so far.
    pub(super) closures: u32,
    pub(super) machines: Vec<Machine>,
    /// The constants that were written as names.
    pub(super) named: Vec<(Value, Named)>,
    /// The first binding that it can see, and the first that it declared itself. Those between are captured.
    pub(super) first_visible: usize,
    pub(super) first_own: usize,
    /// In a closure's body: the closure, the bindings that it captures, and each read of one of those.
    pub(super) environment: Value,
    pub(super) captures: IndexSet<usize, FxBuildHasher>,
    pub(super) capture_reads: Vec<(Value, usize)>,
    /// Replaces the span of each instruction, while a constant or a default is written out where it is used.
    pub(super) blame: Option<Span>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Returns {
    /// The code is the value of a constant, a default or a module-level `let`.
    #[default]
    Never,
    Result,
    /// `entry`, where `return` may or may not have an exit status.
    Status,
}

/// What `Op::Break` leaves for a `break`, and for a `continue`.
#[derive(Clone, Copy)]
pub struct Loop {
    pub exit: Value,
    pub next: Value,
}

/// What a function needs before it has a body.
pub struct Header<'a> {
    pub name: &'a str,
    /// It gets a number after it if it is taken.
    pub symbol: &'a str,
    pub params: &'a [TypeId],
    pub result: TypeId,
    pub span: Span,
}

impl Checker<'_> {
    /// A function that can be called at once, and needs [`Self::build`] later. Its role and flags are the defaults.
    pub fn reserve(&mut self, header: Header) -> FuncId {
        let Header { name, symbol, params, result, span } = header;
        let (name, symbol) = (self.new_name(name), self.new_symbol(symbol));
        let locals = params.iter().map(|ty| Local { name: NameId::NONE, ty: ty.loaded() }).collect();
        self.program.bodies.push(FuncBody { locals, ..FuncBody::default() });
        let params = U32::of(params.len() as u32);
        self.program.funcs.push(Func { name, symbol, span, params, result: result.loaded(), ..Func::default() })
    }

    /// Writes a reserved function's body, at any time. No local of the code that is being written is visible in it.
    pub fn build(&mut self, func: FuncId, write: impl FnOnce(&mut Self)) {
        let body = self.body_of(func);
        let ((), body) = self.within(body, write);
        self.store(func, body);
    }

    pub(super) fn body_of(&mut self, func: FuncId) -> Body {
        let Func { name, symbol, result, .. } = self.program.funcs[func];
        let mut body = Body { name, symbol, result, returns: Returns::Result, ..self.blank_body() };
        body.code.locals.rows.extend_from_slice(&self.program.bodies[func].locals.rows);
        body
    }

    pub(super) fn blank_body(&mut self) -> Body {
        let (code, first) = (self.spare_bodies.pop().unwrap_or_default(), self.scopes.count());
        Body { code, first_visible: first, first_own: first, ..Body::default() }
    }

    pub(super) fn within<R>(&mut self, body: Body, write: impl FnOnce(&mut Self) -> R) -> (R, Body) {
        let outer = mem::replace(&mut self.body, body);
        let result = self.scoped(write);
        (result, mem::replace(&mut self.body, outer))
    }

    /// Stores a copy of exactly the right size, and keeps the grown tables for the next function.
    pub(super) fn store(&mut self, func: FuncId, Body { code, named, .. }: Body) {
        if self.keeps_code && !named.is_empty() {
            self.numberings.constants.insert(func, named);
        }
        self.program.bodies[func] = if self.keeps_code { code.clone() } else { super::setup_order::outline(&code) };
        self.recycle(code);
    }

    pub(super) fn recycle(&mut self, mut code: FuncBody) {
        code.locals.rows.clear();
        code.code.rows.clear();
        code.operands.clear();
        self.spare_bodies.push(code);
    }

    #[inline]
    pub fn emit(&mut self, op: Op, ty: TypeId, span: Span) -> Value {
        let span = self.body.blame.unwrap_or(span);
        self.body.code.code.push(Inst { op, ty, span })
    }

    /// Writes an instruction that has no value.
    #[inline]
    pub fn act(&mut self, op: Op, span: Span) -> Value {
        self.emit(op, TypeId::VOID, span)
    }

    pub fn operands(&mut self, values: &[Value]) -> Run {
        Run::append(&mut self.body.code.operands, values.iter().copied())
    }

    /// Writes `opener`, then what `inside` writes given that instruction, then `End`.
    pub fn construct<R>(&mut self, opener: Op, span: Span, inside: impl FnOnce(&mut Self, Value) -> R) -> R {
        let ty = if matches!(opener, Op::Query(_)) { TypeId::INT } else { TypeId::VOID };
        let opened = self.emit(opener, ty, span);
        let result = inside(self, opened);
        // A debugger that steps out of a block must not seem to jump back to its first line.
        let last = self.body.code.code.rows.last().map_or(span, |inst| inst.span);
        self.act(Op::End, if opener.loops() { span } else { last });
        result
    }

    pub fn when<R>(&mut self, test: Value, span: Span, inside: impl FnOnce(&mut Self) -> R) -> R {
        self.construct(Op::If(test), span, |checker, _| inside(checker))
    }

    pub fn not(&mut self, test: Value, span: Span) -> Value {
        self.emit(Op::Unary(Unary::Not, test), TypeId::BOOL, span)
    }

    pub fn compare(&mut self, op: Binary, left: Value, right: Value, span: Span) -> Value {
        self.emit(Op::Binary(op, left, right), TypeId::BOOL, span)
    }

    /// A nameless local, which carries a value out of a construct.
    pub fn temporary(&mut self, first: Value, ty: TypeId, span: Span) -> LocalId {
        let local = self.body.code.locals.push(Local { name: NameId::NONE, ty });
        self.act(Op::Declare(local, first), span);
        local
    }

    #[inline]
    pub fn get(&mut self, local: LocalId, span: Span) -> Value {
        self.emit(Op::Get(local), self.body.code.locals[local].ty, span)
    }

    pub fn param(&mut self, index: usize, span: Span) -> Value {
        self.get(LocalId::new(index), span)
    }

    /// The arguments must have the parameters' types already.
    pub fn call_func(&mut self, func: FuncId, args: &[Value], span: Span) -> Value {
        let args = self.operands(args);
        self.emit(Op::Call(func, args), self.program.funcs[func].result, span)
    }

    pub(super) fn last_op(&self) -> Option<Op> {
        self.body.code.code.rows.last().map(|inst| inst.op)
    }
}
