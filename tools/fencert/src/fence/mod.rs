//! Ends frames, and judges whether each one kept memory.
//!
//! Invariant: a judged frame is bad exactly when it ends with more held bytes than the floor, which then rises. Held
//! means reachable and not declared, so the verdict never depends on placement or on when the collector ran.
//!
//! A frame passes at once if the collector's bound fits under the floor. Otherwise a count of the young objects
//! tightens the bound, and only if it still does not fit does a count of everything decide.

mod census;
mod holders;
mod place;
mod report;
mod settings;
mod survey;
mod windows;

use self::holders::Holders;
pub use self::place::line_of;
use self::report::{BadFrame, say};
pub use self::settings::{Mode, Settings};
use self::survey::{Class, Survey};
use self::windows::Windows;
use crate::global::Global;
use crate::heap::HEAP;
use crate::{arena, collector, outside, process, recording, text};

const LEAKED: i32 = 86;
const OVERFLOWED: i32 = 87;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Untracked,
    WarmingUp,
    Judging,
}

/// What the end of a frame found.
#[derive(Default)]
pub struct Weighed {
    pub held: Option<usize>,
    pub judged: bool,
    pub bad: Option<Box<BadFrame>>,
    unbounded: bool,
}

struct BlockCounts {
    blocks_ever: usize,
    blocks_reachable: usize,
}

struct Fence {
    settings: Settings,
    phase: Phase,
    floor: usize,
    quiet_frames: u64,
    /// The first frame that is judged however the warm-up goes.
    deadline: Option<u64>,
    held_at_judging_start: usize,
    judged_since_start: u64,
    has_judged: bool,
    judged: u64,
    bad: u64,
    overflows: u64,
    windows: Windows,
    holders: Holders,
    /// Surveys, if anything will show them: from when the floor last moved, and from when judging last started.
    latest: Survey,
    at_judging_start: Survey,
    at_tracking_start: BlockCounts,
}

static FENCE: Global<Fence> = Global::new(Fence::new(Settings::OFF));
static FRAME: Global<u64> = Global::new(0);

/// The number of the running frame, which is how many have ended.
#[inline]
pub fn frame() -> u64 {
    FRAME.with(|frame| *frame)
}

pub fn configure(settings: Settings) {
    FENCE.with(|fence| *fence = Fence::new(settings));
    process::at_exit(|status| {
        // A run that ran out of memory inside the collector or the fence has no figures to give.
        if HEAP.try_with(|_| ()).is_some() {
            FENCE.try_with(|fence| fence.sum_up(status));
        }
    });
}

/// At least the held bytes, and exactly those straight after a count of everything.
#[inline]
fn held_bound() -> usize {
    collector::reachable_bound().held_bytes + outside::totals().held_bytes
}

fn blocks_ever() -> usize {
    HEAP.with(|heap| {
        heap.empty_pools();
        heap.lasting.allocated().blocks + outside::totals().blocks_ever
    })
}

/// Each `unsafe` method needs the program to be at a safepoint.
impl Fence {
    const fn new(settings: Settings) -> Self {
        Self {
            settings,
            phase: Phase::Untracked,
            floor: 0,
            quiet_frames: 0,
            deadline: None,
            held_at_judging_start: 0,
            judged_since_start: 0,
            has_judged: false,
            judged: 0,
            bad: 0,
            overflows: 0,
            windows: Windows::new(),
            holders: Holders::new(),
            latest: Survey::EMPTY,
            at_judging_start: Survey::EMPTY,
            at_tracking_start: BlockCounts { blocks_ever: 0, blocks_reachable: 0 },
        }
    }

    #[inline]
    unsafe fn end_frame(&mut self, frame: u64) -> Weighed {
        let mut weighed = Weighed { judged: self.phase == Phase::Judging, ..Weighed::default() };
        // SAFETY: the caller's promise.
        unsafe {
            self.note_locals();
            match self.phase {
                Phase::Untracked if self.settings.auto_start.is_none_or(|first| frame < first) => return weighed,
                Phase::Untracked => self.start_tracking(frame),
                Phase::WarmingUp => self.quiet_frames = if self.raise_floor() > 0 { 0 } else { self.quiet_frames + 1 },
                Phase::Judging => self.judge(frame, &mut weighed),
            }
            if self.phase == Phase::WarmingUp
                && (self.is_warm() || self.deadline.is_some_and(|first| frame + 1 >= first))
            {
                self.start_judging();
            }
        }
        weighed.held = recording::is_on().then(held_bound);
        weighed
    }

