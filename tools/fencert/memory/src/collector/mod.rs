//! Frees the heap objects that nothing reaches. It is precise, generational, and moves nothing.
//!
//! Invariant: after any collection, every object that a root reaches is a survivor, and every block that is not a
//! survivor is free.
//!
//! A young collection makes survivors of the new objects that the `roots` and the barrier's `changes` reach. Survivors
//! stay so until the old generation has been marked, which is done a slice at a time after young collections. The same
//! changes tell that marking what moved behind it, and it ends when it runs dry straight after reading the roots. A
//! full collection forgets all survivors and finds them again at once. In the middle of a frame, promotion is on `trial`,
//! and the fence has a way to `count` without collecting, and a `ledger` to count only what changed.
//!
//! Everything is paced by bytes and never by a clock, so each run of a program collects alike.

pub mod changes;
mod count;
mod ledger;
mod mark;
pub mod roots;
mod trial;

use fencert_system::process;

use self::changes::Changes;
use self::count::{Thrift, YoungCount};
use self::ledger::Ledger;
pub use self::mark::Marked;
use self::mark::{MarkOld, Marker, Promote};
use self::roots::Memory;
use self::trial::{Blocks, Trial};
use crate::heap::Heap;
use crate::journal::{self, Pause, TimedPause};

/// A collection is due in the middle of a frame when the young bytes are half of the old ones, within these bounds.
const LEAST_YOUNG_BYTES: usize = 4 << 20;
const MOST_YOUNG_BYTES: usize = 32 << 20;
/// While little survives a collection is due sooner, so that new objects stay in the cache: after so many bytes for each that the
/// last one promoted, and at least the second figure.
const YOUNG_BYTES_PER_SURVIVOR: usize = 64;
const CACHED_YOUNG_BYTES: usize = 512 << 10;
/// A trial is made to last when it has promoted more than one part in this of the young bytes, or spent more than one
/// part in this of its work on what the trial before it had read.
const TRIAL_PARTS: usize = 2;
/// The young bytes that make a collection worth while at a frame's end. So few are still in the cache.
const FRAME_END_BYTES: usize = 32 << 10;
/// A young collection waits for this many new bytes, so that more objects die before it runs, unless that would lengthen a
/// slice or this many places have changed.
const PATIENT_BYTES: usize = 256 << 10;
const PATIENT_CHANGES: usize = 1536;
/// Where each frame changes the same objects, a wait adds few. It ends when they have grown by one part in this.
const REPEATED_CHANGES_PARTS: usize = 4;
/// Where frames replace what recent ones made, a longer wait promotes no more. So it is up to this many times as long.
const MOST_PATIENCE: usize = 8;
/// A wait may promote so many times `PATIENT_BYTES` while the old generation is small, since its slices are then short.
const SMALL_HEAP_PATIENCE: usize = 4;
/// A program *churns* while its markings find most of the growth dead, and each young collection promotes at least one part
/// in this of what lives. A wait can then add little to the pause, so it is as many times what was promoted, up to a limit.
const CHURN_PARTS: usize = 4;
const MOST_CHURN_BYTES: usize = 12 << 20;
/// The old generation is marked when it has grown by half of what was left the last time, and at least by this.
const LEAST_OLD_GROWTH: usize = 4 << 20;
/// While a frame promotes less than one part in the first figure of the old generation, slices cost it little, and
/// the marking starts after growth by one part in the second.
const SLOW_PROMOTION_PARTS: usize = 64;
const SLOW_GROWTH_PARTS: usize = 8;
/// A program is loading while its markings find less than one part in this of the growth dead.
const LOADING_PARTS: usize = 4;
/// A slice marks this many bytes for each that was just promoted, so the heap grows little before the marking ends.
const MARKING_PACE: usize = 16;
const LEAST_SLICE_BYTES: usize = 128 << 10;
/// How many calls to the system one pause may spend on giving memory back.
const TRIM_CALLS: usize = 64;
/// Under stress, a collection that does this much work lets one safepoint pass, so that big heaps still get on.
const STRESS_WORK: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum When {
    InFrame,
    BetweenFrames,
}

pub(crate) struct Collector {
    pub changes: Changes,
    young: Marker<Promote>,
    /// The marking of the old generation, while it is under way.
    old: Option<Marker<MarkOld>>,
    /// At least the survivors that are reachable.
    survivors: Marked,
    young_count: YoungCount,
    /// Open while the frame judge would otherwise count the whole heap again and again.
    ledger: Option<Ledger>,
    thrift: Thrift,
    trial: Option<Trial>,
    /// Whether the running frame has needed a collection, and whether the one before it did.
    is_long_frame: bool,
    was_long_frame: bool,
    /// The survivors' bytes at which that marking starts.
    old_limit: usize,
    /// The same while promotion is slow, and the bytes that the last marking left.
    early_limit: usize,
    kept_bytes: usize,
    /// Whether all that this frame makes seems to last. Waiting for it to die would only leave more for the frame's end.
    is_loading: bool,
    /// Whether the last marking found most of the old generation's growth dead.
    dies_old: bool,
    /// What the next collection will read again, however little has changed.
    retraced_bytes: usize,
    /// The bytes of the last young collection's survivors and changed objects.
    last_read_bytes: usize,
    /// The new bytes that a frame's end waits for.
    patient_bytes: usize,
    /// The changed places that it waits for, once it has found that frames repeat them.
    repeated_changes: Option<usize>,
    stress: Option<Stress>,
}

