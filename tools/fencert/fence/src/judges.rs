//! Runs both judges at each frame's end and as the run ends, and answers `Mem`.

use fence_abi::Site;
use fencert_memory::{collection, intern, mutator};
use fencert_system::global::Global;
use fencert_system::{lent, native, process, stop};
use fencert_world as world;

use crate::frames::{FrameJudge, Phase, Weighed};
use crate::growth::{self, GrowthJudge, Verdict};
use crate::place::line_of;
use crate::report::say;
use crate::settings::{Mode, Settings};
use crate::{recording, spans};

const LEAKED: i32 = 86;
const OVERFLOWED: i32 = 87;

struct Fence {
    frames: FrameJudge,
    growth: GrowthJudge,
    /// A judge or an overflow is ending the run, so nothing more is to be said.
    has_failed: bool,
    /// The judges are named only by what starts them, so a program that ends no frame is linked without them.
    sum_up: fn(&mut Self),
}

static FENCE: Global<Fence> = Global::new(Fence::new(Settings::OFF, false));

pub fn configure(settings: Settings) {
    let judges_growth = settings.mode.reports() || settings.mode == Mode::Count && recording::is_on();
    FENCE.with(|fence| *fence = Fence::new(settings, judges_growth));
    process::at_exit(|_| {
        // A run that ran out of memory inside the collector or the fence has no figures to give.
        if !mutator().is_busy() {
            FENCE.try_with(|fence| (fence.sum_up)(fence));
        }
    });
}

impl Fence {
    const fn new(settings: Settings, judges_growth: bool) -> Self {
        Self {
            frames: FrameJudge::new(settings),
            growth: GrowthJudge::new(judges_growth),
            has_failed: false,
            sum_up: Self::sum_up_nothing,
        }
    }

    fn mode(&self) -> Mode {
        self.frames.settings.mode
    }

    /// Tells whether the run must end.
    ///
    /// # Safety
    /// The program is at a frame's end.
    #[inline]
    unsafe fn end_frame(&mut self, frame: u64, arena_bytes: usize) -> bool {
        self.sum_up = Self::sum_up_run;
        let mut weighed = Weighed::default();
        if self.frames.settings.frame_mode != Mode::Off {
            // SAFETY: the caller's promise.
            weighed = unsafe { self.frames.end_frame(frame) };
        }
        if recording::is_on() {
            recording::frame(frame, arena_bytes, &weighed);
        }
        if (weighed.bad.is_some() || weighed.unbounded) && self.mode() == Mode::Fail {
            say("the frame judge allows no new peak; under --fence=growth only lasting growth fails");
            return true;
        }
        // SAFETY: the caller's promise.
        frame >= self.growth.next_look && unsafe { self.look_at_growth(frame) }
    }

    #[cold]
    unsafe fn look_at_growth(&mut self, frame: u64) -> bool {
        // SAFETY: the caller's promise.
        let early = spans::timed("growth judge", || unsafe { self.growth.look(frame, &mut self.frames.walker) });
        early.filter(|_| self.mode().ends_runs()).is_some_and(|verdict| self.pronounce(&verdict))
    }

    /// Tells whether the verdict fails the run.
    fn pronounce(&self, verdict: &Verdict) -> bool {
        recording::growth(|| verdict.json());
        if self.mode().reports() {
            verdict.report(self.mode() != Mode::Growth);
        }
        self.mode().ends_runs() && !verdict.leaks.is_empty()
    }

    /// For a run in which no frame ended and play never began.
    fn sum_up_nothing(&mut self) {
        if !self.has_failed && self.mode() != Mode::Off && self.frames.settings.asked_for && !stop::has_stopped() {
            if self.mode() == Mode::Growth {
                growth::say_too_short(0);
            } else {
                self.frames.say_if_idle(0);
            }
            recording::growth(|| growth::verdict_json(true, Vec::new()));
        }
    }

    fn sum_up_run(&mut self) {
        let (frames, mode) = (mutator().frame(), self.mode());
        if !self.has_failed && mode != Mode::Off {
            let verdict = (frames > 0 || self.frames.settings.asked_for)
                .then(|| self.growth.conclude(frames, &self.frames.walker));
            // A run that an error has cut short does not look like a pass, so only a leak is worth telling.
            let stopped = stop::has_stopped();
            let verdict = verdict.filter(|verdict| !stopped || !verdict.leaks.is_empty());
            if !stopped && mode != Mode::Growth && verdict.as_ref().is_none_or(|verdict| verdict.leaks.is_empty()) {
                self.frames.say_if_idle(frames);
            }
            if verdict.is_some_and(|verdict| self.pronounce(&verdict)) {
                say_failing(mode);
                process::fail_unless_exiting(LEAKED);
            }
        }
        self.frames.write_census();
    }
}

