//! Plans one component of the call graph: a function, or a group of functions that call each other.

use std::collections::BTreeSet;

use fence_schema::analysis::Callee;
use fence_schema::ast::*;
use fence_schema::placement::*;
use rustc_hash::FxHashMap;

use super::context::{Context, Known};
use super::flow::Flow;
use super::homes::{Placed, Solved};
use super::outlets::Outflow;
use super::outline::Outline;
use super::reasons::Reasons;
use super::safepoints::{Function, Safepoints};
use super::summarise;
use super::summary::{Pressure, Reason, Summary};

/// Work is bounded so that analysis time stays near linear. Past a bound the worst is assumed, which is still sound.
const STEPS_PER_INSTRUCTION: usize = 200;
const STEPS_FOR_ANY_FUNCTION: usize = 200_000;
const LOOKS_PER_FUNCTION: usize = 12;
const LOOKS_FOR_ANY_CYCLE: usize = 64;

/// What a component adds to the plan.
pub struct Planned {
    pub summaries: FxHashMap<Callee, Summary>,
    /// That of each member.
    pub pressure: Pressure,
    pub funcs: Vec<(FuncId, FuncResult)>,
    /// How many times a function was analysed.
    pub looks: usize,
}

#[derive(Default)]
pub struct FuncResult {
    pub uses: Vec<Use>,
    pub owning: Vec<LocalId>,
    pub rewound: Vec<Value>,
    pub safepoints: Safepoints,
}

struct Member {
    func: FuncId,
    outline: Outline,
    placed: Placed,
}

struct Analysis<'a> {
    cx: Context<'a>,
    flow: &'a mut Flow,
    looks: usize,
}

/// `flow` is only room to work in.
pub fn plan(known: &Known, nodes: &[Callee], flow: &mut Flow) -> Planned {
    let calls = known.calls;
    let member = |func: FuncId| Member { func, outline: outline(known, func), placed: Placed::default() };
    let mut members: Vec<Member> = calls.funcs_among(nodes).map(member).collect();
    let mut analysis = Analysis { cx: Context::new(known), flow, looks: 0 };
    if calls.components.on_cycle(nodes[0]) {
        analysis.settle_cycle(&mut members);
    } else {
        members.iter_mut().for_each(|member| analysis.analyse(member));
    }
    let Analysis { cx, looks, .. } = analysis;
    let (pressure, funcs) = find_safepoints(&cx, nodes, members);
    Planned { summaries: cx.grown, pressure, funcs, looks }
}

fn outline(Known { ast, calls, spanning, swaps, .. }: &Known, func: FuncId) -> Outline {
    let body = &ast.bodies[func];
    Outline::new(body, |op| match op {
        Op::CallNative(native, _) if ast.natives[native].effect == Effect::Marks => true,
        _ => calls.graph.callee(body, op).is_some_and(|target| spanning[target] || swaps.may_change(func, target)),
    })
}

impl Analysis<'_> {
    /// Looks again at each function whose callee's summary has grown, in rounds, until none has.
    fn settle_cycle(&mut self, members: &mut [Member]) {
        let graph = self.cx.calls.graph;
        let rank: FxHashMap<Callee, usize> =
            members.iter().enumerate().map(|(rank, member)| (Callee::from(member.func), rank)).collect();
        let mut stale: BTreeSet<usize> = (0..members.len()).collect();
        let mut cursor = 0;
        for _ in 0..members.len() * LOOKS_PER_FUNCTION + LOOKS_FOR_ANY_CYCLE {
            let Some(&next) = stale.range(cursor..).next().or(stale.first()) else { return };
            stale.remove(&next);
            cursor = next + 1;
            let target = graph.called_as(members[next].func);
            let before = self.cx.summary(target).progress();
            self.analyse(&mut members[next]);
            if self.cx.summary(target).progress() != before {
                stale.extend(graph.callers.of(target).iter().filter_map(|caller| rank.get(caller)));
            }
        }
        members.iter().for_each(|member| self.cx.grow(graph.called_as(member.func)).widened = true);
        members.iter_mut().for_each(|member| self.analyse(member));
    }

    fn analyse(&mut self, &mut Member { func, ref outline, ref mut placed }: &mut Member) {
        let Context { ast, calls, known, .. } = self.cx;
        self.looks += 1;
        self.flow.build(&self.cx, func, outline);
        let target = calls.graph.called_as(func);
        let shared = target != func.into() || calls.components.on_cycle(target);
        // Why something that reaches the caller goes to the heap instead, and how many outlets come before that.
        let (overflow, limit) = match () {
            _ if known.swaps.is_opaque(target) => (Why::Dev, 0),
            _ if calls.graph.from_c[func] => (Why::Raw, 0),
            _ if self.cx.summary(target).widened => (Why::Widened, 0),
            _ => (Why::Widened, MAX_OUTLETS),
        };
        let (reasons, outlets) = loop {
            let reasons = self.solve(func);
            let outflow = Outflow { ast, body: &ast.bodies[func], outline, flow: self.flow, reasons: &reasons };
            let outlets = outflow.assign(self.cx.grow(target), shared, limit);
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
        summarise::absorb(self.cx.grow(target), self.flow, &reasons, &outlets);
        *placed = Solved { cx: &self.cx, func, outline, flow: self.flow, reasons: &reasons, outlets: &outlets }.place();
        let summary = self.cx.grow(target);
        summary.litter = summary.litter.max(placed.litter);
    }

    fn solve(&mut self, func: FuncId) -> Reasons {
        let budget = STEPS_FOR_ANY_FUNCTION + STEPS_PER_INSTRUCTION * self.cx.ast.bodies[func].code.len();
        let solved = self.flow.graph.solve(budget).then(|| Reasons::new(self.flow, budget));
        solved.flatten().unwrap_or_else(|| {
            self.flow.graph.collapse();
            Reasons::widened(self.flow, self.cx.ast.funcs[func].span)
        })
    }
}

impl Member {
    fn with<'a>(&'a self, cx: &'a Context, assumed: Pressure) -> Function<'a> {
        Function { cx, func: self.func, outline: &self.outline, placed: &self.placed, assumed }
    }
}

/// The members of a cycle share one pressure, which starts as none and rises until it holds for all of them.
fn find_safepoints(cx: &Context, nodes: &[Callee], members: Vec<Member>) -> (Pressure, Vec<(FuncId, FuncResult)>) {
    let calls = cx.calls;
    let indirect = nodes.iter().filter(|&&node| calls.graph.func(node).is_none());
    let mut pressure = indirect
        .flat_map(|&node| calls.graph.callees.of(node))
        .fold(Pressure::default(), |sum, &callee| sum.max(cx.known.pressures[callee]));
    let mut assumed = Pressure::default();
    while calls.components.on_cycle(nodes[0]) {
        pressure = members.iter().fold(pressure, |sum, member| sum.max(member.with(cx, assumed).points().1));
        let found = Pressure { allocations: pressure.allocations.min(1), ..pressure };
        if std::mem::replace(&mut assumed, found) == found {
            break;
        }
    }
    let results = members.into_iter().map(|member| {
        let function = member.with(cx, assumed);
        let (points, own) = function.points();
        pressure = pressure.max(own);
        let safepoints = function.finish(points);
        let Placed { uses, owning, rewound, .. } = member.placed;
        (member.func, FuncResult { uses, owning, rewound, safepoints })
    });
    let results = results.collect();
    (pressure, results)
}
