//! Keeps what a saved game shares with a registry or a module-level `let`.
//!
//! Such an object is saved by content like any other, with a note of where module-level data held it. If a load finds
//! the same content in that place, all the way down, it uses that object: `bag.herb == Herbs[0]` stays true, and the
//! row's function values stay. Otherwise it makes a copy, so a load never changes module-level data.
//!
//! A registry's row is found by its key. A number or string in it that no code assigns can differ only because an
//! update changed the row, so that is not compared.

use std::collections::hash_map::Entry;

use fencert_system::lent::{self, table};
use rustc_hash::{FxHashMap, FxHashSet};

use super::capture::Walk;
use super::check::Checked;
use super::conversion::Step;
use super::format::{Form, Origin};
use super::index::SavedObject;
use super::layout::{Layout, Target};

/// A name for a reference that module-level data holds, and the plan of its slot.
type Root = (String, *mut u8, u32);

/// Each registry's rows by their keys, since their places may change.
fn rows(layout: &Layout) -> Vec<Root> {
    let mut rows = Vec::new();
    for numbering in &layout.numberings {
        let Some(registry) = numbering.title.strip_prefix("registry ") else { continue };
        let lists = layout.globals.iter().filter(|(name, list, _)| name == registry && !list.is_null());
        for (list, plan) in lists.map(|&(_, list, plan)| (list, layout.plan(plan))) {
            let Some(slot) =
                plan.slots.first().and_then(|slot| slot.link).filter(|_| plan.described.form == Form::Slice)
            else {
                continue;
            };
            // SAFETY: the global is a slice of references.
            let records = unsafe {
                let (first, count) = plan.elements(list);
                table(first.cast::<fence_abi::Reference>(), count)
            };
            rows.extend(
                numbering
                    .names
                    .iter()
                    .zip(records)
                    .map(|((key, _), row)| (format!("{registry}.{key}"), row.0 as *mut u8, slot)),
            );
        }
    }
    rows
}

/// The names of the roots that saved objects are found under, and where.
pub fn origins(saved: &Walk, layout: &Layout) -> (Vec<String>, Vec<Origin>) {
    let (mut roots, mut origins, mut placed) = (Vec::new(), Vec::new(), FxHashSet::default());
    if saved.addresses.is_empty() {
        return (roots, origins);
    }
    let mut note = |name: &str, addresses: &[*mut u8], slots: &[u32]| {
        let (root, before) = (roots.len() as u32, origins.len());
        for (place, (&address, &slot)) in (0..).zip(addresses.iter().zip(slots)) {
            let object = saved.number_of(address, slot);
            origins.extend(object.filter(|&object| placed.insert(object)).map(|object| Origin { object, root, place }));
        }
        roots.extend((origins.len() > before).then(|| name.to_string()));
    };
    rows(layout).into_iter().for_each(|(name, row, slot)| note(&name, &[row], &[slot]));
    for &(ref name, address, slot) in &layout.globals {
        // SAFETY: the layout read the reference from a global of that type.
        let walk = unsafe { Walk::from(layout, address, slot, true) };
        note(name, &walk.addresses, &walk.slots);
    }
    (roots, origins)
}

/// Pairs saved objects with objects of this run.
struct Twins<'a> {
    game: &'a Checked<'a>,
    found: FxHashMap<usize, *mut u8>,
    pending: Vec<usize>,
    /// The objects that link to each one.
    holders: FxHashMap<usize, Vec<usize>>,
}

