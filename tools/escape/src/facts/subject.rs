//! What the search for any fact may read.

use std::cell::OnceCell;

use fence_schema::analysis::{CallGraph, Groups, Nesting};
use fence_schema::ast::{Ast, Body, FuncId};
use fence_schema::placement::Plan;
use fence_schema::table::Table;

use super::survey::Survey;
use crate::place::Proofs;

pub struct Subject<'a> {
    pub ast: &'a Ast,
    pub plan: &'a Plan,
    pub calls: &'a CallGraph<'a>,
    pub survey: &'a Survey,
    pub proofs: &'a Table<FuncId, Proofs>,
    /// The functions that the search in hand may speak of.
    funcs: Vec<FuncId>,
    nestings: Table<FuncId, OnceCell<Nesting>>,
}

impl<'a> Subject<'a> {
    pub fn new(
        ast: &'a Ast,
        plan: &'a Plan,
        calls: &'a CallGraph<'a>,
        survey: &'a Survey,
        proofs: &'a Table<FuncId, Proofs>,
    ) -> Self {
        let (funcs, nestings) = (survey.funcs.clone(), ast.funcs.ids().map(|_| OnceCell::new()).collect());
        Self { ast, plan, calls, survey, proofs, funcs, nestings }
    }

    /// The same, less the functions that lead by name to a call through a cell.
    pub fn with_known_callees(&self) -> Self {
        let (ast, plan, calls) = (self.ast, self.plan, self.calls);
        let with_callers = |callee| calls.direct_callers(callee).map(move |caller| (callee, caller));
        let by_name = Vec::from_iter(ast.funcs.ids().flat_map(with_callers));
        let by_cell = by_name.iter().filter(|&&(callee, caller)| plan.calls_through_cell(caller, callee));
        let is_out = Groups::new(ast.funcs.len(), &by_name).flood(by_cell.map(|&(_, caller)| caller));
        let mut known = Self::new(ast, plan, calls, self.survey, self.proofs);
        known.funcs.retain(|&func| !is_out[func]);
        known
    }

    pub fn bodies(&self) -> impl Iterator<Item = (FuncId, &'a Body)> {
        self.funcs.iter().map(|&func| (func, &self.ast.bodies[func]))
    }

    pub fn nesting(&self, func: FuncId) -> &Nesting {
        self.nestings[func].get_or_init(|| Nesting::new(&self.ast.bodies[func].code.rows))
    }
}
