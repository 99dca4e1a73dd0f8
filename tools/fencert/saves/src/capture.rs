//! Writes the running world as a saved game. Objects are numbered breadth first, so nothing recurses.

use std::hash::BuildHasher;

use fencert_library as library;
use fencert_system::lent::table;
use fencert_world::registered::{REGISTERED, Registered};
use fencert_world::store;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::format::{self, Extent, Game, Head, ROW, STATE, SavedColumn, SavedProperty};
use super::layout::{Layout, Target};
use super::shared;

/// The objects that some roots reach. It takes about 20 bytes for each, since a world may have millions.
pub struct Walk<'a> {
    layout: &'a Layout,
    /// By number: where each object lives, and the plan of the slot that led to it.
    pub addresses: Vec<*mut u8>,
    pub slots: Vec<u32>,
    /// Numbers, by address.
    numbers: HashTable<u32>,
    bytes: Vec<u8>,
}

/// None if the world is too big for the format.
pub fn file(layout: &Layout, extent: Extent) -> Option<Vec<u8>> {
    let (mut walk, entities) = (Walk::new(layout), store::entities());
    walk.bytes.resize(format::DATA_START, 0);
    let mut columns = Vec::new();
    for own in &layout.columns {
        if let Some(plan) = own.plan {
            // SAFETY: a column with a plan is a component's, with a row of that type for every entity.
            (0..entities).for_each(|entity| unsafe { walk.write_fields(own.column.row(entity), plan) });
        }
        let (name, parts) = (own.column.name().into(), own.parts.clone());
        columns.push(SavedColumn { name, ty: own.plan, parts, present: own.column.bits() });
    }
    let game = (extent == Extent::Game).then(|| {
        // SAFETY: the plan is that of the state's type.
        layout.states.iter().for_each(|&(state, plan)| unsafe { walk.write_fields(state, plan) });
        Game { states: layout.states.iter().map(|&(_, plan)| plan).collect(), library: library::snapshot() }
    });
    walk.write_objects();
    let (roots, origins) = shared::origins(&walk, layout);
    let head = Head {
        types: layout.plans[..layout.saved_plans]
            .iter()
            .map(|plan| &plan.described)
            .chain(&layout.library)
            .cloned()
            .collect(),
        numberings: layout.numberings.clone(),
        entities: entities as u32,
        free: store::free_ids(),
        columns,
        lists_parts: true,
        registered: REGISTERED.with(|all| all.iter().cloned().map(saved_property).collect()),
        game,
        roots,
        origins,
    };
    format::seal(walk.bytes, &head)
}

fn saved_property(Registered { name, width, present, values }: Registered) -> SavedProperty {
    SavedProperty { name, width, present, values }
}

impl<'a> Walk<'a> {
    fn new(layout: &'a Layout) -> Self {
        Self { layout, addresses: Vec::new(), slots: Vec::new(), numbers: HashTable::new(), bytes: Vec::new() }
    }

    /// # Safety
    /// `address` came from a slot whose type has the plan `slot`.
    pub unsafe fn from(layout: &'a Layout, address: *mut u8, slot: u32) -> Self {
        let mut walk = Self::new(layout);
        // SAFETY: the caller's promise.
        unsafe { walk.link(address, slot) };
        walk.write_objects();
        Self { bytes: Vec::new(), ..walk }
    }

    /// One list can be held under two types, and is then two objects.
    pub fn number_of(&self, address: *mut u8, slot: u32) -> Option<u32> {
        let is_it = |&number: &u32| self.addresses[number as usize] == address && self.slots[number as usize] == slot;
        self.numbers.find(FxBuildHasher.hash_one(address), is_it).copied()
    }

    fn write_words(&mut self, words: &[u32]) {
        words.iter().for_each(|word| self.bytes.extend(word.to_le_bytes()));
    }

    /// Writes each object that has been numbered, which numbers more.
    fn write_objects(&mut self) {
        let mut next = 0;
        while let Some(&address) = self.addresses.get(next) {
            // SAFETY: `link` numbered the object with the plan of its slot.
            match unsafe { self.layout.target(address, self.slots[next]) } {
                Target::Row { column, entity } => self.write_words(&[ROW, column, entity]),
                Target::State(plan) => self.write_words(&[STATE, plan]),
                // SAFETY: the plan is that of the object's type.
                Target::Object(plan) => unsafe { self.write_object(address, plan) },
                Target::Null => unreachable!("null has no number"),
            }
            next += 1;
        }
    }

    /// # Safety
    /// The object is of the type that the plan `ty` describes.
    unsafe fn write_object(&mut self, address: *mut u8, ty: u32) {
        let plan = self.layout.plan(ty);
        // SAFETY: the caller's promise.
        unsafe {
            let (first, count) = plan.elements(address);
            self.write_words(&[ty, count as u32][..1 + usize::from(plan.described.has_length())]);
            match plan.described.has_length() && plan.slots[0].link.is_none() {
                true => self.bytes.extend_from_slice(table(first, count * plan.stride)),
                false => (0..count).for_each(|index| self.write_fields(first.add(index * plan.stride), ty)),
            }
        }
    }

    /// # Safety
    /// `base` is a record, variant or element that the plan `ty` describes.
    unsafe fn write_fields(&mut self, base: *mut u8, ty: u32) {
        for slot in &self.layout.plan(ty).slots {
            // SAFETY: the caller's promise.
            unsafe {
                let field = base.add(slot.offset);
                match slot.link {
                    Some(link) => {
                        let place = self.link(field.cast::<*mut u8>().read(), link);
                        self.write_words(&[place]);
                    }
                    None => self.bytes.extend_from_slice(table(field, slot.size)),
                }
            }
        }
    }

    /// The object's place, counting from 1, or 0 for null.
    ///
    /// # Safety
    /// `address` came from a slot whose type has the plan `slot`.
    unsafe fn link(&mut self, address: *mut u8, slot: u32) -> u32 {
        if let Some(number) = self.number_of(address, slot) {
            return number + 1;
        }
        // SAFETY: the caller's promise.
        if unsafe { self.layout.target(address, slot) } == Target::Null {
            return 0;
        }
        let Self { addresses, slots, numbers, .. } = self;
        let hash = |&number: &u32| FxBuildHasher.hash_one(addresses[number as usize]);
        numbers.insert_unique(FxBuildHasher.hash_one(address), addresses.len() as u32, hash);
        addresses.push(address);
        slots.push(slot);
        addresses.len() as u32
    }
}
