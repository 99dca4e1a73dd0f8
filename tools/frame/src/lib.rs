//! Finds the frame roots, what they reach, and what that code allocates and keeps.
//!
//! Invariant: a finding names a line of the user's, and no build flag changes it.
//!
//! `graph` joins functions by their calls and by the function values that they name, and `reach` searches it.
//! `contexts` carries each caller's choice of home down to the sites, `library` moves what the prelude allocates to
//! the line that called it, and `sites` turns both into rows and findings. Each is linear in the program, and none
//! builds a string. `growth` finds what only ever grows, and `callers` readies the run-time reports.
//!
//! Statement order is ignored: a call on any path counts on every path.

mod callers;
mod contexts;
mod graph;
mod growth;
mod handles;
mod library;
mod messages;
mod raw;
mod reach;
mod sinks;
mod sites;
mod stores;
mod values;

use std::path::Path;

use fence_schema::ast::Ast;
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_schema::frames::{FindingKind, FrameReport, Frames, Store, What};
use fence_schema::meter::Meter;
use fence_schema::placement::Placements;
use fence_schema::stage::write_atomically;

use crate::graph::Graph;
use crate::reach::Code;
use crate::sites::{Order, Sites};

pub fn analyse(ast: &Ast, placements: &Placements, meter: &mut Meter) -> FrameReport {
    let graph = meter.time("graph", |_| Graph::new(ast));
    let code = meter.time("reach", |_| Code::new(ast, &graph));
    let (built, release) = meter.time("contexts", |_| {
        (Sites::new(&code, &placements.built), placements.release.as_ref().map(|plan| Sites::new(&code, plan)))
    });
    let report = meter.time("findings", |_| {
        let order = Order::new(ast);
        let mut findings = release.as_ref().unwrap_or(&built).findings();
        findings.extend(handles::findings(ast, &graph));
        let release_plan = placements.release.as_ref().unwrap_or(&placements.built);
        let (growths, limits) = growth::analyse(&code, release_plan);
        findings.extend(growths);
        FrameReport {
            calls: callers::calls(ast, release_plan),
            limits,
            asks: code.asks(),
            reach: ast.funcs.ids().map(|func| code.reach(func)).collect(),
            sites: built.rows(&order),
            steps: built.contexts.steps(),
            findings: order.distinct(findings),
        }
    });
    meter.count("frame functions", ast.funcs.ids().filter(|&func| code.in_frame(func)).count());
    meter.count("site contexts", report.sites.len());
    meter.count("findings", report.findings.len());
    report
}

/// What `--arena-strict` does: each `fkeep` is an error at its allocation.
pub fn refuse_keeps(ast: &Ast, report: &FrameReport) -> Result<(), Vec<Diagnostic>> {
    let errors = in_place(report, |frames| {
        let keeps = frames.of_kind(FindingKind::Keep).iter().filter_map(|finding| {
            let What::Keep(made, store) = finding.what else { return None };
            let message = format!("this {} outlives its frame ({})", made.noun(ast), frames.chain_text(ast, finding));
            Some(match store {
                Store::At(store) => {
                    Diagnostic::error(ast.locate(finding.span), format!("{message}: stored at {}", ast.place(store)))
                        .label(ast.locate(store), "it is stored here")
                }
                Store::Unknown => Diagnostic::error(ast.locate(finding.span), message),
            })
        });
        let help = "wrap it in `keep(..)` or mark it `@alloc_ok(\"why\")` if that is meant, or reuse one made at load";
        keeps.map(|error| error.help(help)).collect::<Vec<_>>()
    });
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// Writes the findings' raw lines and totals, for `LUDIC_DEPS`.
pub fn write_lines(ast: &Ast, report: &FrameReport, path: &Path) -> Result<(), Vec<Diagnostic>> {
    in_place(report, |frames| write_atomically(path, |out| frames.write_lines(ast, out))).map_err(|error| {
        let file = Location::whole(path.display().to_string());
        vec![Diagnostic::error(file, format!("cannot write the findings to the file in LUDIC_DEPS: {error}"))]
    })
}

/// Lends the report in the form that later stages read, which is the one that can be put into words.
fn in_place<T>(report: &FrameReport, read: impl FnOnce(&Frames) -> T) -> T {
    let bytes = rkyv::to_bytes::<rkyv::rancor::Panic>(report).expect("a failure panics instead");
    read(rkyv::access::<Frames, rkyv::rancor::Panic>(&bytes).expect("a failure panics instead"))
}
