//! One graph of what each function can cause to run.
//!
//! Its first nodes are the functions, and the rest are the places that hold function values. A function leads to those
//! that it calls, to the closures that it makes, and to each field or global of function values that it reads. A call
//! through a value needs no edge: some frame code made or read that value. So a helper that calls its argument does
//! not make frame code of what `Start` hands it.

use fence_schema::ast::{Ast, FuncId, Op, Region, ShapeKind, Type, Value};
use fence_schema::table::Id;
use rustc_hash::FxHashSet;

use crate::groups::Groups;
use crate::messages;
use crate::values::{Holder, Values};

/// The strongest of the regions around an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    Plain,
    Quiet,
    Declared,
}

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
        let (mut edges, mut covers, mut open) = (Vec::new(), Vec::new(), Vec::new());
        let mut deferred = vec![false; ast.funcs.len()];
        for (func, body) in ast.bodies.iter() {
            let mut cover = Cover::Plain;
            values.enter(ast, func);
            for (at, inst) in body.code.iter() {
                let before = cover;
                if inst.op.opens() {
                    open.push(cover);
                }
                let mut lead = |to: usize| edges.push((func.index(), Edge { to, cover: before, inst: at }));
                match inst.op {
                    Op::Block(Region::Quiet) => cover = cover.max(Cover::Quiet),
                    Op::Block(Region::Declared) => cover = Cover::Declared,
                    Op::End => cover = open.pop().unwrap_or(Cover::Plain),
                    Op::Call(callee, _) | Op::Callback(callee) => lead(callee.index()),
                    Op::Reach(callee) => {
                        deferred[callee.index()] = true;
                        lead(callee.index());
                    }
                    Op::New(shape, _) => {
                        if let ShapeKind::Closure(callee) = ast.shapes[shape].kind {
                            lead(callee.index());
                        }
                    }
                    _ => {}
                }
                if let Some(named) = values.follow(ast, func, at) {
                    lead(named);
                }
                if cover != before {
                    covers.push((func.index(), (at, cover)));
                }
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
