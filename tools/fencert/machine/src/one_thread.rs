//! Jobs where there is one thread. Emit offers no work, so the prelude does each job itself, at once.

use fence_abi::Slice;
use fencert_system::global::Global;
use fencert_system::native;

static IS_WORKING: Global<bool> = Global::new(false);

#[native]
fn fence_job_working(working: i32) -> i32 {
    IS_WORKING.with(|own| std::mem::replace(own, working != 0)).into()
}

#[native]
fn fence_job_is_working() -> i32 {
    IS_WORKING.with(|own| *own).into()
}

#[native]
fn fence_sync_cpu_count() -> i32 {
    1
}

/// Gives no slot, which says to run the job here.
#[native]
fn fence_job_start(_index: i32, _flag: *mut Slice) -> i32 {
    -1
}

#[native]
fn fence_job_land() -> i32 {
    -1
}