fn say_failing(mode: Mode) {
    say(format!("failing the run (R3D_ALLOC_FENCE={})", mode.name()));
}

#[cold]
fn fail(status: i32) -> ! {
    say_failing(FENCE.with(|fence| {
        fence.has_failed = true;
        fence.mode()
    }));
    process::exit(status)
}

/// Calls `use_it` unless the frame judge is off.
#[inline]
fn with_frame_judge<R: Default>(use_it: impl FnOnce(&mut FrameJudge) -> R) -> R {
    FENCE.with(
        |fence| if fence.frames.settings.frame_mode == Mode::Off { R::default() } else { use_it(&mut fence.frames) },
    )
}

pub fn overflow(message: &[&[u8]]) {
    with_frame_judge(|judge| judge.overflows += 1);
    let mode = FENCE.with(|fence| fence.mode());
    if mode.reports() {
        say(message.concat());
    }
    if mode.ends_runs() {
        fail(OVERFLOWED);
    }
}

fn table_is_full(what: &[u8], advice: &str) {
    overflow(&[what, b" is full\n  ", advice.as_bytes()]);
}

/// `Mem.frame()`.
///
/// # Safety
/// The program is at a safepoint, and needs none of its `frame` objects.
#[native]
pub unsafe fn fence_mem_frame() {
    process::end_frame();
    world::release_despawned();
    let number = mutator().frame();
    let arena_bytes = mutator().reset_arena();
    // SAFETY: the caller's promise.
    let fails = unsafe {
        collection::end_frame();
        FENCE.with(|fence| fence.end_frame(number, arena_bytes))
    };
    if fails {
        fail(LEAKED);
    }
    mutator().journal.with(|journal| journal.frame += 1);
    if let Some(after_frame) = process::program().after_frame {
        // SAFETY: emit names a function that may be called between frames.
        unsafe { after_frame() };
    }
}

/// `Mem.play()` and `Mem.rewarm()`.
///
/// # Safety
/// The program is at a safepoint.
#[native]
pub unsafe fn fence_mem_play() {
    FENCE.with(|fence| fence.sum_up = Fence::sum_up_run);
    world::release_despawned();
    // SAFETY: the caller's promise.
    with_frame_judge(|judge| unsafe { judge.play(mutator().frame()) });
}

/// # Safety
/// The program is at a safepoint.
#[native]
pub unsafe fn fence_mem_settled() {
    world::release_despawned();
    with_frame_judge(|judge| {
        if judge.phase == Phase::WarmingUp {
            // SAFETY: the caller's promise.
            unsafe { judge.start_judging() };
        }
    });
}

/// # Safety
/// The program is at a safepoint.
#[native]
pub unsafe fn fence_mem_kept() -> i64 {
    world::release_despawned();
    // SAFETY: the caller's promise.
    with_frame_judge(|judge| unsafe { judge.kept() })
}

#[native]
pub fn fence_mem_bad_frames() -> i64 {
    with_frame_judge(|judge| judge.bad as i64)
}

/// `Mem.scan()` gives the bytes that nothing reaches and nothing will free, and with a collector there are none.
#[native]
fn fence_mem_scan() -> i64 {
    0
}

#[native]
unsafe fn fence_mem_over(what: *const u8) {
    // SAFETY: the program passes a string.
    table_is_full(unsafe { lent::shown(what) }, "make it bigger at load, or find what fills it and is never taken out");
}

/// `Mem.collect()`.
///
/// # Safety
/// The program is at a safepoint.
#[native]
pub unsafe fn fence_mem_collect() {
    world::release_despawned();
    // SAFETY: the caller's promise.
    unsafe { collection::collect_all() };
    collection::trim();
}

#[native]
unsafe fn fence_intern_text(at: &Site, text: *const u8) -> *const u8 {
    if text.is_null() {
        return text;
    }
    let overflow = || {
        let advice = format!("{}: `intern` is for a few texts, and never frees one", line_of(at));
        table_is_full(b"the intern table", &advice);
    };
    // SAFETY: the program passes a string.
    intern::intern_for_program(at, unsafe { lent::bytes(text) }, overflow)
}
