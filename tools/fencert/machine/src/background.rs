//! The two threads of `Job.spawn`. Work runs there on `copies`, and lands on the program's thread.
//!
//! A job has a slot, in which the prelude holds its closure, context and flag until it has landed.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{mem, thread};

use fence_abi::Slice;
use fencert_system::global::Global;
use fencert_system::{native, process, stop};

use crate::copies::{Copies, Part};
use crate::workers::{self, Work};

pub(crate) const THREADS: usize = 2;
const MOST_WAITING: usize = 256;
/// What `fence_job_start` gives in place of a slot.
const RUN_HERE: i32 = -1;
const QUEUE_IS_FULL: i32 = -2;

struct Job {
    copies: Copies,
    context: *mut u8,
    flag: *mut Slice,
}

struct Jobs {
    /// What emit has said of the next job.
    parts: Vec<Part>,
    offered: Option<Work>,
    slots: Vec<Option<Job>>,
    /// Slots whose job has landed, and that the prelude has not yet emptied.
    landed: Vec<i32>,
}

struct Queue {
    waiting: VecDeque<(usize, Work, i32)>,
    /// Each slot, and the report if its work stopped.
    finished: Vec<(usize, Option<Vec<u8>>)>,
}

static JOBS: Global<Jobs> =
    Global::new(Jobs { parts: Vec::new(), offered: None, slots: Vec::new(), landed: Vec::new() });
static QUEUE: Mutex<Queue> = Mutex::new(Queue { waiting: VecDeque::new(), finished: Vec::new() });
static QUEUED: Condvar = Condvar::new();
static HAS_THREADS: LazyLock<bool> = LazyLock::new(|| {
    process::at_frame_end(land);
    (0..THREADS).filter(|_| workers::start_thread(serve)).count() > 0
});

thread_local!(static SLOT: Cell<Option<usize>> = const { Cell::new(None) });

fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn serve(stack_start: *mut c_void) -> *mut c_void {
    workers::enlist(stack_start);
    loop {
        let next =
            QUEUED.wait_while(queue(), |queue| queue.waiting.is_empty()).map(|mut queue| queue.waiting.pop_front());
        let Ok(Some((slot, work, index))) = next else { return std::ptr::null_mut() };
        SLOT.set(Some(slot));
        // SAFETY: `fence_job_offer` has its caller's promise, and the copies last until the job has landed.
        unsafe { work.call(index..=index) };
        queue().finished.push((slot, None));
    }
}

/// On a background thread, leaves the report for the program's thread and never returns. Elsewhere it gives it back.
pub fn defer_error(report: Vec<u8>) -> Vec<u8> {
    let Some(slot) = SLOT.get() else { return report };
    queue().finished.push((slot, Some(report)));
    loop {
        thread::park();
    }
}

fn land() {
    let finished = mem::take(&mut queue().finished);
    for (slot, report) in finished {
        report.inspect(|report| stop::with_report(report));
        let Some(Job { copies, context, flag }) = JOBS.with(|jobs| jobs.slots[slot].take()) else { continue };
        // SAFETY: the work is over, and the prelude still holds the context and the flag, which is a `[]int`.
        unsafe {
            copies.write_back(context);
            if (*flag).len > 0 {
                (*flag).data.cast::<i32>().write(1);
            }
        }
        JOBS.with(|jobs| jobs.landed.push(slot as i32));
    }
}

#[native]
pub fn fence_job_part(parent: u32, offset: u32, bytes: u32, is_slice: u32) {
    let [parent, offset, bytes] = [parent, offset, bytes].map(|number| number as usize);
    JOBS.with(|jobs| jobs.parts.push(Part { parent, offset, bytes, is_slice: is_slice != 0 }));
}

/// # Safety
/// `code` is that of `closure`, and the compiler has shown it to use only the parts that were just named.
#[native]
pub unsafe fn fence_job_offer(code: *const u8, closure: *const u8, context: *const u8, set_context: *const u8) {
    // SAFETY: the caller's promise.
    JOBS.with(|jobs| jobs.offered = Some(unsafe { Work::new(code, closure, context, set_context) }));
}

/// Queues the work that was offered, and gives its slot.
#[native]
unsafe fn fence_job_start(index: i32, flag: *mut Slice) -> i32 {
    JOBS.with(|jobs| {
        let parts = mem::take(&mut jobs.parts);
        let Some(mut work) = jobs.offered.take().filter(|_| *HAS_THREADS) else { return RUN_HERE };
        if queue().waiting.len() >= MOST_WAITING {
            return QUEUE_IS_FULL;
        }
        let context = work.context as *mut u8;
        // SAFETY: emit named the parts of this context.
        let Some(copies) = (unsafe { Copies::of(parts, context) }) else { return RUN_HERE };
        work.context = copies.context as usize;
        let slot = jobs.slots.iter().position(Option::is_none).unwrap_or(jobs.slots.len());
        jobs.slots.resize_with(jobs.slots.len().max(slot + 1), || None);
        jobs.slots[slot] = Some(Job { copies, context, flag });
        jobs.landed.retain(|&landed| landed != slot as i32);
        queue().waiting.push_back((slot, work, index));
        QUEUED.notify_one();
        slot as i32
    })
}

/// Lands what has finished, and gives one slot for the prelude to empty, or -1.
#[native]
fn fence_job_land() -> i32 {
    land();
    JOBS.with(|jobs| jobs.landed.pop()).unwrap_or(-1)
}
