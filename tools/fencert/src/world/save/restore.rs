//! Puts a checked snapshot in place of the running world. Nothing here collects, so new objects need no roots.

use fence_abi::{Site, Slice, TypeKind};

use super::format::{Content, Link, Object, Snapshot};
use super::layout::{Layout, Slot};
use super::shared;
use crate::object;
use crate::world::{registered, store};

/// Gives the records whose unsaved fields are now null, the last first.
pub fn snapshot(mut snapshot: Snapshot, layout: &Layout, at: &'static Site) -> Vec<*mut u8> {
    let kept = shared::still_there(&snapshot, layout);
    let sites: Vec<_> = layout.plans.iter().map(|plan| object::site_for(plan.ty, at)).collect();
    let make = |saved: &Object| new_object(saved, layout, sites[saved.ty as usize]);
    let objects = snapshot.objects.iter().zip(&kept).map(|(saved, kept)| kept.unwrap_or_else(|| make(saved)));
    let mut writer = Writer { layout, objects: objects.collect(), unfinished: Vec::new() };

    store::reset(snapshot.entities as usize, std::mem::take(&mut snapshot.free), at);
    registered::replace(std::mem::take(&mut snapshot.registered));
    writer.columns(&snapshot);
    for (saved, &(state, plan)) in snapshot.game.iter().flat_map(|game| &game.states).zip(&layout.states) {
        // SAFETY: the plan is that of the state's type, and a state has a header.
        unsafe { writer.write(state, plan, &mut Reader::of(saved), Age::Old) };
        writer.note_if_unfinished(state, plan);
    }
    for (index, saved) in snapshot.objects.iter().enumerate().filter(|&(index, _)| kept[index].is_none()) {
        writer.fill(writer.objects[index], saved);
    }
    writer.unfinished.reverse();
    writer.unfinished
}

/// A string is made whole. Anything else is made zeroed, since what it links to may not exist yet.
fn new_object(saved: &Object, layout: &Layout, site: &'static Site) -> *mut u8 {
    let ty = layout.plan(saved.ty).ty;
    match ty.kind {
        TypeKind::String => object::new_text(site, &saved.content.numbers),
        TypeKind::Slice => object::new_list(site, saved.count).cast(),
        TypeKind::Variant if !ty.constant.is_null() => ty.constant.cast_mut(),
        _ => object::new_record(site),
    }
}

/// Only what was there before the load needs the write barrier.
#[derive(Clone, Copy, PartialEq)]
enum Age {
    Old,
    New,
}

/// What is left of some content.
struct Reader<'a> {
    numbers: &'a [u8],
    links: &'a [Link],
}

impl<'a> Reader<'a> {
    fn of(content: &'a Content) -> Self {
        Self { numbers: &content.numbers, links: &content.links }
    }
}

struct Writer<'a> {
    layout: &'a Layout,
    objects: Vec<*mut u8>,
    unfinished: Vec<*mut u8>,
}

impl Writer<'_> {
    fn columns(&mut self, snapshot: &Snapshot) {
        for (saved, &(column, plan)) in snapshot.columns.iter().zip(&self.layout.columns) {
            column.set_bits(&saved.present);
            let Some(plan) = plan else { continue };
            let mut reader = Reader::of(&saved.rows);
            for entity in 0..snapshot.entities as usize {
                // SAFETY: the column is a component's, `reset` made room, and a row with references has a header.
                let row = unsafe {
                    let row = column.row(entity);
                    self.write(row, plan, &mut reader, Age::Old);
                    row
                };
                // A disabled component looks absent, and must be whole when it is enabled.
                if store::live(entity as i32).is_some() {
                    self.note_if_unfinished(row, plan);
                }
            }
        }
    }

    fn fill(&mut self, object: *mut u8, saved: &Object) {
        let plan = self.layout.plan(saved.ty);
        let first = match plan.ty.kind {
            TypeKind::String => return,
            // SAFETY: `new_object` made it a slice.
            TypeKind::Slice => unsafe { object.cast::<Slice>().read().data },
            _ => object,
        };
        let mut reader = Reader::of(&saved.content);
        for index in 0..saved.count as usize {
            // SAFETY: `new_object` made it of this type, with `count` elements.
            unsafe { self.write(first.add(index * plan.stride), saved.ty, &mut reader, Age::New) };
        }
        self.note_if_unfinished(object, saved.ty);
    }

    fn note_if_unfinished(&mut self, record: *mut u8, ty: u32) {
        if !self.layout.plan(ty).unsaved.is_empty() {
            self.unfinished.push(record);
        }
    }

    /// # Safety
    /// `base` is a record, variant or element that the plan `ty` describes. If it is old and holds references, it has a
    /// header.
    unsafe fn write(&self, base: *mut u8, ty: u32, from: &mut Reader, age: Age) {
        let plan = self.layout.plan(ty);
        for &slot in &plan.slots {
            match slot {
                Slot::Number { offset, size, .. } => {
                    let number = from.numbers.split_off(..size).expect("the content was checked");
                    // SAFETY: the caller's promise.
                    unsafe { base.add(offset).copy_from_nonoverlapping(number.as_ptr(), size) };
                }
                Slot::Link { offset, .. } => {
                    let target = self.target(*from.links.split_off_first().expect("the content was checked"));
                    // SAFETY: the caller's promise; the link was checked to have the slot's type.
                    unsafe {
                        let slot = base.add(offset).cast::<*mut u8>();
                        slot.write(target);
                        if age == Age::Old && !target.is_null() {
                            object::stored(base, slot);
                        }
                    }
                }
            }
        }
        // SAFETY: the caller's promise; each is a reference.
        plan.unsaved.iter().for_each(|&offset| unsafe { base.add(offset).cast::<usize>().write(0) });
    }

    fn target(&self, link: Link) -> *mut u8 {
        match link {
            Link::Null => std::ptr::null_mut(),
            Link::Object(object) => self.objects[object as usize],
            Link::State(state) => self.layout.states[state as usize].0,
            // SAFETY: the link was checked to name a component's column, and an entity that `reset` made room for.
            Link::Row { column, entity } => unsafe { self.layout.columns[column as usize].0.row(entity as usize) },
        }
    }
}
