//! Which bytes of which types a saved game holds.
//!
//! Columns and states are taken in order of their names, and types as those first lead to them. So a save stays good
//! when a program's code changes, or its declarations move.

use fence_abi::{Type, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::world::store::{self, Column};
use crate::world::{fields, name, table, type_name};
use crate::{object, process};

#[derive(Default)]
pub struct Layout {
    /// The column of live entities first. A model has no plan.
    pub columns: Vec<(Column, Option<u32>)>,
    pub states: Vec<(*mut u8, u32)>,
    /// The module-level names that hold references which could be saved, with their addresses.
    pub globals: Vec<(String, *mut u8, u32)>,
    pub plans: Vec<Plan>,
    /// One line for each column, then one for each plan that columns and states lead to.
    pub description: Vec<String>,
    numbers: FxHashMap<*const Type, u32>,
    types: Vec<&'static Type>,
}

/// How one type is saved.
pub struct Plan {
    pub ty: &'static Type,
    /// Those of a record or variant, or of one element of a slice or string.
    pub slots: Vec<Slot>,
    /// From one element to the next.
    pub stride: usize,
    /// The offsets of the references that cannot be saved.
    pub unsaved: Vec<usize>,
    /// An enum's.
    pub variants: Vec<u32>,
}

#[derive(Clone, Copy)]
pub enum Slot {
    Number { offset: usize, size: usize, is_bool: bool },
    Link { offset: usize, ty: u32 },
}

fn element(slice: &'static Type) -> &'static Type {
    // SAFETY: emit gives every slice type its element's.
    unsafe { &*slice.inner }
}

fn variants(ty: &'static Type) -> &'static [&'static Type] {
    // SAFETY: emit lists the address of each variant's type.
    unsafe { table(ty.variants.cast(), ty.variant_count as usize) }
}

/// False for a function value or `pointer`, and for a slice or enum with one inside. A record can always be saved,
/// since each of its fields has a default to fall back on. The compiler warns by the same rule.
fn can_save(ty: &'static Type) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![ty]);
    while let Some(ty) = pending.pop() {
        match ty.kind {
            TypeKind::Pointer | TypeKind::Func | TypeKind::Closure => return false,
            TypeKind::Slice => pending.push(element(ty)),
            TypeKind::Enum if seen.insert(std::ptr::from_ref(ty)) => {
                pending.extend(variants(ty).iter().flat_map(|&variant| fields(variant)).map(|(_, payload, _)| payload))
            }
            _ => {}
        }
    }
    true
}

impl Layout {
    pub fn of_program() -> Self {
        let program = process::program();
        let mut layout = Self::default();

        let mut columns = store::columns().to_vec();
        columns.get_mut(1..).unwrap_or_default().sort_by_key(|column| column.name());
        for column in columns {
            let plan = column.ty().map(|ty| layout.number(ty));
            layout.columns.push((column, plan));
            let component = column.ty().map(|ty| format!("component {}", type_name(ty)));
            layout.description.push(component.unwrap_or_else(|| column.name().into()));
        }

        // SAFETY: emit lists each state, and a state has a header.
        let mut states: Vec<_> = unsafe {
            let states = table(program.states, program.state_count);
            states.iter().filter_map(|&state| Some((state, object::type_of(state)?))).collect()
        };
        states.sort_by_key(|&(_, ty)| type_name(ty));
        layout.states = states.into_iter().map(|(state, ty)| (state, layout.number(ty))).collect();
        layout.plan_all();
        layout.description.extend(layout.types.iter().copied().map(describe));

        // SAFETY: emit lists each global, with a name and a type.
        let globals = unsafe {
            let globals = table(program.globals, program.global_count);
            globals.iter().map(|global| (name(global.name), &*global.ty, global.address))
        };
        let globals = globals.filter(|&(_, ty, _)| ty.kind.is_reference() && can_save(ty));
        layout.globals = globals.map(|(name, ty, address)| (name.into(), address, layout.number(ty))).collect();
        layout.plan_all();
        layout
    }

    pub fn plan(&self, ty: u32) -> &Plan {
        &self.plans[ty as usize]
    }

    /// The plan for an object of type `own` in a slot of type `slot`, if it belongs there.
    pub fn plan_in(&self, slot: u32, own: &'static Type) -> Option<u32> {
        self.numbers.get(&std::ptr::from_ref(own)).copied().filter(|&own| self.fits(slot, own))
    }

    pub fn fits(&self, slot: u32, own: u32) -> bool {
        let plan = self.plan(slot);
        if plan.ty.kind == TypeKind::Enum { plan.variants.contains(&own) } else { own == slot }
    }

    fn number(&mut self, ty: &'static Type) -> u32 {
        *self.numbers.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() as u32 - 1
        })
    }

    fn plan_all(&mut self) {
        while let Some(&ty) = self.types.get(self.plans.len()) {
            let mut plan = Plan { ty, slots: Vec::new(), stride: 0, unsaved: Vec::new(), variants: Vec::new() };
            match ty.kind {
                TypeKind::String => {
                    plan.slots.push(Slot::Number { offset: 0, size: 1, is_bool: false });
                    plan.stride = 1;
                }
                TypeKind::Slice => {
                    let element = element(ty);
                    plan.slots.push(self.slot(element, 0));
                    plan.stride = if element.kind.is_reference() { size_of::<usize>() } else { element.size as usize };
                }
                TypeKind::Enum => plan.variants = variants(ty).iter().map(|variant| self.number(variant)).collect(),
                _ => fields(ty).for_each(|(_, field, offset)| match can_save(field) {
                    true => plan.slots.push(self.slot(field, offset)),
                    false => plan.unsaved.push(offset),
                }),
            }
            self.plans.push(plan);
        }
    }

    fn slot(&mut self, ty: &'static Type, offset: usize) -> Slot {
        match ty.kind.is_reference() {
            true => Slot::Link { offset, ty: self.number(ty) },
            false => Slot::Number { offset, size: ty.size as usize, is_bool: ty.kind == TypeKind::Bool },
        }
    }
}

/// `property Spot { x: int, y: int }`, with only the fields that are saved.
fn describe(ty: &'static Type) -> String {
    let saved = || fields(ty).filter(|&(_, field, _)| can_save(field));
    let named =
        || saved().map(|(name, field, _)| format!("{name}: {}", type_name(field))).collect::<Vec<_>>().join(", ");
    let own = type_name(ty);
    match ty.kind {
        TypeKind::Record => format!("property {own} {{ {} }}", named()),
        TypeKind::State => format!("state {own} {{ {} }}", named()),
        TypeKind::Variant => {
            format!("variant {own}({})", saved().map(|(_, field, _)| type_name(field)).collect::<Vec<_>>().join(", "))
        }
        _ => format!("type {own}"),
    }
}
