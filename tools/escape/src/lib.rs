//! Decides where each allocation lives, where the collector may run, and which short cuts the code may take.
//!
//! Invariant: no reference is used after the storage it names is gone, and no program can tell that a fact was used.
//!
//! `place` makes the plan, and `facts` then proves what `fence-emit` optimises by.

mod facts;
mod place;

use fence_schema::analysis::CallGraph;
use fence_schema::ast::Ast;
use fence_schema::container::{Content, Section};
use fence_schema::meter::Meter;
use fence_schema::options::Options;
use fence_schema::placement::Placements;

/// The `placements` and `facts` sections. `placed` is shown the first as soon as that is made.
pub fn analyse(ast: &Ast, options: &Options, meter: &mut Meter, placed: impl FnOnce(&Section)) -> [Section; 2] {
    let calls = meter.time("call graph", |_| CallGraph::new(ast));
    let (plans, proofs) = place::plans(ast, &calls, options, meter);
    let placements = plans.to_section();
    placed(&placements);
    let plan = &placements.in_place::<Placements>().expect("the section was just written").built;
    let facts = meter.time("facts", |meter| facts::find(ast, plan, &calls, options, &proofs, meter)).to_section();
    [placements, facts]
}

/// The `placements` section alone, for a reader that emits no code.
pub fn place_only(ast: &Ast, options: &Options, meter: &mut Meter) -> Section {
    place::plans(ast, &CallGraph::new(ast), options, meter).0.to_section()
}
