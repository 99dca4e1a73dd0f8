//! Puts a checked game in place of the running world. Nothing here collects, so new objects need no roots.

use fence_abi::Site;
use fencert_memory::{object, types};
use fencert_world::registered::{self, Registered};
use fencert_world::store;

use super::check::{Checked, has_bit};
use super::conversion::Conversion;
use super::format::{Form, SavedProperty};
use super::index::SavedObject;
use super::layout::{Plan, Slot, Target};
use super::shared;

/// A record, and the number that compiled code takes to give one of its fields the default.
pub type Unfinished = (*mut u8, u32);

struct Writer<'a> {
    game: &'a Checked<'a>,
    objects: Vec<*mut u8>,
    unfinished: Vec<Unfinished>,
}

/// Only what was there before the load needs the write barrier.
#[derive(Clone, Copy, PartialEq)]
enum Age {
    Old,
    New,
}

/// Gives the fields that are now zero and should have their defaults, the last first.
pub fn world(game: &Checked, at: &'static Site) -> Vec<Unfinished> {
    let (head, layout, kept) = (game.index.head, game.layout, shared::still_there(game));
    let sites: Vec<_> = layout.plans.iter().map(|plan| types::site_for(plan.ty, at)).collect();
    let make = |object: usize| {
        let plan = game.conversion(object)?.plan;
        Some(
            kept.get(&object)
                .copied()
                .unwrap_or_else(|| new_object(game, object, layout.plan(plan), sites[plan as usize])),
        )
    };
    let objects = (0..game.index.object_count()).map(|object| make(object).unwrap_or_default()).collect();
    let mut writer = Writer { game, objects, unfinished: Vec::new() };

    // A program with no components has no entities to load.
    if !layout.columns.is_empty() {
        store::reset(head.entities as usize, head.free.clone(), at);
    }
    let property = |SavedProperty { name, width, present, values }| Registered { name, width, present, values };
    registered::replace(head.registered.iter().cloned().map(property).collect());
    writer.states();
    writer.columns();
    (0..writer.objects.len()).filter(|object| !kept.contains_key(object)).for_each(|object| writer.fill(object));
    writer.unfinished.reverse();
    writer.unfinished
}

/// A string is made whole. Anything else is made zeroed, since what it links to may not exist yet.
fn new_object(game: &Checked, object: usize, plan: &Plan, site: &'static Site) -> *mut u8 {
    match (plan.described.form, game.index.object(object)) {
        (Form::String, SavedObject::Content { bytes, .. }) => object::new_text(site, bytes),
        (Form::Slice, _) => object::new_list(site, game.elements(object).len() as u32).cast(),
        (Form::Variant, _) if !plan.ty.constant.is_null() => plan.ty.constant.cast_mut(),
        _ => object::new_record(site),
    }
}

impl Writer<'_> {
    fn states(&mut self) {
        let game = self.game;
        for (source, &(state, plan)) in game.states.iter().zip(&game.layout.states) {
            // SAFETY: the plan and the conversion are those of the state's type, and a state has a header.
            unsafe {
                match source {
                    Some((saved, conversion)) => {
                        self.write(state, conversion, game.index.states[*saved], Age::Old);
                        self.clear(state, &conversion.missing, true);
                    }
                    None => self.clear_all(state, game.layout.plan(plan), true),
                }
            }
        }
    }

    fn columns(&mut self) {
        let game = self.game;
        for (source, own) in game.columns.iter().zip(&game.layout.columns) {
            own.column.set_bits(&source.present);
            let Some(plan) = own.plan.map(|plan| game.layout.plan(plan)) else { continue };
            for entity in 0..store::entities() {
                let gained = has_bit(&source.gained, entity);
                // SAFETY: the column is a component's, `reset` made room, and a row with references has a header.
                unsafe {
                    let row = own.column.row(entity);
                    match source.saved.zip(source.conversion.as_deref()).filter(|_| !gained) {
                        Some((saved, conversion)) => {
                            self.write(row, conversion, &game.index.rows[saved][entity * conversion.width..], Age::Old);
                            // A disabled component looks absent, and must be whole when it is enabled.
                            self.clear(row, &conversion.missing, store::live(entity as i32).is_some());
                        }
                        None => self.clear_all(row, plan, gained),
                    }
                }
            }
        }
    }

    fn fill(&mut self, number: usize) {
        let (game, object) = (self.game, self.objects[number]);
        let Some(conversion) = game.conversion(number) else { return };
        let plan = game.layout.plan(conversion.plan);
        if plan.described.form == Form::String {
            return;
        }
        // SAFETY: `new_object` made it of this type, with this many elements.
        unsafe {
            let (first, _) = plan.elements(object);
            for (at, saved) in game.elements(number).enumerate().filter_map(|(at, saved)| Some((at, saved?))) {
                self.write(first.add(at * plan.stride), conversion, saved, Age::New);
            }
            self.clear(object, &conversion.missing, true);
        }
    }

    /// # Safety
    /// The record is of the plan's type.
    unsafe fn clear_all(&mut self, record: *mut u8, plan: &Plan, in_use: bool) {
        // SAFETY: the caller's promise.
        [&plan.slots, &plan.unsaved].into_iter().for_each(|slots| unsafe { self.clear(record, slots, in_use) });
    }

    /// # Safety
    /// The record has these slots.
    unsafe fn clear(&mut self, record: *mut u8, slots: &[Slot], in_use: bool) {
        for slot in slots {
            // SAFETY: the caller's promise.
            unsafe { record.add(slot.offset).write_bytes(0, slot.size) };
            self.unfinished.extend(slot.default.filter(|_| in_use).map(|default| (record, default)));
        }
    }

    /// # Safety
    /// `base` is a record, variant or element of the conversion's plan. If it is old and holds references, it has a
    /// header.
    unsafe fn write(&self, base: *mut u8, conversion: &Conversion, saved: &[u8], age: Age) {
        for step in &conversion.steps {
            // SAFETY: the caller's promise; a link was checked to have the slot's type, and a number has the slot's size.
            unsafe {
                let field = base.add(step.slot.offset);
                if step.slot.link.is_none() {
                    match step.number(saved, &mut [0; 8]) {
                        Ok(number) => field.copy_from_nonoverlapping(number.as_ptr(), step.slot.size),
                        // Only a row that is not in use was let through with such a number.
                        Err(_) => field.write_bytes(0, step.slot.size),
                    }
                    continue;
                }
                let target = self.address(self.game.target(step, saved));
                field.cast::<*mut u8>().write(target);
                if age == Age::Old && !target.is_null() {
                    object::stored(base, field.cast());
                }
            }
        }
    }

    fn address(&self, (target, object): (Target, usize)) -> *mut u8 {
        let layout = self.game.layout;
        match target {
            Target::Null => std::ptr::null_mut(),
            Target::Object(_) => self.objects[object],
            Target::State(plan) => {
                layout.states.iter().find(|state| state.1 == plan).map(|state| state.0).unwrap_or_default()
            }
            // SAFETY: the link was checked to name a component's column, and an entity that `reset` made room for.
            Target::Row { column, entity } => unsafe { layout.columns[column as usize].column.row(entity as usize) },
        }
    }
}
