//! `World`: components reached by name and number.
//!
//! A property's id is the number of its column. Those of registered properties follow. In a program that uses
//! `Reflect` the ids count from 0, by leaving out the columns that are no property's.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use fence_abi::{Site, Type, TypeKind};
use fencert_memory::text;
use fencert_system::global::Global;
use fencert_system::{lent, native, stop};
use rustc_hash::FxHashMap;

use super::describe::{field_at, fields, type_name};
use super::registered::{self, REGISTERED, Registered};
use super::store::{self, Column, columns};

/// How the name of a model's column starts, which keeps it apart from a property of the same name.
pub(super) const MODEL: &str = "model ";

/// How much less than its column's number an id is.
static LEFT_OUT: AtomicUsize = AtomicUsize::new(0);

/// The text that a native has last given.
static ANSWER: Global<Vec<u8>> = Global::new(Vec::new());

/// The number of the first column with each name.
#[derive(Default)]
struct Named {
    properties: FxHashMap<Vec<u8>, usize>,
    models: FxHashMap<Vec<u8>, usize>,
}

static NAMED: LazyLock<Named> = LazyLock::new(|| {
    let mut named = Named::default();
    for (number, column) in columns().iter().enumerate().rev() {
        named.properties.extend(column.ty().map(|ty| (type_name(ty).as_bytes().into(), number)));
        named.models.extend(column.name().strip_prefix(MODEL).map(|model| (model.into(), number)));
    }
    named
});

#[derive(Clone, Copy)]
enum Property {
    Declared(Column),
    Registered(usize),
}

impl Property {
    fn of(id: i32) -> Option<Self> {
        let id = column_number(id)?;
        match id.checked_sub(columns().len()) {
            None => columns()[id].ty().map(|_| Self::Declared(columns()[id])),
            Some(index) => (index < REGISTERED.with(|all| all.len())).then_some(Self::Registered(index)),
        }
    }

    fn is_on(self, entity: usize) -> bool {
        match self {
            Self::Declared(column) => column.has(entity),
            Self::Registered(index) => REGISTERED.with(|all| all[index].has(entity)),
        }
    }
}

#[inline(always)]
fn column_number(id: i32) -> Option<usize> {
    Some(usize::try_from(id).ok()? + LEFT_OUT.load(Relaxed))
}

fn id_or_none(id: Option<usize>) -> i32 {
    id.map_or(-1, |id| id as i32)
}

fn property_id(column: Option<usize>) -> i32 {
    id_or_none(column.map(|column| column - LEFT_OUT.load(Relaxed)))
}

fn models() -> impl Iterator<Item = (usize, Column)> {
    columns().iter().copied().enumerate().skip(1).take_while(|(_, column)| column.ty().is_none())
}

fn required_entity(at: &Site, number: i32) -> usize {
    store::made(number).unwrap_or_else(|| fence_world_never_made(at, number))
}

#[native]
fn fence_world_never_made(at: &Site, number: i32) -> ! {
    stop::at(at, format_args!("index out of range: entity {number}, of {} ever made", store::entities()))
}

pub(super) fn declared_column(id: i32) -> Option<Column> {
    columns().get(column_number(id)?).copied().filter(|column| column.ty().is_some())
}

/// The 32-bit kinds that `World` reads and writes, and those that `Reflect` does.
const INTEGERS: &[TypeKind] = &[TypeKind::Int, TypeKind::Fixed, TypeKind::Bool];
const WORDS: &[TypeKind] = &[TypeKind::Int, TypeKind::Fixed, TypeKind::Bool, TypeKind::Float];

