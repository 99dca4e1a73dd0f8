//! A reference as it lies in an object or a slice.

use std::marker::PhantomData;

/// It takes [`fence_abi::REFERENCE_BYTES`] on every target.
#[repr(transparent)]
pub struct Reference<T>(u64, PhantomData<*const T>);

const _: () = assert!(size_of::<Reference<u8>>() == fence_abi::REFERENCE_BYTES);

impl<T> Reference<T> {
    #[inline(always)]
    pub fn to(object: *const T) -> Self {
        Self(object.expose_provenance() as u64, PhantomData)
    }

    #[inline(always)]
    pub fn get(&self) -> *const T {
        std::ptr::with_exposed_provenance(self.0 as usize)
    }
}

impl<T> Default for Reference<T> {
    #[inline(always)]
    fn default() -> Self {
        Self(0, PhantomData)
    }
}