    /// Keeps what the locals hold now for the census, in place of what they held before.
    #[inline]
    unsafe fn note_locals(&self) {
        if self.settings.census.is_some() {
            // SAFETY: the caller's promise.
            let locals = unsafe { collector::locals() };
            collector::roots::NOTED_LOCALS.with(|noted| *noted = locals);
        }
    }

    /// Sets the floor to what is held. All of that is promoted, so that later counts can pass over it.
    unsafe fn reset_floor(&mut self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.note_locals();
            collector::collect_all();
        }
        self.floor = held_bound();
    }

    unsafe fn kept(&self) -> i64 {
        if self.phase != Phase::Judging {
            return 0;
        }
        // SAFETY: the caller's promise.
        unsafe {
            self.note_locals();
            collector::count_all();
        }
        held_bound() as i64 - self.held_at_judging_start as i64
    }

    fn is_warm(&self) -> bool {
        self.settings.warm.is_some_and(|enough| self.quiet_frames >= enough)
    }

    /// Raises the floor to what is held if that is more, and tells by how much.
    #[inline]
    unsafe fn raise_floor(&mut self) -> usize {
        if held_bound() <= self.floor {
            return 0;
        }
        // SAFETY: the caller's promise.
        unsafe { collector::count_young() };
        if held_bound() <= self.floor {
            return 0;
        }
        // SAFETY: the caller's promise.
        unsafe { collector::count_all() };
        let kept = held_bound().saturating_sub(self.floor);
        self.floor += kept;
        kept
    }

    #[inline]
    unsafe fn judge(&mut self, frame: u64, weighed: &mut Weighed) {
        self.judged += 1;
        self.judged_since_start += 1;
        // SAFETY: the caller's promise.
        unsafe {
            let kept = self.raise_floor();
            if kept > 0 {
                weighed.bad = Some(self.blame(frame, kept));
            }
            if self.judged_since_start.is_multiple_of(self.settings.window) {
                weighed.unbounded = self.close_window(frame);
            }
        }
    }

    #[cold]
    unsafe fn blame(&mut self, frame: u64, kept: usize) -> Box<BadFrame> {
        self.bad += 1;
        // SAFETY: the caller's promise.
        let before = unsafe { self.survey_if_shown() };
        let bad = BadFrame::new(kept, self.latest.changes_since(&before, Class::Held, &self.holders));
        if self.settings.mode >= Mode::Warn {
            bad.report(frame);
        }
        Box::new(bad)
    }

    /// Renews the latest survey, and returns the one before.
    unsafe fn survey_if_shown(&mut self) -> Survey {
        let is_shown = self.settings.mode >= Mode::Warn || self.settings.census.is_some() || recording::is_on();
        // SAFETY: the caller's promise.
        let survey = if is_shown { unsafe { Survey::take(&mut self.holders) } } else { Survey::EMPTY };
        std::mem::replace(&mut self.latest, survey)
    }

    /// Tells whether it found a declared site that is unbounded.
    #[cold]
    unsafe fn close_window(&mut self, frame: u64) -> bool {
        let may_be_declared = || collector::reachable_bound().declared_bytes + outside::totals().declared_bytes > 0;
        // SAFETY: the caller's promise.
        let survey = unsafe {
            if may_be_declared() {
                collector::count_young();
            }
            if may_be_declared() { Survey::take(&mut self.holders) } else { Survey::EMPTY }
        };
        let sites = survey.changes_since(&Survey::EMPTY, Class::Declared, &self.holders);
        let unbounded = self.windows.close(sites, self.settings.rises);
        if self.settings.mode >= Mode::Warn {
            unbounded.iter().for_each(|site| report::unbounded(frame, site));
        }
        !unbounded.is_empty()
    }

    #[cold]
    unsafe fn start_tracking(&mut self, frame: u64) {
        self.phase = Phase::WarmingUp;
        self.deadline = self.settings.warm_max.map(|frames| frame.saturating_add(frames));
        // SAFETY: the caller's promise.
        unsafe {
            self.reset_floor();
            if self.settings.census.is_some() {
                self.survey_if_shown();
                self.at_tracking_start =
                    BlockCounts { blocks_ever: blocks_ever(), blocks_reachable: self.latest.blocks() };
            }
        }
    }

    #[cold]
    unsafe fn start_judging(&mut self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.reset_floor();
            self.survey_if_shown();
        }
        self.phase = Phase::Judging;
        self.has_judged = true;
        self.held_at_judging_start = self.floor;
        self.at_judging_start = self.latest.clone();
        self.judged_since_start = 0;
        self.windows.restart();
    }

    unsafe fn play(&mut self, frame: u64) {
        if self.phase == Phase::Untracked {
            // SAFETY: the caller's promise.
            unsafe {
                self.start_tracking(frame);
                if self.deadline == Some(frame) {
                    self.start_judging();
                }
            }
        } else {
            self.phase = Phase::WarmingUp;
            self.quiet_frames = 0;
            self.deadline = self.deadline.map(|deadline| deadline.max(frame.saturating_add(self.settings.rewarm)));
        }
    }

    fn sum_up(&mut self, status: i32) {
        if self.settings.mode != Mode::Off && self.settings.asked_for && self.judged == 0 && status != OVERFLOWED {
            let why = match self.phase {
                Phase::Untracked => "before tracking started; end frames with Mem.frame(), or call Mem.play()",
                Phase::WarmingUp => "in the warm-up; run longer, lower R3D_ALLOC_WARM, or call Mem.settled()",
                Phase::Judging => "before the first judged frame did; run longer",
            };
            say(format!("no frame was judged: the run ended in frame {}, {why}", frame()));
        }
        if let Some(path) = self.settings.census.take_if(|_| self.phase != Phase::Untracked)
            && let Err(error) = fence_files::replace(path.as_ref(), self.census().as_ref())
        {
            say(format!("cannot write the census {}: {error}", path.display()));
            process::fail_unless_exiting(1);
        }
    }
}

