//! Reads the program's descriptions of its types.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

use fence_abi::{Field, Type};
use fencert_system::lent::table;

/// A name in one of the program's tables.
///
/// # Safety
/// `name` is zero-terminated, and lasts for the whole run.
pub unsafe fn name(name: *const c_char) -> Cow<'static, str> {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }.to_string_lossy()
}

pub fn type_name(ty: &'static Type) -> Cow<'static, str> {
    // SAFETY: emit names every type.
    unsafe { name(ty.name) }
}

/// The name, type and offset of each field.
pub fn fields(ty: &'static Type) -> impl Iterator<Item = (Cow<'static, str>, &'static Type, usize)> {
    // SAFETY: emit lists `field_count` fields.
    let fields: &[Field] = unsafe { table(ty.fields, ty.field_count as usize) };
    // SAFETY: emit gives every field a name and a type.
    fields.iter().map(|field| unsafe { (name(field.name), &*field.ty, field.offset) })
}

/// The type and offset of one field.
#[inline(always)]
pub fn field_at(ty: &'static Type, index: usize) -> Option<(&'static Type, usize)> {
    // SAFETY: emit lists `field_count` fields, each with a type.
    unsafe { table(ty.fields, ty.field_count as usize).get(index).map(|field| (&*field.ty, field.offset)) }
}

/// The offsets of the fields that are references.
pub fn references(ty: &'static Type) -> &'static [u32] {
    // SAFETY: emit lists `reference_count` offsets.
    unsafe { table(ty.references, ty.reference_count as usize) }
}
