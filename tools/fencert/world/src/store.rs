//! The entity stores: ids, presence bits and rows.
//!
//! The program's first column is present on every live entity. Its models come next, in source order, so that a model's
//! kind is the number of its column.

use std::collections::BTreeMap;
use std::ptr::NonNull;

use fence_abi::{CHUNK_ROWS, FEW_COLUMNS, Site, Type};
use fencert_memory::collector::roots::Rows;
use fencert_memory::mutator;
use fencert_memory::outside::{self, Use};
use fencert_system::global::Global;
use fencert_system::{native, stop};

use super::claims::Claims;
use super::column::Block;
pub use super::column::{Column, columns};
use super::{foreign, registered};

/// Ids are `int`s, and the stores double.
pub const MOST_ENTITIES: usize = 1 << 30;

static STORE: Global<Store> = Global::new(Store {
    free: Vec::new(),
    released: 0,
    capacity: 0,
    bits: Vec::new(),
    holders: Vec::new(),
    holder_bits: Vec::new(),
    claims: Claims::NONE,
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
    /// Each column's presence bits.
    bits: Vec<*mut u64>,
    /// The columns whose rows hold references, and a bit for each of those by its number.
    holders: Vec<Holder>,
    holder_bits: Vec<u64>,
    claims: Claims,
    /// For each id, the site of the spawn that last took it, with the flags that a heap object's header would have.
    spawns: Vec<u64>,
    /// The most ids there were before a load. The program may still hold rows up to here.
    rows_used: usize,
    /// The rows that each growth added to each component, by the address of the first.
    blocks: BTreeMap<usize, Block>,
}

struct Holder {
    column: Column,
    /// Whether a row of each chunk has ever been claimed.
    is_used: Vec<bool>,
}

impl Holder {
    /// Visits each row that has ever been claimed, with its entity.
    fn each_row(&self, ids: usize, mut visit: impl FnMut(*mut u8, usize)) {
        for first in (0..ids).step_by(CHUNK_ROWS).filter(|first| self.is_used[first / CHUNK_ROWS]) {
            for entity in first..ids.min(first + CHUNK_ROWS) {
                // SAFETY: the stores have room for these ids, and a row with references has room for a header.
                let (row, header) = unsafe { (self.column.row(entity), self.column.header(entity).read()) };
                if header != 0 {
                    visit(row, entity);
                }
            }
        }
    }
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

impl Store {
    fn reuse(&mut self) -> Option<usize> {
        let entity = self.free.pop()?;
        if self.free.len() < self.released {
            self.released = self.free.len();
        } else {
            self.release(entity);
        }
        Some(entity as usize)
    }

    fn has_few_columns(&self) -> bool {
        self.bits.len() <= FEW_COLUMNS
    }

    #[inline(always)]
    fn release(&mut self, entity: u32) {
        // SAFETY: the stores have room for every free id.
        let release = |column: Column| unsafe { column.release(entity as usize) };
        if self.has_few_columns() {
            self.holders.iter().for_each(|holder| release(holder.column));
        } else {
            self.claims.take(entity as usize, &self.holder_bits, |number| release(columns()[number]));
        }
    }

    /// # Safety
    /// The stores have room for `entity`.
    #[inline(always)]
    unsafe fn claim(&mut self, column: Column, entity: usize) {
        // SAFETY: the caller's promise.
        if unsafe { column.claim(entity) } {
            let own = self.holders.iter_mut().find(|holder| holder.column == column);
            own.into_iter().for_each(|holder| holder.is_used[entity / CHUNK_ROWS] = true);
        }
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
        self.claims.make_room(columns().len(), self.capacity);
        columns().iter().enumerate().for_each(|(number, column)| column.set_claims(self.claims.place_of(number)));
        if self.holder_bits.is_empty() {
            self.list_holders();
        }
        self.holders.iter_mut().for_each(|holder| holder.is_used.resize(self.capacity / CHUNK_ROWS, false));
    }

    fn list_holders(&mut self) {
        self.holder_bits = vec![0; columns().len().div_ceil(64)];
        for (number, &column) in columns().iter().enumerate().filter(|(_, column)| !column.references().is_empty()) {
            self.holder_bits[number / 64] |= column.get().claim_bit;
            self.holders.push(Holder { column, is_used: Vec::new() });
        }
    }
}

/// Empties every column, and makes `count` ids of which `free` are to be reused. The caller sets the presence bits,
/// and may write to any row of those ids.
pub fn reset(count: usize, free: Vec<u32>, at: &'static Site) {
    STORE.with(|store| {
        store.rows_used = store.rows_used.max(entities());
        store.make_room(count, at);
        (store.free, store.released) = (free, 0);
        store.spawns.fill(spawned_at(at));
        for holder in &store.holders {
            // SAFETY: the stores never shrink.
            holder.each_row(store.rows_used, |_, entity| unsafe { holder.column.release(entity) });
        }
        for &column in columns() {
            column.with_bits(|bits| bits.fill(0));
            // SAFETY: room was made for these.
            (0..count).for_each(|entity| unsafe { store.claim(column, entity) });
        }
    });
    changed(count);
}

/// Lets go of what despawned entities refer to. It waits for the end of the frame, or for memory to be counted, since
/// code often reads a component just after despawning its entity.
#[inline]
pub fn release_despawned() {
    STORE.with(|store| {
        (store.released..store.free.len()).for_each(|place| store.release(store.free[place]));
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
        for holder in &store.holders {
            holder.each_row(store.rows_used.max(entities()), |row, entity| visit(row, store.spawns[entity]));
        }
    });
}

/// The same, but only the rows of components that are present.
pub fn each_present_row(visit: &mut dyn FnMut(*mut u8, u64)) {
    STORE.with(|store| {
        for Holder { column, .. } in &store.holders {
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
            let clear = |bits: &*mut u64| *bits.add(word) &= !bit;
            if store.has_few_columns() {
                store.bits.iter().for_each(clear);
            } else {
                clear(&store.bits[0]);
                store.claims.each(entity, |column| clear(&store.bits[column]));
            }
        }
        store.free.push(entity as u32);
        registered::forget(entity);
        foreign::forget_owner(number);
        changed(entities());
    })
}

/// # Safety
/// `column` is one of the program's, and `entity` was made.
#[native]
pub unsafe fn fence_row_claim(column: *mut fence_abi::Column, entity: u32) {
    // Work stores no reference in a row, and may run on several threads.
    if !mutator().is_worker() {
        // SAFETY: the caller's promise.
        STORE.with(|store| unsafe { store.claim(Column(NonNull::new_unchecked(column)), entity as usize) });
    }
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
