//! The frame judge, which is Ludic's: did this frame end with more than any before it?
//!
//! Invariant: a judged frame is bad exactly when it ends with more held bytes than the floor, which then rises. Held
//! means reachable and not declared, so the verdict never depends on placement or on when the collector ran.
//!
//! A frame passes at once if the collector's bound fits under the floor. Otherwise a count of what has changed
//! tightens the bound, and only if it still does not fit does a count of everything decide.

use fencert_memory::{collection, mutator, outside};
use fencert_system::{process, reports};

use super::report::{self, BadFrame, say};
use super::settings::Settings;
use super::survey::{Class, Survey};
use super::walk::Walker;
use super::windows::Windows;
use crate::recording;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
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
    pub unbounded: bool,
}

pub struct BlockCounts {
    pub blocks_ever: usize,
    pub blocks_reachable: usize,
}

pub struct FrameJudge {
    pub settings: Settings,
    pub phase: Phase,
    floor: usize,
    quiet_frames: u64,
    /// The first frame that is judged however the warm-up goes.
    deadline: Option<u64>,
    held_at_judging_start: usize,
    judged_since_start: u64,
    pub has_judged: bool,
    pub judged: u64,
    pub bad: u64,
    pub overflows: u64,
    pub windows: Windows,
    /// The growth judge uses this walker too.
    pub walker: Walker,
    /// Surveys, if anything will show them: from when the floor last moved, and from when judging last started.
    latest: Survey,
    pub at_judging_start: Survey,
    pub at_tracking_start: BlockCounts,
}

/// At least the held bytes, and exactly those straight after a count of everything.
#[inline]
fn held_bound() -> usize {
    collection::reachable_bound().held_bytes + outside::totals().held_bytes
}

pub fn blocks_ever() -> usize {
    mutator().with_counted_heap(|heap| heap.lasting.allocated().blocks) + outside::totals().blocks_ever
}

/// Each `unsafe` method needs the program to be at a safepoint.
impl FrameJudge {
    pub const fn new(settings: Settings) -> Self {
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
            walker: Walker::new(),
            latest: Survey::EMPTY,
            at_judging_start: Survey::EMPTY,
            at_tracking_start: BlockCounts { blocks_ever: 0, blocks_reachable: 0 },
        }
    }

    #[inline]
    pub unsafe fn end_frame(&mut self, frame: u64) -> Weighed {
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
            let locals = unsafe { collection::locals() };
            mutator().roots.noted_locals.with(|noted| *noted = locals);
        }
    }

    /// Sets the floor to what is held. All of that is promoted, so that later counts can pass over it.
    unsafe fn reset_floor(&mut self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.note_locals();
            collection::collect_all();
        }
        self.floor = held_bound();
    }

    pub unsafe fn kept(&self) -> i64 {
        if self.phase != Phase::Judging {
            return 0;
        }
        // SAFETY: the caller's promise.
        unsafe {
            self.note_locals();
            collection::count_all();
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
        unsafe { collection::count_young() };
        if held_bound() <= self.floor {
            return 0;
        }
        // SAFETY: the caller's promise.
        unsafe { collection::count_all() };
        let kept = held_bound().saturating_sub(self.floor);
        self.floor += kept;
        if kept == 0 {
            // SAFETY: the caller's promise.
            unsafe { collection::note_needless_count() };
        }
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
        let bad = BadFrame::new(kept, self.latest.changes_since(&before, Class::Held, &self.walker));
        if self.settings.frame_mode.reports() {
            bad.report(frame);
        }
        Box::new(bad)
    }

    /// Renews the latest survey, and returns the one before.
    unsafe fn survey_if_shown(&mut self) -> Survey {
        let is_shown = self.settings.frame_mode.reports() || self.settings.census.is_some() || recording::is_on();
        // SAFETY: the caller's promise.
        let survey = if is_shown { unsafe { Survey::take(&mut self.walker) } } else { Survey::EMPTY };
        std::mem::replace(&mut self.latest, survey)
    }

    /// Tells whether it found a declared site that is unbounded.
    #[cold]
    unsafe fn close_window(&mut self, frame: u64) -> bool {
        let may_be_declared = || collection::reachable_bound().declared_bytes + outside::totals().declared_bytes > 0;
        // SAFETY: the caller's promise.
        let survey = unsafe {
            if may_be_declared() {
                collection::count_young();
            }
            if may_be_declared() { Survey::take(&mut self.walker) } else { Survey::EMPTY }
        };
        let sites = survey.changes_since(&Survey::EMPTY, Class::Uncapped, &self.walker);
        let unbounded = self.windows.close(sites, self.settings.rises);
        if self.settings.frame_mode.reports() {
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
    pub unsafe fn start_judging(&mut self) {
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

    pub unsafe fn play(&mut self, frame: u64) {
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

    /// Says so if no frame was judged, since a check that never ran must not look like a pass.
    pub fn say_if_idle(&self, frames: u64) {
        if self.judged == 0 && (self.settings.asked_for || frames > 0) {
            let why = match self.phase {
                Phase::Untracked => "before tracking started; end frames with Mem.frame(), or call Mem.play()",
                Phase::WarmingUp => "in the warm-up; run longer, lower R3D_ALLOC_WARM, or call Mem.settled()",
                Phase::Judging => "before the first judged frame did; run longer",
            };
            say(format!("no frame was judged: the run ended in frame {frames}, {why}"));
        }
    }

    pub fn write_census(&mut self) {
        if let Some(path) = self.settings.census.take_if(|_| self.phase != Phase::Untracked) {
            let now = Survey::take_at_exit(&mut self.walker);
            if let Err(error) = reports::replace(path.as_ref(), self.census(&now).as_ref()) {
                say(format!("cannot write the census {}: {error}", path.display()));
                process::fail_unless_exiting(1);
            }
        }
    }
}
