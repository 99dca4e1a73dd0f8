//! One graph of what each function can cause to run.
//!
//! Its first nodes are the functions, and the rest are the places that hold function values. A function leads to those
//! that it calls, to the closures that it makes, and to each field or global of function values that it reads. A call
//! through a value needs no edge: some frame code made or read that value. So a helper that calls its argument does
//! not make frame code of what `Start` hands it.

use fence_schema::analysis::{Cover, Groups, Nesting, named_func};
use fence_schema::ast::{Ast, FuncId, Op, Type, Value};
use fence_schema::table::Id;
use rustc_hash::FxHashSet;

use crate::messages;
use crate::values::{Holder, Values};

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: usize,
    pub cover: Cover,
    /// None for an edge from a holder.
    pub inst: Value,
}

pub struct Graph {
    pub edges: Groups<Edge>,
    pub values: Values,
    /// For each function, the instructions at which its cover changes.
    covers: Groups<(Value, Cover)>,
    /// The text that only a stop is given, which is quiet wherever it is made.
    messages: FxHashSet<(FuncId, Value)>,
    /// Functions that a `Reach` names. Something else calls them on the frame's behalf.
    pub deferred: Vec<bool>,
}

impl Graph {
    pub fn new(ast: &Ast) -> Self {
        let mut values = Values::new(ast, |ty| matches!(ty, Type::Func { .. }));
        let (mut edges, mut covers) = (Vec::new(), Vec::new());
        let mut deferred = vec![false; ast.funcs.len()];
        for (func, body) in ast.bodies.iter() {
            let (nesting, mut cover) = (Nesting::new(&body.code.rows), Cover::Plain);
            values.enter(ast, func);
            for (at, inst) in body.code.iter() {
                if std::mem::replace(&mut cover, nesting[at].cover) != cover {
                    covers.push((func.index(), (at, cover)));
                }
                let mut named = named_func(ast, inst.op);
                if let Op::Reach(callee) = inst.op {
                    (deferred[callee.index()], named) = (true, Some(callee));
                }
                let led_to = named.map(FuncId::index).into_iter().chain(values.follow(ast, func, at));
                edges.extend(led_to.map(|to| (func.index(), Edge { to, cover, inst: at })));
            }
        }
        let flows = values.flows.drain(..);
        edges.extend(flows.map(|(holder, to)| (holder, Edge { to, cover: Cover::Plain, inst: Value::NONE })));
        let (edges, covers) = (Groups::new(values.nodes(), &edges), Groups::new(ast.funcs.len(), &covers));
        Self { edges, values, covers, messages: messages::only_for_stops(ast), deferred }
    }

    pub fn cover(&self, func: FuncId, inst: Value) -> Cover {
        let changes = self.covers.of(func.index());
        let region = changes[..changes.partition_point(|&(at, _)| at <= inst)].last();
        let least = if self.messages.contains(&(func, inst)) { Cover::Quiet } else { Cover::Plain };
        region.map_or(least, |&(_, cover)| cover.max(least))
    }

    pub fn func(&self, node: usize) -> Option<FuncId> {
        (node < self.deferred.len()).then(|| FuncId::new(node))
    }

    /// The node that a call goes to: its function, or the holder of the value that it calls.
    pub fn callee(&self, ast: &Ast, func: FuncId, inst: Value) -> Option<usize> {
        let body = &ast.bodies[func];
        match body.code[inst].op {
            Op::Call(callee, _) => Some(callee.index()),
            Op::CallValue(args) => self.values.find(Holder::Value(func, body.values(args)[0])),
            _ => None,
        }
    }

    /// Visits the functions that `node` is or may hold, going through only the nodes that `enter` lets in.
    pub fn each_held(&self, node: usize, mut enter: impl FnMut(usize) -> bool, mut visit: impl FnMut(FuncId)) {
        let (mut next, mut pending) = (Some(node), Vec::new());
        while let Some(node) = next {
            match self.func(node) {
                _ if !enter(node) => {}
                Some(func) => visit(func),
                None => pending.extend(self.edges.of(node).iter().map(|edge| edge.to)),
            }
            next = pending.pop();
        }
    }
}
