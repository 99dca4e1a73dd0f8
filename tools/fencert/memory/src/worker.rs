//! The memory of a job's work: a mutator for each thread that does any, with an arena and a spill space of its own.
//!
//! Invariant: work makes only `frame` objects, and none outlives its index. Its collections pass over every object that
//! it did not make, since those never refer to one that it did.

use std::cell::OnceCell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use fence_abi::Context;
use fencert_system::stack;

use crate::collector::roots::Memory;
use crate::mutator::{Mutator, RUNNING, mutator};

/// Past this, an index's objects spill and are collected.
const ARENA_BYTES: usize = 16 << 20;
/// Under stress, nearly all of them are.
const STRESSED_ARENA_BYTES: usize = 256;
/// A collection is due when this much has spilled, beyond what the last one had to read.
const YOUNG_BYTES: usize = 1 << 20;

/// Tells compiled code where this thread's context is.
pub type SetContext = unsafe extern "C" fn(*const Context);

/// What work takes over from the call that hands it out.
#[derive(Clone, Copy)]
pub struct Inherited {
    set_context: SetContext,
    calls_left: u64,
    entities: u64,
    stress: bool,
}

impl Inherited {
    /// # Safety
    /// `set_context` is emit's.
    pub unsafe fn from_caller(set_context: SetContext) -> Self {
        let stress = mutator().heap.with(|heap| heap.poison);
        mutator().context.with(|&mut Context { calls_left, entities, .. }| Self {
            set_context,
            calls_left,
            entities,
            stress,
        })
    }

    fn switch_to(self, mutator: &'static Mutator) {
        RUNNING.set(mutator);
        // SAFETY: it only stores the address, and a mutator starts with its context.
        unsafe { (self.set_context)(std::ptr::from_ref(mutator).cast()) };
    }

    /// Calls `work` for each index, with this thread's own memory. The thread's stack starts at `stack_start`.
    #[inline(always)]
    pub fn run(self, stack_start: usize, indices: std::ops::RangeInclusive<i32>, work: impl Fn(i32)) {
        let (outer, own) = (mutator(), own_mutator(self.stress));
        own.context.with(|context| {
            (context.calls_left, context.entities) = (self.calls_left, self.entities);
            context.stack_limit = stack_start + stack::MARGIN_BYTES;
        });
        own.roots.work_stack.with(|stack| *stack = Some(stack_start..&raw const self as usize));
        self.switch_to(own);
        each_index(own, indices, work);
        // SAFETY: no work is running.
        unsafe { collect(own) };
        self.switch_to(outer);
    }
}

/// Keeps the work's frames below its caller's, where collections look for them.
#[inline(never)]
fn each_index(own: &Mutator, indices: std::ops::RangeInclusive<i32>, work: impl Fn(i32)) {
    let empty = own.context.with(|context| context.arena.cursor);
    indices.for_each(|index| {
        work(index);
        if own.context.with(|context| context.arena.cursor != empty || context.poll != 0) {
            // SAFETY: no work is running.
            unsafe { end_index(own) };
        }
    });
}

#[inline(never)]
unsafe fn end_index(own: &Mutator) {
    own.reset_arena();
    if own.context.with(|context| context.poll != 0) {
        // SAFETY: the caller's promise.
        unsafe { collect(own) };
    }
}

fn own_mutator(stress: bool) -> &'static Mutator {
    static MADE: AtomicU32 = AtomicU32::new(0);
    thread_local!(static OWN: OnceCell<&'static Mutator> = const { OnceCell::new() });
    OWN.with(|own| {
        *own.get_or_init(|| {
            let made = Box::leak(Box::new(Mutator::new(MADE.fetch_add(1, Relaxed) + 1)));
            made.heap.with(|heap| (heap.poison, heap.young_limit) = (stress, young_bytes(stress)));
            made.configure_arena(if stress { STRESSED_ARENA_BYTES } else { ARENA_BYTES }, stress);
            made.reset_arena();
            made
        })
    })
}

fn young_bytes(stress: bool) -> usize {
    if stress { 0 } else { YOUNG_BYTES }
}

/// Frees what has spilled and is no longer in use.
///
/// # Safety
/// This thread's work is at a safepoint, or none is running.
pub(crate) unsafe fn collect(own: &Mutator) {
    own.with_collector(|_, memory: &mut Memory| {
        if memory.heap.spill.pages().is_empty() {
            return;
        }
        // SAFETY: the caller's promise.
        let words = unsafe { memory.each_local(drop) };
        memory.heap.sweep_spill();
        let read_bytes = memory.heap.spill.survivor_bytes + words * 16;
        memory.heap.young_limit = young_bytes(memory.heap.poison) + read_bytes;
        memory.heap.supply.trim(2 * (YOUNG_BYTES + read_bytes), usize::MAX);
        memory.context.with(|context| context.poll = 0);
    });
}
