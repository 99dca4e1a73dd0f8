//! The frame roots, and which code is frame code, declared, or neither.

use std::collections::VecDeque;

use fence_schema::analysis::Cover;
use fence_schema::ast::{Ast, Effect, FuncId, Native, Op, Role, Value};
use fence_schema::frames::{Asks, Reach};
use fence_schema::table::Id;

use crate::graph::Graph;
use crate::values::Holder;

/// Shortest chains from some starting functions. A `hidden` function adds nothing to a chain's length.
pub struct Search {
    /// For each node that was reached, the function and instruction before it; none for a start.
    links: Vec<Option<(FuncId, Value)>>,
}

impl Search {
    /// Follows the edges that are covered by no more than `most`. Only `Cover::Declared` enters a closed function.
    pub fn new(ast: &Ast, graph: &Graph, starts: &[FuncId], most: Cover) -> Self {
        let mut links = vec![None; graph.edges.keys()];
        // The cost is a node's own, so the first edge to meet it is on a shortest chain.
        let mut meet = |queue: &mut VecDeque<_>, node: usize, link: (FuncId, Value)| {
            let func = graph.func(node).map(|func| &ast.funcs[func]);
            if links[node].is_some() || (most != Cover::Declared && func.is_some_and(|f| f.role == Role::Closed)) {
                return;
            }
            links[node] = Some(link);
            if func.is_none_or(|func| func.hidden) {
                queue.push_front((node, link))
            } else {
                queue.push_back((node, link))
            }
        };
        let mut queue = VecDeque::new();
        starts.iter().for_each(|start| meet(&mut queue, start.index(), (FuncId::NONE, Value::NONE)));
        while let Some((node, link)) = queue.pop_front() {
            for edge in graph.edges.of(node).iter().filter(|edge| edge.cover <= most) {
                meet(&mut queue, edge.to, graph.func(node).map_or(link, |func| (func, edge.inst)));
            }
        }
        Self { links }
    }

    pub fn has(&self, func: FuncId) -> bool {
        self.links[func.index()].is_some()
    }

    pub fn caller(&self, func: FuncId) -> Option<FuncId> {
        self.links[func.index()]?.0.some()
    }
}

/// The program, and what reaches each of its functions.
pub struct Code<'a> {
    pub ast: &'a Ast,
    pub graph: &'a Graph,
    pub roots: Vec<FuncId>,
    pub frame: Search,
    /// From `main`, the exports and the roots, one for each [`Cover`].
    whole: [Search; 3],
}

impl<'a> Code<'a> {
    pub fn new(ast: &'a Ast, graph: &'a Graph) -> Self {
        let roots = roots(ast, graph);
        let exports = ast.funcs.ids().filter(|&func| ast.funcs[func].export.some().is_some());
        let starts: Vec<FuncId> = [ast.main].into_iter().chain(exports).chain(roots.iter().copied()).collect();
        let whole = [Cover::Plain, Cover::Quiet, Cover::Declared].map(|most| Search::new(ast, graph, &starts, most));
        Self { ast, graph, frame: Search::new(ast, graph, &roots, Cover::Plain), roots, whole }
    }

    pub fn in_frame(&self, func: FuncId) -> bool {
        self.frame.has(func)
    }

    pub fn reach(&self, func: FuncId) -> Reach {
        match self.frame.links[func.index()] {
            None => Reach::Outside,
            Some((FuncId::NONE, _)) => Reach::Root,
            Some((caller, inst)) => Reach::From { caller, at: self.ast.bodies[caller].code[inst].span },
        }
    }

    /// Whether frame code starts here, so that the function's callers need not be frame code.
    pub fn starts_frame_code(&self, func: FuncId) -> bool {
        self.in_frame(func) && (self.frame.caller(func).is_none() || self.graph.deferred[func.index()])
    }

    /// The cover that the instruction has whenever it runs: its own, or that of every way to its function.
    pub fn cover(&self, func: FuncId, inst: Value) -> Cover {
        let inherited = match self.whole.each_ref().map(|search| search.has(func)) {
            [false, true, _] => Cover::Quiet,
            [false, false, true] => Cover::Declared,
            _ => Cover::Plain,
        };
        inherited.max(self.graph.cover(func, inst))
    }

    /// The built-in loop ends frames too, so only the user's own calls count, in code that can run.
    pub fn asks(&self) -> Asks {
        let (ast, mut asks) = (self.ast, Asks::default());
        for (_, body) in ast.bodies.iter().filter(|&(func, _)| self.whole[Cover::Declared as usize].has(func)) {
            for inst in body.code.rows.iter() {
                if let Op::CallNative(native, _) = inst.op
                    && !ast.files[inst.span.file()].prelude
                {
                    let Native { symbol, effect, .. } = ast.natives[native];
                    asks.figures |= ["fence_mem_kept", "fence_mem_bad_frames"].contains(&ast.name(symbol));
                    asks.protocol |= asks.figures || effect == Effect::Marks;
                }
            }
        }
        asks
    }
}

/// Handlers and listeners, and the functions that can be in a `tick` or `@frame` field.
fn roots(ast: &Ast, graph: &Graph) -> Vec<FuncId> {
    let mut roots: Vec<FuncId> = ast.funcs.ids().filter(|&func| ast.funcs[func].role == Role::Root).collect();
    let mut seen = vec![false; graph.edges.keys()];
    let fields = ast.fields.ids().filter(|&field| ast.fields[field].frame);
    for node in fields.filter_map(|field| graph.values.find(Holder::Field(field))) {
        graph.each_held(node, |node| !std::mem::replace(&mut seen[node], true), |func| roots.push(func));
    }
    roots
}
