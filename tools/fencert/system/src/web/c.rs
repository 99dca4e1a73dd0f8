//! Stands in for the C library: its allocator, its searches of text and the environment.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{CString, OsString, c_char, c_void};
use std::ptr;

use super::disk::os_text;
use super::{host, io};
use crate::global::Global;
use crate::lent::{self, Text};
use crate::native;

unsafe extern "C" {
    pub fn strlen(text: *const c_char) -> usize;
}

/// # Safety
/// Both are zero-terminated.
pub unsafe fn strcmp(a: *const c_char, b: *const c_char) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { lent::bytes(a.cast()).cmp(lent::bytes(b.cast())) as i32 }
}

#[inline]
pub fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    text.iter().position(|&other| other == byte)
}

/// Rust's allocator must be told a block's size, so that comes before the block.
const FRONT_BYTES: usize = 16;

/// # Safety
/// None is needed here.
pub unsafe fn calloc(count: usize, bytes: usize) -> *mut c_void {
    // SAFETY: the layout is not empty.
    sized(count.saturating_mul(bytes), |layout| unsafe { System.alloc_zeroed(layout) })
}

/// # Safety
/// `block` is null, or was made here and not yet freed.
pub unsafe fn realloc(block: *mut c_void, bytes: usize) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe {
        let Some((front, old)) = whole(block) else { return calloc(bytes, 1) };
        sized(bytes, |new| System.realloc(front, old, new.size()))
    }
}

/// # Safety
/// As for [`realloc`].
pub unsafe fn free(block: *mut c_void) {
    // SAFETY: the caller's promise.
    unsafe { whole(block).inspect(|&(front, layout)| System.dealloc(front, layout)) };
}

fn sized(bytes: usize, allocate: impl FnOnce(Layout) -> *mut u8) -> *mut c_void {
    let Ok(layout) = Layout::from_size_align(bytes.saturating_add(FRONT_BYTES), 8) else { return ptr::null_mut() };
    let front = allocate(layout);
    if front.is_null() {
        return ptr::null_mut();
    }
    // SAFETY: the block is new, and its front has room for a layout.
    unsafe { front.cast::<Layout>().write(layout) };
    front.wrapping_add(FRONT_BYTES).cast()
}

unsafe fn whole(block: *mut c_void) -> Option<(*mut u8, Layout)> {
    let front = block.cast::<u8>().wrapping_sub(FRONT_BYTES);
    // SAFETY: the caller knows that `sized` made the block.
    (!block.is_null()).then(|| (front, unsafe { front.cast::<Layout>().read() }))
}

/// The allocator of an annex.
#[native]
unsafe fn fence_allocate(bytes: usize, alignment: usize) -> *mut u8 {
    // SAFETY: the annex passes on the promises of `GlobalAlloc`.
    unsafe { std::alloc::alloc(Layout::from_size_align_unchecked(bytes, alignment)) }
}

#[native]
unsafe fn fence_deallocate(block: *mut u8, bytes: usize, alignment: usize) {
    // SAFETY: the annex passes on the promises of `GlobalAlloc`.
    unsafe { std::alloc::dealloc(block, Layout::from_size_align_unchecked(bytes, alignment)) }
}

/// Each `NAME=value`. None until it is first read.
static ENVIRONMENT: Global<Option<Vec<CString>>> = Global::new(None);

fn with_environment<R>(act: impl FnOnce(&mut Vec<CString>) -> R) -> R {
    let load = || host::texts(&host::answer(host::environment())).filter_map(|row| CString::new(row).ok()).collect();
    ENVIRONMENT.with(|rows| act(rows.get_or_insert_with(load)))
}

fn value_in<'a>(row: &'a CString, name: &[u8]) -> Option<&'a [u8]> {
    row.as_bytes().strip_prefix(name)?.strip_prefix(b"=")
}

pub fn variable(name: &str) -> Option<OsString> {
    with_environment(|rows| rows.iter().find_map(|row| Some(os_text(value_in(row, name.as_bytes())?).into())))
}

/// # Safety
/// `name` is zero-terminated.
pub unsafe fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the caller's promise.
    let name = unsafe { lent::bytes(name.cast()) };
    with_environment(|rows| rows.iter().find_map(|row| Some(value_in(row, name)?.as_ptr().cast()))).unwrap_or_default()
}

#[native]
fn fence_c_setenv(name: Text, value: Text, overwrites: i32) -> i32 {
    if overwrites == 0 && variable(&name.utf8()).is_some() {
        return 0;
    }
    let row = CString::new([name.bytes(), b"=", value.bytes()].concat());
    let status = fence_c_unsetenv(name);
    with_environment(|rows| rows.extend(row.ok().filter(|_| status == 0)));
    status
}

#[native]
fn fence_c_unsetenv(name: Text) -> i32 {
    if name.bytes().is_empty() || name.bytes().contains(&b'=') {
        return -1;
    }
    with_environment(|rows| rows.retain(|row| value_in(row, name.bytes()).is_none()));
    0
}

#[native]
fn fence_c_getpid() -> i32 {
    host::process_id()
}

#[native]
fn fence_c_strlen(text: Text) -> i64 {
    text.bytes().len() as i64
}

#[native]
fn fence_c_puts(text: Text) -> i32 {
    io::out(text.bytes());
    io::out(b"\n");
    text.bytes().len() as i32 + 1
}

#[native]
fn fence_c_putchar(byte: i32) -> i32 {
    io::out(&[byte as u8]);
    byte & 0xFF
}

pub(crate) fn exit(status: i32) -> ! {
    io::flush();
    host::exit(status)
}
