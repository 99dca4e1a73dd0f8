//! Decides where each allocation lives, and where the collector may run.
//!
//! Invariant: no reference is used after the storage it names is gone.
//!
//! Functions are taken callees first (`calls`). `flow` turns one into loads, stores and copies, replaying the summary
//! of each callee, and `graph` solves them. What the function's callers can see becomes its own `summary`; `homes`
//! places the rest. Functions that call each other are repeated until their summaries stop growing. Then `safepoints`
//! says where code polls for a collection, unless it is only `building`, and what it must keep alive there.
//!
//! Statement order is ignored, except for scope: a store on any path counts on every path.

mod building;
mod calls;
mod flow;
mod graph;
mod homes;
mod outline;
mod owning;
mod planner;
mod reasons;
mod safepoints;
mod summary;

use fence_schema::ast::Ast;
use fence_schema::meter::Meter;
use fence_schema::options::{Options, Place};
use fence_schema::placement::{Home, Plans};

use calls::Calls;
use planner::plan;

/// What the build options change in the analysis.
#[derive(Clone, Copy, Default, PartialEq)]
struct Mode {
    /// Any function of the user's may be replaced by one that keeps its arguments, allocates and ends a frame.
    dev: bool,
    all_heap: bool,
}

pub fn place(ast: &Ast, options: &Options, meter: &mut Meter) -> Plans {
    let calls = meter.time("call graph", |_| Calls::new(ast));
    let mode = Mode { dev: options.dev, all_heap: options.place == Place::Heap };
    let built = meter.time("place", |meter| plan(ast, &calls, mode, meter));
    let release = (mode != Mode::default())
        .then(|| meter.time("place for findings", |_| plan(ast, &calls, Mode::default(), &mut Meter::default())));
    for (name, home) in [
        ("placed static", Home::Static),
        ("placed on the stack", Home::Stack),
        ("placed in the frame arena", Home::Frame),
        ("placed on the heap", Home::Heap),
    ] {
        meter.count(name, built.uses.rows.iter().filter(|row| row.home == home).count());
    }
    Plans { built, release }
}
