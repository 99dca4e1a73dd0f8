//! Makes objects for the runtime's own use, and follows stores into what may not be an object.
//!
//! Nothing here collects, so a new object needs no root or barrier until compiled code runs again.

use fence_abi::{DECLARED, HEADER_BYTES, Site, Slice, TypeKind};
use fencert_system::native;

use crate::{allocate, barrier, list, mutator, text, types};

/// Makes what `make` allocates declared.
pub fn declared<R>(make: impl FnOnce() -> R) -> R {
    let outer = mutator().context.with(|context| context.stamp);
    mutator().context.with(|context| context.stamp |= DECLARED);
    let made = make();
    mutator().context.with(|context| context.stamp = outer);
    made
}

/// # Safety
/// `object` is null, or of `site`'s type.
#[native]
pub unsafe fn fence_keep(site: *const Site, object: *mut u8) -> *mut u8 {
    // SAFETY: the caller's promise, and a copy is as big as its original.
    declared(|| unsafe {
        let ty = &*(*site).ty;
        match ty.kind {
            _ if object.is_null() => object,
            TypeKind::String => text::fence_text_from_c(1, site, object.cast()),
            TypeKind::Slice => list::copy_to_heap(site, object.cast()).cast(),
            _ => {
                let copy = new_record(&*site);
                copy.copy_from_nonoverlapping(object, ty.size as usize);
                copy
            }
        }
    })
}

/// A record, variant or closure of `site`'s type, on the heap. Its fields are zero.
pub fn new_record(site: &'static Site) -> *mut u8 {
    // SAFETY: a site that allocates has a type, and the block has room for one with its header.
    unsafe {
        let ty = &*site.ty;
        let object = allocate::lasting_block(HEADER_BYTES + ty.size as usize).add(HEADER_BYTES);
        allocate::heap_header(site, 0).write(object as usize);
        object.write_bytes(0, ty.size as usize);
        if ty.kind == TypeKind::Variant {
            object.cast::<u32>().write(ty.tag);
        }
        object
    }
}

/// A heap string of the bytes before the first zero.
pub fn new_text(site: &'static Site, bytes: &[u8]) -> *mut u8 {
    let len = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    // SAFETY: the slice has that many bytes.
    unsafe { text::copy_of(1, site, bytes.as_ptr(), len) }
}

/// A heap slice of `len` zeros. `site`'s type is a slice's.
pub fn new_list(site: &'static Site, len: u32) -> *mut Slice {
    // SAFETY: a site that allocates has a type.
    assert_eq!(unsafe { (*site.ty).kind }, TypeKind::Slice);
    // SAFETY: the type is a slice's.
    unsafe { list::fence_list_new(1, site, len) }
}

/// The write barrier, for a reference that the runtime has stored.
///
/// # Safety
/// `parent` has a header, and `slot` is one of its references.
pub unsafe fn stored(parent: *mut u8, slot: *mut *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { barrier::fence_barrier(parent, slot) }
}

/// # Safety
/// A reference was just stored at `slot`, which is a field of `parent`.
#[native]
pub unsafe fn fence_raw_barrier(parent: *mut u8, slot: *mut *mut u8) {
    // SAFETY: the caller's promise, and an object that has a type has a header.
    unsafe {
        match types::type_of(parent) {
            Some(_) => barrier::fence_barrier(parent, slot),
            None => barrier::pin(slot.read_unaligned() as usize),
        }
    }
}
