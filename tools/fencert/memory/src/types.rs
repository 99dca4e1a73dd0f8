//! Objects by their types: finding an address's, checking casts, and making sites at run time.

use std::ptr;

use fence_abi::{HEADER_BYTES, Origin, SITE_MASK, Site, SiteKind, TEXT, TEXT_HASH_SHIFT, Type, TypeKind};
use fencert_system::{lent, native, pages, process, stop};

use crate::header::{Header, flag, read_word};
use crate::heap::{Block, Use};
use crate::mutator;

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
            None if is_interned(reference) => Some(string_type()),
            None => mutator().roots.row_type(address).or_else(|| static_type(reference)),
        }
    }
}

fn is_transient(reference: usize) -> bool {
    process::stack().contains(&reference)
        || mutator().arena.with(|arena| arena.references(&mutator().context)).contains(&reference)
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
    let has_word = |address: usize| address.is_multiple_of(8) && is_static(address);
    // SAFETY: static memory can be read.
    let word_at = |address: usize| has_word(address).then(|| unsafe { read_word(address) });
    // SAFETY: static memory can be read.
    let header = has_word(reference.wrapping_sub(HEADER_BYTES)).then(|| unsafe { Header::of(reference) })?;
    if header.0 % (1 << TEXT_HASH_SHIFT) == TEXT {
        let end = reference.wrapping_add((header.0 >> 32) as usize);
        // SAFETY: static memory can be read.
        return (is_static(end) && unsafe { (end as *const u8).read() } == 0).then(string_type);
    }
    let site = (header.0 & SITE_MASK) as usize;
    let ty = word_at(site)?;
    // SAFETY: only a type starts with its own address and is named by a site.
    (word_at(ty)? == ty).then(|| unsafe { &*(ty as *const Type) })
}

pub(crate) fn is_static(address: usize) -> bool {
    // A module can tell at once, and its static memory ends within a page.
    if cfg!(target_family = "wasm") {
        return pages::is_static(address);
    }
    mutator().static_pages.with(|known| *known.entry(address >> 12).or_insert_with(|| pages::is_static(address)))
}

/// Follows the loading of more code, which may lie where raw memory once did.
pub fn forget_static_pages() {
    mutator().static_pages.with(|known| known.clear());
}

/// Whether `address` is in memory that the runtime or the loader owns, and so not `malloc`'s.
pub fn is_managed(address: *const u8) -> bool {
    let reference = address as usize;
    Block::of(reference).is_some()
        || is_transient(reference)
        || is_interned(reference)
        || mutator().roots.row_type(address).is_some()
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
#[native]
pub unsafe fn fence_check_cast(pointer: *mut u8, wanted: *const Type, raw: u32, origin: *const Origin, line: u32) {
    if pointer.is_null() {
        return;
    }
    // SAFETY: the caller's promise, and types have names.
    unsafe {
        let wanted = &*wanted;
        let found = match type_of(pointer) {
            Some(found) if fits(found, wanted) => return,
            None if raw != 0 => return,
            Some(found) => [b"a `", lent::bytes(found.name.cast()), b"`"].concat(),
            None => b"raw memory".into(),
        };
        let wanted = lent::bytes(wanted.name.cast());
        stop::at_line(origin.as_ref(), line, &[b"wrong type: this pointer is ", &found, b", not a `", wanted, b"`"])
    }
}

/// # Safety
/// `made` is a site, and `at` is one or null.
#[native]
pub unsafe fn fence_blame(made: *const Site, at: *const Site) -> *const Site {
    // Sites lie side by side, so their low bits tell them apart.
    let slot = (made.addr() * 5 + at.addr()) / align_of::<Site>() % RECENT_BLAMES;
    match mutator().recent_blames.with(|recent| recent[slot]) {
        (pair, blamed) if pair == [made, at] => blamed,
        // SAFETY: the caller's promise.
        _ => unsafe { blame_afresh(made, at, slot) },
    }
}

pub(crate) const RECENT_BLAMES: usize = 128;

#[cold]
#[inline(never)]
unsafe fn blame_afresh(made: *const Site, at: *const Site, slot: usize) -> *const Site {
    // SAFETY: each is a site or null.
    let (Some(what), Some(place)) = (unsafe { (made.as_ref(), at.as_ref()) }) else { return made };
    let new = || &*Box::leak(Box::new(Site { origin: place.origin, line: place.line, ..*what }));
    let blamed = mutator().blamed.with(|sites| *sites.entry([made, at]).or_insert_with(new));
    mutator().recent_blames.with(|recent| recent[slot] = ([made, at], blamed));
    blamed
}

/// A site that makes a `ty` on the line of `at`, which is one of the program's.
pub fn site_for(ty: &'static Type, at: &Site) -> &'static Site {
    // SAFETY: both are sites, and the result lasts.
    unsafe { &*fence_blame(&ty.site, at) }
}

fn is_interned(address: usize) -> bool {
    [&mutator().interned, &mutator().own_interned].iter().any(|table| table.with(|table| table.holds(address)))
}
