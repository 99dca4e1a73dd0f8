//! Strings: reading, making, comparing and printing them.
//!
//! Any string is the address of zero-terminated bytes. One that the runtime makes also has its length before it.

pub mod draft;
mod intern;
pub mod number;

use std::ffi::{CStr, c_char};
use std::ptr;

use fence_abi::{HEADER_BYTES, Site, TEXT, TypeKind};

pub use self::intern::{intern, is_interned};
use crate::global::Global;
use crate::header::{Header, flag};
use crate::{arena, heap, io, object, stop};

const LENGTH_BYTES: usize = 8;

static TEMPORARY: Global<Vec<u8>> = Global::new(Vec::new());

/// The bytes of a string; none for null.
///
/// # Safety
/// `text` is null or zero-terminated, and outlives the result.
pub unsafe fn bytes<'a>(text: *const u8) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text.cast()) }.to_bytes() }
}

/// The bytes of a string; null stops the run.
///
/// # Safety
/// As for [`bytes`].
pub unsafe fn required<'a>(site: &Site, text: *const u8) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if text.is_null() { stop::null_reference(site) } else { unsafe { bytes(text) } }
}

/// What `print` shows of a string.
///
/// # Safety
/// As for [`bytes`].
pub unsafe fn shown<'a>(text: *const u8) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if text.is_null() { b"(null)" } else { unsafe { bytes(text) } }
}

/// A zero-terminated copy that lasts until the next call. Compiled code makes a string of it where the caller chose.
pub fn temporary(bytes: &[u8]) -> *const u8 {
    TEMPORARY.with(|text| {
        text.clear();
        text.extend_from_slice(bytes);
        text.push(0);
        text.as_ptr()
    })
}

/// What a string of `len` bytes takes with its length and its zero.
fn stored_bytes(len: usize) -> usize {
    (LENGTH_BYTES + len + 1).next_multiple_of(8)
}

/// Lays a string out at `at`, and returns the reference to it.
///
/// # Safety
/// `at` is aligned and has [`stored_bytes`] of room, which `from`'s `len` bytes may overlap.
#[inline(always)]
unsafe fn store(at: *mut u8, from: *const u8, len: usize) -> *mut u8 {
    // SAFETY: the caller's promise. The bytes move first, because the length may land on them.
    unsafe {
        let text = at.add(LENGTH_BYTES);
        if text.cast_const() != from {
            ptr::copy(from, text, len);
        }
        text.add(len).write(0);
        at.cast::<u64>().write(TEXT | (len as u64) << 32);
        text
    }
}

/// # Safety
/// `site` is a site, and `len` bytes are at `bytes`.
pub unsafe fn copy_of(heap: u32, site: *const Site, bytes: *const u8, len: usize) -> *mut u8 {
    // SAFETY: the caller's promise, and each block has room for the string.
    unsafe {
        if len > i32::MAX as usize {
            stop::at(&*site, format_args!("out of memory: a string of {len} bytes is too long"));
        }
        if heap == 0 {
            return store(arena::block(stored_bytes(len)), bytes, len);
        }
        let object = heap::lasting_block(HEADER_BYTES + stored_bytes(len)).add(HEADER_BYTES);
        Header::on_heap(site, flag::STRING).write(object as usize);
        store(object, bytes, len)
    }
}

/// # Safety
/// `site` is a site, and `text` is null or zero-terminated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_text_from_c(heap: u32, site: *const Site, text: *const c_char) -> *mut u8 {
    if text.is_null() {
        return ptr::null_mut();
    }
    // SAFETY: the caller's promise.
    unsafe { copy_of(heap, site, text.cast(), libc::strlen(text)) }
}

/// # Safety
/// `text` is zero-terminated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_text_len(text: *const u8) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { bytes(text) }.len() as u32
}

/// # Safety
/// Each is null or zero-terminated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_text_equal(a: *const u8, b: *const u8) -> u32 {
    // SAFETY: the caller's promise.
    u32::from(a == b || !a.is_null() && !b.is_null() && unsafe { libc::strcmp(a.cast(), b.cast()) } == 0)
}

/// # Safety
/// Each is null, an object, or raw memory that can be read as far as the other's text goes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_pointer_equal(a: *const u8, b: *const u8) -> u32 {
    if a == b || a.is_null() || b.is_null() {
        return u32::from(a == b);
    }
    // SAFETY: the caller's promise.
    unsafe {
        match [a, b].map(|pointer| object::type_of(pointer).map(|ty| ty.kind)) {
            [Some(TypeKind::String), Some(TypeKind::String) | None] | [None, Some(TypeKind::String)] => {
                fence_text_equal(a, b)
            }
            _ => 0,
        }
    }
}

/// `text_of`: the prelude has clamped `len` to the slice.
#[unsafe(no_mangle)]
unsafe extern "C" fn fence_text_of(data: *const u8, len: i32) -> *const u8 {
    // SAFETY: the slice has that many bytes.
    temporary(unsafe { crate::header::table(data, len.max(0) as usize) })
}

fn print_line(stream: i32, text: &[u8]) {
    if stream == 2 {
        io::err(&[text, b"\n"].concat());
    } else {
        io::out(text);
        io::out(b"\n");
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_print_text(stream: i32, text: *const u8) {
    // SAFETY: the program passes a string.
    print_line(stream, unsafe { shown(text) });
}

#[unsafe(no_mangle)]
extern "C" fn fence_print_int(stream: i32, number: i32) {
    fence_print_long(stream, number.into());
}

#[unsafe(no_mangle)]
extern "C" fn fence_print_long(stream: i32, number: i64) {
    print_line(stream, itoa::Buffer::new().format(number).as_bytes());
}

#[unsafe(no_mangle)]
extern "C" fn fence_print_float(stream: i32, number: f32) {
    print_line(stream, number::float_text(number).as_bytes());
}

#[unsafe(no_mangle)]
extern "C" fn fence_print_double(stream: i32, number: f64) {
    print_line(stream, number::float_text(number).as_bytes());
}

#[unsafe(no_mangle)]
extern "C" fn fence_format_g(number: f64) -> *const u8 {
    temporary(number::general_text(number).as_bytes())
}
