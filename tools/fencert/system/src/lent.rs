//! What compiled code lends to the runtime: its tables, and the strings and slices that it passes to natives.
//! [`Shown`] goes the other way.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::path::Path;
use std::ptr::{NonNull, null_mut};
use std::slice;
use std::sync::atomic::AtomicI32;

use fence_abi::Slice;
use fence_abi::natives::{Crosses, Passed};

use crate::os::disk;

/// One of the program's tables, whose address may be null when it is empty.
///
/// # Safety
/// `count` rows are at `first`, for as long as the result is used.
#[inline(always)]
pub unsafe fn table<T>(first: *const T, count: usize) -> &'static [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { slice::from_raw_parts(first, count) } }
}

/// The elements of a slice argument. An empty slice may have no address.
///
/// # Safety
/// `data` leads to `len` elements that nothing else uses during the call.
#[inline]
pub unsafe fn elements<'call, T>(data: *mut T, len: u32) -> &'call mut [T] {
    // SAFETY: the caller's promise.
    if len == 0 { &mut [] } else { unsafe { slice::from_raw_parts_mut(data, len as usize) } }
}

/// A slice through which compiled code reaches numbers of the runtime's, with no call for each.
#[repr(C)]
pub struct Shown {
    /// With no flag set.
    header: u64,
    slice: Slice,
}

// SAFETY: a shared `Shown` is only read.
unsafe impl Sync for Shown {}

impl Shown {
    pub const NOTHING: Self =
        Self { header: 0, slice: Slice { data: null_mut(), len: 0, capacity: 0, buffer: null_mut() } };

    /// For a static, whose address any thread may then ask for.
    pub const fn of(numbers: &'static [AtomicI32]) -> Self {
        let (data, len) = (numbers.as_ptr().cast_mut().cast(), numbers.len() as u32);
        Self { slice: Slice { data, len, ..Self::NOTHING.slice }, ..Self::NOTHING }
    }

    pub fn address(&'static self) -> *mut Slice {
        (&raw const self.slice).cast_mut()
    }

    /// Both this and the numbers must stay where they are while the slice is in use.
    #[inline(always)]
    pub fn over<T>(&mut self, numbers: *mut [T]) -> *mut Slice {
        (self.slice.data, self.slice.len) = (numbers.cast(), numbers.len() as u32);
        &raw mut self.slice
    }
}

/// The bytes of a string; none for null.
///
/// # Safety
/// `text` is null or zero-terminated, and outlives the result.
#[inline]
pub unsafe fn bytes<'a>(text: *const u8) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text.cast()) }.to_bytes() }
}

/// What `print` shows of a string.
///
/// # Safety
/// As for [`bytes`].
#[inline]
pub unsafe fn shown<'a>(text: *const u8) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if text.is_null() { b"(null)" } else { unsafe { bytes(text) } }
}

/// A string argument that the prelude has found not to be null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Str<'call>(NonNull<c_char>, PhantomData<&'call CStr>);

impl Crosses for Str<'_> {
    const PASSED: Passed = Passed::Text;
}

impl<'call> Str<'call> {
    #[inline]
    pub fn bytes(self) -> &'call [u8] {
        // SAFETY: a Ludic string ends in a zero, and the caller holds it for the call.
        unsafe { CStr::from_ptr(self.0.as_ptr()) }.to_bytes()
    }

    /// # Safety
    /// The string has at least `len` bytes.
    #[inline]
    pub unsafe fn first(self, len: u32) -> &'call [u8] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(self.0.as_ptr().cast(), len as usize) }
    }

    /// # Safety
    /// The string is managed, and so has its length before it.
    #[inline]
    pub unsafe fn managed(self) -> &'call [u8] {
        // SAFETY: the caller's promise.
        unsafe { self.first(self.0.cast::<u32>().sub(1).read()) }
    }

    pub fn path(self) -> &'call Path {
        disk::os_text(self.bytes()).as_ref()
    }
}

/// A string argument that may be null, and then reads as empty.
#[repr(transparent)]
pub struct Text(*const u8);

impl Crosses for Text {
    const PASSED: Passed = Passed::Text;
}

impl Text {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: only compiled code makes a `Text`, and it lends the string for the whole call.
        unsafe { bytes(self.0) }
    }

    pub fn utf8(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }

    pub fn path(&self) -> &Path {
        disk::os_text(self.bytes()).as_ref()
    }
}
