//! Entities and what is done to them by name: the stores, reflection, C callbacks and saved games.
//!
//! Invariant: a row never moves and is never freed, and a dead entity has no presence bit in any column.

mod ending;
mod foreign;
mod population;
mod reflect;
mod registered;
mod save;
mod store;

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

use fence_abi::{Field, Type};
pub use population::{live_entities, model_spawned_at, population};
pub use store::{bytes_per_entity, each_present_row, each_row, each_spawn, release_despawned, row_type};

/// One of the program's tables, whose address may be null when it is empty.
///
/// # Safety
/// `rows` leads to `count` rows that last for the whole run.
unsafe fn table<T>(rows: *const T, count: usize) -> &'static [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(rows, count) } }
}

/// A name in one of the program's tables.
///
/// # Safety
/// `name` is zero-terminated, and lasts for the whole run.
unsafe fn name(name: *const c_char) -> Cow<'static, str> {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }.to_string_lossy()
}

fn type_name(ty: &'static Type) -> Cow<'static, str> {
    // SAFETY: emit names every type.
    unsafe { name(ty.name) }
}

/// The name, type and offset of each field.
fn fields(ty: &'static Type) -> impl Iterator<Item = (Cow<'static, str>, &'static Type, usize)> {
    // SAFETY: emit lists `field_count` fields.
    let fields: &[Field] = unsafe { table(ty.fields, ty.field_count as usize) };
    // SAFETY: emit gives every field a name and a type.
    fields.iter().map(|field| unsafe { (name(field.name), &*field.ty, field.offset) })
}

/// The offsets of the fields that are references.
fn references(ty: &'static Type) -> &'static [u32] {
    // SAFETY: emit lists `reference_count` offsets.
    unsafe { table(ty.references, ty.reference_count as usize) }
}
