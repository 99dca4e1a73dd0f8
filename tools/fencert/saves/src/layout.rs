//! The running program's side of a saved game: which bytes of which types it holds, and under what names.

use std::borrow::Cow;

use fence_abi::{Slice, Type, TypeKind};
use fencert_memory::types;
use fencert_system::lent::{self, table};
use fencert_system::process;
use fencert_world::describe::{fields, name, type_name};
use fencert_world::store::{self, Column};
use rustc_hash::{FxHashMap, FxHashSet};

use super::format::{Form, Numbering, SavedField, SavedType};
use super::library_numbers;
use super::notes::{FieldNotes, Notes};

#[derive(Default)]
pub struct Layout {
    /// The column of live entities first.
    pub columns: Vec<OwnColumn>,
    pub states: Vec<(*mut u8, u32)>,
    /// The module-level names that hold references which could be saved, with those references.
    pub globals: Vec<(String, *mut u8, u32)>,
    pub plans: Vec<Plan>,
    /// Columns and states lead to so many of the first plans. Only module-level names lead to the rest.
    pub saved_plans: usize,
    pub numberings: Vec<Numbering>,
    /// What the registers and the tile map hold, if that is more than plain numbers.
    pub library: Option<SavedType>,
    numbers: FxHashMap<*const Type, u32>,
    types: Vec<&'static Type>,
}

pub struct OwnColumn {
    pub column: Column,
    /// None for a model.
    pub plan: Option<u32>,
    /// The columns of the components that a model lists.
    pub parts: Vec<String>,
}

/// How one type is saved.
pub struct Plan {
    pub ty: &'static Type,
    pub described: SavedType,
    /// One for each described field.
    pub slots: Vec<Slot>,
    /// The fields that a load sets to their defaults, because they are not saved.
    pub unsaved: Vec<Slot>,
    /// From one element to the next.
    pub stride: usize,
    /// An enum's.
    pub variants: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub offset: usize,
    pub size: usize,
    /// A `float` or a `double`.
    pub is_real: bool,
    /// The plan of a saved reference's type.
    pub link: Option<u32>,
    /// What compiled code is asked for, to give the field its default. None if that is zero.
    pub default: Option<u32>,
    /// No code assigns to it.
    pub constant: bool,
}

/// What a reference of the running program leads to.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Null,
    Row {
        column: u32,
        entity: u32,
    },
    /// Each of these has its plan.
    State(u32),
    Object(u32),
}

