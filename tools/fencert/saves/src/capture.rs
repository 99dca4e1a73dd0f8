//! Writes the running world as a saved game. Objects are numbered breadth first, so nothing recurses.

use std::hash::BuildHasher;

use fencert_library as library;
use fencert_system::lent::{self, table};
use fencert_world::registered::{REGISTERED, Registered};
use fencert_world::store;
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::format::{self, Extent, Form, Game, Head, ROW, STATE, SavedColumn, SavedProperty};
use super::layout::{Layout, Slot, Target};
use super::shared;

/// The objects that some roots reach. It takes about 20 bytes for each, since a world may have millions.
pub struct Walk<'a> {
    layout: &'a Layout,
    /// By number: where each object lives, and the plan of the slot that led to it.
    pub addresses: Vec<*mut u8>,
    pub slots: Vec<u32>,
    /// Numbers, by [`Identity`].
    numbers: HashTable<u32>,
    /// Those of long strings by address too, so that each is read once.
    long_texts: FxHashMap<*mut u8, u32>,
    /// Builds differ in which equal strings share an address, so only a walk for version 1 goes by that.
    joins_texts: bool,
    bytes: Vec<u8>,
}

const LONG_TEXT_BYTES: usize = 256;

/// What makes two references one object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity<'a> {
    /// One list can be held under two types, and is then two objects.
    Address(*mut u8, u32),
    Text(&'a [u8]),
}

/// None if the world is too big for the format.
pub fn file(layout: &Layout, extent: Extent) -> Option<Vec<u8>> {
    let (mut walk, entities) = (Walk::new(layout, true), store::entities());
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
        is_after_version_1: true,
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

/// The sign of the NaN that arithmetic makes differs by target and by build, so a save has only one.
fn replace<const SIZE: usize>(numbers: &mut [u8], negative_nan: [u8; SIZE], nan: [u8; SIZE]) {
    numbers.as_chunks_mut().0.iter_mut().filter(|number| **number == negative_nan).for_each(|number| *number = nan);
}

impl<'a> Walk<'a> {
    fn new(layout: &'a Layout, joins_texts: bool) -> Self {
        let (addresses, slots, numbers, long_texts, bytes) = Default::default();
        Self { layout, addresses, slots, numbers, long_texts, joins_texts, bytes }
    }

    /// # Safety
    /// `address` came from a slot whose type has the plan `slot`.
    pub unsafe fn from(layout: &'a Layout, address: *mut u8, slot: u32, joins_texts: bool) -> Self {
        let mut walk = Self::new(layout, joins_texts);
        // SAFETY: the caller's promise.
        unsafe { walk.link(address, slot) };
        walk.write_objects();
        Self { bytes: Vec::new(), ..walk }
    }

    /// None for a string, since it does not matter which of two equal ones is used.
    pub fn number_of(&self, address: *mut u8, slot: u32) -> Option<u32> {
        self.find(Identity::Address(address, slot))
    }

    fn find(&self, wanted: Identity) -> Option<u32> {
        self.numbers.find(FxBuildHasher.hash_one(wanted), |&number| self.identity_of(number) == wanted).copied()
    }

    fn identity_of(&self, number: u32) -> Identity<'a> {
        // SAFETY: `link` numbered the object with the plan of its slot.
        unsafe { self.identity(self.addresses[number as usize], self.slots[number as usize]) }
    }

    /// # Safety
    /// `address` is not null, and came from a slot whose type has the plan `slot`.
    unsafe fn identity(&self, address: *mut u8, slot: u32) -> Identity<'a> {
        match self.joins_texts && self.layout.plan(slot).described.form == Form::String {
            // SAFETY: the caller's promise, and nothing is collected during a walk.
            true => Identity::Text(unsafe { lent::bytes(address) }),
            false => Identity::Address(address, slot),
        }
    }

    fn write_words(&mut self, words: &[u32]) {
        words.iter().for_each(|word| self.bytes.extend(word.to_le_bytes()));
    }

    fn write_numbers(&mut self, numbers: &[u8], slot: &Slot) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(numbers);
        match (slot.is_real, slot.size) {
            (true, 4) => replace(&mut self.bytes[start..], (-f32::NAN).to_le_bytes(), f32::NAN.to_le_bytes()),
            (true, _) => replace(&mut self.bytes[start..], (-f64::NAN).to_le_bytes(), f64::NAN.to_le_bytes()),
            (false, _) => {}
        }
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
                true => self.write_numbers(table(first, count * plan.stride), &plan.slots[0]),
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
                    None => self.write_numbers(table(field, slot.size), slot),
                }
            }
        }
    }

    /// The object's place, counting from 1, or 0 for null.
    ///
    /// # Safety
    /// `address` came from a slot whose type has the plan `slot`.
    unsafe fn link(&mut self, address: *mut u8, slot: u32) -> u32 {
        if address.is_null() {
            return 0;
        }
        if let Some(number) = self.long_texts.get(&address) {
            return number + 1;
        }
        // SAFETY: the caller's promise.
        let identity = unsafe { self.identity(address, slot) };
        let number = match self.find(identity) {
            Some(number) => number,
            // SAFETY: as above.
            None if unsafe { self.layout.target(address, slot) } == Target::Null => return 0,
            None => self.add(identity, address, slot),
        };
        if matches!(identity, Identity::Text(text) if text.len() > LONG_TEXT_BYTES) {
            self.long_texts.insert(address, number);
        }
        number + 1
    }

    fn add(&mut self, identity: Identity, address: *mut u8, slot: u32) -> u32 {
        let (number, mut numbers) = (self.addresses.len() as u32, std::mem::take(&mut self.numbers));
        numbers.insert_unique(FxBuildHasher.hash_one(identity), number, |&own| {
            FxBuildHasher.hash_one(self.identity_of(own))
        });
        self.numbers = numbers;
        self.addresses.push(address);
        self.slots.push(slot);
        number
    }
}
