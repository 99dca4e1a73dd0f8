//! What the search for any fact may read.

use std::cell::OnceCell;

use fence_schema::analysis::{CallGraph, Nesting};
use fence_schema::ast::{Ast, Body, FuncId, Value};
use fence_schema::placement::Plan;
use fence_schema::table::Table;

use super::survey::Survey;

pub struct Subject<'a> {
    pub ast: &'a Ast,
    pub plan: &'a Plan,
    pub calls: &'a CallGraph<'a>,
    pub survey: &'a Survey,
    /// For each function, the sorted stores that the solver has shown to need no write barrier.
    pub unwatched: &'a Table<FuncId, Vec<Value>>,
    nestings: Table<FuncId, OnceCell<Nesting>>,
}

impl<'a> Subject<'a> {
    pub fn new(
        ast: &'a Ast,
        plan: &'a Plan,
        calls: &'a CallGraph<'a>,
        survey: &'a Survey,
        unwatched: &'a Table<FuncId, Vec<Value>>,
    ) -> Self {
        Self { ast, plan, calls, survey, unwatched, nestings: ast.funcs.ids().map(|_| OnceCell::new()).collect() }
    }

    /// The functions that are emitted.
    pub fn bodies(&self) -> impl Iterator<Item = (FuncId, &'a Body)> + use<'a> {
        let ast = self.ast;
        self.survey.funcs.iter().map(move |&func| (func, &ast.bodies[func]))
    }

    pub fn nesting(&self, func: FuncId) -> &Nesting {
        self.nestings[func].get_or_init(|| Nesting::new(&self.ast.bodies[func].code.rows))
    }
}
