//! What a program's `Solids` component says about the tile map. It is found by name, and so are its fields.

use std::ffi::CStr;

use fence_abi::{CHUNK_ROWS, Column, TypeKind};
use fencert_memory::mutator;
use fencert_system::lent::table;
use fencert_system::native;
use fencert_system::process::program;

use super::saved::MAP;

const DEFAULT_TILE_SIZE: i32 = 16;

/// The `Solids` of the first entity that has one.
struct Solids {
    column: &'static Column,
    entity: usize,
}

impl Solids {
    fn find() -> Option<Self> {
        // SAFETY: emit gives the table with its length, and each column lasts for the run and has a name.
        let column = unsafe {
            let columns = table(program().columns, program().column_count);
            columns.iter().map(|&at| &*at).find(|at| !at.ty.is_null() && CStr::from_ptr(at.name) == c"Solids")?
        };
        // SAFETY: every column has a presence bit for each entity ever made.
        let words =
            unsafe { table(column.bits, mutator().context.with(|context| context.entities).div_ceil(64) as usize) };
        let word = words.iter().position(|&bits| bits != 0)?;
        Some(Self { column, entity: word * 64 + words[word].trailing_zeros() as usize })
    }

    /// An `int` field, unless it is absent or 0.
    fn setting(&self, name: &CStr) -> Option<i32> {
        // SAFETY: a component's type lists its fields, each with a name and a type.
        let field = unsafe {
            let ty = &*self.column.ty;
            let fields = table(ty.fields, ty.field_count as usize);
            fields.iter().find(|field| (*field.ty).kind == TypeKind::Int && CStr::from_ptr(field.name) == name)?
        };
        // SAFETY: the entity has the component, so its row is there, and the field is an `int` within it.
        let value = unsafe {
            let chunk = *self.column.chunks.add(self.entity / CHUNK_ROWS);
            chunk.add(self.entity % CHUNK_ROWS * self.column.stride + field.offset).cast::<i32>().read()
        };
        (value != 0).then_some(value)
    }
}

#[native]
fn fence_map_is_solid(x: i32, y: i32) -> i32 {
    let Some(solids) = Solids::find() else { return 0 };
    let glyph = MAP.with(|map| map.glyph((x, y)));
    (glyph.is_none() || glyph == solids.setting(c"wall") || glyph == solids.setting(c"solid2")).into()
}

#[native]
fn fence_map_tile_size() -> i32 {
    Solids::find().and_then(|solids| solids.setting(c"tile")).filter(|&size| size > 0).unwrap_or(DEFAULT_TILE_SIZE)
}
