//! The store that keeps an object, and whether frame code can reach it.
//!
//! Placement assumes that a call through a value may run any function of that type. So it can blame a store that no
//! frame ever runs, and that is no `fkeep`.

use fence_schema::analysis::Cover;
use fence_schema::ast::{Ast, FuncId, Op, Span};
use fence_schema::frames::Store;
use fence_schema::placement::{Keep, Plan, Use, UseId, Why};
use rustc_hash::FxHashSet;

use crate::reach::{Code, Search};

/// How far a chain of holders is followed, which keeps the walk linear.
const MOST_HOLDERS: usize = 64;

/// The outermost object that holds this one within its function, whose reason is the reason for both.
pub fn last_holder(plan: &Plan, used: UseId) -> &Use {
    let holder = |used: &Use| if let Why::HeldBy { holder, .. } = used.why { Some(&plan.uses[holder]) } else { None };
    (0..MOST_HOLDERS).try_fold(&plan.uses[used], |used, _| holder(used).ok_or(used)).unwrap_or_else(|last| last)
}

pub struct Stores<'a> {
    ast: &'a Ast,
    plan: &'a Plan,
    /// Stores that placement blames for what frame code made, and that only other code runs.
    foreign: FxHashSet<Span>,
    /// Frames call, through values, code that stores references. It may keep what a foreign store is blamed for.
    others: bool,
}

impl<'a> Stores<'a> {
    pub fn new(code: &Code<'a>, plan: &'a Plan) -> Self {
        let Code { ast, graph, .. } = *code;
        let kept = plan.uses.iter().filter(|(_, used)| used.keep == Keep::Kept && code.in_frame(used.func));
        let mut foreign: FxHashSet<Span> = kept
            .map(|(id, _)| last_holder(plan, id))
            .filter(|last| last.via.some().is_some_and(|via| ast.bodies[last.func].code[via].span != last.at))
            .map(|last| last.at)
            .collect();
        let mut others = false;
        if !foreign.is_empty() {
            let run = Search::new(ast, graph, &code.roots, Cover::Declared);
            let spans = |func: FuncId| ast.bodies[func].code.rows.iter().map(|inst| inst.span);
            let elsewhere = ast.funcs.ids().filter(|&func| !run.has(func)).flat_map(spans);
            foreign = elsewhere.filter(|span| foreign.contains(span)).collect();
            if !foreign.is_empty() {
                let run: Vec<FuncId> = ast.funcs.ids().filter(|&func| run.has(func)).collect();
                for span in run.iter().copied().flat_map(spans) {
                    foreign.remove(&span);
                }
                let closures: Vec<FuncId> =
                    run.into_iter().filter(|&f| ast.funcs[f].closure.some().is_some()).collect();
                let called = Search::new(ast, graph, &closures, Cover::Declared);
                others = ast.funcs.ids().any(|func| called.has(func) && stores_references(ast, func));
            }
        }
        Self { ast, plan, foreign, others }
    }

    pub fn frame_can_keep(&self, chooser: UseId) -> bool {
        self.others || !self.foreign.contains(&last_holder(self.plan, chooser).at)
    }

    /// The line of the user's that stores what this use makes, if there is one.
    pub fn line_of(&self, used: UseId) -> Store {
        let last = last_holder(self.plan, used);
        if matches!(last.why, Why::Widened | Why::Raw) || self.foreign.contains(&last.at) {
            return Store::Unknown;
        }
        let call = last.via.some().map(|via| self.ast.bodies[last.func].code[via].span);
        let mut spans = [last.at].into_iter().chain(call);
        spans.find(|span| !self.ast.files[span.file()].prelude).map_or(Store::Unknown, Store::At)
    }
}

fn stores_references(ast: &Ast, func: FuncId) -> bool {
    let body = &ast.bodies[func];
    body.code.rows.iter().any(|inst| match inst.op {
        Op::SetField(.., item) | Op::SetIndex(.., item) | Op::SetGlobal(_, item) | Op::Push { item, .. } => {
            ast.is_reference(body.type_of(item))
        }
        _ => false,
    })
}
