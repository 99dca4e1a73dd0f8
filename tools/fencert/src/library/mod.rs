//! The natives under the standard library, whose methods are Ludic in the prelude.
//!
//! Invariant: no native here keeps or makes an object. It borrows its arguments, and answers with a number or with
//! temporary bytes that the caller copies, so the escape analysis sees every reference that the library handles.
//!
//! Only the prelude calls them, and it has already stopped on a null argument. A `bool` crosses as an `i32`.

mod draft;
mod files;
mod grid;
mod json;
mod os;
mod saved;
mod sine;
mod solids;
mod sort;
mod text;

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::slice;

pub use saved::{restore, snapshot};

/// A string argument. The prelude's declaration of the native is the promise that it is one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Str<'call>(NonNull<c_char>, PhantomData<&'call CStr>);

impl<'call> Str<'call> {
    pub fn bytes(self) -> &'call [u8] {
        // SAFETY: a Ludic string ends in a zero, and the caller holds it for the call.
        unsafe { CStr::from_ptr(self.0.as_ptr()) }.to_bytes()
    }

    /// # Safety
    /// The string has at least `len` bytes.
    unsafe fn first(self, len: u32) -> &'call [u8] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(self.0.as_ptr().cast(), len as usize) }
    }
}

/// The elements of a slice argument. An empty slice may have no address.
///
/// # Safety
/// `data` leads to `len` elements that nothing else uses during the call.
unsafe fn elements<'call, T>(data: *mut T, len: u32) -> &'call mut [T] {
    if len == 0 {
        return &mut [];
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(data, len as usize) }
}

/// The most bytes that an idle scratch buffer holds on to, so that one big call does not cost memory for good.
const IDLE_BYTES: usize = 1 << 20;

fn recycle<T>(scratch: &mut Vec<T>) {
    scratch.clear();
    scratch.shrink_to(IDLE_BYTES / size_of::<T>());
}
