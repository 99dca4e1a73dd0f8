//! Adds what a solved function does to its summary.

use fence_schema::placement::{Owner, Why};
use fence_schema::table::{Id, Table};

use super::flow::{Flow, MadeId};
use super::graph::{NodeId, Origin};
use super::reasons::Reasons;
use super::summary::{IndexSet, Seen, SeenId, Summary};

/// Every caller replays a summary, so one bigger than this is given up.
const MAX_ENTRIES: usize = 600;

/// Adds what one solved function does. `outlets` is from `Outflow::assign`, and leaves no use without one.
pub fn absorb(summary: &mut Summary, flow: &Flow, reasons: &Reasons, outlets: &Table<MadeId, Option<u8>>) {
    if summary.widened {
        return;
    }
    let graph = &flow.graph;
    let mut naming =
        Naming { flow, reasons, outlets, seen: &mut summary.seen, named: Table::filled(graph.nodes.len(), None) };
    let outside = |node: NodeId| matches!(graph.origin(node), Origin::Param(_) | Origin::Load { .. });
    for &node in flow.returns.iter().flat_map(|&(var, _)| graph.members(var)) {
        summary.returns.insert(naming.value(node));
    }
    for edge in reasons.edges.iter().filter(|edge| !graph.escapes(edge.from)) {
        if outside(edge.from) || reasons.outlet[edge.from].is_some() {
            summary.stores.entry((naming.name(edge.from), edge.field, naming.value(edge.to))).or_insert(edge.cause.at);
        }
    }
    for &node in flow.grown.iter().flat_map(|&(list, _)| graph.members(list)).filter(|&&node| !graph.escapes(node)) {
        summary.grows.extend((outside(node) || reasons.outlet[node].is_some()).then(|| naming.name(node)));
    }
    // What is loaded from something that escapes needs no word of its own, unless only it is really kept.
    let kept = |node: NodeId| reasons.escape[node].map(|reason| reason.kept);
    let params = graph.nodes.ids().filter(|&node| matches!(graph.origin(node), Origin::Param(_)));
    let loaded = graph.load_edges.iter().filter(|load| kept(load.0) < kept(load.2)).map(|load| load.2);
    for node in params.chain(loaded) {
        if let Some(mut reason) = reasons.escape[node] {
            if let Why::HeldBy { field, .. } = reason.why {
                reason.why = Why::Stored(field);
            }
            summary.escapes.entry((naming.name(node), reason.kept)).or_insert(reason);
        }
    }
    // Only the loads that lead to something named matter, and each names its base in turn.
    let mut unused = graph.load_edges.clone();
    loop {
        let before = unused.len();
        unused.retain(|&(base, field, found)| {
            let (Some(seen), Origin::Load { ty, .. }) = (naming.named[found], graph.origin(found)) else {
                return true;
            };
            summary.loads.entry((naming.name(base), field, seen)).or_insert(ty);
            false
        });
        if unused.len() == before {
            break;
        }
    }
    summary.widened = summary.size() > MAX_ENTRIES;
}

struct Naming<'a> {
    flow: &'a Flow,
    reasons: &'a Reasons,
    outlets: &'a Table<MadeId, Option<u8>>,
    seen: &'a mut IndexSet<Seen>,
    named: Table<NodeId, Option<SeenId>>,
}

impl Naming<'_> {
    /// The name for a node that is stored or returned. Once it has escaped, which one it was no longer matters.
    fn value(&mut self, node: NodeId) -> SeenId {
        match self.reasons.escape[node] {
            Some(reason) => SeenId::new(self.seen.insert_full(Seen::Heap(reason.owner)).0),
            None => self.name(node),
        }
    }

    fn name(&mut self, node: NodeId) -> SeenId {
        if let Some(seen) = self.named[node] {
            return seen;
        }
        let outlet = self.reasons.made[node].and_then(|made| self.outlets[made]);
        let seen = match self.flow.graph.origin(node) {
            Origin::Param(index) => Seen::Param(index),
            Origin::Load { base, field, .. } => Seen::Load { base: self.name(base), field },
            Origin::Heap(owner) => Seen::Heap(owner),
            Origin::Made { .. } => outlet.map_or(Seen::Heap(Owner::Unknown), Seen::Outlet),
        };
        let seen = SeenId::new(self.seen.insert_full(seen).0);
        self.named[node] = Some(seen);
        seen
    }
}