#[derive(Default)]
struct Stress {
    turn: usize,
    safepoints_to_pass: usize,
}

/// Each `unsafe` method needs the program to be at a safepoint, and the pools to be empty.
impl Collector {
    pub(crate) const fn new() -> Self {
        Self {
            changes: Changes::new(),
            young: Marker::new(),
            old: None,
            survivors: Marked::NOTHING,
            young_count: YoungCount::NONE,
            ledger: None,
            thrift: Thrift::NEW,
            trial: None,
            is_long_frame: false,
            was_long_frame: false,
            old_limit: LEAST_OLD_GROWTH,
            early_limit: LEAST_OLD_GROWTH,
            kept_bytes: 0,
            is_loading: false,
            dies_old: false,
            retraced_bytes: 0,
            last_read_bytes: LEAST_YOUNG_BYTES,
            patient_bytes: PATIENT_BYTES,
            repeated_changes: None,
            stress: None,
        }
    }

    pub(crate) fn configure(&mut self, memory: &mut Memory, stress: bool) {
        self.stress = stress.then(Stress::default);
        memory.heap.poison = stress;
        self.plan_next(memory);
    }

    #[inline]
    pub(crate) unsafe fn end_frame(&mut self, memory: &mut Memory) {
        memory.heap.supply.end_frame();
        self.is_loading = false;
        self.close_dear_ledger(memory.heap);
        if !memory.heap.spill.pages().is_empty() {
            self.free_spill(&mut memory.again());
        }
        // Collecting here keeps pauses short. When frame after frame is long, it would only add to their work.
        let are_frames_long = self.is_long_frame && self.was_long_frame;
        self.was_long_frame = std::mem::take(&mut self.is_long_frame);
        if self.is_worth_a_pause(memory.heap) && !are_frames_long || self.stress.is_some() {
            // SAFETY: the caller's promise.
            unsafe { self.collect_due(&mut memory.again(), When::BetweenFrames) };
        }
    }

    pub(crate) unsafe fn collect_due(&mut self, memory: &mut Memory, when: When) {
        self.is_long_frame |= when == When::InFrame;
        // SAFETY: the caller's promise.
        unsafe { if self.stress.is_some() { self.stress(memory) } else { self.step(memory, when) } }
    }

    /// A young collection, and the slice of marking that it has earned.
    unsafe fn step(&mut self, memory: &mut Memory, when: When) {
        let allocated = memory.heap.young_bytes();
        // SAFETY: the caller's promise.
        let marked = timed(Pause::Young, memory, |memory| unsafe { self.minor(memory, when) });
        let promoted = marked.bytes();
        self.last_read_bytes = promoted.max(marked.work * 4);
        (self.patient_bytes, self.repeated_changes) = (self.patience(allocated, promoted), None);
        self.trial.take_if(|_| promoted > allocated / TRIAL_PARTS);
        self.is_loading &= promoted > allocated / TRIAL_PARTS;
        let old_bytes = self.old_bytes(memory.heap);
        let is_slow = when == When::BetweenFrames && promoted < old_bytes / SLOW_PROMOTION_PARTS;
        if self.old.is_some() || old_bytes > if is_slow { self.early_limit } else { self.old_limit } {
            // A long frame has done its marking as it went, and its end should not add a long pause.
            let earned = if when == When::BetweenFrames && self.was_long_frame { 0 } else { promoted * MARKING_PACE };
            // Garbage earns a little too, so that the marking ends even if nothing more is promoted.
            let (budget, growth) = (
                (earned + allocated / MARKING_PACE + LEAST_SLICE_BYTES) / 8,
                old_bytes.saturating_sub(self.kept_bytes),
            );
            // SAFETY: as above, and the young collection has just run.
            timed(Pause::Slice, memory, |memory| unsafe { self.slice(memory, budget) });
            if self.old.is_none() {
                let dead = old_bytes.saturating_sub(self.kept_bytes);
                self.is_loading = when == When::InFrame && dead < growth / LOADING_PARTS;
                self.dies_old = when == When::BetweenFrames && dead > growth / 2;
            }
        }
        self.plan_next(memory);
    }

