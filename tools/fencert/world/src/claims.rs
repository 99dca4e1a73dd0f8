//! Which columns each id has used, so that ending an entity costs what it had, however many components the game has.
//!
//! Invariant: an id has *claimed* each column in which its presence bit is set, but see `FEW_COLUMNS`, and each in which
//! its row has been handed to code that may store a reference there. A row that was never claimed has no header, and its
//! memory is untouched.

use fencert_system::vectors::each_bit;

/// A table for each 64 columns, with a word for each id. Compiled code reaches them through its columns.
pub struct Claims(Vec<Vec<u64>>);

impl Claims {
    pub const NONE: Self = Self(Vec::new());

    pub fn make_room(&mut self, columns: usize, ids: usize) {
        self.0.resize(columns.div_ceil(64), Vec::new());
        self.0.iter_mut().for_each(|table| table.resize(ids, 0));
    }

    /// The column's table and its bit there, until the next [`Self::make_room`].
    pub fn place_of(&mut self, column: usize) -> (*mut u64, u64) {
        (self.0[column / 64].as_mut_ptr(), 1 << (column % 64))
    }

    /// Visits the number of each column that the id has claimed.
    #[inline(always)]
    pub fn each(&self, entity: usize, mut visit: impl FnMut(usize)) {
        for (group, table) in self.0.iter().enumerate() {
            each_bit(table[entity], |bit| visit(group * 64 + bit));
        }
    }

    /// Takes back the id's claims, and visits those that are `among` these: a word for each table.
    #[inline(always)]
    pub fn take(&mut self, entity: usize, among: &[u64], mut visit: impl FnMut(usize)) {
        for (group, (table, among)) in self.0.iter_mut().zip(among).enumerate() {
            each_bit(std::mem::take(&mut table[entity]) & among, |bit| visit(group * 64 + bit));
        }
    }
}
