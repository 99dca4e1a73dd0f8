//! Takes the call graph's components in order, and gathers their results into one plan.

use std::collections::BTreeSet;

use fence_schema::analysis::Callee;
use fence_schema::ast::*;
use fence_schema::meter::Meter;
use fence_schema::placement::*;
use fence_schema::table::{Id, Run, Table};

use super::calls::Calls;
use super::context::{Context, Mode};
use super::flow::Flow;
use super::homes::{Placed, Solved};
use super::outline::Outline;
use super::reasons::Reasons;
use super::safepoints::{Function, Pressure, Safepoints};
use super::summarise;
use super::summary::{Reason, Summary};

/// Work is bounded so that analysis time stays near linear. Past a bound the worst is assumed, which is still sound.
const STEPS_PER_INSTRUCTION: usize = 200;
const STEPS_FOR_ANY_FUNCTION: usize = 200_000;
const LOOKS_PER_FUNCTION: usize = 12;
const LOOKS_FOR_ANY_CYCLE: usize = 64;

struct Planner<'a> {
    cx: Context<'a>,
    spanning: Table<Callee, bool>,
    pressures: Table<Callee, Pressure>,
    flow: Flow,
    results: Table<FuncId, (Placed, Safepoints)>,
    looks: usize,
}

pub fn plan(ast: &Ast, calls: &Calls, mode: Mode, meter: &mut Meter) -> (ProgramPlan, Table<FuncId, Vec<Value>>) {
    let summaries = std::iter::repeat_with(Summary::default).take(calls.graph.count()).collect();
    let mut planner = Planner {
        cx: Context { ast, calls, mode, summaries },
        spanning: calls.spanning(ast, mode.dev),
        pressures: Table::filled(calls.graph.count(), Pressure::default()),
        flow: Flow::default(),
        results: ast.funcs.ids().map(|_| Default::default()).collect(),
        looks: 0,
    };
    calls.components.iter().for_each(|members| planner.component(members));
    meter.count("functions analysed", planner.looks);
    meter.count("summaries widened", planner.cx.summaries.rows.iter().filter(|summary| summary.widened).count());
    planner.gather()
}

