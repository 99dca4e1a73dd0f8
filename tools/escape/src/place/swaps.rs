//! Which calls `fence dev` may make reach other code, which keeps its arguments, allocates and ends a frame.
//!
//! Under `--dev` that is any call of a closure, of C, or of a function of the user's. A *sealed* build is swapped out whole,
//! so there a call of a named function counts only if its caller may go on running after a swap. That is a function in
//! which a frame may end, a closure, or the library's code, which either may call.

use fence_schema::analysis::Callee;
use fence_schema::ast::{Ast, FuncId};
use fence_schema::table::Table;

use super::calls::Calls;
use super::context::Mode;

pub struct Swaps {
    /// Its calls reach the newest code.
    outlasts: Table<Callee, bool>,
    /// Such a caller cannot know what it does.
    is_replaced: Table<Callee, bool>,
    /// No caller can.
    is_opaque: Table<Callee, bool>,
}

impl Swaps {
    pub fn new(ast: &Ast, calls: &Calls, Mode { dev, sealed, .. }: Mode) -> Self {
        let (graph, none) = (calls.graph, || Table::filled(calls.graph.count(), false));
        let mut swaps = Self { outlasts: none(), is_replaced: none(), is_opaque: none() };
        if !dev {
            return swaps;
        }
        let spanning = calls.spanning(std::iter::empty());
        for node in graph.nodes() {
            let func = graph.func(node).map(|func| &ast.funcs[func]);
            let is_named = func.is_some_and(|func| !func.library && func.closure.some().is_none());
            swaps.outlasts[node] = !sealed || !is_named || spanning[node];
            swaps.is_opaque[node] = func.is_none() || is_named && !sealed;
        }
        for node in graph.nodes() {
            let is_users = graph.func(node).is_some_and(|func| !ast.funcs[func].library);
            let is_wanted = graph.callers.of(node).iter().any(|&caller| swaps.outlasts[caller]);
            swaps.is_replaced[node] = swaps.is_opaque[node] || is_users && is_wanted;
        }
        swaps
    }

    pub fn may_change(&self, caller: FuncId, callee: Callee) -> bool {
        self.is_opaque[callee] || self.outlasts[caller.into()] && self.is_replaced[callee]
    }

    pub fn is_opaque(&self, callee: Callee) -> bool {
        self.is_opaque[callee]
    }

    /// Those that are, or make, a call that may change.
    pub fn uncertain<'a>(&'a self, calls: &'a Calls) -> impl Iterator<Item = Callee> {
        let calls_replaced = |node| calls.graph.callees.of(node).iter().any(|&callee| self.is_replaced[callee]);
        calls.graph.nodes().filter(move |&node| self.is_opaque[node] || self.outlasts[node] && calls_replaced(node))
    }

    pub fn has_cell(&self, ast: &Ast, func: FuncId) -> bool {
        self.is_replaced[func.into()] && ast.funcs[func].closure.some().is_none()
    }

    pub fn uses_cells(&self, func: FuncId) -> bool {
        self.outlasts[func.into()]
    }
}
