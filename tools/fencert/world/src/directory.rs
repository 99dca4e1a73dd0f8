//! Where the components' `int` fields are, for the prelude to reach with no call. They are nearly all that programs ask
//! `World` for. An optimised build writes the natives that read here in place.

use std::sync::OnceLock;

use fence_abi::TypeKind;
use fencert_system::native;

use super::describe::field_at;
use super::reflect::declared_column;
use super::store::{Column, columns};

/// The last of each is left empty, and stands for all the rest.
const PROPERTIES: usize = 256;
const FIELDS: usize = 32;

struct Directory {
    /// By id, and then the column of live entities.
    columns: Vec<Option<Column>>,
    /// By id and field, or -1.
    offsets: Vec<i16>,
}

// SAFETY: it never changes, and a column is only an address here.
unsafe impl Send for Directory {}
// SAFETY: as above.
unsafe impl Sync for Directory {}

fn directory() -> &'static Directory {
    static DIRECTORY: OnceLock<Directory> = OnceLock::new();
    DIRECTORY.get_or_init(|| {
        let declared = Vec::from_iter((0..PROPERTIES as i32 - 1).map(declared_column).chain([None]));
        let mut offsets = vec![-1; PROPERTIES * FIELDS];
        for (row, ty) in offsets.chunks_mut(FIELDS).zip(&declared).filter_map(|(row, own)| Some((row, (*own)?.ty()?))) {
            for (field, listed) in row[..FIELDS - 1].iter_mut().enumerate() {
                let found = field_at(ty, field).filter(|(ty, _)| ty.kind == TypeKind::Int);
                *listed = found.and_then(|(_, offset)| offset.try_into().ok()).unwrap_or(-1);
            }
        }
        Directory { columns: [declared, vec![columns().first().copied()]].concat(), offsets }
    })
}

#[native]
fn fence_listed_columns() -> *const u8 {
    directory().columns.as_ptr().cast()
}

#[native]
fn fence_listed_offsets() -> *const u8 {
    directory().offsets.as_ptr().cast()
}

#[native]
fn fence_listed_column(_columns: *const u8, index: u32) -> Option<Column> {
    directory().columns[index as usize]
}

#[native]
fn fence_listed_offset(_offsets: *const u8, index: u32) -> i32 {
    directory().offsets[index as usize].into()
}

/// # Safety
/// The entity was made, and the column's rows have an `int` at this offset.
#[native]
unsafe fn fence_row_int(column: Column, entity: u32, offset: u32) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { column.row(entity as usize).add(offset as usize).cast::<i32>().read() }
}

/// # Safety
/// As for [`fence_row_int`].
#[native]
unsafe fn fence_set_row_int(column: Column, entity: u32, offset: u32, value: i32) {
    // SAFETY: the caller's promise.
    unsafe { column.row(entity as usize).add(offset as usize).cast::<i32>().write(value) }
}
