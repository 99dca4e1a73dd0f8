//! A `@max` that goes with its slice, whatever name a push reaches the slice by.
//!
//! A capped slice's header has the flag `CAPPED`, and leads to a copy of its site that has the cap after it.

use std::ffi::c_char;

use fence_abi::{CAPPED, SITE_MASK, Site, Slice};
use fencert_memory::header::Header;
use fencert_system::global::Global;
use fencert_system::{lent, native};
use rustc_hash::{FxBuildHasher, FxHashMap};

#[repr(C)]
struct CappedSite {
    site: Site,
    uncapped: *const Site,
    field: *const c_char,
    most: u32,
}

/// By the slice's own site and the field's name.
type Sites = FxHashMap<(*const Site, *const c_char), &'static CappedSite>;

static SITES: Global<Sites> = Global::new(Sites::with_hasher(FxBuildHasher));

fn with_site(header: Header, site: *const Site) -> Header {
    Header(header.0 & !SITE_MASK | site as u64)
}

/// # Safety
/// `list` is a slice with the flag `CAPPED`.
unsafe fn capped_site(list: *mut Slice) -> &'static CappedSite {
    // SAFETY: the caller's promise, and only `fence_cap_set` sets that flag.
    unsafe { &*((Header::of(list as usize).0 & SITE_MASK) as *const CappedSite) }
}

/// # Safety
/// `list` is a slice with no cap, and `field` is static text.
#[native]
pub unsafe fn fence_cap_set(list: *mut Slice, field: *const c_char, most: u32) {
    // SAFETY: the caller's promise, and the new site has the old one's type.
    unsafe {
        let header = Header::of(list as usize);
        let site = header.site();
        let capped = || &*Box::leak(Box::new(CappedSite { site: *site, uncapped: site, field, most }));
        let capped = SITES.with(|sites| *sites.entry((site, field)).or_insert_with(capped));
        with_site(header, std::ptr::from_ref(capped).cast()).with(CAPPED).write(list as usize);
    }
}

/// # Safety
/// `list` is a capped slice.
#[native]
pub unsafe fn fence_cap_clear(list: *mut Slice) {
    // SAFETY: the caller's promise.
    unsafe { with_site(Header::of(list as usize), capped_site(list).uncapped).without(CAPPED).write(list as usize) }
}

/// # Safety
/// `list` is a capped slice.
#[native]
pub unsafe fn fence_cap_check(list: *mut Slice) {
    // SAFETY: the caller's promise.
    let (capped, len) = unsafe { (capped_site(list), (*list).len) };
    if len > capped.most {
        // SAFETY: the field's name is static text.
        past_cap(unsafe { lent::bytes(capped.field.cast()) }, capped.most.into(), len.into());
    }
}

#[native]
unsafe fn fence_over_cap(field: *const u8, most: i32, holds: i32) {
    // SAFETY: the program passes a string.
    past_cap(unsafe { lent::shown(field) }, most.into(), holds.into());
}

fn past_cap(field: &[u8], most: i64, holds: i64) {
    crate::judges::overflow(&[field, format!(" grew past its @max({most}) (it holds {holds})").as_bytes()]);
}
