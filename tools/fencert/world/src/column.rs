//! One column of the stores: its presence bits, and for a component its rows.

use std::alloc::Layout;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ptr::NonNull;

use fence_abi::natives::{Crosses, Passed};
use fence_abi::{CHUNK_ROWS, HEADER_BYTES, Type, WATCHED};
use fencert_memory::object;
use fencert_system::vectors::each_bit;
use fencert_system::{lent, process, stop};

use super::describe::{self, references};
use super::store::entities;

const LINE_BYTES: usize = 64;

/// The rows that one growth added to a component.
pub(super) struct Block {
    pub column: Column,
    pub first_entity: usize,
    pub rows: usize,
}

/// One of the program's columns.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Column(pub(super) NonNull<fence_abi::Column>);

impl Crosses for Column {
    const PASSED: Passed = Passed::Address(0);
}

pub fn columns() -> &'static [Column] {
    let program = process::program();
    // SAFETY: emit lists the address of each column.
    unsafe { lent::table(program.columns.cast(), program.column_count) }
}

impl Column {
    pub(super) fn get(self) -> fence_abi::Column {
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

    pub(super) fn references(self) -> &'static [u32] {
        self.ty().map_or(&[], references)
    }

    /// Lends the presence bits of every id ever made.
    pub(super) fn with_bits<R>(self, use_them: impl FnOnce(&mut [u64]) -> R) -> R {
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

    pub(super) fn each_entity(self, mut visit: impl FnMut(usize)) {
        for (word, bits) in self.bits().into_iter().enumerate() {
            each_bit(bits, |bit| visit(word * 64 + bit));
        }
    }

    /// # Safety
    /// The column is a component's, and the stores have room for `entity`.
    pub unsafe fn row(self, entity: usize) -> *mut u8 {
        let column = self.get();
        // SAFETY: the caller's promise.
        unsafe { column.chunks.add(entity / CHUNK_ROWS).read().add(entity % CHUNK_ROWS * column.stride) }
    }

    /// # Safety
    /// Its rows hold references, and the stores have room for `entity`.
    pub(super) unsafe fn header(self, entity: usize) -> *mut u64 {
        // SAFETY: the caller's promise, and the stride of such a row counts its header.
        unsafe { self.row(entity).sub(HEADER_BYTES).cast() }
    }

    /// Says whether the row holds references, and was given its header just now.
    ///
    /// # Safety
    /// The stores have room for `entity`.
    #[inline(always)]
    pub(super) unsafe fn claim(self, entity: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            *self.get().claims.add(entity) |= self.get().claim_bit;
            let Some(ty) = self.ty().filter(|ty| ty.reference_count > 0 && *self.header(entity) == 0) else {
                return false;
            };
            self.header(entity).write((&raw const ty.site).expose_provenance() as u64 | WATCHED);
            true
        }
    }

    /// Lets go of all that a row refers to.
    ///
    /// # Safety
    /// The stores have room for `entity`.
    pub(super) unsafe fn release(self, entity: usize) {
        for &offset in self.references() {
            // SAFETY: a column with references is a component's, and each offset is that of a reference in its rows.
            unsafe {
                let (row, slot) = (self.row(entity), self.row(entity).add(offset as usize).cast::<*mut u8>());
                // The collector needs no barrier for a null, but the frame judge learns of the loss by it.
                if !slot.read().is_null() {
                    slot.write(std::ptr::null_mut());
                    object::stored(row, slot);
                }
            }
        }
    }

    /// Takes the column from room for `old` ids to room for `new`, and gives the bytes that this took.
    pub(super) fn grow(self, old: usize, new: usize, blocks: &mut BTreeMap<usize, Block>) -> usize {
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

    /// Tells compiled code where its claims are.
    pub(super) fn set_claims(self, (claims, claim_bit): (*mut u64, u64)) {
        // SAFETY: as in `get`.
        unsafe { self.0.write(fence_abi::Column { claims, claim_bit, ..self.get() }) };
    }

    /// The first of so many zeroed rows. They take no memory until they are written.
    fn new_rows(self, rows: usize) -> *mut u8 {
        // An allocator that is asked for so much alignment writes the zeros itself.
        let Ok(layout) = Layout::array::<u8>(rows * self.stride() + HEADER_BYTES + LINE_BYTES) else {
            stop::out_of_memory()
        };
        // SAFETY: the size is not 0.
        let block = unsafe { std::alloc::alloc_zeroed(layout) }.map_addr(|start| start.next_multiple_of(LINE_BYTES));
        block.wrapping_add(if self.references().is_empty() { 0 } else { HEADER_BYTES })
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
