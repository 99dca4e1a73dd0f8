//! Solves which objects each reference of one function may name.
//!
//! A node stands for objects, and a variable for a set of nodes. Each field of a node is a variable too. Sets only
//! grow, so it ends. Two marks spread along fields while it runs:
//!
//! - a node that *escapes* is on the heap, where anything may change it, so its fields also hold a `Heap` node;
//! - a node that is *exposed* can be reached by the caller, perhaps under another name, so a load from it also gives a
//!   `Load` node, which stands for whatever the caller finds there.

use fence_schema::ast::{FieldId, TypeId, Value};
use fence_schema::placement::Owner;
use fence_schema::table::Table;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

fence_schema::plain_ids! {
    /// A set of nodes.
    Var;
    NodeId;
}

/// The field that holds a slice's elements, whatever their type.
pub const ELEMENT: FieldId = FieldId::NONE;
/// The field by which a view holds the slice whose storage it shares.
pub const VIEWED: FieldId = FieldId::of(u32::MAX - 1);

/// Below this many loads from a parameter, paths are no longer told apart.
const MAX_DEPTH: u8 = 5;
/// A set up to this size is searched, and a bigger one is hashed.
const SMALL_SET: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// Anything that has escaped. The owner only serves explanations.
    Heap(Owner),
    Param(u32),
    Load {
        base: NodeId,
        field: FieldId,
        ty: TypeId,
        depth: u8,
    },
    /// What a site, or one outlet of a call, makes.
    Made {
        inst: Value,
        outlet: u8,
    },
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Exposure {
    pub escapes: bool,
    pub exposed: bool,
}

pub struct Node {
    pub origin: Origin,
    pub exposure: Exposure,
    cells: SmallVec<[Cell; 2]>,
}

#[derive(Clone, Copy)]
struct Cell {
    field: FieldId,
    var: Var,
    /// The type that it is loaded as, if it is.
    loaded: TypeId,
}

#[derive(Clone, Copy)]
enum Rule {
    CopyTo(Var),
    LoadTo(Var, FieldId, TypeId),
    StoreFrom(Var, FieldId),
}

#[derive(Default)]
struct Set {
    nodes: SmallVec<[NodeId; 4]>,
    /// How many of `nodes` the rules have seen.
    settled: u32,
    has_heap: bool,
    /// Given to every member.
    exposure: Exposure,
    rules: SmallVec<[Rule; 1]>,
}

enum Task {
    Settle(Var),
    Spread(NodeId),
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Table<NodeId, Node>,
    /// Base, field and `Load` node; sorted once it is solved.
    pub load_edges: Vec<(NodeId, FieldId, NodeId)>,
    sets: Table<Var, Set>,
    tasks: Vec<Task>,
    members_of_big_sets: FxHashSet<(Var, NodeId)>,
    deep_loads: FxHashMap<(NodeId, FieldId), NodeId>,
    heaps: FxHashMap<Owner, Var>,
    steps: usize,
}

impl Graph {
    pub fn clear(&mut self) {
        self.nodes.rows.clear();
        self.load_edges.clear();
        self.sets.rows.clear();
        self.tasks.clear();
        self.members_of_big_sets = FxHashSet::default();
        self.deep_loads.clear();
        self.heaps.clear();
        self.steps = 0;
    }

    pub fn var(&mut self) -> Var {
        self.sets.push(Set::default())
    }

    /// A new node, and a variable that holds it alone.
    pub fn node(&mut self, origin: Origin) -> (NodeId, Var) {
        let (node, var) = (self.bare_node(origin), self.var());
        self.add(var, node);
        (node, var)
    }

    /// The variable that holds only what has escaped to `owner`.
    pub fn heap(&mut self, owner: Owner) -> Var {
        if let Some(&var) = self.heaps.get(&owner) {
            return var;
        }
        let (_, var) = self.node(Origin::Heap(owner));
        self.heaps.insert(owner, var);
        var
    }

    pub fn members(&self, var: Var) -> &[NodeId] {
        &self.sets[var].nodes
    }

    pub fn origin(&self, node: NodeId) -> Origin {
        self.nodes[node].origin
    }

    pub fn escapes(&self, node: NodeId) -> bool {
        self.nodes[node].exposure.escapes
    }

    pub fn copy(&mut self, to: Var, from: Var) {
        if to != from {
            self.rule(from, Rule::CopyTo(to));
        }
    }

    pub fn load(&mut self, to: Var, base: Var, field: FieldId, ty: TypeId) {
        self.rule(base, Rule::LoadTo(to, field, ty));
    }

    pub fn store(&mut self, base: Var, field: FieldId, from: Var) {
        self.rule(base, Rule::StoreFrom(from, field));
    }

    pub fn escape(&mut self, var: Var) {
        self.give_set(var, Exposure { escapes: true, exposed: false });
    }

