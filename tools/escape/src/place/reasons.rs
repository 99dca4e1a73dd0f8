//! After solving: the stores between nodes, and the shortest chain of them that makes each node escape or reach the
//! caller. The solver carries none of this.

use std::collections::VecDeque;

use fence_schema::ast::{FieldId, Span, Value};
use fence_schema::placement::{Owner, UseId, Why};
use fence_schema::table::{Id, Table, rows_at};

use super::flow::{Flow, MadeId};
use super::graph::{ELEMENT, NodeId, Origin, VIEWED};
use super::summary::{Cause, Reason};

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: NodeId,
    pub field: FieldId,
    pub to: NodeId,
    pub cause: Cause,
}

impl Edge {
    /// The field as users know it.
    pub fn shown_field(&self) -> FieldId {
        if self.field == VIEWED { ELEMENT } else { self.field }
    }
}

/// A solved function. Each table but `edges` has a row for each node.
#[derive(Default)]
pub struct Reasons {
    /// Sorted by the node that holds.
    pub edges: Vec<Edge>,
    /// For a node that is made here.
    pub made: Table<NodeId, Option<MadeId>>,
    pub escape: Table<NodeId, Option<Reason>>,
    /// For a node made here that does not escape: how it reaches the caller.
    pub outlet: Table<NodeId, Option<(Why, Cause)>>,
}

impl Reasons {
    /// None if there are more than `budget` edges.
    pub fn new(flow: &Flow, budget: usize) -> Option<Self> {
        let (graph, count) = (&flow.graph, flow.graph.nodes.len());
        let mut edges = Vec::new();
        for store in &flow.stores {
            let (bases, values) = (graph.members(store.base), graph.members(store.from));
            if edges.len() + bases.len() * values.len() > budget {
                return None;
            }
            for &from in bases {
                edges.extend(values.iter().map(|&to| Edge { from, field: store.field, to, cause: store.cause }));
            }
        }
        edges.sort_by_key(|edge| edge.from);
        let mut reasons = Self {
            edges,
            made: Table::filled(count, None),
            escape: Table::filled(count, None),
            outlet: Table::filled(count, None),
        };
        flow.made.iter().for_each(|(index, made)| reasons.made[made.node] = Some(index));
        reasons.explain_escapes(flow, true);
        reasons.explain_escapes(flow, false);
        reasons.find_outlets(flow);
        Some(reasons)
    }

    /// The reasons in a collapsed graph.
    pub fn widened(flow: &Flow, at: Span) -> Self {
        let count = flow.graph.nodes.len();
        let reason = Reason::new(Why::Widened, Cause { at, via: Value::NONE }, Owner::Unknown);
        Self {
            edges: Vec::new(),
            made: Table::filled(count, None),
            escape: Table::filled(count, Some(reason)),
            outlet: Table::filled(count, None),
        }
    }

    pub fn held_by(&self, node: NodeId) -> &[Edge] {
        rows_at(&self.edges, node, |edge| edge.from)
    }

    /// `HeldBy` if the edge leaves a use of this function.
    pub fn held(&self, edge: &Edge) -> Option<Why> {
        self.made[edge.from].map(|index| Why::HeldBy { holder: UseId::new(index.index()), field: edge.shown_field() })
    }

    /// Real keeping is explained first, so that it is never hidden by a reason that keeps nothing.
    fn explain_escapes(&mut self, flow: &Flow, kept: bool) {
        let graph = &flow.graph;
        let mut queue = VecDeque::new();
        let heaps = graph.nodes.iter().filter_map(|(node, row)| match row.origin {
            Origin::Heap(owner) => Some((node, Reason::new(Why::Widened, Cause::default(), owner))),
            _ => None,
        });
        queue.extend(heaps);
        // A store explains more than the end of a frame, which comes to almost every variable of a main loop.
        let (late, early): (Vec<_>, Vec<_>) =
            flow.escapes.iter().partition(|(_, reason)| reason.why == Why::SpansFrames);
        for seeds in [early, late] {
            for (var, reason) in seeds.into_iter().filter(|(_, reason)| reason.kept == kept) {
                queue.extend(graph.members(var).iter().map(|&node| (node, reason)));
            }
            while let Some((node, reason)) = queue.pop_front() {
                if self.escape[node].is_some() {
                    continue;
                }
                self.escape[node] = Some(reason);
                queue.extend(self.held_by(node).iter().map(|edge| {
                    let why = self.held(edge).unwrap_or(Why::Stored(edge.shown_field()));
                    (edge.to, Reason { why, cause: edge.cause, ..reason })
                }));
                queue.extend(rows_at(&graph.load_edges, node, |load| load.0).iter().map(|load| (load.2, reason)));
            }
        }
    }

    fn find_outlets(&mut self, flow: &Flow) {
        let graph = &flow.graph;
        let mut queue = VecDeque::new();
        for &(var, cause) in &flow.returns {
            queue.extend(graph.members(var).iter().map(|&node| (node, Why::Returned, cause)));
        }
        let into_parameters = self.edges.iter().filter(|edge| self.made[edge.from].is_none());
        queue.extend(into_parameters.map(|edge| (edge.to, Why::StoredInParameter(edge.shown_field()), edge.cause)));
        while let Some((node, why, cause)) = queue.pop_front() {
            if self.made[node].is_some() && !graph.escapes(node) && self.outlet[node].is_none() {
                self.outlet[node] = Some((why, cause));
                queue
                    .extend(self.held_by(node).iter().filter_map(|edge| Some((edge.to, self.held(edge)?, edge.cause))));
            }
        }
    }
}
