//! The threads of `Job.parallel_for`: one for each core but the caller's, started by the first batch.
//!
//! Invariant: a batch ends as it would have in order. Indices are handed out in rising runs, and a run-time error waits
//! until every earlier run is over, so the one that is reported is that of the lowest index.

use std::cell::Cell;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::{mem, thread};

use fencert_memory::mutator;
use fencert_system::{native, stop};

use crate::{background, shares};

/// Work has no recursion, and only small objects on its stack. Only the pages that it touches take memory.
const STACK_BYTES: usize = 256 << 20;
/// A run is this share of what is left for each thread, so that the threads end together.
const RUNS_FOR_EACH_THREAD: usize = 8;

/// The code of a closure takes the closure, an index and the context.
type Code = unsafe extern "C" fn(usize, i32, usize);

#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub code: Code,
    pub closure: usize,
    pub context: usize,
}

impl Work {
    pub unsafe fn new(code: *const u8, closure: *const u8, context: *const u8) -> Self {
        // SAFETY: emit passes the closure's code.
        let code = unsafe { mem::transmute::<*const u8, Code>(code) };
        Self { code, closure: closure as usize, context: context as usize }
    }

    pub unsafe fn call(self, index: i32) {
        // SAFETY: the caller has emit's promise that the work suits this thread.
        unsafe { (self.code)(self.closure, index, self.context) }
    }
}

struct Batch {
    work: Option<Work>,
    next: i32,
    end: i32,
    /// The first index of each run that is under way.
    running: Vec<i32>,
    /// The earliest run that has stopped, and its report.
    stopped: Option<(i32, Vec<u8>)>,
}

static BATCH: Mutex<Batch> = Mutex::new(Batch { work: None, next: 0, end: 0, running: Vec::new(), stopped: None });
static BEGUN: Condvar = Condvar::new();
static RUN_ENDED: Condvar = Condvar::new();
static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

thread_local! {
    static IS_WORKING: Cell<bool> = const { Cell::new(false) };
    static IS_IN_POOL: Cell<bool> = const { Cell::new(false) };
    /// The first index of this thread's run.
    static RUN: Cell<Option<i32>> = const { Cell::new(None) };
}

type Held = MutexGuard<'static, Batch>;

fn hold() -> Held {
    BATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives whether it started.
pub(crate) fn start_thread(serve: fn()) -> bool {
    stop::hold_errors_back(earliest_error);
    let thread = thread::Builder::new().name("worker".into()).stack_size(STACK_BYTES).spawn(move || {
        IS_WORKING.set(true);
        IS_IN_POOL.set(true);
        serve();
    });
    thread.is_ok()
}

fn serve() {
    let mut batch = hold();
    loop {
        batch = BEGUN.wait(take_runs(batch)).unwrap_or_else(PoisonError::into_inner);
    }
}

/// Works until no run is left to take.
fn take_runs(mut batch: Held) -> Held {
    while let (Some(work), first) = (batch.work, batch.next)
        && first < batch.end
    {
        let end = first + ((batch.end - first) / (*CORES * RUNS_FOR_EACH_THREAD) as i32).max(1);
        batch.next = end;
        batch.running.push(first);
        drop(batch);
        RUN.set(Some(first));
        // SAFETY: `fence_job_parallel` has its caller's promise, and waits for this run.
        (first..end).for_each(|index| unsafe { work.call(index) });
        batch = end_run();
    }
    batch
}

fn end_run() -> Held {
    let (mut batch, first) = (hold(), RUN.take());
    batch.running.retain(|&other| Some(other) != first);
    RUN_ENDED.notify_one();
    batch
}

/// Waits for the runs that count, and gives the report of the error that ends the batch, if there is one.
fn outcome(batch: Held) -> Option<Vec<u8>> {
    let counts = |batch: &Batch, run: i32| batch.stopped.as_ref().is_none_or(|(first, _)| run < *first);
    let batch = RUN_ENDED.wait_while(batch, |batch| batch.running.iter().any(|&run| counts(batch, run)));
    batch.unwrap_or_else(PoisonError::into_inner).stopped.take().map(|(_, report)| report)
}

/// Only the program's own thread comes back from this, to end the run.
fn earliest_error(report: Vec<u8>) -> Vec<u8> {
    let Some(first) = RUN.get() else { return background::defer_error(report) };
    let mut batch = end_run();
    batch.end = 0;
    if batch.stopped.as_ref().is_none_or(|(other, _)| first < *other) {
        batch.stopped = Some((first, report));
    }
    if !IS_IN_POOL.get() {
        return outcome(batch).unwrap_or_default();
    }
    drop(batch);
    loop {
        thread::park();
    }
}

/// Gives the count of indices that the caller must still do itself, which is all or none.
///
/// # Safety
/// `code` is that of `closure`, and the compiler has shown it fit for workers if its shares are apart.
#[native]
pub unsafe fn fence_job_parallel(count: i32, code: *const u8, closure: *const u8, context: *const u8) -> i32 {
    static STARTED: Once = Once::new();
    if !shares::are_apart() || count < 2 || *CORES == 1 {
        return count;
    }
    // The caller does the share of a thread that cannot start.
    STARTED.call_once(|| (1..*CORES).for_each(|_| _ = start_thread(serve)));
    // A call that the fence tags saves and restores the stamp, which no worker uses but several may so overwrite.
    let (stamp, was_working) = (mutator().context.with(|context| context.stamp), IS_WORKING.replace(true));
    let mut batch = hold();
    // SAFETY: the caller's promise.
    batch.work = Some(unsafe { Work::new(code, closure, context) });
    (batch.next, batch.end) = (0, count);
    BEGUN.notify_all();
    if let Some(report) = outcome(take_runs(batch)) {
        stop::with_report(&report);
    }
    IS_WORKING.set(was_working);
    mutator().context.with(|context| context.stamp = stamp);
    0
}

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
