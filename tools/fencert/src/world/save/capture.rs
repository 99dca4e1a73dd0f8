//! Copies the running world into plain data.

use fence_abi::{Slice, TypeKind};
use rustc_hash::FxHashMap;

use super::format::{Content, Game, Link, Object, SavedColumn, Snapshot};
use super::layout::{Layout, Slot};
use super::{Extent, shared};
use crate::world::registered::REGISTERED;
use crate::world::store;
use crate::{object, text};

/// The objects that some roots reach, breadth first, and where each one lives.
pub struct Graph {
    pub objects: Vec<Object>,
    pub addresses: Vec<*mut u8>,
}

struct Walk<'a> {
    layout: &'a Layout,
    graph: Graph,
    /// By address and plan, since one list can be held under two types.
    numbers: FxHashMap<(*mut u8, u32), u32>,
}

pub fn snapshot(layout: &Layout, extent: Extent) -> Snapshot {
    let mut walk = Walk::new(layout);
    let entities = store::entities();
    let columns = layout.columns.iter().map(|&(column, plan)| {
        let mut rows = Content::default();
        if let Some(plan) = plan {
            // SAFETY: a column with a plan is a component's, with a row of that type for every entity.
            (0..entities).for_each(|entity| unsafe { walk.read(column.row(entity), plan, &mut rows) });
        }
        SavedColumn { present: column.bits(), rows }
    });
    let columns = columns.collect();
    let game = (extent == Extent::Game).then(|| {
        let states = layout.states.iter().map(|&(state, plan)| {
            let mut content = Content::default();
            // SAFETY: the plan is that of the state's type.
            unsafe { walk.read(state, plan, &mut content) };
            content
        });
        Game { states: states.collect(), library: crate::library::snapshot() }
    });
    let mut graph = walk.finish();
    let globals = shared::note_origins(&mut graph, layout);
    Snapshot {
        layout: layout.description.clone(),
        entities: entities as u32,
        free: store::free_ids(),
        columns,
        registered: REGISTERED.with(|all| all.clone()),
        game,
        objects: graph.objects,
        globals,
    }
}

/// What one of the layout's module-level names reaches.
pub fn global(layout: &Layout, index: usize) -> Graph {
    let (_, address, ty) = layout.globals[index];
    let mut walk = Walk::new(layout);
    // SAFETY: the global holds a reference of that type.
    unsafe { walk.link(address.cast::<*mut u8>().read(), ty) };
    walk.finish()
}

impl<'a> Walk<'a> {
    fn new(layout: &'a Layout) -> Self {
        Self { layout, graph: Graph { objects: Vec::new(), addresses: Vec::new() }, numbers: Default::default() }
    }

    /// Reads each object that has been numbered, which numbers more.
    fn finish(mut self) -> Graph {
        let mut next = 0;
        while let Some(&address) = self.graph.addresses.get(next) {
            let ty = self.graph.objects[next].ty;
            let plan = self.layout.plan(ty);
            let mut content = Content::default();
            // SAFETY: `link` numbered the object with the plan of its type.
            let count = unsafe {
                let (first, count) = match plan.ty.kind {
                    TypeKind::String => (address, text::bytes(address).len()),
                    TypeKind::Slice => {
                        let Slice { data, len, .. } = address.cast::<Slice>().read();
                        (data, len as usize)
                    }
                    _ => (address, 1),
                };
                (0..count).for_each(|index| self.read(first.add(index * plan.stride), ty, &mut content));
                count
            };
            self.graph.objects[next] = Object { ty, count: count as u32, content, origin: None };
            next += 1;
        }
        self.graph
    }

    /// # Safety
    /// `base` is a record, variant or element that the plan `ty` describes.
    unsafe fn read(&mut self, base: *mut u8, ty: u32, to: &mut Content) {
        for &slot in &self.layout.plan(ty).slots {
            // SAFETY: the caller's promise.
            unsafe {
                match slot {
                    Slot::Number { offset, size, .. } => {
                        to.numbers.extend_from_slice(std::slice::from_raw_parts(base.add(offset), size))
                    }
                    Slot::Link { offset, ty } => {
                        to.links.push(self.link(base.add(offset).cast::<*mut u8>().read(), ty))
                    }
                }
            }
        }
    }

    /// Raw memory that unsafe code passed off as a record is saved as null.
    ///
    /// # Safety
    /// `address` came from a slot of type `slot`.
    unsafe fn link(&mut self, address: *mut u8, slot: u32) -> Link {
        let layout = self.layout;
        if address.is_null() {
            return Link::Null;
        }
        let kind = layout.plan(slot).ty.kind;
        if matches!(kind, TypeKind::String | TypeKind::Slice) {
            return self.object(address, slot);
        }
        if let Some((column, entity)) = store::locate(address) {
            let column = layout.columns.iter().position(|&known| known == (column, Some(slot)));
            let column = column.filter(|_| entity < store::entities());
            return column.map_or(Link::Null, |column| Link::Row { column: column as u32, entity: entity as u32 });
        }
        if kind == TypeKind::State
            && let Some(state) = layout.states.iter().position(|&known| known == (address, slot))
        {
            return Link::State(state as u32);
        }
        // SAFETY: the caller's promise.
        let own = unsafe { object::type_of(address) };
        own.and_then(|own| layout.plan_in(slot, own)).map_or(Link::Null, |ty| self.object(address, ty))
    }

    fn object(&mut self, address: *mut u8, ty: u32) -> Link {
        let Graph { objects, addresses } = &mut self.graph;
        Link::Object(*self.numbers.entry((address, ty)).or_insert_with(|| {
            objects.push(Object { ty, ..Default::default() });
            addresses.push(address);
            addresses.len() as u32 - 1
        }))
    }
}