/// Stores `new`, if given, in a byte or a field of one of these kinds, and gives what the field then holds.
#[inline(never)]
fn access(at: &Site, entity: i32, id: i32, field: i32, new: Option<i32>, kinds: &[TypeKind]) -> i32 {
    let entity = required_entity(at, entity);
    let index = usize::try_from(field).unwrap_or(usize::MAX);
    let value = match Property::of(id) {
        None => stop::at(at, format_args!("no property has the id {id}")),
        Some(Property::Declared(column)) => access_row(at, column, entity, index, new, kinds),
        Some(Property::Registered(property)) => REGISTERED.with(|all| {
            let slot = all[property].field(entity, index)?;
            *slot = new.unwrap_or(*slot);
            Some(*slot)
        }),
    };
    value.unwrap_or_else(|| stop::at(at, format_args!("index out of range: property {id} has no field {field}")))
}

fn access_row(
    at: &Site,
    column: Column,
    entity: usize,
    index: usize,
    new: Option<i32>,
    kinds: &[TypeKind],
) -> Option<i32> {
    let component = column.ty()?;
    let (ty, offset) = field_at(component, index)?;
    // SAFETY: the column is a component's, the entity was made, and the offset is that of one of its fields.
    let slot = unsafe { column.row(entity).add(offset) };
    match ty.kind {
        // SAFETY: the field is a byte.
        TypeKind::Byte => unsafe {
            new.inspect(|&new| slot.write(new as u8));
            Some(slot.read().into())
        },
        // SAFETY: the field has 32 bits, and a `bool` is only given 0 or 1.
        kind if kinds.contains(&kind) => unsafe {
            new.inspect(|&new| {
                slot.cast::<i32>().write(if ty.kind == TypeKind::Bool { (new != 0).into() } else { new })
            });
            Some(slot.cast::<i32>().read())
        },
        _ => {
            let (name, ..) = fields(component).nth(index)?;
            stop::at(at, format_args!("`{}.{name}` is a `{}`, not an `int`", type_name(component), type_name(ty)))
        }
    }
}

/// # Safety
/// `name` is null or a string.
#[native]
unsafe fn fence_world_prop_id(name: *const u8) -> i32 {
    // SAFETY: the caller's promise.
    let name = unsafe { lent::bytes(name) };
    let declared = NAMED.properties.get(name).copied();
    let registered = || REGISTERED.with(|all| all.iter().position(|property| property.name == name));
    property_id(declared.or_else(|| Some(columns().len() + registered()?)))
}

/// # Safety
/// `name` is null or a string.
#[native]
unsafe fn fence_world_field_id(id: i32, name: *const u8) -> i32 {
    // SAFETY: the caller's promise.
    let name = unsafe { lent::bytes(name) };
    let Some(Property::Declared(column)) = Property::of(id) else { return -1 };
    id_or_none(column.ty().and_then(|ty| fields(ty).position(|(field, ..)| field.as_bytes() == name)))
}

/// # Safety
/// `name` is null or a string.
#[native]
unsafe fn fence_world_model_id(name: *const u8) -> i32 {
    // SAFETY: the caller's promise.
    id_or_none(NAMED.models.get(unsafe { lent::bytes(name) }).copied())
}

#[native]
fn fence_world_kind(entity: i32) -> i32 {
    let model = store::made(entity).and_then(|entity| models().find(|(_, column)| column.has(entity)));
    model.map_or(0, |(kind, _)| kind as i32)
}

#[native]
fn fence_world_get(at: &Site, entity: i32, id: i32, field: i32) -> i32 {
    access(at, entity, id, field, None, INTEGERS)
}

#[native]
fn fence_world_set(at: &Site, entity: i32, id: i32, field: i32, value: i32) {
    access(at, entity, id, field, Some(value), INTEGERS);
}

#[native]
fn fence_world_has(entity: i32, id: i32) -> i32 {
    Property::of(id).zip(store::live(entity)).is_some_and(|(property, entity)| property.is_on(entity)).into()
}

#[native]
fn fence_world_query_next(id: i32, from: i32) -> i32 {
    match column_number(id).and_then(|number| columns().get(number)) {
        Some(column) => id_or_none(column.ty().and_then(|_| column.next_present(from.max(0) as usize))),
        None => next_registered(id, from),
    }
}

