//! How one node names others.

use std::marker::PhantomData;

/// One node of type `T`.
pub struct Id<T>(pub(crate) u32, pub(crate) PhantomData<T>);

/// Neighbouring nodes of type `T`.
pub struct List<T>(pub(crate) u32, pub(crate) u32, pub(crate) PhantomData<T>);

macro_rules! copy_for_any_node {
    ($($handle:ident)*) => {$(
        impl<T> Copy for $handle<T> {}

        impl<T> Clone for $handle<T> {
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}

copy_for_any_node!(Id List);

impl<T> Id<T> {
    pub fn number(self) -> u32 {
        self.0
    }
}

impl<T> List<T> {
    pub const EMPTY: Self = Self(0, 0, PhantomData);

    pub fn is_empty(self) -> bool {
        self.1 == 0
    }
}