impl Planner<'_> {
    fn component(&mut self, members: &[Callee]) {
        let calls = self.cx.calls;
        let funcs: Vec<(FuncId, Outline)> = members
            .iter()
            .filter_map(|&member| calls.graph.func(member))
            .map(|func| (func, self.outline(func)))
            .collect();
        if calls.components.on_cycle(members[0]) {
            self.settle_cycle(&funcs);
        } else {
            funcs.iter().for_each(|(func, outline)| self.analyse(*func, outline));
        }
        self.find_safepoints(members, &funcs);
    }

    fn outline(&self, func: FuncId) -> Outline {
        let Context { ast, calls, .. } = self.cx;
        let body = &ast.bodies[func];
        Outline::new(body, |op| match op {
            Op::CallNative(native, _) if ast.natives[native].effect == Effect::Marks => true,
            _ => calls.graph.callee(body, op).is_some_and(|target| self.spanning[target]),
        })
    }

    /// Looks again at each function whose callee's summary has grown, in rounds, until none has.
    fn settle_cycle(&mut self, funcs: &[(FuncId, Outline)]) {
        let calls = self.cx.calls;
        let rank: rustc_hash::FxHashMap<Callee, usize> =
            funcs.iter().enumerate().map(|(rank, (func, _))| (Callee::from(*func), rank)).collect();
        let mut stale: BTreeSet<usize> = (0..funcs.len()).collect();
        let mut cursor = 0;
        for _ in 0..funcs.len() * LOOKS_PER_FUNCTION + LOOKS_FOR_ANY_CYCLE {
            let Some(&next) = stale.range(cursor..).next().or(stale.first()) else { return };
            stale.remove(&next);
            cursor = next + 1;
            let (func, outline) = &funcs[next];
            let target = calls.graph.called_as(*func);
            let before = self.cx.summaries[target].size();
            self.analyse(*func, outline);
            if self.cx.summaries[target].size() != before {
                stale.extend(calls.graph.callers.of(target).iter().filter_map(|caller| rank.get(caller)));
            }
        }
        funcs.iter().for_each(|(func, _)| self.cx.summaries[calls.graph.called_as(*func)].widened = true);
        funcs.iter().for_each(|(func, outline)| self.analyse(*func, outline));
    }

    fn analyse(&mut self, func: FuncId, outline: &Outline) {
        let Context { ast, calls, mode, .. } = self.cx;
        self.looks += 1;
        self.flow.build(&self.cx, func, outline);
        let target = calls.graph.called_as(func);
        let shared = target != func.into() || calls.components.on_cycle(target);
        // Why something that reaches the caller goes to the heap instead, and how many outlets come before that.
        let (overflow, limit) = match () {
            _ if mode.dev && calls.replaceable(ast, target) => (Why::Dev, 0),
            _ if calls.graph.from_c[func] => (Why::Raw, 0),
            _ if self.cx.summaries[target].widened => (Why::Widened, 0),
            _ => (Why::Widened, MAX_OUTLETS),
        };
        let (reasons, outlets) = loop {
            let reasons = self.solve(func);
            let outlets =
                summarise::assign_outlets(&mut self.cx.summaries[target], &self.flow, &reasons, outline, shared, limit);
            let homeless = self.flow.made.rows.iter().zip(&outlets.rows).filter(|(_, outlet)| outlet.is_none());
            let homeless: Vec<_> =
                homeless.filter_map(|(made, _)| Some((made.var, reasons.outlet[made.node]?.1))).collect();
            if homeless.is_empty() {
                break (reasons, outlets);
            }
            homeless
                .into_iter()
                .for_each(|(var, cause)| self.flow.escape(var, Reason::new(overflow, cause, Owner::Unknown)));
        };
        summarise::absorb(&mut self.cx.summaries[target], &self.flow, &reasons, &outlets);
        let solved = Solved { cx: &self.cx, func, outline, flow: &self.flow, reasons: &reasons, outlets: &outlets };
        self.results[func].0 = solved.place();
    }

    fn solve(&mut self, func: FuncId) -> Reasons {
        let budget = STEPS_FOR_ANY_FUNCTION + STEPS_PER_INSTRUCTION * self.cx.ast.bodies[func].code.len();
        let solved = self.flow.graph.solve(budget).then(|| Reasons::new(&self.flow, budget));
        solved.flatten().unwrap_or_else(|| {
            self.flow.graph.collapse();
            Reasons::widened(&self.flow, self.cx.ast.funcs[func].span)
        })
    }

    /// The members of a cycle share one pressure, which starts as none and rises until it holds for all of them.
    fn find_safepoints(&mut self, members: &[Callee], funcs: &[(FuncId, Outline)]) {
        let calls = self.cx.calls;
        let indirect = members.iter().filter(|&&member| calls.graph.func(member).is_none());
        let mut pressure = indirect
            .flat_map(|&member| calls.graph.callees.of(member))
            .fold(Pressure::default(), |sum, &callee| sum.max(self.pressures[callee]));
        let mut assumed = Pressure::default();
        while calls.components.on_cycle(members[0]) {
            for (func, outline) in funcs {
                pressure = pressure.max(self.function(*func, outline).points().1);
            }
            let found = Pressure { allocations: pressure.allocations.min(1), ..pressure };
            if std::mem::replace(&mut assumed, found) == found {
                break;
            }
            members.iter().for_each(|&member| self.pressures[member] = found);
        }
        for (func, outline) in funcs {
            let function = self.function(*func, outline);
            let (points, own) = function.points();
            pressure = pressure.max(own);
            let safepoints = function.finish(points);
            let (placed, _) = std::mem::take(&mut self.results[*func]);
            self.results[*func] =
                (Placed { uses: placed.uses, owning: placed.owning, ..Placed::default() }, safepoints);
        }
        members.iter().for_each(|&member| self.pressures[member] = pressure);
    }

    fn function<'f>(&'f self, func: FuncId, outline: &'f Outline) -> Function<'f> {
        Function { cx: &self.cx, func, outline, placed: &self.results[func].0, pressures: &self.pressures }
    }

    fn gather(self) -> (ProgramPlan, Table<FuncId, Vec<Value>>) {
        let Context { ast, calls, summaries, .. } = self.cx;
        let (mut plan, mut unwatched) = (ProgramPlan::default(), Table::default());
        let outlets: Table<Callee, Run> =
            summaries.rows.into_iter().map(|summary| Run::append(&mut plan.outlets, summary.outlets)).collect();
        plan.type_outlets = ast.types.ids().map(|ty| outlets[calls.graph.of_type(ty)]).collect();
        for (func, (placed, safepoints)) in ast.funcs.ids().zip(self.results.rows) {
            let (first_use, first_root) = (plan.uses.len(), plan.roots.len());
            let uses = placed.uses.into_iter().map(|mut own| {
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
                owning: Run::append(&mut plan.owning, placed.owning),
                spans_frames: self.spanning[func.into()],
                recursive: calls.components.on_cycle(func.into()),
            };
            plan.funcs.push(own);
            unwatched.push(safepoints.unwatched);
        }
        (plan, unwatched)
    }
}
