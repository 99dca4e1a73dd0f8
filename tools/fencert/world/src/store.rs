//! The entity stores: ids, presence bits and rows.
//!
//! The program's first column is present on every live entity. Its models come next, in source order, so that a model's
//! kind is the number of its column.

use std::alloc::Layout;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ptr::NonNull;

use fence_abi::natives::{Crosses, Passed};
use fence_abi::{CHUNK_ROWS, HEADER_BYTES, Site, Type, WATCHED};
use fencert_memory::collector::roots::Rows;
use fencert_memory::outside::{self, Use};
use fencert_memory::{mutator, object};
use fencert_system::global::Global;
use fencert_system::{lent, native, process, stop};

use super::describe::{self, references};
use super::{foreign, registered};

/// Ids are `int`s, and the stores double.
pub const MOST_ENTITIES: usize = 1 << 30;

static STORE: Global<Store> = Global::new(Store {
    free: Vec::new(),
    released: 0,
    capacity: 0,
    bits: Vec::new(),
    holders: Vec::new(),
    spawns: Vec::new(),
    rows_used: 0,
    blocks: BTreeMap::new(),
});

struct Store {
    /// Dead ids; the last is taken next.
    free: Vec<u32>,
    /// The rows of so many of the first free ids hold no references. The others can still be read.
    released: usize,
    /// How many ids the columns have room for: 0 until the first spawn.
    capacity: usize,
    /// Each column's presence bits, and the columns whose rows hold references.
    bits: Vec<*mut u64>,
    holders: Vec<Column>,
    /// For each id, the site of the spawn that last took it, with the flags that a heap object's header would have.
    spawns: Vec<u64>,
    /// The most ids there were before a load. The program may still hold rows up to here.
    rows_used: usize,
    /// The rows that each growth added to each component, by the address of the first.
    blocks: BTreeMap<usize, Block>,
}

struct Block {
    column: Column,
    first_entity: usize,
    rows: usize,
}

/// One of the program's columns.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Column(NonNull<fence_abi::Column>);

impl Crosses for Column {
    const PASSED: Passed = Passed::Address(0);
}

pub fn columns() -> &'static [Column] {
    let program = process::program();
    // SAFETY: emit lists the address of each column.
    unsafe { lent::table(program.columns.cast(), program.column_count) }
}

/// How many ids were ever made.
pub fn entities() -> usize {
    mutator().context.with(|context| context.entities as usize)
}

/// Tells running queries to look again, and how far.
fn changed(entities: usize) {
    mutator().context.with(|context| {
        context.entities = entities as u64;
        context.world_version += 1;
    });
}

/// The entity that a number names, if it was ever made.
pub fn made(number: i32) -> Option<usize> {
    usize::try_from(number).ok().filter(|&entity| entity < entities())
}

pub fn live(number: i32) -> Option<usize> {
    made(number).filter(|&entity| columns()[0].has(entity))
}

pub fn free_ids() -> Vec<u32> {
    STORE.with(|store| store.free.clone())
}

impl Column {
    fn get(self) -> fence_abi::Column {
        // SAFETY: a column is static, and only the program's thread touches it.
        unsafe { self.0.read() }
    }

