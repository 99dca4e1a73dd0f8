//! What the annexes share. An annex is a static library of its own, which only the programs that call it are linked with.
//!
//! Invariant: an annex uses no other layer of fencert, since it would get a second copy of that layer's statics. So it
//! never stops a run and knows no object: the prelude does for it what needs those.

#![allow(unsafe_code)]

#[cfg(target_family = "wasm")]
mod allocator;

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::slice;

use fence_abi::natives::{Crosses, Passed};
pub use fencert_native::native;

/// The most bytes that an answer's buffer holds on to afterwards.
const IDLE_BYTES: usize = 1 << 20;

/// A string argument, which compiled code lends for the whole call.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Crosses for Text {
    const PASSED: Passed = Passed::Text;
}

impl Text {
    /// None for null.
    pub fn given(&self) -> Option<&[u8]> {
        // SAFETY: only compiled code makes a `Text`, and its strings end in a zero.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn bytes(&self) -> &[u8] {
        self.given().unwrap_or_default()
    }
}

/// The first elements of a slice or string argument. None if `len` is not positive.
///
/// # Safety
/// `data` leads to `len` elements for the whole call.
pub unsafe fn lent<'call, T>(data: *const T, len: i32) -> &'call [T] {
    // SAFETY: the caller's promise.
    if len <= 0 { &[] } else { unsafe { slice::from_raw_parts(data, len as usize) } }
}

/// Sets the elements of a slice argument, as far as both go.
///
/// # Safety
/// `data` leads to `len` elements.
pub unsafe fn fill<T>(data: *mut T, len: i32, values: impl IntoIterator<Item = T>) {
    // SAFETY: the caller's promise.
    (0..len).zip(values).for_each(|(at, value)| unsafe { data.add(at as usize).write(value) });
}

/// The result of an `@allocates` native, which lasts until the next.
pub fn answer(write: impl FnOnce(&mut Vec<u8>)) -> *const u8 {
    thread_local!(static ANSWER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    ANSWER.with_borrow_mut(|answer| {
        answer.clear();
        answer.shrink_to(IDLE_BYTES);
        write(answer);
        answer.push(0);
        answer.as_ptr()
    })
}

/// [`answer`], or null for none.
pub fn answer_with(text: Option<impl AsRef<[u8]>>) -> *const u8 {
    text.map_or(std::ptr::null(), |text| answer(|out| out.extend_from_slice(text.as_ref())))
}
