//! Strings: reading, making, comparing and printing them.
//!
//! Any string is the address of zero-terminated bytes. One that the runtime makes also has its length before it.

pub mod append;
mod decimal;
pub mod draft;
pub(crate) mod layout;
pub mod number;
pub mod recall;
pub(crate) mod table;

use std::ffi::c_char;
use std::ptr;

use fence_abi::{HEADER_BYTES, Site, TEXT_SLACK, TypeKind};
use fencert_system::lent::{self, bytes, shown};
use fencert_system::{c, io, native, stop};

use self::layout::{LENGTH_BYTES, len_of, store, store_short, stored_bytes};
use crate::header::{Header, flag};
use crate::heap::MOST_CLASSED_BYTES;
use crate::{allocate, mutator, types};

/// The bytes of a string; null stops the run.
///
/// # Safety
/// As for [`bytes`].
pub unsafe fn required<'a>(site: &Site, text: *const u8) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if text.is_null() { stop::null_reference(site) } else { unsafe { bytes(text) } }
}

/// A zero-terminated copy that lasts until the next call. Compiled code makes a string of it where the caller chose.
pub fn temporary(bytes: &[u8]) -> *const u8 {
    mutator().passing_text.with(|text| {
        text.clear();
        text.extend_from_slice(bytes);
        text.push(0);
        text.as_ptr()
    })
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
            return store(allocate::frame_block(stored_bytes(len)), bytes, len);
        }
        store(on_heap(allocate::heap_header(site, flag::STRING), len), bytes, len)
    }
}

/// The same, and quicker for a short string.
///
/// # Safety
/// As for [`copy_of`]. Unless `len` is 0, [`TEXT_SLACK`] bytes can be read at `bytes` too.
#[inline(always)]
pub unsafe fn copy_of_padded(heap: u32, site: *const Site, bytes: *const u8, len: usize) -> *mut u8 {
    // SAFETY: the caller's promise, and each block has room for the string.
    unsafe {
        match len {
            0 | TEXT_SLACK.. => copy_of(heap, site, bytes, len),
            _ if heap == 0 => store_short(allocate::frame_block(stored_bytes(len)), bytes, len),
            _ => store_short(on_heap(allocate::heap_header(site, flag::STRING), len), bytes, len),
        }
    }
}

/// Where a new `heap` string of `len` bytes is to be laid out. A long one has sizes to grow through, as a short one has.
#[inline(always)]
fn on_heap(header: Header, len: usize) -> *mut u8 {
    let block = match HEADER_BYTES + stored_bytes(len) {
        bytes @ ..=allocate::MOST_EXACT_BYTES => allocate::exact_lasting_block(bytes),
        bytes @ ..=MOST_CLASSED_BYTES => allocate::lasting_block(bytes),
        bytes => allocate::lasting_block(bytes.next_multiple_of(1 << (bytes.ilog2() - 3))),
    };
    let object = block.wrapping_add(HEADER_BYTES);
    // SAFETY: the block is new, and starts with room for a header.
    unsafe { header.write(object as usize) };
    object
}

/// # Safety
/// `text` is `LATE_TEXT`.
#[native]
pub unsafe fn fence_text_promote(text: *const u8) -> *mut u8 {
    // SAFETY: such a string has its length before it, and a header after it. The block has room for that and the string.
    unsafe {
        let len = len_of(text);
        let header = Header(text.sub(LENGTH_BYTES).add(stored_bytes(len)).cast::<u64>().read());
        let at = on_heap(header.with(flag::STRING), len);
        if len < TEXT_SLACK { store_short(at, text, len) } else { store(at, text, len) }
    }
}

/// # Safety
/// `site` is a site, and `text` is null or zero-terminated.
#[native]
pub unsafe fn fence_text_from_c(heap: u32, site: *const Site, text: *const c_char) -> *mut u8 {
    if text.is_null() {
        return ptr::null_mut();
    }
    // SAFETY: the caller's promise.
    unsafe { copy_of(heap, site, text.cast(), c::strlen(text)) }
}

/// # Safety
/// `text` is zero-terminated.
#[native]
pub unsafe fn fence_text_len(text: *const u8) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { bytes(text) }.len() as u32
}

/// # Safety
/// Each is null or zero-terminated.
#[native]
pub unsafe fn fence_text_equal(a: *const u8, b: *const u8) -> u32 {
    // SAFETY: the caller's promise.
    u32::from(a == b || !a.is_null() && !b.is_null() && unsafe { c::strcmp(a.cast(), b.cast()) } == 0)
}

/// # Safety
/// Each is null, an object, or raw memory that can be read as far as the other's text goes.
#[native]
pub unsafe fn fence_pointer_equal(a: *const u8, b: *const u8) -> u32 {
    if a == b || a.is_null() || b.is_null() {
        return u32::from(a == b);
    }
    // SAFETY: the caller's promise.
    unsafe {
        match [a, b].map(|pointer| types::type_of(pointer).map(|ty| ty.kind)) {
            [Some(TypeKind::String), Some(TypeKind::String) | None] | [None, Some(TypeKind::String)] => {
                fence_text_equal(a, b)
            }
            _ => 0,
        }
    }
}

/// `text_of`: the prelude has clamped `len` to the slice.
#[native]
unsafe fn fence_text_of(data: *const u8, len: i32) -> *const u8 {
    // SAFETY: the slice has that many bytes.
    temporary(unsafe { lent::table(data, len.max(0) as usize) })
}

fn print_line(stream: i32, text: &[u8]) {
    if stream == 2 {
        io::err(&[text, b"\n"].concat());
    } else {
        io::out(text);
        io::out(b"\n");
    }
}

#[native]
unsafe fn fence_print_text(stream: i32, text: *const u8) {
    // SAFETY: the program passes a string.
    print_line(stream, unsafe { shown(text) });
}

#[native]
fn fence_print_int(stream: i32, number: i32) {
    fence_print_long(stream, number.into());
}

#[native]
fn fence_print_long(stream: i32, number: i64) {
    print_line(stream, itoa::Buffer::new().format(number).as_bytes());
}

#[native]
fn fence_print_float(stream: i32, number: f32) {
    print_line(stream, number::float_text(number).as_bytes());
}

#[native]
fn fence_print_double(stream: i32, number: f64) {
    print_line(stream, number::float_text(number).as_bytes());
}

#[native]
fn fence_format_g(number: f64) -> *const u8 {
    temporary(number::general_text(number).as_bytes())
}