    /// False if it takes more than `budget` steps in all.
    pub fn solve(&mut self, budget: usize) -> bool {
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Settle(var) => self.settle(var),
                Task::Spread(node) => (0..self.nodes[node].cells.len()).for_each(|cell| self.refresh(node, cell)),
            }
            if self.steps > budget {
                return false;
            }
        }
        self.load_edges.sort_unstable();
        self.load_edges.dedup();
        true
    }

    /// The answer that needs no solving: everything escapes, and every reference may be anything that has.
    pub fn collapse(&mut self) {
        let heap = self.bare_node(Origin::Heap(Owner::Unknown));
        self.tasks.clear();
        self.load_edges.clear();
        self.nodes.rows.iter_mut().for_each(|node| node.exposure.escapes = true);
        self.sets.rows.fill_with(|| Set {
            nodes: SmallVec::from_slice(&[heap]),
            settled: 1,
            has_heap: true,
            ..Set::default()
        });
    }

    fn bare_node(&mut self, origin: Origin) -> NodeId {
        let outside = matches!(origin, Origin::Param(_) | Origin::Load { .. });
        let exposure = Exposure { escapes: matches!(origin, Origin::Heap(_)), exposed: outside };
        self.nodes.push(Node { origin, exposure, cells: SmallVec::new() })
    }

    fn add(&mut self, var: Var, node: NodeId) {
        self.steps += 1;
        let set = &mut self.sets[var];
        let known = match self.nodes[node].origin {
            Origin::Heap(_) => std::mem::replace(&mut set.has_heap, true),
            _ if set.nodes[..set.nodes.len().min(SMALL_SET)].contains(&node) => true,
            _ => set.nodes.len() >= SMALL_SET && !self.members_of_big_sets.insert((var, node)),
        };
        if !known {
            if set.settled as usize == set.nodes.len() {
                self.tasks.push(Task::Settle(var));
            }
            set.nodes.push(node);
        }
    }

    fn rule(&mut self, var: Var, rule: Rule) {
        self.sets[var].rules.push(rule);
        for index in 0..self.sets[var].settled as usize {
            self.apply(rule, self.sets[var].nodes[index]);
        }
    }

    fn settle(&mut self, var: Var) {
        while let Some(&node) = self.sets[var].nodes.get(self.sets[var].settled as usize) {
            self.sets[var].settled += 1;
            self.give_node(node, self.sets[var].exposure);
            for index in 0..self.sets[var].rules.len() {
                self.apply(self.sets[var].rules[index], node);
            }
        }
    }

    fn apply(&mut self, rule: Rule, node: NodeId) {
        self.steps += 1;
        match (rule, self.origin(node)) {
            (Rule::CopyTo(to), _) | (Rule::LoadTo(to, ..), Origin::Heap(_)) => self.add(to, node),
            (Rule::StoreFrom(from, _), Origin::Heap(_)) => self.escape(from),
            (Rule::LoadTo(to, field, ty), _) => {
                let cell = self.cell(node, field, ty);
                self.copy(to, cell);
            }
            (Rule::StoreFrom(from, field), _) => {
                let cell = self.cell(node, field, TypeId::NONE);
                self.copy(cell, from);
            }
        }
    }

    fn cell(&mut self, node: NodeId, field: FieldId, loaded: TypeId) -> Var {
        let cells = &self.nodes[node].cells;
        let index = cells.iter().position(|cell| cell.field == field).unwrap_or(cells.len());
        let is_new = index == cells.len();
        if is_new {
            let var = self.var();
            self.nodes[node].cells.push(Cell { field, var, loaded: TypeId::NONE });
        }
        let cell = &mut self.nodes[node].cells[index];
        let (var, first_load) = (cell.var, cell.loaded == TypeId::NONE && loaded != TypeId::NONE);
        if first_load {
            cell.loaded = loaded;
        }
        if is_new || first_load {
            self.refresh(node, index);
        }
        var
    }

    /// Brings one field in line with the exposure of its node.
    fn refresh(&mut self, node: NodeId, cell: usize) {
        let exposure = self.nodes[node].exposure;
        let Cell { field, var, loaded } = self.nodes[node].cells[cell];
        self.give_set(var, exposure);
        if exposure.escapes {
            let heap = self.heap(Owner::Unknown);
            self.add(var, self.members(heap)[0]);
        } else if exposure.exposed && loaded != TypeId::NONE {
            let found = self.load_node(node, field, loaded);
            self.load_edges.push((node, field, found));
            self.add(var, found);
        }
    }

    /// A walk down a recursive type comes back to the node that it began at, and so stays finite.
    fn load_node(&mut self, base: NodeId, field: FieldId, ty: TypeId) -> NodeId {
        let mut root = base;
        while let Origin::Load { base: above, ty: own, .. } = self.origin(root) {
            if own == ty {
                return root;
            }
            root = above;
        }
        let depth = if let Origin::Load { depth, .. } = self.origin(base) { depth.saturating_add(1) } else { 1 };
        if let Some(&shared) = self.deep_loads.get(&(root, field)).filter(|_| depth > MAX_DEPTH) {
            return shared;
        }
        let node = self.bare_node(Origin::Load { base, field, ty, depth });
        if depth > MAX_DEPTH {
            self.deep_loads.insert((root, field), node);
        }
        node
    }

    fn give_set(&mut self, var: Var, exposure: Exposure) {
        let set = &mut self.sets[var];
        if merge(&mut set.exposure, exposure) {
            for index in 0..set.settled as usize {
                self.give_node(self.sets[var].nodes[index], exposure);
            }
        }
    }

    fn give_node(&mut self, node: NodeId, exposure: Exposure) {
        if merge(&mut self.nodes[node].exposure, exposure) {
            self.tasks.push(Task::Spread(node));
        }
    }
}

/// True if `known` grew.
fn merge(known: &mut Exposure, more: Exposure) -> bool {
    let merged = Exposure { escapes: known.escapes | more.escapes, exposed: known.exposed | more.exposed };
    std::mem::replace(known, merged) != merged
}