    /// Takes each way of collecting in turn: young, a marking in two parts, full.
    unsafe fn stress(&mut self, memory: &mut Memory) {
        let Some(stress) = &mut self.stress else { return };
        if stress.safepoints_to_pass > 0 && memory.heap.young_bytes() < memory.heap.young_limit {
            stress.safepoints_to_pass -= 1;
            return;
        }
        stress.turn += 1;
        let (turn, half) = (stress.turn, self.survivors.work / 2);
        // SAFETY: the caller's promise, and each slice follows a young collection.
        unsafe {
            if turn % 4 == 0 {
                self.full(memory);
            } else {
                timed(Pause::Young, memory, |memory| self.minor(memory, When::InFrame));
                if turn % 4 > 1 {
                    timed(Pause::Slice, memory, |memory| {
                        self.slice(memory, if turn % 4 == 2 { half } else { usize::MAX })
                    });
                }
                self.plan_next(memory);
            }
        }
        let safepoints_to_pass = (self.survivors.work + self.retraced_bytes / 8) / STRESS_WORK;
        self.stress = Some(Stress { turn, safepoints_to_pass });
    }

    pub(crate) unsafe fn minor(&mut self, memory: &mut Memory, when: When) -> Marked {
        let mut work_again = self.trial.as_ref().map_or(0, |trial| trial.changes.count());
        let retried = self.trial.take().map(|trial| {
            self.survivors = self.survivors - trial.promoted;
            trial.take_back(&mut memory.heap.lasting, &mut self.changes)
        });
        let is_trial = when == When::InFrame && self.old.is_none() && self.ledger.is_none();
        let trial = is_trial.then(|| (Blocks::young_in(&memory.heap.lasting), self.changes.copy()));
        // SAFETY: the caller's promise.
        let promoted = unsafe { self.promote_young(memory) };
        work_again += retried.map_or(0, |mut blocks| blocks.keep_survivors() / 8);
        self.trial = trial.filter(|_| work_again <= promoted.work / TRIAL_PARTS).map(|(mut blocks, changes)| {
            blocks.keep_survivors();
            Trial { blocks, promoted, changes }
        });
        promoted
    }

    unsafe fn promote_young(&mut self, memory: &mut Memory) -> Marked {
        self.changes.each_change(|reference| {
            self.young.reach(reference);
            // The reference may have been moved into an object that the old marking has passed.
            if let Some(old) = &mut self.old {
                old.reach_later(reference);
            }
        });
        // SAFETY: the caller's promise.
        let promoted = unsafe { self.promote_from_variables(memory) };
        memory.heap.lasting.sweep_young(&mut memory.heap.supply, memory.heap.poison);
        self.survivors += promoted;
        promoted
    }

    pub(crate) unsafe fn full(&mut self, memory: &mut Memory) {
        timed(Pause::Full, memory, |memory| {
            (self.old, self.trial) = (None, None);
            for page in memory.heap.lasting.pages() {
                page.survivors.clear();
                page.marked.clear();
            }
            memory.roots.each_watched(&self.changes, |reference| self.young.reach(reference));
            // SAFETY: the caller's promise.
            let reached = unsafe { self.promote_from_variables(memory) };
            self.keep_only(memory, reached);
            reached
        });
        self.plan_next(memory);
    }

    /// Makes survivors of all that the variables and the young marker's list reach.
    unsafe fn promote_from_variables(&mut self, memory: &mut Memory) -> Marked {
        if let Some(ledger) = &mut self.ledger {
            // SAFETY: the caller's promise, and only the next line makes the barrier forget.
            unsafe { ledger.update(memory, &self.changes) };
        }
        self.changes.watch_again();
        self.young_count = YoungCount::NONE;
        // SAFETY: the caller's promise.
        let words = unsafe { memory.each_variable(|reference| self.young.reach(reference)) };
        memory.heap.sweep_spill();
        self.retraced_bytes = memory.heap.spill.survivor_bytes + words * 16;
        self.young.finish()
    }

    /// Marks some of the old generation, and frees the rest of it if that was the last. Nothing is young.
    pub(crate) unsafe fn slice(&mut self, memory: &mut Memory, budget: usize) -> Marked {
        self.trial = None;
        let mut old = self.old.take().unwrap_or_else(|| {
            let mut old = Marker::new();
            memory.roots.each_watched(&self.changes, |reference| old.reach(reference));
            old
        });
        let before = old.marked;
        old.drain(budget);
        if old.is_done() {
            // No barrier watches variables, so they are read last.
            // SAFETY: the caller's promise.
            unsafe { memory.each_variable(|reference| old.reach(reference)) };
            old.drain(budget.saturating_sub(old.marked.work - before.work));
        }
        let marked = old.marked;
        if old.is_done() {
            memory.heap.lasting.pages().iter().for_each(|page| page.keep_marked());
            self.keep_only(memory, marked);
        } else {
            self.old = Some(old);
        }
        marked - before
    }

