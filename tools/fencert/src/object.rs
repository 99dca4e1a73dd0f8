//! Objects by their types: finding an address's, checking casts, and making objects for the runtime's own use.
//!
//! Nothing here collects, so a new object needs no root or barrier until compiled code runs again.

use std::ptr;

use fence_abi::{DECLARED, HEADER_BYTES, Origin, SITE_MASK, Site, SiteKind, Slice, TEXT, Type, TypeKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::global::Global;
use crate::header::{Header, flag, read_word};
use crate::heap::{Block, Use};
use crate::{arena, collector, context, heap, list, process, stop, system, text, world};

/// A type that the runtime describes itself.
struct OwnType(Type);

// SAFETY: it is constant.
unsafe impl Sync for OwnType {}

static STRING: OwnType = OwnType(Type {
    site: Site { ty: &raw const STRING.0, origin: ptr::null(), line: 0, kind: SiteKind::Call },
    name: c"string".as_ptr(),
    inner: ptr::null(),
    fields: ptr::null(),
    references: ptr::null(),
    variants: ptr::null(),
    constant: ptr::null(),
    kind: TypeKind::String,
    size: 8,
    field_count: 0,
    reference_count: 0,
    variant_count: 0,
    tag: 0,
    symbol: ptr::null(),
});

/// The sites made at run time, by the site that gives the type and the one that gives the line.
static BLAMED: Global<FxHashMap<[*const Site; 2], &'static Site>> = Global::new(FxHashMap::with_hasher(FxBuildHasher));

/// Whether each 4 KiB page that was asked about is static memory, which the loader is slow to tell.
static STATIC_PAGES: Global<FxHashMap<usize, bool>> = Global::new(FxHashMap::with_hasher(FxBuildHasher));

/// The type of every string, which has no header to name the program's.
pub fn string_type() -> &'static Type {
    &STRING.0
}

/// The type of the object at `address`; none for raw memory, a slice's elements, or the inside of an object.
///
/// # Safety
/// `address` is a value that the program holds.
pub unsafe fn type_of(address: *const u8) -> Option<&'static Type> {
    let reference = address as usize;
    // SAFETY: each arm reads a header only where the address says that there is one.
    unsafe {
        match Block::of(reference) {
            Some(block) if block.page.used_for.get() == Use::Free => None,
            Some(block) => {
                let first = block.start() + HEADER_BYTES;
                let header = Header::of(first);
                let is_heap_string = !header.has(TEXT) && header.has(flag::STRING);
                let object = if is_heap_string { first + 8 } else { first };
                if reference == object { type_in(header) } else { None }
            }
            None if is_transient(reference) => type_in(Header::of(reference)),
            None if text::is_interned(reference) => Some(string_type()),
            None => world::row_type(address).or_else(|| static_type(reference)),
        }
    }
}

fn is_transient(reference: usize) -> bool {
    process::stack().contains(&reference) || arena::references().contains(&reference)
}

unsafe fn type_in(header: Header) -> Option<&'static Type> {
    if header.has(TEXT | flag::STRING) {
        return Some(string_type());
    }
    // SAFETY: the caller read the header from a live object.
    if header.has(flag::BUFFER) { None } else { unsafe { header.site().ty.as_ref() } }
}

/// Static memory may be C's, so a header counts only if it leads to a type that names itself, and a length only if
/// it is right.
fn static_type(reference: usize) -> Option<&'static Type> {
    let word_at = |address: usize| {
        // SAFETY: static memory can be read.
        (address.is_multiple_of(8) && is_static(address)).then(|| unsafe { read_word(address) })
    };
    let header = Header(word_at(reference.wrapping_sub(HEADER_BYTES))? as u64);
    if header.0 as u32 == TEXT as u32 {
        let end = reference + (header.0 >> 32) as usize;
        // SAFETY: static memory can be read.
        return (is_static(end) && unsafe { (end as *const u8).read() } == 0).then(string_type);
    }
    let site = (header.0 & SITE_MASK) as usize;
    let ty = word_at(site)?;
    // SAFETY: only a type starts with its own address and is named by a site.
    (word_at(ty)? == ty).then(|| unsafe { &*(ty as *const Type) })
}

fn is_static(address: usize) -> bool {
    STATIC_PAGES.with(|pages| *pages.entry(address >> 12).or_insert_with(|| system::is_static(address)))
}

/// Follows the loading of more code, which may lie where raw memory once did.
pub fn forget_static_pages() {
    STATIC_PAGES.with(FxHashMap::clear);
}

/// Whether `address` is in memory that the runtime or the loader owns, and so not `malloc`'s.
pub fn is_managed(address: *const u8) -> bool {
    let reference = address as usize;
    Block::of(reference).is_some()
        || is_transient(reference)
        || text::is_interned(reference)
        || world::row_type(address).is_some()
        || is_static(reference)
}

/// Whether an object of type `found` may be used as a `wanted`.
fn fits(found: &Type, wanted: &Type) -> bool {
    match (found.kind, wanted.kind) {
        (_, TypeKind::Pointer) | (TypeKind::String, TypeKind::String) => true,
        (TypeKind::Variant, TypeKind::Enum) | (TypeKind::Closure, TypeKind::Func) => ptr::eq(found.inner, wanted),
        _ => ptr::eq(found, wanted),
    }
}

/// # Safety
/// `pointer` is a value that the program holds, and the rest is emit's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_check_cast(
    pointer: *mut u8,
    wanted: *const Type,
    raw: u32,
    origin: *const Origin,
    line: u32,
) {
    if pointer.is_null() {
        return;
    }
    // SAFETY: the caller's promise, and types have names.
    unsafe {
        let wanted = &*wanted;
        let found = match type_of(pointer) {
            Some(found) if fits(found, wanted) => return,
            None if raw != 0 => return,
            Some(found) => [b"a `", text::bytes(found.name.cast()), b"`"].concat(),
            None => b"raw memory".into(),
        };
        let wanted = text::bytes(wanted.name.cast());
        stop::at_line(origin, line, &[b"wrong type: this pointer is ", &found, b", not a `", wanted, b"`"])
    }
}

/// # Safety
/// `made` is a site, and `at` is one or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_blame(made: *const Site, at: *const Site) -> *const Site {
    // SAFETY: the caller's promise.
    let (Some(what), Some(place)) = (unsafe { (made.as_ref(), at.as_ref()) }) else { return made };
    let blamed = || &*Box::leak(Box::new(Site { origin: place.origin, line: place.line, ..*what }));
    BLAMED.with(|sites| *sites.entry([made, at]).or_insert_with(blamed))
}

/// A site that makes a `ty` on the line of `at`, which is one of the program's.
pub fn site_for(ty: &'static Type, at: &Site) -> &'static Site {
    // SAFETY: both are sites, and the result lasts.
    unsafe { &*fence_blame(&ty.site, at) }
}

/// Makes what `make` allocates declared.
pub fn declared<R>(make: impl FnOnce() -> R) -> R {
    let outer = context::with(|context| context.stamp);
    context::with(|context| context.stamp |= DECLARED);
    let made = make();
    context::with(|context| context.stamp = outer);
    made
}

/// # Safety
/// `object` is null, or of `site`'s type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_keep(site: *const Site, object: *mut u8) -> *mut u8 {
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
        let object = heap::lasting_block(HEADER_BYTES + ty.size as usize).add(HEADER_BYTES);
        Header::on_heap(site, 0).write(object as usize);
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
    unsafe { collector::fence_barrier(parent, slot) }
}