/// By the number of a saved object, the object of this run that stands for it.
pub fn still_there(game: &Checked) -> FxHashMap<usize, *mut u8> {
    let (head, layout) = (game.index.head, game.layout);
    let mut twins = Twins { game, found: Default::default(), pending: Vec::new(), holders: Default::default() };
    if head.origins.is_empty() {
        return twins.found;
    }
    let rows = rows(layout);
    let roots: FxHashMap<_, _> =
        rows.iter().chain(&layout.globals).rev().map(|(name, at, slot)| (name, (*at, *slot))).collect();
    let is_row = |origin: &&Origin| head.roots.get(origin.root as usize).is_some_and(|name| name.contains('.'));
    let keyed: FxHashSet<_> = head.origins.iter().filter(is_row).map(|origin| origin.object as usize).collect();
    let (mut walks, mut gone) = (FxHashMap::default(), Vec::new());
    for &Origin { object, root, place } in &head.origins {
        let Some(&(address, slot)) = head.roots.get(root as usize).and_then(|name| roots.get(name)) else { continue };
        let (address, slot) = if place == 0 {
            (address, slot)
        } else {
            // SAFETY: the layout read the reference from a global or a registry of that type.
            let walk = walks
                .entry(root)
                .or_insert_with(|| unsafe { Walk::from(layout, address, slot, head.is_after_version_1) });
            let Some(&address) = walk.addresses.get(place as usize) else { continue };
            (address, walk.slots[place as usize])
        };
        // SAFETY: the reference came from a slot of that type.
        unsafe { twins.pair(object as usize, address, slot) };
        while let Some(object) = twins.pending.pop() {
            gone.extend((!twins.are_alike(object, keyed.contains(&object))).then_some(object));
        }
    }
    // An object stays only while all that it links to does, so each one that goes takes its holders with it.
    while let Some(object) = gone.pop() {
        twins.found.remove(&object);
        gone.extend(twins.holders.remove(&object).unwrap_or_default());
    }
    twins.found
}

impl Twins<'_> {
    /// False if the two differ in type, or the saved one has another twin.
    ///
    /// # Safety
    /// `address` came from a slot whose type has the plan `slot`.
    unsafe fn pair(&mut self, object: usize, address: *mut u8, slot: u32) -> bool {
        let wanted = self.game.conversion(object).map(|conversion| Target::Object(conversion.plan));
        // SAFETY: the caller's promise.
        if wanted != Some(unsafe { self.game.layout.target(address, slot) }) {
            return false;
        }
        match self.found.entry(object) {
            Entry::Occupied(twin) => *twin.get() == address,
            Entry::Vacant(none) => {
                none.insert(address);
                self.pending.push(object);
                true
            }
        }
    }

    /// Compares the fields that were saved, and pairs what they link to.
    fn are_alike(&mut self, object: usize, is_row: bool) -> bool {
        let game = self.game;
        let Some(conversion) = game.conversion(object) else { return false };
        let (plan, elements) = (game.layout.plan(conversion.plan), game.elements(object));
        // SAFETY: `pair` found the twin to be of this plan's type.
        let (first, count) = unsafe { plan.elements(self.found[&object]) };
        let is_text = |link| game.layout.plan(link).described.form == Form::String;
        let counts = |step: &&Step| !(is_row && step.slot.constant && step.slot.link.is_none_or(is_text));
        let same_length = elements.len() == count;
        same_length
            && elements.enumerate().filter_map(|(at, saved)| Some((at, saved?))).all(|(at, saved)| {
                // SAFETY: the twin has this element, and the element these slots.
                conversion.steps.iter().filter(counts).all(|step| unsafe {
                    let field = first.add(at * plan.stride + step.slot.offset);
                    match step.slot.link {
                        Some(slot) => {
                            self.link_alike(object, game.target(step, saved), field.cast::<*mut u8>().read(), slot)
                        }
                        None => step.number(saved, &mut [0; 8]) == Ok(table(field, step.slot.size)),
                    }
                })
            })
    }

    /// # Safety
    /// `live` came from a slot whose type has the plan `slot`.
    unsafe fn link_alike(&mut self, holder: usize, (saved, object): (Target, usize), live: *mut u8, slot: u32) -> bool {
        let layout = self.game.layout;
        // SAFETY: the caller's promise.
        unsafe {
            match saved {
                Target::Object(plan) if layout.plan(plan).described.form == Form::String => {
                    let is_same =
                        |saved| matches!(saved, SavedObject::Content { bytes, .. } if bytes == lent::bytes(live));
                    !live.is_null() && is_same(self.game.index.object(object))
                }
                Target::Object(_) => {
                    self.holders.entry(object).or_default().push(holder);
                    self.pair(object, live, slot)
                }
                _ => saved == layout.target(live, slot),
            }
        }
    }
}
