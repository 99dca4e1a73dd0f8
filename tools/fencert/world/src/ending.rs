//! The despawns and detaches whose hooks are running, so that a hook which asks for the same again does not recur.

use fencert_system::global::Global;
use fencert_system::native;

/// Each with its column and entity, the innermost last.
static ENDING: Global<Vec<(i32, i32)>> = Global::new(Vec::new());

/// Gives 0 if this one has begun already. Otherwise `fence_ending_finish` must follow.
#[native]
fn fence_ending_begin(column: i32, entity: i32) -> i32 {
    ENDING.with(|ending| {
        let is_new = !ending.contains(&(column, entity));
        ending.extend(is_new.then_some((column, entity)));
        is_new.into()
    })
}

#[native]
fn fence_ending_finish() {
    ENDING.with(Vec::pop);
}
