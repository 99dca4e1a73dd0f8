//! The strongly connected components of a graph: the groups of nodes that lead to each other.

use super::groups::Groups;
use crate::table::{Id, Run, Table};

const UNSEEN: usize = usize::MAX;

pub struct Components<K> {
    /// Every node, after those that it leads to. The nodes of a component are neighbours.
    order: Vec<K>,
    runs: Vec<Run>,
    component_of: Table<K, usize>,
    on_cycle: Table<K, bool>,
}

impl<K: Id + PartialEq> Components<K> {
    /// Tarjan's algorithm, with a stack of its own because chains of calls are as long as programs.
    pub fn new(edges: &Groups<K, K>) -> Self {
        let count = edges.keys();
        let (mut order, mut runs, mut pending) = (Vec::with_capacity(count), Vec::new(), Vec::new());
        let (mut lowest, mut component_of) = (Table::filled(count, UNSEEN), Table::filled(count, UNSEEN));
        // Each step has its node, the node's place in `pending`, and how many of its edges have been followed.
        let mut path: Vec<(K, usize, usize)> = Vec::new();
        for start in (0..count).map(K::new) {
            let mut entering = Some(start).filter(|&start| lowest[start] == UNSEEN);
            loop {
                if let Some(node) = entering.take() {
                    lowest[node] = pending.len();
                    path.push((node, pending.len(), 0));
                    pending.push(node);
                }
                let Some(&mut (node, depth, ref mut followed)) = path.last_mut() else { break };
                match edges.of(node).get(*followed) {
                    Some(&next) if lowest[next] == UNSEEN => entering = Some(next),
                    Some(&next) => {
                        *followed += 1;
                        if component_of[next] == UNSEEN {
                            lowest[node] = lowest[node].min(lowest[next]);
                        }
                    }
                    None => {
                        if lowest[node] == depth {
                            pending[depth..].iter().for_each(|&member| component_of[member] = runs.len());
                            runs.push(Run::append(&mut order, pending.drain(depth..).rev()));
                        }
                        path.pop();
                    }
                }
            }
        }
        let on_cycle = |node: K| edges.of(node).iter().any(|&next| component_of[next] == component_of[node]);
        let on_cycle = component_of.ids().map(on_cycle).collect();
        Self { order, runs, component_of, on_cycle }
    }

    /// Each component comes after those that it leads to.
    pub fn iter(&self) -> impl Iterator<Item = &[K]> {
        self.runs.iter().map(|run| &self.order[run.range()])
    }

    pub fn together(&self, a: K, b: K) -> bool {
        self.component_of[a] == self.component_of[b]
    }

    pub fn on_cycle(&self, node: K) -> bool {
        self.on_cycle[node]
    }
}
