//! What each instruction allocates, where a call of a `library` function allocates all that the function does.

use fence_schema::analysis::{Cover, Groups};
use fence_schema::ast::{Ast, Effect, FuncId, Op, Role, ShapeKind, TypeId, Value};
use fence_schema::frames::Made;
use fence_schema::placement::{Home, Plan, UseId};
use fence_schema::table::Id;

use crate::graph::Graph;
use crate::raw;

#[derive(Clone, Copy)]
pub struct Allocation {
    pub made: Made,
    /// Whether it gives a `falloc` in frame code.
    pub counts: bool,
    pub cover: Cover,
    /// The outermost use that stands for it; none for raw memory, and for growth that the plan does not place.
    pub used: UseId,
}

pub struct Library<'a> {
    ast: &'a Ast,
    graph: &'a Graph,
    plan: &'a Plan,
    /// For each `library` function, one of each sort of allocation that a call of it makes.
    summaries: Vec<Vec<Allocation>>,
}

impl<'a> Library<'a> {
    pub fn new(ast: &'a Ast, graph: &'a Graph, plan: &'a Plan) -> Self {
        let mut library = Self { ast, graph, plan, summaries: vec![Vec::new(); ast.funcs.len()] };
        let mut queued: Vec<bool> = ast.funcs.iter().map(|(id, func)| func.library && !only_stops(ast, id)).collect();
        let mut pending: Vec<FuncId> = ast.funcs.ids().filter(|func| queued[func.index()]).collect();
        let calls =
            pending.iter().flat_map(|&func| graph.edges.of(func.index()).iter().map(move |edge| (edge.to, func)));
        let callers = Groups::new(graph.edges.keys(), &calls.collect::<Vec<_>>());
        while let Some(func) = pending.pop() {
            queued[func.index()] = false;
            if library.summarise(func) {
                let callers = callers.of(func.index()).iter();
                pending.extend(callers.filter(|caller| !std::mem::replace(&mut queued[caller.index()], true)));
            }
        }
        library
    }

    /// Visits each instruction of the function that allocates, with what it allocates.
    pub fn each_site(&self, func: FuncId, mut visit: impl FnMut(Value, &[Allocation])) {
        let mut uses = self.plan.funcs[func].uses.ids::<UseId>().peekable();
        let mut made = Vec::new();
        for (at, inst) in self.ast.bodies[func].code.iter() {
            let inner = if let Op::Call(callee, _) = inst.op { &self.summaries[callee.index()][..] } else { &[] };
            let own = makes(self.ast, inst.op, inst.ty);
            if own.is_none() && inner.is_empty() {
                continue;
            }
            while uses.next_if(|&id| self.plan.uses[id].inst < at).is_some() {}
            let first = uses.peek().copied().filter(|&id| self.plan.uses[id].inst == at).unwrap_or(UseId::NONE);
            let cover = self.graph.cover(func, at);
            made.extend(own.map(|(made, counts)| Allocation { made, counts, cover, used: first }));
            made.extend(inner.iter().map(|&inner| {
                let used = match inner.used.some().map(|id| self.plan.uses[id].home) {
                    Some(Home::Caller(outlet)) => UseId::new(first.index() + usize::from(outlet)),
                    _ => inner.used,
                };
                Allocation { used, cover: cover.max(inner.cover), ..inner }
            }));
            visit(at, &made);
            made.clear();
        }
    }

    /// Adds to the function's summary, and says whether it grew.
    fn summarise(&mut self, func: FuncId) -> bool {
        let mut summary = self.summaries[func.index()].clone();
        let closed = self.ast.funcs[func].role == Role::Closed;
        let sort = |one: &Allocation| {
            let used = one.used.some().map(|id| &self.plan.uses[id]);
            (one.made, one.counts, one.cover, used.map(|used| (used.home, used.keep)))
        };
        self.each_site(func, |_, made| {
            // What the library keeps quiet about is no business of its caller's.
            for one in made.iter().filter(|one| one.cover != Cover::Quiet) {
                let one = Allocation { cover: if closed { Cover::Declared } else { one.cover }, ..*one };
                if summary.iter().all(|other| sort(other) != sort(&one)) {
                    summary.push(one);
                }
            }
        });
        std::mem::replace(&mut self.summaries[func.index()], summary).len() < self.summaries[func.index()].len()
    }
}

/// Whether the function ends the run, so that what it makes is only for the message.
fn only_stops(ast: &Ast, func: FuncId) -> bool {
    let mut ops = ast.bodies[func].code.rows.iter().rev().map(|inst| inst.op).filter(|&op| op != Op::Unreachable);
    matches!(ops.next(), Some(Op::CallNative(native, _)) if ast.natives[native].effect == Effect::Stops)
        && !ops.any(|op| matches!(op, Op::Return(_)))
}

/// What the instruction itself allocates, and whether that gives a `falloc`.
#[inline]
fn makes(ast: &Ast, op: Op, ty: TypeId) -> Option<(Made, bool)> {
    Some(match op {
        Op::New(shape, _) => match ast.shapes[shape].kind {
            ShapeKind::Value => return None,
            ShapeKind::Closure(_) => (Made::Closure, !ast.is_constant(shape)),
            _ => (Made::New(shape), !ast.is_constant(shape)),
        },
        Op::Keep(_) => (Made::Copy, false),
        Op::List(_) | Op::View(..) => (Made::List, true),
        Op::Zeros(_) => (Made::Zeros(ast.element(ty)?), true),
        Op::Push { quiet, .. } => (Made::Grow, !quiet),
        Op::Text { lone, .. } => (Made::Text, !lone),
        Op::Substring(..) => (Made::Text, false),
        Op::CallNative(native, _) if ast.natives[native].allocates => (Made::Text, true),
        _ if raw::is_taken_by(ast, op) => (Made::Bytes, true),
        _ => return None,
    })
}
