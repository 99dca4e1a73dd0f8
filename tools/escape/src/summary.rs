//! What a function does to references, as far as its callers can see.
//!
//! A summary only grows. Its parts are named by how they are reached, so a second look at a recursive function, or at
//! another closure of the same type, lands on the same parts.

use std::hash::BuildHasherDefault;

use fence_schema::ast::{FieldId, ShapeId, Span, TypeId};
use fence_schema::placement::{Outlet, Owner, Why};
use rustc_hash::FxHasher;

use crate::flow::Flow;
use crate::graph::{Kind, NodeId};
use crate::outline::Outline;
use crate::reasons::{Reason, Reasons};

type IndexSet<T> = indexmap::IndexSet<T, BuildHasherDefault<FxHasher>>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, BuildHasherDefault<FxHasher>>;

/// Every caller replays a summary, so one bigger than this is given up.
const MAX_ENTRIES: usize = 600;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Heap(Owner),
    Param(u32),
    Load { base: usize, field: FieldId },
    Outlet(u8),
}

/// Numbers are indexes of `parts`.
#[derive(Default)]
pub struct Summary {
    pub outlets: Vec<Outlet>,
    pub parts: IndexSet<Part>,
    pub loads: IndexMap<(usize, FieldId, usize), TypeId>,
    pub stores: IndexMap<(usize, FieldId, usize), Span>,
    /// Keyed by part and by whether it is really kept.
    pub escapes: IndexMap<(usize, bool), Reason>,
    pub returns: IndexSet<usize>,
    /// Callers assume the worst: the arguments, the outlets and the result all escape.
    pub widened: bool,
}

impl Summary {
    /// Rises whenever the summary changes.
    pub fn size(&self) -> usize {
        let entries =
            self.outlets.len() + self.loads.len() + self.stores.len() + self.escapes.len() + self.returns.len();
        if self.widened { usize::MAX } else { entries }
    }

    /// Gives an outlet to each use that reaches the caller, and none to those past `limit`.
    ///
    /// Each gets its own where that is possible. Uses of one type share where there are too many, and where the summary
    /// is `shared` between several analyses.
    pub fn assign_outlets(
        &mut self,
        flow: &Flow,
        reasons: &Reasons,
        outline: &Outline,
        shared: bool,
        limit: usize,
    ) -> Vec<Option<u8>> {
        let leaves = |node: NodeId| reasons.outlet[node as usize].is_some();
        let by_type = shared || flow.made.iter().filter(|made| leaves(made.node)).count() > limit;
        if !shared {
            self.outlets.clear();
        }
        let assign = flow.made.iter().map(|made| {
            if !leaves(made.node) {
                return None;
            }
            let known = self.outlets.iter().position(|outlet| by_type && outlet.ty == made.what.ty);
            let index = known.unwrap_or(self.outlets.len());
            if known.is_none() && index < limit {
                let once = !by_type && outline.positions[made.inst].turn.some().is_none();
                let shape = if by_type { ShapeId::NONE } else { made.what.shape };
                self.outlets.push(Outlet { ty: made.what.ty, shape, lendable: once && made.what.lendable });
            }
            (index < limit).then_some(index as u8)
        });
        assign.collect()
    }

    /// Adds what one solved function does. `outlets` is from `assign_outlets`, and leaves no use without one.
    pub fn absorb(&mut self, flow: &Flow, reasons: &Reasons, outlets: &[Option<u8>]) {
        if self.widened {
            return;
        }
        let graph = &flow.graph;
        let mut naming =
            Naming { flow, reasons, outlets, parts: &mut self.parts, named: vec![None; graph.nodes.len()] };
        let outside = |node: NodeId| matches!(graph.kind(node), Kind::Param(_) | Kind::Load { .. });
        for &node in flow.returns.iter().flat_map(|&(var, _)| graph.members(var)) {
            self.returns.insert(naming.value(node));
        }
        for edge in reasons.edges.iter().filter(|edge| !graph.escapes(edge.from)) {
            if outside(edge.from) || reasons.outlet[edge.from as usize].is_some() {
                self.stores.entry((naming.part(edge.from), edge.field, naming.value(edge.to))).or_insert(edge.cause.at);
            }
        }
        // What is loaded from something that escapes needs no word of its own, unless only it is really kept.
        let kept = |node: NodeId| reasons.escape[node as usize].map(|reason| reason.kept);
        let params = (0..graph.nodes.len() as NodeId).filter(|&node| matches!(graph.kind(node), Kind::Param(_)));
        let loaded = graph.load_edges.iter().filter(|load| kept(load.0) < kept(load.2)).map(|load| load.2);
        for node in params.chain(loaded) {
            if let Some(mut reason) = reasons.escape[node as usize] {
                if let Why::HeldBy { field, .. } = reason.why {
                    reason.why = Why::Stored(field);
                }
                self.escapes.entry((naming.part(node), reason.kept)).or_insert(reason);
            }
        }
        // Only the loads that lead to something named matter, and each names its base in turn.
        let mut unused = graph.load_edges.clone();
        loop {
            let before = unused.len();
            unused.retain(|&(base, field, found)| {
                let (Some(part), Kind::Load { ty, .. }) = (naming.named[found as usize], graph.kind(found)) else {
                    return true;
                };
                self.loads.entry((naming.part(base), field, part)).or_insert(ty);
                false
            });
            if unused.len() == before {
                break;
            }
        }
        self.widened = self.size() > MAX_ENTRIES;
    }
}

struct Naming<'a> {
    flow: &'a Flow,
    reasons: &'a Reasons,
    outlets: &'a [Option<u8>],
    parts: &'a mut IndexSet<Part>,
    named: Vec<Option<usize>>,
}

impl Naming<'_> {
    /// The part for a node that is stored or returned. Once it has escaped, which one it was no longer matters.
    fn value(&mut self, node: NodeId) -> usize {
        match self.reasons.escape[node as usize] {
            Some(reason) => self.parts.insert_full(Part::Heap(reason.owner)).0,
            None => self.part(node),
        }
    }

    fn part(&mut self, node: NodeId) -> usize {
        if let Some(part) = self.named[node as usize] {
            return part;
        }
        let outlet = self.reasons.made[node as usize].and_then(|made| self.outlets[made]);
        let part = match self.flow.graph.kind(node) {
            Kind::Param(index) => Part::Param(index),
            Kind::Load { base, field, .. } => Part::Load { base: self.part(base), field },
            Kind::Heap(owner) => Part::Heap(owner),
            Kind::Made { .. } => outlet.map_or(Part::Heap(Owner::Unknown), Part::Outlet),
        };
        let part = self.parts.insert_full(part).0;
        self.named[node as usize] = Some(part);
        part
    }
}
