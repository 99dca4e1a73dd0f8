//! Plans the call graph's components in waves, each on all threads, and gathers their results into one plan.

use fence_schema::analysis::Callee;
use fence_schema::ast::*;
use fence_schema::meter::Meter;
use fence_schema::placement::*;
use fence_schema::table::{Id, Run, Table};
use rayon::prelude::*;

use super::Proofs;
use super::calls::Calls;
use super::component::{self, FuncResult, Planned};
use super::context::{Known, Mode};
use super::flow::Flow;

/// Fewer components than this are not worth handing to another thread.
const COMPONENTS_A_TASK: usize = 16;

pub fn plan(ast: &Ast, calls: &Calls, mode: Mode, meter: &mut Meter) -> (ProgramPlan, Table<FuncId, Proofs>) {
    let mut known = Known::new(ast, calls, mode);
    let mut results: Table<FuncId, FuncResult> = ast.funcs.ids().map(|_| FuncResult::default()).collect();
    for wave in waves(calls) {
        let tasks = wave.par_iter().with_min_len(COMPONENTS_A_TASK);
        let planned: Vec<Planned> =
            tasks.map_init(Flow::default, |flow, nodes| component::plan(&known, nodes, flow)).collect();
        for (nodes, Planned { summaries, pressure, funcs, looks }) in wave.iter().zip(planned) {
            summaries.into_iter().for_each(|(target, summary)| known.summaries[target] = summary);
            nodes.iter().for_each(|&node| known.pressures[node] = pressure);
            funcs.into_iter().for_each(|(func, result)| results[func] = result);
            meter.count("functions analysed", looks);
        }
    }
    meter.count("summaries widened", known.summaries.rows.iter().filter(|summary| summary.widened).count());
    gather(known, results)
}

/// A component's wave is after those of its callees. The closures of one type add to one summary, so they take turns.
fn waves<'a>(calls: &'a Calls) -> Vec<Vec<&'a [Callee]>> {
    let graph = calls.graph;
    let mut waves: Vec<Vec<_>> = Vec::new();
    // For each node, the first wave that has all that is known of it so far.
    let mut ready = Table::<Callee, usize>::filled(graph.count(), 0);
    for nodes in calls.components.iter() {
        let written = || calls.funcs_among(nodes).map(|func| graph.called_as(func)).chain(nodes.iter().copied());
        let read = nodes.iter().flat_map(|&node| graph.callees.of(node)).copied();
        let wave = read.chain(written()).map(|node| ready[node]).max().unwrap_or(0);
        written().for_each(|node| ready[node] = wave + 1);
        waves.resize_with(waves.len().max(wave + 1), Vec::new);
        waves[wave].push(nodes);
    }
    waves
}

fn gather(known: Known, results: Table<FuncId, FuncResult>) -> (ProgramPlan, Table<FuncId, Proofs>) {
    let Known { ast, calls, summaries, spanning, swaps, .. } = known;
    let (mut plan, mut proofs) = (ProgramPlan::default(), Table::default());
    let outlets: Table<Callee, Run> =
        summaries.rows.into_iter().map(|summary| Run::append(&mut plan.outlets, summary.outlets)).collect();
    plan.type_outlets = ast.types.ids().map(|ty| outlets[calls.graph.of_type(ty)]).collect();
    for (func, FuncResult { uses, owning, rewound, safepoints }) in ast.funcs.ids().zip(results.rows) {
        let (first_use, first_root) = (plan.uses.len(), plan.roots.len());
        let uses = uses.into_iter().map(|mut own| {
            if let Why::HeldBy { holder, .. } = &mut own.why {
                *holder = UseId::new(first_use + holder.index());
            }
            own
        });
        let points = safepoints.points.into_iter().map(|point| Safepoint {
            roots: Run::new(first_root + point.roots.range().start, point.roots.count()),
            ..point
        });
        plan.roots.extend(safepoints.roots);
        let own = FuncPlan {
            uses: Run::append(&mut plan.uses.rows, uses),
            outlets: outlets[calls.graph.called_as(func)],
            safepoints: Run::append(&mut plan.safepoints, points),
            owning: Run::append(&mut plan.owning, owning),
            spans_frames: spanning[func.into()],
            recursive: calls.components.on_cycle(func.into()),
            has_cell: swaps.has_cell(ast, func),
            uses_cells: swaps.uses_cells(func),
        };
        plan.funcs.push(own);
        proofs.push(Proofs { unwatched: safepoints.unwatched, rewound });
    }
    (plan, proofs)
}
