//! Takes the copies of one site for one. Each patch of `fence dev` has its own, and so has each unit that inlines a function.
//!
//! Otherwise a steady population would seem to leak from the new copy, as the objects of the old one die.

use std::collections::BTreeMap;

use fence_abi::{SITE_MASK, Type};
use fencert_memory::header::Header;
use fencert_system::global::Global;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::place::{BlockRole, SiteLine};

/// The line, the function's number, the type and the kind.
type Content = (SiteLine, Option<u64>, *const Type, u32);

/// Both give the address of the copy that was met first.
struct Firsts {
    by_address: FxHashMap<u64, u64>,
    by_content: BTreeMap<Content, u64>,
}

static FIRSTS: Global<Firsts> =
    Global::new(Firsts { by_address: FxHashMap::with_hasher(FxBuildHasher), by_content: BTreeMap::new() });

/// The header, with the first copy of its site. It is a live object's, or was made like one.
pub fn with_first_copy(header: u64) -> u64 {
    let address = header & SITE_MASK;
    let first = FIRSTS.with(|Firsts { by_address, by_content }| {
        *by_address.entry(address).or_insert_with(|| *by_content.entry(content(header)).or_insert(address))
    });
    header & !SITE_MASK | first
}

fn content(header: u64) -> Content {
    // SAFETY: such a header leads to a site, whose origin is static or null.
    let (site, origin) = unsafe { (Header(header).site(), Header(header).site().origin.as_ref()) };
    (SiteLine::of(site, BlockRole::Object), origin.map(|origin| origin.id), site.ty, site.kind as u32)
}
