//! Takes the call graph's components in order, and gathers their results into one plan.

use std::collections::BTreeSet;

use fence_schema::ast::*;
use fence_schema::meter::Meter;
use fence_schema::placement::*;
use fence_schema::table::{Id, Run};

use crate::Mode;
use crate::calls::{Calls, Target};
use crate::flow::Flow;
use crate::homes::{Placed, Solved};
use crate::outline::Outline;
use crate::reasons::{Reason, Reasons};
use crate::safepoints::{Function, Pressure, Safepoints};
use crate::summary::Summary;

/// Work is bounded so that analysis time stays near linear. Past a bound the worst is assumed, which is still sound.
const STEPS_PER_INSTRUCTION: usize = 200;
const STEPS_FOR_ANY_FUNCTION: usize = 200_000;
const LOOKS_PER_FUNCTION: usize = 12;
const LOOKS_FOR_ANY_CYCLE: usize = 64;

/// What the analysis of one function may read.
pub struct Context<'a> {
    pub ast: &'a Ast,
    pub calls: &'a Calls,
    pub mode: Mode,
    pub summaries: Vec<Summary>,
}

struct Planner<'a> {
    cx: Context<'a>,
    spanning: Vec<bool>,
    pressures: Vec<Pressure>,
    flow: Flow,
    results: Vec<(Placed, Safepoints)>,
    looks: usize,
}

pub fn plan(ast: &Ast, calls: &Calls, mode: Mode, meter: &mut Meter) -> ProgramPlan {
    let summaries = std::iter::repeat_with(Summary::default).take(calls.count()).collect();
    let mut planner = Planner {
        cx: Context { ast, calls, mode, summaries },
        spanning: calls.spanning(ast, mode.dev),
        pressures: vec![Pressure::default(); calls.count()],
        flow: Flow::default(),
        results: ast.funcs.ids().map(|_| Default::default()).collect(),
        looks: 0,
    };
    calls.components().for_each(|members| planner.component(members));
    meter.count("functions analysed", planner.looks);
    meter.count("summaries widened", planner.cx.summaries.iter().filter(|summary| summary.widened).count());
    planner.gather()
}

impl Planner<'_> {
    fn component(&mut self, members: &[Target]) {
        let calls = self.cx.calls;
        let funcs: Vec<(FuncId, Outline)> =
            members.iter().filter_map(|&member| calls.func(member)).map(|func| (func, self.outline(func))).collect();
        if calls.recursive(members[0]) {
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
            _ => calls.target(ast, body, op).is_some_and(|target| self.spanning[target]),
        })
    }

    /// Looks again at each function whose callee's summary has grown, in rounds, until none has.
    fn settle_cycle(&mut self, funcs: &[(FuncId, Outline)]) {
        let Context { ast, calls, .. } = self.cx;
        let rank: rustc_hash::FxHashMap<Target, usize> =
            funcs.iter().enumerate().map(|(rank, (func, _))| (func.index(), rank)).collect();
        let mut stale: BTreeSet<usize> = (0..funcs.len()).collect();
        let mut cursor = 0;
        for _ in 0..funcs.len() * LOOKS_PER_FUNCTION + LOOKS_FOR_ANY_CYCLE {
            let Some(&next) = stale.range(cursor..).next().or(stale.first()) else { return };
            stale.remove(&next);
            cursor = next + 1;
            let (func, outline) = &funcs[next];
            let target = calls.summarised_as(ast, *func);
            let before = self.cx.summaries[target].size();
            self.analyse(*func, outline);
            if self.cx.summaries[target].size() != before {
                stale.extend(calls.callers[target].iter().filter_map(|caller| rank.get(caller)));
            }
        }
        funcs.iter().for_each(|(func, _)| self.cx.summaries[calls.summarised_as(ast, *func)].widened = true);
        funcs.iter().for_each(|(func, outline)| self.analyse(*func, outline));
    }

    fn analyse(&mut self, func: FuncId, outline: &Outline) {
        let Context { ast, calls, mode, .. } = self.cx;
        self.looks += 1;
        self.flow.build(&self.cx, func, outline);
        let target = calls.summarised_as(ast, func);
        let shared = target != func.index() || calls.recursive(target);
        // Why something that reaches the caller goes to the heap instead, and how many outlets come before that.
        let (overflow, limit) = match () {
            _ if mode.dev && calls.replaceable(ast, target) => (Why::Dev, 0),
            _ if calls.from_c[func.index()] => (Why::Raw, 0),
            _ if self.cx.summaries[target].widened => (Why::Widened, 0),
            _ => (Why::Widened, MAX_OUTLETS),
        };
        let (reasons, outlets) = loop {
            let reasons = self.solve(func);
            let outlets = self.cx.summaries[target].assign_outlets(&self.flow, &reasons, outline, shared, limit);
            let homeless = self.flow.made.iter().zip(&outlets).filter(|(_, outlet)| outlet.is_none());
            let homeless: Vec<_> =
                homeless.filter_map(|(made, _)| Some((made.var, reasons.outlet[made.node as usize]?.1))).collect();
            if homeless.is_empty() {
                break (reasons, outlets);
            }
            homeless
                .into_iter()
                .for_each(|(var, cause)| self.flow.escape(var, Reason::new(overflow, cause, Owner::Unknown)));
        };
        self.cx.summaries[target].absorb(&self.flow, &reasons, &outlets);
        let solved = Solved { cx: &self.cx, func, outline, flow: &self.flow, reasons: &reasons, outlets: &outlets };
        self.results[func.index()].0 = solved.place();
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
    fn find_safepoints(&mut self, members: &[Target], funcs: &[(FuncId, Outline)]) {
        let calls = self.cx.calls;
        let indirect = members.iter().filter(|&&member| calls.func(member).is_none());
        let mut pressure = indirect
            .flat_map(|&member| calls.callees(member))
            .fold(Pressure::default(), |sum, &callee| sum.max(self.pressures[callee]));
        let mut assumed = Pressure::default();
        while calls.recursive(members[0]) {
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
            let (placed, _) = std::mem::take(&mut self.results[func.index()]);
            self.results[func.index()] =
                (Placed { uses: placed.uses, owning: placed.owning, ..Placed::default() }, safepoints);
        }
        members.iter().for_each(|&member| self.pressures[member] = pressure);
    }

    fn function<'f>(&'f self, func: FuncId, outline: &'f Outline) -> Function<'f> {
        Function { cx: &self.cx, func, outline, placed: &self.results[func.index()].0, pressures: &self.pressures }
    }

    fn gather(self) -> ProgramPlan {
        let Context { ast, calls, summaries, .. } = self.cx;
        let mut plan = ProgramPlan::default();
        let outlets: Vec<Run> =
            summaries.into_iter().map(|summary| Run::append(&mut plan.outlets, summary.outlets)).collect();
        plan.type_outlets = ast.types.ids().map(|ty| outlets[calls.of_type(ty)]).collect();
        for (func, (placed, safepoints)) in ast.funcs.ids().zip(self.results) {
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
                outlets: outlets[calls.summarised_as(ast, func)],
                safepoints: Run::append(&mut plan.safepoints, points),
                unwatched: Run::append(&mut plan.unwatched, safepoints.unwatched),
                owning: Run::append(&mut plan.owning, placed.owning),
                spans_frames: self.spanning[func.index()],
                recursive: calls.recursive(func.index()),
            };
            plan.funcs.push(own);
        }
        plan
    }
}