    pub fn name(self) -> Cow<'static, str> {
        // SAFETY: emit names every column.
        unsafe { describe::name(self.get().name) }
    }

    /// The component's type; none for a model.
    pub fn ty(self) -> Option<&'static Type> {
        // SAFETY: it is null or static.
        unsafe { self.get().ty.as_ref() }
    }

    pub fn stride(self) -> usize {
        self.get().stride
    }

    fn references(self) -> &'static [u32] {
        self.ty().map_or(&[], references)
    }

    /// Lends the presence bits of every id ever made.
    fn with_bits<R>(self, use_them: impl FnOnce(&mut [u64]) -> R) -> R {
        match entities().div_ceil(64) {
            0 => use_them(&mut []),
            // SAFETY: the column covers every id up to a whole word, and no caller nests two loans.
            words => use_them(unsafe { std::slice::from_raw_parts_mut(self.get().bits, words) }),
        }
    }

    pub fn bits(self) -> Vec<u64> {
        self.with_bits(|bits| bits.to_vec())
    }

    pub fn set_bits(self, present: &[u64]) {
        self.with_bits(|bits| bits.copy_from_slice(present));
        for word in 0..present.len().div_ceil(64) {
            // SAFETY: the column has a bit for each of its words.
            unsafe { self.get().filled.add(word).write(u64::MAX) };
        }
    }

    pub fn has(self, entity: usize) -> bool {
        self.with_bits(|bits| bits[entity / 64] >> (entity % 64) & 1 == 1)
    }

    /// The first live entity from this one on that has it.
    #[inline(always)]
    pub fn next_present(self, mut from: usize) -> Option<usize> {
        while from < entities() {
            let word = |column: Self| column.with_bits(|bits| bits[from / 64]);
            match (word(self) & word(columns()[0])) >> (from % 64) {
                0 => from = (from | 63) + 1,
                ahead => return Some(from + ahead.trailing_zeros() as usize),
            }
        }
        None
    }

    fn each_entity(self, mut visit: impl FnMut(usize)) {
        for (word, mut bits) in self.bits().into_iter().enumerate() {
            while bits != 0 {
                visit(word * 64 + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }

    /// # Safety
    /// The column is a component's, and the stores have room for `entity`.
    pub unsafe fn row(self, entity: usize) -> *mut u8 {
        let column = self.get();
        // SAFETY: the caller's promise.
        unsafe { column.chunks.add(entity / CHUNK_ROWS).read().add(entity % CHUNK_ROWS * column.stride) }
    }

    /// Lets go of all that a row refers to.
    ///
    /// # Safety
    /// The stores have room for `entity`.
    unsafe fn release(self, entity: usize) {
        for &offset in self.references() {
            // SAFETY: a column with references is a component's, and each offset is that of a reference in its rows.
            unsafe {
                let (row, slot) = (self.row(entity), self.row(entity).add(offset as usize).cast::<*mut u8>());
                // The collector needs no barrier for a null, but the frame judge learns of the loss by it.
                if !slot.replace(std::ptr::null_mut()).is_null() {
                    object::stored(row, slot);
                }
            }
        }
    }

    /// Takes the column from room for `old` ids to room for `new`, and gives the bytes that this took.
    fn grow(self, old: usize, new: usize, blocks: &mut BTreeMap<usize, Block>) -> usize {
        let mut column = self.get();
        let rows = new - old;
        // SAFETY: the last growth made these tables, with these lengths.
        unsafe {
            column.bits = extend(column.bits, old / 64, std::iter::repeat_n(0, rows / 64));
            let [had, needed] = [old, new].map(|ids| ids.div_ceil(64 * 64));
            column.filled = extend(column.filled, had, std::iter::repeat_n(0, needed - had));
            if self.ty().is_some() {
                let first = self.new_rows(rows);
                let chunks = (0..rows).step_by(CHUNK_ROWS).map(|row| first.wrapping_add(row * column.stride));
                column.chunks = extend(column.chunks, old / CHUNK_ROWS, chunks);
                blocks.insert(first.addr(), Block { column: self, first_entity: old, rows });
            }
        }
        let bytes = rows / 8 + rows * column.stride;
        // SAFETY: as in `get`.
        unsafe { self.0.write(column) };
        bytes
    }

    /// The first of so many zeroed rows.
    fn new_rows(self, rows: usize) -> *mut u8 {
        let Ok(layout) = Layout::from_size_align(rows * self.stride() + HEADER_BYTES, 64) else {
            stop::out_of_memory()
        };
        // SAFETY: the size is not 0.
        let block = unsafe { std::alloc::alloc_zeroed(layout) };
        if block.is_null() {
            stop::out_of_memory();
        }
        let Some(ty) = self.ty().filter(|ty| ty.reference_count > 0) else { return block };
        let header = (&raw const ty.site).expose_provenance() as u64 | WATCHED;
        for row in 0..rows {
            // SAFETY: the stride of a row with references counts its header.
            unsafe { block.add(row * self.stride()).cast::<u64>().write(header) };
        }
        block.wrapping_add(HEADER_BYTES)
    }
}

/// # Safety
/// `len` is 0, or `table` came from this function with that length.
unsafe fn extend<T>(table: *mut T, len: usize, more: impl Iterator<Item = T>) -> *mut T {
    // SAFETY: the caller's promise.
    let mut rows = if len == 0 { Vec::new() } else { unsafe { Vec::from_raw_parts(table, len, len) } };
    rows.extend(more);
    Box::into_raw(rows.into_boxed_slice()).cast()
}

impl Store {
    fn reuse(&mut self) -> Option<usize> {
        let entity = self.free.pop()?;
        if self.free.len() < self.released {
            self.released = self.free.len();
        } else if !self.holders.is_empty() {
            self.release(entity);
        }
        Some(entity as usize)
    }

    #[inline(never)]
    fn release(&self, entity: u32) {
        // SAFETY: the stores have room for every free id.
        self.holders.iter().for_each(|column| unsafe { column.release(entity as usize) });
    }

    /// The fence counts all but the first 1,024 slots, which a program is said to start with.
    #[cold]
    fn make_room(&mut self, entities: usize, at: &'static Site) {
        if entities > MOST_ENTITIES {
            stop::at(at, format_args!("too many entities: there is room for {MOST_ENTITIES}"));
        }
        mutator().roots.rows.with(|rows| *rows = Some(&StoredRows));
        while self.capacity < entities {
            let (old, new) = (self.capacity, (self.capacity * 2).max(CHUNK_ROWS));
            let bytes = columns().iter().map(|column| column.grow(old, new, &mut self.blocks)).sum();
            if old > 0 {
                let _held_for_good = outside::charge(at, bytes, Use::Entities);
            }
            self.capacity = new;
        }
        self.spawns.resize(self.capacity, spawned_at(at));
        self.bits = columns().iter().map(|column| column.get().bits).collect();
        self.holders = columns().iter().copied().filter(|column| !column.references().is_empty()).collect();
    }
}

/// Empties every column, and makes `count` ids of which `free` are to be reused. The caller sets the presence bits.
pub fn reset(count: usize, free: Vec<u32>, at: &'static Site) {
    STORE.with(|store| {
        store.rows_used = store.rows_used.max(entities());
        store.make_room(count, at);
        (store.free, store.released) = (free, 0);
        store.spawns.fill(spawned_at(at));
        for column in columns() {
            column.with_bits(|bits| bits.fill(0));
            // SAFETY: the stores never shrink.
            (0..store.rows_used).for_each(|entity| unsafe { column.release(entity) });
        }
    });
    changed(count);
}

/// Lets go of what despawned entities refer to. It waits for the end of the frame, or for memory to be counted, since
/// code often reads a component just after despawning its entity.
#[inline]
pub fn release_despawned() {
    STORE.with(|store| {
        store.free[store.released..].iter().for_each(|&entity| store.release(entity));
        store.released = store.free.len();
    })
}

/// The column and entity whose row starts at `address`.
pub fn locate(address: *const u8) -> Option<(Column, usize)> {
    STORE.with(|store| {
        let (first, block) = store.blocks.range(..=address.addr()).next_back()?;
        let (offset, stride) = (address.addr() - first, block.column.stride());
        let row = offset.checked_div(stride).unwrap_or(0);
        (row < block.rows && row * stride == offset).then_some((block.column, block.first_entity + row))
    })
}

/// How the collector and casts find the rows.
struct StoredRows;

impl Rows for StoredRows {
    fn each(&self, visit: &mut dyn FnMut(usize)) {
        each_row(&mut |row, _| visit(row as usize));
    }

    fn type_at(&self, address: *const u8) -> Option<&'static Type> {
        locate(address)?.0.ty()
    }
}

/// Visits every row that may hold references. A program can write to the row of a dead entity, so those count too.
/// With each comes its entity's spawn.
pub fn each_row(visit: &mut dyn FnMut(*mut u8, u64)) {
    // The store is lent if memory ran out while it grew, and the census is being taken.
    STORE.try_with(|store| {
        let spawns = &store.spawns[..store.rows_used.max(entities())];
        for column in &store.holders {
            // SAFETY: a column with references is a component's, and the stores never shrink.
            spawns.iter().enumerate().for_each(|(entity, &spawn)| visit(unsafe { column.row(entity) }, spawn));
        }
    });
}

/// The same, but only the rows of components that are present.
pub fn each_present_row(visit: &mut dyn FnMut(*mut u8, u64)) {
    STORE.with(|store| {
        for column in &store.holders {
            // SAFETY: a column with references is a component's, and has a row for each bit.
            column.each_entity(|entity| visit(unsafe { column.row(entity) }, store.spawns[entity]));
        }
    });
}

/// Visits the spawn of each live entity. The fence may flag it.
pub fn each_spawn(visit: &mut dyn FnMut(&mut u64)) {
    STORE.with(|store| {
        columns().iter().take(1).for_each(|alive| alive.each_entity(|entity| visit(&mut store.spawns[entity])))
    });
}

/// The last live entity whose spawn passes a test.
pub fn last_spawned(test: impl Fn(u64) -> bool) -> Option<usize> {
    STORE.with(|store| (0..entities()).rfind(|&entity| test(store.spawns[entity]) && columns()[0].has(entity)))
}

/// An id has a row in every column, whatever its components.
pub fn bytes_per_entity() -> usize {
    columns().iter().map(|column| column.stride()).sum::<usize>() + size_of::<u64>()
}

fn spawned_at(at: &'static Site) -> u64 {
    std::ptr::from_ref(at) as u64 | mutator().context.with(|context| context.stamp)
}

/// A live entity with no kind and no component.
#[native]
fn fence_entity_new(at: &'static Site) -> i32 {
    let count = entities();
    STORE.with(|store| {
        let entity = store.reuse().unwrap_or(count);
        if entity == store.capacity {
            store.make_room(entity + 1, at);
        }
        // SAFETY: the stores have room for the entity.
        unsafe {
            *store.bits[0].add(entity / 64) |= 1 << (entity % 64);
            *store.spawns.get_unchecked_mut(entity) = spawned_at(at);
        }
        changed(count.max(entity + 1));
        entity as i32
    })
}

/// Does nothing unless `number` is a live entity.
#[native]
fn fence_entity_free(number: i32) {
    let Some(entity) = made(number) else { return };
    let (word, bit) = (entity / 64, 1 << (entity % 64));
    STORE.with(|store| {
        // SAFETY: the entity was made, so every column has room for it.
        unsafe {
            if *store.bits[0].add(word) & bit == 0 {
                return;
            }
            store.bits.iter().for_each(|bits| *bits.add(word) &= !bit);
        }
        store.free.push(entity as u32);
        registered::forget(entity);
        foreign::forget_owner(number);
        changed(entities());
    })
}

/// The presence bits of the 64 entities around one that was made.
#[native]
fn fence_present_around(column: Column, entity: u32) -> u64 {
    column.with_bits(|bits| bits[entity as usize / 64])
}

#[native]
fn fence_entities_reserved() -> i32 {
    entities() as i32
}

#[native]
fn fence_entities_free() -> i32 {
    STORE.with(|store| store.free.len()) as i32
}

#[native]
fn fence_entities_capacity() -> i32 {
    STORE.with(|store| store.capacity).max(CHUNK_ROWS) as i32
}