/// Calls `use_it` unless the fence is off.
#[inline]
fn if_on<R: Default>(use_it: impl FnOnce(&mut Fence) -> R) -> R {
    FENCE.with(|fence| if fence.settings.mode == Mode::Off { R::default() } else { use_it(fence) })
}

fn fail_if_asked(status: i32) {
    if if_on(|fence| fence.settings.mode == Mode::Fail) {
        say("failing the run (R3D_ALLOC_FENCE=fail)");
        process::exit(status);
    }
}

fn overflow(message: &[&[u8]]) {
    if_on(|fence| {
        fence.overflows += 1;
        if fence.settings.mode >= Mode::Warn {
            say(message.concat());
        }
    });
    fail_if_asked(OVERFLOWED);
}

pub fn table_is_full(what: &[u8], advice: &str) {
    overflow(&[what, b" is full\n  ", advice.as_bytes()]);
}

/// `Mem.frame()`.
///
/// # Safety
/// The program is at a safepoint, and needs none of its `frame` objects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_mem_frame() {
    crate::world::release_despawned();
    let number = frame();
    let arena_bytes = arena::reset();
    // SAFETY: the caller's promise.
    let weighed = unsafe {
        collector::end_frame();
        if_on(|fence| fence.end_frame(number))
    };
    if recording::is_on() {
        recording::frame(number, arena_bytes, &weighed);
    }
    if weighed.bad.is_some() || weighed.unbounded {
        fail_if_asked(LEAKED);
    }
    FRAME.with(|frame| *frame += 1);
    if let Some(after_frame) = process::program().after_frame {
        // SAFETY: emit names a function that may be called between frames.
        unsafe { after_frame() };
    }
}

/// `Mem.play()` and `Mem.rewarm()`.
///
/// # Safety
/// The program is at a safepoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_mem_play() {
    crate::world::release_despawned();
    // SAFETY: the caller's promise.
    if_on(|fence| unsafe { fence.play(frame()) });
}

/// # Safety
/// The program is at a safepoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_mem_settled() {
    crate::world::release_despawned();
    if_on(|fence| {
        if fence.phase == Phase::WarmingUp {
            // SAFETY: the caller's promise.
            unsafe { fence.start_judging() };
        }
    });
}

/// # Safety
/// The program is at a safepoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_mem_kept() -> i64 {
    crate::world::release_despawned();
    // SAFETY: the caller's promise.
    if_on(|fence| unsafe { fence.kept() })
}

#[unsafe(no_mangle)]
pub extern "C" fn fence_mem_bad_frames() -> i64 {
    if_on(|fence| fence.bad as i64)
}

/// `Mem.scan()` gives the bytes that nothing reaches and nothing will free, and with a collector there are none.
#[unsafe(no_mangle)]
extern "C" fn fence_mem_scan() -> i64 {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_mem_over(what: *const u8) {
    // SAFETY: the program passes a string.
    table_is_full(unsafe { text::shown(what) }, "make it bigger at load, or find what fills it and is never taken out");
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_over_cap(field: *const u8, max: i32, holds: i32) {
    // SAFETY: the program passes a string.
    overflow(&[unsafe { text::shown(field) }, format!(" grew past its @max({max}) (it holds {holds})").as_bytes()]);
}