#[inline(never)]
fn next_registered(id: i32, from: i32) -> i32 {
    (from.max(0)..store::entities() as i32).find(|&entity| fence_world_has(entity, id) == 1).unwrap_or(-1)
}

/// # Safety
/// `name` is null or a string.
#[native]
unsafe fn fence_world_register_prop(at: &Site, name: *const u8, width: i32) -> i32 {
    // SAFETY: the caller's promise.
    let name = unsafe { text::required(at, name) }.to_vec();
    let Ok(width) = u32::try_from(width) else { stop::at(at, format_args!("index out of range: a size of {width}")) };
    property_id(REGISTERED.with(|all| {
        (all.len() < registered::MOST).then(|| {
            all.push(Registered { name, width, ..Default::default() });
            columns().len() + all.len() - 1
        })
    }))
}

#[native]
fn fence_world_set_has(at: &Site, number: i32, id: i32, present: i32) {
    let entity = required_entity(at, number);
    let Some(Property::Registered(index)) = Property::of(id) else {
        stop::at(at, format_args!("property {id} did not come from `World.register_prop`"))
    };
    let present = present != 0 && store::live(number).is_some();
    REGISTERED.with(|all| all[index].set_has(entity, present));
}

#[native]
fn fence_world_bits(at: &Site, entity: i32, id: i32, field: i32) -> i32 {
    access(at, entity, id, field, None, WORDS)
}

#[native]
fn fence_world_set_bits(at: &Site, entity: i32, id: i32, field: i32, bits: i32) {
    access(at, entity, id, field, Some(bits), WORDS);
}

#[native]
fn fence_world_number_from_zero() -> i32 {
    LEFT_OUT.store(columns().iter().take_while(|column| column.ty().is_none()).count(), Relaxed);
    true.into()
}

#[native]
fn fence_world_prop_count() -> i32 {
    property_id(Some(columns().len() + REGISTERED.with(|all| all.len())))
}

fn answer(text: &[u8]) -> *const u8 {
    ANSWER.with(|answer| {
        *answer = [text, b"\0"].concat();
        answer.as_ptr()
    })
}

#[native]
fn fence_world_prop_name(id: i32) -> *const u8 {
    match Property::of(id) {
        Some(Property::Declared(column)) => answer(column.ty().map(type_name).unwrap_or_default().as_bytes()),
        Some(Property::Registered(index)) => REGISTERED.with(|all| answer(&all[index].name)),
        None => answer(b""),
    }
}

#[native]
fn fence_world_field_count(id: i32) -> u32 {
    match Property::of(id) {
        Some(Property::Declared(column)) => column.ty().map_or(0, |ty| ty.field_count),
        Some(Property::Registered(index)) => REGISTERED.with(|all| all[index].width),
        None => 0,
    }
}

/// The fields of a registered property have no names, and are none of these.
fn declared_field(id: i32, index: u32) -> Option<(Cow<'static, str>, &'static Type, usize)> {
    let Property::Declared(column) = Property::of(id)? else { return None };
    fields(column.ty()?).nth(index as usize)
}

#[native]
fn fence_world_field_name(id: i32, index: u32) -> *const u8 {
    answer(declared_field(id, index).map(|(name, ..)| name).unwrap_or_default().as_bytes())
}

#[native]
fn fence_world_field_type(id: i32, index: u32) -> *const u8 {
    let otherwise = if index < fence_world_field_count(id) { "int" } else { "" };
    answer(declared_field(id, index).map_or(otherwise.into(), |(_, ty, _)| type_name(ty)).as_bytes())
}

/// The kind of `Val` that holds a field's bits: 1 for an int, 2 for a fixed, and 0 if none does.
#[native]
fn fence_world_field_kind(id: i32, index: u32) -> i32 {
    match declared_field(id, index).map(|(_, ty, _)| ty.kind) {
        Some(TypeKind::Fixed) => 2,
        kind => kind.is_some_and(|kind| kind == TypeKind::Byte || WORDS.contains(&kind)).into(),
    }
}