fn element(slice: &'static Type) -> &'static Type {
    // SAFETY: emit gives every slice type its element's.
    unsafe { &*slice.inner }
}

fn variants(ty: &'static Type) -> &'static [&'static Type] {
    // SAFETY: emit lists the address of each variant's type.
    unsafe { table(ty.variants.cast(), ty.variant_count as usize) }
}

fn symbol(ty: &'static Type) -> Cow<'static, str> {
    // SAFETY: emit gives a type a symbol or null.
    if ty.symbol.is_null() { type_name(ty) } else { unsafe { name(ty.symbol) } }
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
    pub fn of_program(notes: &str) -> Self {
        let (program, mut notes, mut layout) = (process::program(), Notes::read(notes), Self::default());
        for &column in store::columns() {
            let (plan, parts) = (column.ty().map(|ty| layout.number(ty)), notes.parts.remove(&*column.name()));
            layout.columns.push(OwnColumn { column, plan, parts: parts.unwrap_or_default() });
        }
        // SAFETY: emit lists each state, and a state has a header.
        let states = unsafe {
            table(program.states, program.state_count).iter().filter_map(|&state| Some((state, types::type_of(state)?)))
        };
        layout.states = states.map(|(state, ty)| (state, layout.number(ty))).collect();
        layout.plan_all(&notes);
        layout.saved_plans = layout.plans.len();

        // SAFETY: emit lists each global, with a name and a type.
        for global in unsafe { table(program.globals, program.global_count) } {
            // SAFETY: as above.
            let (name, ty) = unsafe { (name(global.name), &*global.ty) };
            if ty.kind.is_reference() && can_save(ty) {
                // SAFETY: the global holds a reference.
                let held = (name.into(), unsafe { global.address.cast::<*mut u8>().read() }, layout.number(ty));
                layout.globals.push(held);
            }
        }
        layout.plan_all(&notes);
        Self { library: library_numbers::described(&notes), numberings: notes.numberings, ..layout }
    }

    pub fn plan(&self, ty: u32) -> &Plan {
        &self.plans[ty as usize]
    }

    /// Raw memory that unsafe code passed off as a record counts as null.
    ///
    /// # Safety
    /// `address` came from a slot whose type has the plan `slot`.
    pub unsafe fn target(&self, address: *mut u8, slot: u32) -> Target {
        let plan = self.plan(slot);
        if address.is_null() {
            return Target::Null;
        }
        if plan.described.has_length() {
            return Target::Object(slot);
        }
        if let Some((column, entity)) = store::locate(address) {
            let column = self.columns.iter().position(|own| own.column == column && own.plan == Some(slot));
            let column = column.filter(|_| entity < store::entities());
            return column.map_or(Target::Null, |column| Target::Row { column: column as u32, entity: entity as u32 });
        }
        if plan.ty.kind == TypeKind::State && self.states.contains(&(address, slot)) {
            return Target::State(slot);
        }
        // SAFETY: the caller's promise.
        let own = unsafe { types::type_of(address) }.and_then(|own| self.numbers.get(&std::ptr::from_ref(own)));
        own.filter(|&own| *own == slot || plan.variants.contains(own)).map_or(Target::Null, |&own| Target::Object(own))
    }

    fn number(&mut self, ty: &'static Type) -> u32 {
        *self.numbers.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() as u32 - 1
        })
    }

    fn plan_all(&mut self, notes: &Notes) {
        while let Some(&ty) = self.types.get(self.plans.len()) {
            let form = match ty.kind {
                TypeKind::String => Form::String,
                TypeKind::Slice => Form::Slice,
                TypeKind::State => Form::State,
                TypeKind::Variant => Form::Variant,
                TypeKind::Enum => Form::Enum,
                _ => Form::Record,
            };
            let symbol = symbol(ty);
            let described =
                SavedType { form, name: type_name(ty).into(), symbol: symbol.to_string(), fields: Vec::new() };
            let mut plan =
                Plan { ty, described, slots: Vec::new(), unsaved: Vec::new(), stride: 0, variants: Vec::new() };
            match form {
                Form::String => {
                    let byte = SavedField { name: "".into(), ty: "byte".into(), size: Some(1), claims: Vec::new() };
                    plan.described.fields.push(byte);
                    plan.slots.push(Slot {
                        offset: 0,
                        size: 1,
                        is_real: false,
                        link: None,
                        default: None,
                        constant: true,
                    });
                }
                Form::Slice => self.add_field(&mut plan, "", element(ty), 0, FieldNotes::default()),
                Form::Enum => plan.variants = variants(ty).iter().map(|variant| self.number(variant)).collect(),
                _ => fields(ty).for_each(|(name, field, offset)| {
                    let notes = notes.fields.get(&(&symbol, &name)).cloned().unwrap_or_default();
                    self.add_field(&mut plan, &name, field, offset, notes);
                }),
            }
            plan.stride = if plan.described.has_length() { plan.slots[0].size } else { 0 };
            self.plans.push(plan);
        }
    }

    fn add_field(&mut self, plan: &mut Plan, name: &str, ty: &'static Type, offset: usize, notes: FieldNotes) {
        let size = (!ty.kind.is_reference()).then_some(ty.size);
        let slot = Slot {
            offset,
            size: size.map_or(fence_abi::REFERENCE_BYTES, |size| size as usize),
            is_real: matches!(ty.kind, TypeKind::Float | TypeKind::Double),
            link: None,
            default: notes.default,
            constant: notes.constant,
        };
        match notes.transient {
            true if plan.described.form == Form::State => {}
            false if can_save(ty) => {
                plan.slots.push(Slot { link: ty.kind.is_reference().then(|| self.number(ty)), ..slot });
                let (name, ty) = (name.into(), type_name(ty).into());
                plan.described.fields.push(SavedField { name, ty, size, claims: notes.claims });
            }
            _ => plan.unsaved.push(slot),
        }
    }
}

impl Plan {
    /// The first element of an object, and how many it has. A record or variant is its own only one.
    ///
    /// # Safety
    /// The object is of this plan's type.
    pub unsafe fn elements(&self, object: *mut u8) -> (*mut u8, usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.described.form {
                Form::String => (object, lent::bytes(object).len()),
                Form::Slice => {
                    let Slice { data, len, .. } = object.cast::<Slice>().read();
                    (data, len as usize)
                }
                _ => (object, 1),
            }
        }
    }
}
