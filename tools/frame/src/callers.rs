//! The calls that a leak report may name, and those that a run must tell apart.
//!
//! A function with one caller needs nothing at run time. Where a function has several, each call stamps what goes on
//! the heap during it with a tag, so a report names the caller that really ran. An inner tag hides an outer one, so
//! only the innermost such calls get one.

use std::hash::{Hash, Hasher};

use fence_schema::analysis::Groups;
use fence_schema::ast::{Ast, FuncId, Op};
use fence_schema::frames::{Call, MOST_TAG};
use fence_schema::placement::{Home, Keep, Plan, Use};
use fence_schema::table::Id;
use rustc_hash::{FxHashSet, FxHasher};

pub fn calls(ast: &Ast, plan: &Plan) -> Vec<Call> {
    let (mut edges, mut charges) = (Vec::new(), Vec::new());
    for (caller, body) in ast.bodies.iter() {
        for inst in body.code.rows.iter() {
            match inst.op {
                Op::Call(callee, _) if callee != caller => edges.push((caller, callee)),
                Op::CallNative(native, _) if ast.is_charged(native) => charges.push(caller.index()),
                _ => {}
            }
        }
    }
    edges.sort_unstable();
    edges.dedup();
    let upwards: Vec<_> = edges.iter().map(|&(caller, callee)| (callee.index(), caller.index())).collect();
    let callers = Groups::new(ast.funcs.len(), &upwards);
    // What the library makes is blamed on the line that called it, so its callers are known already.
    let is_ambiguous = |func: usize| callers.of(func).len() > 1 && !ast.funcs[FuncId::new(func)].library;

    let lasting = || plan.uses.rows.iter().filter(|used| used.home == Home::Heap && used.keep != Keep::Local);
    let keepers = || lasting().map(|used| used.func.index()).chain(charges.iter().copied());
    let untagged: Vec<_> = upwards.iter().copied().filter(|&(callee, _)| !is_ambiguous(callee)).collect();
    let keeps_untagged = Groups::new(ast.funcs.len(), &untagged).flood(keepers());
    let call_of = |used: &Use| match ast.bodies[used.func].code[used.inst].op {
        Op::Call(callee, _) => Some((used.func, callee)),
        _ => None,
    };
    let kept_results: FxHashSet<_> = lasting().filter_map(call_of).collect();

    let hands_up = plan.uses.rows.iter().filter(|used| matches!(used.home, Home::Caller(_)));
    let may_be_blamed = callers.flood(keepers().chain(hands_up.map(|used| used.func.index())));
    edges.retain(|&(_, callee)| may_be_blamed[callee.index()]);
    let call = |(caller, callee): (FuncId, FuncId)| {
        // A recursion that builds does little else, so the stamp would be a twentieth of its work.
        let keeps = !plan.funcs[callee].recursive
            && (keeps_untagged[callee.index()] || kept_results.contains(&(caller, callee)));
        let tag = if keeps && is_ambiguous(callee.index()) { tag(ast, caller, callee) } else { 0 };
        Call { caller, callee, tag }
    };
    let mut calls: Vec<Call> = edges.into_iter().map(call).collect();
    make_tags_distinct(&mut calls);
    calls
}

/// A tag comes from the two symbols, so that an edit elsewhere changes no function's code.
fn tag(ast: &Ast, caller: FuncId, callee: FuncId) -> u8 {
    let mut hasher = FxHasher::default();
    [caller, callee].map(|func| ast.name(ast.funcs[func].symbol)).hash(&mut hasher);
    (hasher.finish() % u64::from(MOST_TAG)) as u8 + 1
}

/// Moves a tag on to the next free one where two calls of one function would share it.
fn make_tags_distinct(calls: &mut [Call]) {
    let mut taken = FxHashSet::default();
    for call in calls.iter_mut().filter(|call| call.tag != 0) {
        let mut tags = (call.tag..=MOST_TAG).chain(1..call.tag);
        call.tag = tags.find(|&tag| taken.insert((call.callee, tag))).unwrap_or(call.tag);
    }
}
