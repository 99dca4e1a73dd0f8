//! The callers that made an object: those that the tag in its header names, and those that are the only ones.

use std::collections::VecDeque;

use fence_abi::{Call, Site};
use fencert_system::lent::table;
use fencert_system::process;
use rustc_hash::FxHashSet;

use super::place::name;

const MOST_CALLERS: usize = 3;

/// The nearest first. A caller that is not certain is left out, with all those above it.
pub fn callers(site: &Site, tag: u8) -> Vec<String> {
    let program = process::program();
    // SAFETY: emit lists that many calls, and a site's origin is static or null.
    let (calls, origin) = unsafe { (table(program.calls, program.call_count), site.origin.as_ref()) };
    let Some(origin) = origin else { return Vec::new() };
    let mut chain = chain_to_tag(calls, origin.id, tag).unwrap_or_default();
    let mut seen = FxHashSet::default();
    loop {
        let top = chain.last().map_or(origin.id, |call| call.caller);
        match calls_of(calls, top) {
            [only] if seen.insert(top) => chain.push(only),
            _ => break,
        }
    }
    let named = chain.into_iter().filter(|call| !call.caller_name.is_null());
    named.take(MOST_CALLERS).map(|call| name(call.caller_name)).collect()
}

fn calls_of(calls: &[Call], callee: u64) -> &[Call] {
    &calls[calls.partition_point(|call| call.callee < callee)..calls.partition_point(|call| call.callee <= callee)]
}

/// The fewest calls from `function` up to one with this tag. None on the way has a tag, which would have hidden it.
fn chain_to_tag(calls: &[Call], function: u64, tag: u8) -> Option<Vec<&Call>> {
    let (mut queue, mut seen) = (VecDeque::from([(function, Vec::new())]), FxHashSet::default());
    while let Some((top, below)) = queue.pop_front().filter(|_| tag != 0) {
        for call in calls_of(calls, top) {
            let chain = || [below.as_slice(), &[call]].concat();
            if call.tag == u64::from(tag) {
                return Some(chain());
            }
            if call.tag == 0 && seen.insert(call.caller) {
                queue.push_back((call.caller, chain()));
            }
        }
    }
    None
}
