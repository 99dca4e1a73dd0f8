//! Interning: the one permanent copy of a text.

use fence_abi::Site;

use crate::{barrier, mutator, object, types};

/// A string of the runtime's own with these bytes, which lasts for good.
pub fn intern(bytes: &[u8]) -> *const u8 {
    let found = mutator().own_interned.with(|table| table.find_or_add(bytes));
    found.unwrap_or_else(|| plain_copy(&types::string_type().site, bytes))
}

/// The program's `intern`. `on_overflow` is called the first time that the table is full.
#[inline]
pub fn intern_for_program(at: &Site, bytes: &[u8], on_overflow: impl FnOnce()) -> *const u8 {
    let table = &mutator().interned;
    table.with(|table| table.find_or_add(bytes)).unwrap_or_else(|| {
        if !table.with(|table| std::mem::replace(&mut table.has_overflowed, true)) {
            on_overflow();
        }
        plain_copy(at, bytes)
    })
}

/// Compiled code keeps no root for an interned text, so the copy is pinned.
#[cold]
fn plain_copy(at: &Site, bytes: &[u8]) -> *const u8 {
    let copy = object::declared(|| object::new_text(types::site_for(types::string_type(), at), bytes));
    barrier::pin(copy as usize);
    copy
}
