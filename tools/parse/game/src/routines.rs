//! The bodies that a game's author gives, and the game calls: handlers, hooks, listeners, reducers and scene blocks.

use fence_check::{Access, Checker, Header, Operand};
use fence_schema::ast::*;
use fence_syntax::{Attr, Function, List, Name, sym};

use crate::queries;

/// A body whose parameters are states, which nothing passes.
#[derive(Clone, Copy)]
pub struct Routine {
    pub function: Function,
    pub attrs: List<Attr>,
    pub role: Role,
}

impl Routine {
    /// For one that is given nothing.
    pub fn declare(self, cx: &mut Checker, name: &str) -> FuncId {
        self.declare_given(cx, name, &[], |_| {}, move |cx| cx.bind_states(&self.function))
    }

    /// `implied` binds the names that the body has without spelling them, and `spelt` those that it spells, which hide them.
    pub fn declare_given(
        self,
        cx: &mut Checker,
        name: &str,
        params: &[TypeId],
        implied: impl FnOnce(&mut Checker) + 'static,
        spelt: impl FnOnce(&mut Checker) + 'static,
    ) -> FuncId {
        self.declare_between(cx, name, params, implied, spelt, |_| {})
    }

    /// For one that implies no names. `check` sees its code once that is written.
    pub fn declare_checked(
        self,
        cx: &mut Checker,
        name: &str,
        params: &[TypeId],
        spelt: impl FnOnce(&mut Checker) + 'static,
        check: impl FnOnce(&mut Checker) + 'static,
    ) -> FuncId {
        self.declare_between(cx, name, params, |_| {}, spelt, check)
    }

    fn declare_between(
        self,
        cx: &mut Checker,
        name: &str,
        params: &[TypeId],
        implied: impl FnOnce(&mut Checker) + 'static,
        spelt: impl FnOnce(&mut Checker) + 'static,
        check: impl FnOnce(&mut Checker) + 'static,
    ) -> FuncId {
        let Self { function, attrs, role } = self;
        let span = function.name.span;
        let symbol = &format!("handler.{}", cx.src.qualified(name, span, false));
        let func = cx.code.reserve(Header { name, symbol, params, result: TypeId::VOID, span });
        cx.code.funcs[func].role = if cx.names.is_alloc_ok(attrs) { Role::Closed } else { role };
        cx.defer(func, move |cx| {
            implied(cx);
            cx.scoped(|cx| {
                spelt(cx);
                let body = |cx: &mut Checker| _ = cx.callable_body(attrs, function.body);
                match cx.tree.attr(attrs, sym::QUERIES) {
                    Some(query) => queries::annotated_query(cx, query, body),
                    None => body(cx),
                }
            });
            check(cx);
        });
        func
    }
}

pub fn bind_parameter(cx: &mut Checker, name: Name, index: usize, slot: TypeId, span: Span) {
    let value = cx.code.param(index, span);
    let name = cx.names.references.at_keyword(name, span);
    cx.declare(name, Operand::made(value, slot.loaded(), span), Access::Var);
}
