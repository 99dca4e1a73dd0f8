//! The program's stack, which is big enough that a recursion ends at its count of calls, in any build.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null_mut;

/// Over 5 KiB for each of `MOST_NESTED_CALLS`. Only the pages that a run touches take memory.
const WANTED_BYTES: usize = 8 << 30;
const LEAST_BYTES: usize = 16 << 20;
/// A share of a limited address space, whose rest the heap needs.
const SHARE_OF_LIMIT: usize = 8;
const GUARD_BYTES: usize = 1 << 20;
/// Left for functions that do not check, the runtime and externs, below the deepest recursion.
pub const MARGIN_BYTES: usize = 4 << 20;

/// Maps the biggest stack that the system allows each of so many threads, above a guard.
pub fn map(threads: usize) -> Option<Range<usize>> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only fills `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    let most = (limit.rlim_cur as usize / SHARE_OF_LIMIT / threads).clamp(LEAST_BYTES, WANTED_BYTES);
    let sizes = std::iter::successors(Some(1 << most.ilog2()), |bytes| Some(bytes / 2));
    sizes.take_while(|&bytes| bytes >= LEAST_BYTES).find_map(try_map)
}

fn try_map(bytes: usize) -> Option<Range<usize>> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    // SAFETY: a new anonymous mapping overlaps nothing, and the guard is its lowest part.
    unsafe {
        let start = libc::mmap(null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        (start != libc::MAP_FAILED && libc::mprotect(start, GUARD_BYTES, libc::PROT_NONE) == 0)
            .then(|| start as usize + GUARD_BYTES..start as usize + bytes)
    }
}

/// What a thread runs. It is given the start of its stack.
pub type Body = extern "C" fn(*mut c_void) -> *mut c_void;

/// Starts a thread with this stack, if the system lets it.
///
/// # Safety
/// `stack` is from [`map`], and is used for nothing else.
pub unsafe fn start_on(stack: Range<usize>, body: Body) -> Option<libc::pthread_t> {
    let (mut attributes, mut thread, start) =
        (MaybeUninit::uninit(), MaybeUninit::uninit(), stack.start as *mut c_void);
    // SAFETY: the caller's promise, and each call reads only what an earlier one filled.
    unsafe {
        (libc::pthread_attr_init(attributes.as_mut_ptr()) == 0
            && libc::pthread_attr_setstack(attributes.as_mut_ptr(), start, stack.len()) == 0
            && libc::pthread_create(thread.as_mut_ptr(), attributes.as_ptr(), body, start) == 0)
            .then(|| thread.assume_init())
    }
}

/// Runs `program` on a thread with this stack. It comes back only if no thread starts, or `program` returns.
///
/// # Safety
/// As for [`start_on`].
pub unsafe fn run_on(stack: Range<usize>, program: Body) {
    // SAFETY: the caller's promise, and nothing else joins the thread.
    unsafe { start_on(stack, program).map(|thread| libc::pthread_join(thread, null_mut())) };
}
