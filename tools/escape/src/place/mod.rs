//! Decides where each allocation lives, and where the collector may run.
//!
//! `planner` takes each `component` of the call graph after its callees. `flow` turns a function into loads, stores and
//! copies, replaying the `summary` of each callee, and `graph` solves them. `outlets` and `summarise` keep what the
//! function's callers can see, and `homes` places the rest. `litter` finds where the arena can be rewound. Functions that
//! call each other are repeated until their summaries stop growing. Then `safepoints` says where code polls for a
//! collection, unless it is only `building`, and what it must keep alive there. `polls` picks the places within a loop.
//! Under `--dev`, `swaps` says which calls none of this can see into.
//!
//! Statement order is ignored, except for scope: a store on any path counts on every path.

mod building;
mod calls;
mod component;
mod context;
mod flow;
mod graph;
mod homes;
mod litter;
mod outlets;
mod outline;
mod owning;
mod planner;
mod polls;
mod reasons;
mod safepoints;
mod summarise;
mod summary;
mod swaps;

use fence_schema::analysis::CallGraph;
use fence_schema::ast::{Ast, FuncId, Value};
use fence_schema::meter::Meter;
use fence_schema::optimisation::Optimisation;
use fence_schema::options::{Options, Place};
use fence_schema::placement::{Home, Plans};
use fence_schema::table::Table;

use self::calls::Calls;
use self::context::Mode;
use self::planner::plan;

/// What the solver has shown of a function, for the facts.
#[derive(Default)]
pub struct Proofs {
    /// The sorted stores that need no write barrier.
    pub unwatched: Vec<Value>,
    /// What opens each loop whose turn leaves nothing in the arena that is needed, and `NONE` if the function does not.
    pub rewound: Vec<Value>,
}

pub fn plans(ast: &Ast, graph: &CallGraph, options: &Options, meter: &mut Meter) -> (Plans, Table<FuncId, Proofs>) {
    let calls = meter.time("components", |_| Calls::new(ast, graph));
    let [owning, late_polls, rewinds] =
        [Optimisation::Owning, Optimisation::LatePolls, Optimisation::Rewinds].map(|own| options.uses(own));
    let for_release = Mode { dev: false, sealed: false, all_heap: false, owning, late_polls, rewinds };
    let mode = Mode { dev: options.dev, sealed: options.sealed, all_heap: options.place == Place::Heap, ..for_release };
    let (built, proofs) = meter.time("place", |meter| plan(ast, &calls, mode, meter));
    let for_findings = Mode { rewinds: false, ..for_release };
    let release = (mode != for_release)
        .then(|| meter.time("place for findings", |_| plan(ast, &calls, for_findings, &mut Meter::default()).0));
    for (name, home) in [
        ("placed static", Home::Static),
        ("placed on the stack", Home::Stack),
        ("placed in the frame arena", Home::Frame),
        ("placed on the heap", Home::Heap),
    ] {
        meter.count(name, built.uses.rows.iter().filter(|row| row.home == home).count());
    }
    (Plans { built, release }, proofs)
}
