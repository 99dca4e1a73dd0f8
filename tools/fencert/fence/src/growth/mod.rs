//! The growth judge: does anything that the game holds go on rising, with no plateau?
//!
//! Now and then it takes a sketch of what is reachable, at frames that depend only on the program. `trend` tells
//! whether one amount rises steadily, `diagnosis` finds what the rising ones hang from, and this decides how much
//! growth over how long is a leak. It speaks as the run ends, when it knows most, unless memory is going fast.

mod diagnosis;
mod report;
mod stirring;
mod trend;

use fencert_memory::{allocate, collection, outside};

use self::diagnosis::{Grower, Sample};
pub use self::report::{say_too_short, verdict_json};
use self::stirring::Stirring;
use super::walk::Walker;

/// A shorter run is not judged, unless it grows by [`MUCH_BYTES`].
const SHORT_RUN: u64 = 3_000;
/// Five minutes of play. It takes that long to tell a slow leak from a log or a cache that is still filling.
const LONG_RUN: u64 = 18_000;
/// In a long run a leak gains this many things or bytes, in this many steps, over this part of the run.
const FEWEST_THINGS: f64 = 24.0;
const FEWEST_BYTES: u64 = 8 << 10;
const FEWEST_STEPS: usize = 5;
const LEAST_PART: f64 = 0.3;
/// In a shorter one it gains this many for each frame if nothing in the program takes from it, and else the second.
const BRISK: [f64; 2] = [0.5, 4.0];
const MUCH_BYTES: u64 = 64 << 20;
/// A run is ended early by one of these gains in bytes, over at least so many frames.
const URGENT: [(u64, u64); 3] = [(256 << 20, 300), (768 << 20, 60), (2 << 30, 0)];

/// Sketches are this many frames apart, times the root of the frame's number: 40 in ten minutes, and 96 in an hour.
/// Sketches are twice as far apart while nothing is stirring.
const SPACING: u64 = 10;
/// A big heap is sketched less often: a frame for each so many blocks, but still once in the second figure of frames.
const BLOCKS_PER_FRAME: u64 = 100;
const MOST_DELAY: u64 = 2_500;
/// From this size on, the heap is weighed in each frame. From `MUCH_BYTES` on, each quarter more is sketched.
const BIG_HEAP_BYTES: u64 = 16 << 20;
const FRAMES_PER_WEIGHING: u64 = 32;

pub struct GrowthJudge {
    /// The first frame at whose end there is anything to do.
    pub next_look: u64,
    next_sketch: u64,
    sketch_above_bytes: u64,
    samples: Vec<Sample>,
    stirring: Stirring,
}

/// The holders that are rising as the run ends.
pub struct Verdict {
    frames: u64,
    /// The largest first.
    pub leaks: Vec<Grower>,
    /// Those that have not risen for long enough to tell.
    pub suspects: Vec<Grower>,
    is_early: bool,
}

impl GrowthJudge {
    pub const fn new(is_on: bool) -> Self {
        let next_look = if is_on { 0 } else { u64::MAX };
        Self { next_look, next_sketch: 0, sketch_above_bytes: MUCH_BYTES, samples: Vec::new(), stirring: Stirring::NEW }
    }

    /// Gives a verdict if the run should end now.
    ///
    /// # Safety
    /// The program is at a frame's end.
    #[cold]
    pub unsafe fn look(&mut self, frame: u64, walker: &mut Walker) -> Option<Verdict> {
        let outside = outside::totals();
        let bytes = (allocate::bytes_in_use() + outside.held_bytes + outside.declared_bytes) as u64;
        if frame == 0 && bytes > BIG_HEAP_BYTES {
            self.next_sketch = MOST_DELAY;
        }
        let is_swelling = bytes > self.sketch_above_bytes;
        if is_swelling {
            self.sketch_above_bytes = bytes + bytes / 4;
        }
        if is_swelling || frame >= self.next_sketch {
            // SAFETY: the caller's promise.
            let tallies = walker.sketch(&unsafe { collection::locals() });
            let delay = tallies.iter().map(|tally| tally.blocks).sum::<u64>() / BLOCKS_PER_FRAME;
            let spacing = if self.stirring.note(&tallies, walker) { SPACING } else { 2 * SPACING };
            self.next_sketch = frame + (spacing * frame.max(4).isqrt()).max(delay.min(MOST_DELAY.max(frame / 8)));
            self.samples.push(Sample { frame, tallies });
        }
        self.next_look = self.next_sketch.min(frame + if bytes > BIG_HEAP_BYTES { 1 } else { FRAMES_PER_WEIGHING });
        let is_urgent =
            |grower: &Grower| URGENT.iter().any(|&(bytes, frames)| grower.bytes >= bytes && grower.frames >= frames);
        let verdict = is_swelling.then(|| self.judge(frame + 1, walker, is_urgent));
        verdict.filter(|verdict| !verdict.leaks.is_empty()).map(|verdict| Verdict { is_early: true, ..verdict })
    }

    /// The verdict on a run that ended so many frames.
    pub fn conclude(&self, frames: u64, walker: &Walker) -> Verdict {
        self.judge(frames, walker, |grower| {
            let part = grower.frames as f64 / frames as f64;
            let is_brisk = grower.things >= BRISK[usize::from(!grower.only_grows)] * frames as f64;
            let is_enough = grower.things >= FEWEST_THINGS || grower.bytes >= FEWEST_BYTES;
            let is_slow_leak = frames >= LONG_RUN && is_enough && part >= LEAST_PART;
            grower.steps >= FEWEST_STEPS && (is_slow_leak || frames >= SHORT_RUN && is_brisk)
                || grower.bytes >= MUCH_BYTES && part >= 0.5
        })
    }

    fn judge(&self, frames: u64, walker: &Walker, is_leak: impl Fn(&Grower) -> bool) -> Verdict {
        let (leaks, suspects) = diagnosis::diagnose(&self.samples, walker).into_iter().partition(is_leak);
        Verdict { frames, leaks, suspects, is_early: false }
    }
}
