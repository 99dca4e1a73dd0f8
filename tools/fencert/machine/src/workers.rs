//! Whether a thread is inside a job's work, and how many cores there are.

use std::cell::Cell;
use std::sync::LazyLock;
use std::thread;

use fencert_system::native;

thread_local!(static IS_WORKING: Cell<bool> = const { Cell::new(false) });

static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

#[native]
fn fence_job_working(working: i32) -> i32 {
    IS_WORKING.replace(working != 0).into()
}

#[native]
fn fence_job_is_working() -> i32 {
    IS_WORKING.get().into()
}

#[native]
fn fence_sync_cpu_count() -> i32 {
    *CORES as i32
}