    /// The wait that would promote what a pause may, if as much survived as just did. Few survivors make a collection
    /// cheap, and then it comes sooner, while the new objects are still in the cache.
    fn patience(&self, allocated: usize, promoted: usize) -> usize {
        let allowed = PATIENT_BYTES * if self.kept_bytes < LEAST_OLD_GROWTH { SMALL_HEAP_PATIENCE } else { 1 };
        let affordable = (allocated / 1024).saturating_mul(allowed / (promoted / 1024 + 1));
        let worth_while = affordable.min(promoted.saturating_mul(YOUNG_BYTES_PER_SURVIVOR / 2));
        let churned = promoted.saturating_mul(CHURN_PARTS);
        let churns = self.dies_old && self.kept_bytes <= churned;
        worth_while.clamp(PATIENT_BYTES, MOST_PATIENCE * PATIENT_BYTES).max(if churns {
            churned.min(MOST_CHURN_BYTES)
        } else {
            0
        })
    }

    fn is_worth_a_pause(&mut self, heap: &Heap) -> bool {
        let young = heap.young_bytes();
        let marks_soon = self.old.is_some() || self.old_bytes(heap) + 2 * PATIENT_BYTES > self.early_limit;
        young >= self.patient_bytes || young >= FRAME_END_BYTES && (marks_soon || self.has_many_changes())
    }

    fn has_many_changes(&mut self) -> bool {
        let places = self.changes.changed_places();
        let repeated = || if self.changes.are_repeated() { places + places / REPEATED_CHANGES_PARTS } else { 0 };
        places >= PATIENT_CHANGES * (self.patient_bytes / PATIENT_BYTES).min(MOST_PATIENCE)
            && places >= *self.repeated_changes.get_or_insert_with(repeated)
    }

    /// The bytes of the survivors that are not on trial.
    fn old_bytes(&self, heap: &Heap) -> usize {
        heap.lasting.survivor_bytes - self.trial.as_ref().map_or(0, |trial| trial.promoted.bytes())
    }

    fn keep_only(&mut self, memory: &mut Memory, survivors: Marked) {
        if self.ledger.as_ref().is_some_and(|ledger| !ledger.has_only_survivors(&memory.heap.lasting)) {
            self.close_ledger(memory.heap);
        }
        memory.heap.lasting.sweep_all(&mut memory.heap.supply, memory.heap.poison);
        self.survivors = survivors;
        let (kept, grown) =
            (survivors.bytes(), |parts| survivors.bytes() + LEAST_OLD_GROWTH.max(survivors.bytes() / parts));
        (self.kept_bytes, self.old_limit, self.early_limit) = (kept, grown(2), grown(SLOW_GROWTH_PARTS));
    }

    fn free_spill(&mut self, memory: &mut Memory) {
        memory.heap.forget_spill();
        memory.heap.sweep_spill();
        self.retraced_bytes = 0;
        self.plan_next(memory);
    }

    /// Sets when the next collection is due, and gives back the memory that will not be needed before the next marking.
    fn plan_next(&mut self, memory: &mut Memory) {
        // A frame's end should come before the limit does.
        let roomy =
            (self.old_bytes(memory.heap) / 2).max(2 * self.patient_bytes).clamp(LEAST_YOUNG_BYTES, MOST_YOUNG_BYTES);
        let patience = if self.is_loading { 0 } else { self.last_read_bytes * YOUNG_BYTES_PER_SURVIVOR };
        let cached = CACHED_YOUNG_BYTES.max(patience);
        memory.heap.young_limit = roomy.min(cached) + self.retraced_bytes;
        let headroom = self.old_limit.saturating_sub(self.old_bytes(memory.heap));
        memory.heap.supply.trim(2 * (roomy + self.retraced_bytes) + headroom, TRIM_CALLS);
        memory.context.with(|context| context.poll = u64::from(self.stress.is_some()));
    }
}

/// Runs a pause, and tells the log and the recording of it.
fn timed(pause: Pause, memory: &mut Memory, run: impl FnOnce(&mut Memory) -> Marked) -> Marked {
    if !memory.journal.with(|journal| journal.times_pauses()) {
        return run(memory);
    }
    let start_us = process::elapsed_us();
    let marked = run(memory);
    let time_us = process::elapsed_us() - start_us;
    memory
        .journal
        .with(|journal| journal.pauses.as_mut().map(|pauses| pauses.push(TimedPause { pause, start_us, time_us })));
    let (name, bytes, work, old) = (pause.name(), marked.bytes(), marked.work, memory.heap.lasting.survivor_bytes);
    journal::log(
        memory.journal,
        format_args!("{name} pause of {time_us} us, marked {bytes} B, work {work}, heap {old} B"),
    );
    marked
}
