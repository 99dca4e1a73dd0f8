//! The threads of `Job.parallel_for`: one for each core but the caller's, started by the first batch.
//!
//! Invariant: a batch ends as it would have in order. Indices are handed out in rising runs, and a run-time error waits
//! until every earlier run is over, so the one that is reported is that of the lowest index.

use std::cell::Cell;
use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::{mem, thread};

use fencert_memory::worker::{Inherited, SetContext};
use fencert_system::{native, process, stack, stop};

use crate::{background, shares};

/// A run is this share of what is left for each thread, so that the threads end together.
const RUNS_FOR_EACH_THREAD: usize = 8;

/// The code of a closure takes the closure, an index and the context.
type Code = unsafe extern "C" fn(usize, i32, usize);

#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub code: Code,
    pub closure: usize,
    pub context: usize,
    inherited: Inherited,
}

impl Work {
    pub unsafe fn new(code: *const u8, closure: *const u8, context: *const u8, set_context: *const u8) -> Self {
        // SAFETY: emit passes the closure's code, and its own function that sets a thread's context.
        let (code, inherited) = unsafe {
            let set_context = mem::transmute::<*const u8, SetContext>(set_context);
            (mem::transmute::<*const u8, Code>(code), Inherited::from_caller(set_context))
        };
        Self { code, closure: closure as usize, context: context as usize, inherited }
    }

    pub unsafe fn call(self, indices: RangeInclusive<i32>) {
        let stack_start = STACK_START.get().unwrap_or_else(|| process::stack().start);
        // SAFETY: the caller has emit's promise that the work suits this thread.
        self.inherited.run(stack_start, indices, |index| unsafe { (self.code)(self.closure, index, self.context) });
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
    /// None on the program's thread.
    static STACK_START: Cell<Option<usize>> = const { Cell::new(None) };
    /// The first index of this thread's run.
    static RUN: Cell<Option<i32>> = const { Cell::new(None) };
}

type Held = MutexGuard<'static, Batch>;

fn hold() -> Held {
    BATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives whether it started. `serve` begins with [`enlist`].
pub(crate) fn start_thread(serve: stack::Body) -> bool {
    stop::hold_errors_back(earliest_error);
    // SAFETY: the stack is new.
    stack::map(*CORES + background::THREADS).and_then(|stack| unsafe { stack::start_on(stack, serve) }).is_some()
}

pub(crate) fn enlist(stack_start: *mut c_void) {
    IS_WORKING.set(true);
    STACK_START.set(Some(stack_start.addr()));
}

extern "C" fn serve(stack_start: *mut c_void) -> *mut c_void {
    enlist(stack_start);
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
        unsafe { work.call(first..=end - 1) };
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
    if STACK_START.get().is_none() {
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
pub unsafe fn fence_job_parallel(
    count: i32,
    code: *const u8,
    closure: *const u8,
    context: *const u8,
    set_context: *const u8,
) -> i32 {
    static STARTED: Once = Once::new();
    if !shares::are_apart() {
        return count;
    }
    // The caller does the share of a thread that cannot start.
    STARTED.call_once(|| (1..*CORES).for_each(|_| _ = start_thread(serve)));
    let was_working = IS_WORKING.replace(true);
    let mut batch = hold();
    // SAFETY: the caller's promise.
    batch.work = Some(unsafe { Work::new(code, closure, context, set_context) });
    (batch.next, batch.end) = (0, count);
    BEGUN.notify_all();
    if let Some(report) = outcome(take_runs(batch)) {
        stop::with_report(&report);
    }
    IS_WORKING.set(was_working);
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
