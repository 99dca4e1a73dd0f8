//! Flat tables with typed ids, and the macros that declare ids and rows.
//!
//! A row is its own archived form, so a stage reads the same types in place that the stage before it wrote.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The number of a row in one table.
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

impl Id for usize {
    fn new(index: usize) -> Self {
        index
    }

    fn index(self) -> usize {
        self
    }
}

/// Declares id types for a stage's own tables, which no artifact holds.
#[macro_export]
macro_rules! plain_ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $crate::table::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

/// Declares plain-data structs and enums that are stored exactly as they are in memory.
macro_rules! rows {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        #[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, rkyv::Portable, rkyv::bytecheck::CheckBytes)]
        #[rkyv(as = Self)]
        #[bytecheck(crate = rkyv::bytecheck)]
        $item
    )*};
}

/// Declares structs that own tables. Each has an `Archived` twin with the same fields, which is read in place.
macro_rules! tables {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
        $item
    )*};
}

/// Declares little-endian number types that can stand in a row. They hold bytes, so that rows have no padding and
/// constants work as patterns.
macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident($native:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, rkyv::Portable, rkyv::bytecheck::CheckBytes)]
        #[rkyv(as = Self)]
        #[bytecheck(crate = rkyv::bytecheck)]
        #[repr(transparent)]
        pub struct $name([u8; size_of::<$native>()]);

        impl $name {
            #[inline]
            pub const fn of(number: $native) -> Self {
                Self(number.to_le_bytes())
            }

            #[inline]
            pub const fn get(self) -> $native {
                <$native>::from_le_bytes(self.0)
            }
        }

        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                self.get().cmp(&other.get())
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        impl std::hash::Hash for $name {
            #[inline]
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.get().hash(state)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&self.get(), serializer)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.get().fmt(out)
            }
        }
    )*};
}

/// Declares id types. An optional id holds `NONE`, and is read with `some`.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $crate::table::numbers! { $(#[$doc])* $name(u32); }

        impl $name {
            pub const NONE: Self = Self::of(u32::MAX);

            pub fn some(self) -> Option<Self> {
                (self != Self::NONE).then_some(self)
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::NONE
            }
        }

        impl $crate::table::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self::of(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.get() as usize
            }
        }
    )*};
}

pub(crate) use {ids, numbers, rows, tables};

numbers! {
    U16(u16);
    U32(u32);
}

rows! {
    /// A run of neighbouring rows in some table.
    #[repr(C)]
    pub struct Run {
        pub start: U32,
        pub len: U32,
    }
}

impl Run {
    pub const EMPTY: Self = Self { start: U32::of(0), len: U32::of(0) };

    pub fn new(start: usize, len: usize) -> Self {
        Self { start: U32::of(start as u32), len: U32::of(len as u32) }
    }

    /// Appends `items` to `rows`, and gives the run that they fill.
    pub fn append<T>(rows: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = rows.len();
        rows.extend(items);
        Self::new(start, rows.len() - start)
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        let start = self.start.get() as usize;
        start..start + self.count()
    }

    #[inline]
    pub fn count(self) -> usize {
        self.len.get() as usize
    }

    pub fn ids<I: Id>(self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone {
        self.range().map(I::new)
    }
}

impl Default for Run {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// The rows that have `key`, of some that are sorted by their keys.
#[inline]
pub fn rows_at<T, K: Ord>(rows: &[T], key: K, key_of: impl Fn(&T) -> K) -> &[T] {
    let rest = &rows[rows.partition_point(|row| key_of(row) < key)..];
    &rest[..rest.partition_point(|row| key_of(row) == key)]
}

/// Rows of `T`, numbered by `I`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
#[serde(transparent)]
pub struct Table<I, T> {
    pub rows: Vec<T>,
    #[serde(skip)]
    id: PhantomData<I>,
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T> From<Vec<T>> for Table<I, T> {
    fn from(rows: Vec<T>) -> Self {
        Self { rows, id: PhantomData }
    }
}

impl<I, T> FromIterator<T> for Table<I, T> {
    fn from_iter<It: IntoIterator<Item = T>>(rows: It) -> Self {
        Vec::from_iter(rows).into()
    }
}

impl<I: Id, T> Table<I, T> {
    pub fn filled(len: usize, row: T) -> Self
    where
        T: Clone,
    {
        vec![row; len].into()
    }

    pub fn push(&mut self, row: T) -> I {
        self.rows.push(row);
        I::new(self.rows.len() - 1)
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.rows[id.index()]
    }
}

/// Reading is the same for a table under construction and one in an artifact.
macro_rules! readable {
    ($table:ident, $row:ty, $($bound:tt)*) => {
        impl<I: Id, T: $($bound)*> $table<I, T> {
            pub fn len(&self) -> usize {
                self.rows.len()
            }

            pub fn is_empty(&self) -> bool {
                self.rows.is_empty()
            }

            pub fn get(&self, id: I) -> Option<&$row> {
                self.rows.get(id.index())
            }

            pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone + use<I, T> {
                (0..self.len()).map(I::new)
            }

            pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &$row)> + ExactSizeIterator + Clone {
                self.rows.iter().enumerate().map(|(index, row)| (I::new(index), row))
            }

            pub fn run(&self, run: Run) -> &[$row] {
                &self.rows[run.range()]
            }
        }

        impl<I: Id, T: $($bound)*> Index<I> for $table<I, T> {
            type Output = $row;

            #[inline]
            fn index(&self, id: I) -> &$row {
                &self.rows[id.index()]
            }
        }
    };
}

readable!(Table, T, Sized);
readable!(ArchivedTable, T::Archived, rkyv::Archive);
