//! Counts each open handle against the line that opened it, so that one which is never closed is a leak like any other.

use std::collections::BTreeMap;

use fence_abi::Site;
use fencert_memory::outside::{self, Charge, Use};
use fencert_system::global::Global;
use fencert_system::native;

/// The prelude's `HandleKind`.
const KINDS: [Use; 3] = [Use::Sockets, Use::Requests, Use::Children];
/// What a handle weighs. Most of what it really holds is the system's.
const HANDLE_BYTES: usize = 1024;

static HELD: Global<BTreeMap<(u32, i32), Charge>> = Global::new(BTreeMap::new());

#[native]
fn fence_handle_hold(site: &'static Site, kind: u32, handle: i32) -> i32 {
    let charge = outside::charge(site, HANDLE_BYTES, KINDS[kind as usize]);
    HELD.with(|held| held.insert((kind, handle), charge));
    handle
}

#[native]
fn fence_handle_release(kind: u32, handle: i32) {
    if let Some(charge) = HELD.with(|held| held.remove(&(kind, handle))) {
        outside::refund(charge);
    }
}
