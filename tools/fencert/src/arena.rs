//! The frame arena: one mapping that `frame` objects are bumped from, and that each frame's end resets.
//!
//! It opens when the first frame ends. Until then, and past its cap, `frame` objects spill.

use std::ops::Range;

use fence_abi::{Bump, TEXT_SLACK};

use crate::global::Global;
use crate::{collector, context, heap, system};

/// Memory that no frame has needed for this many frames goes back to the system.
const TRIM_FRAMES: u32 = 256;
const TRIM_BYTES: usize = 1 << 20;

struct Arena {
    /// Of the mapping, once it is open.
    start: usize,
    cap: usize,
    poison: bool,
    has_spilled: bool,
    /// The most bytes that a frame used: ever, since the last trim, and before that and still take memory.
    peak: usize,
    recent_peak: usize,
    resident: usize,
    frames_since_trim: u32,
}

static ARENA: Global<Arena> = Global::new(Arena {
    start: 0,
    cap: 0,
    poison: false,
    has_spilled: false,
    peak: 0,
    recent_peak: 0,
    resident: 0,
    frames_since_trim: 0,
});

pub fn configure(cap: usize, poison: bool) {
    ARENA.with(|arena| (arena.cap, arena.poison) = (cap, poison));
}

/// A block for a `frame` object. `bytes` is a multiple of 8.
#[inline(always)]
pub fn block(bytes: usize) -> *mut u8 {
    try_block(bytes).unwrap_or_else(|| heap::spilled_block(bytes))
}

#[inline(always)]
pub fn try_block(bytes: usize) -> Option<*mut u8> {
    context::with(|context| context::bump(&mut context.arena, bytes))
}

/// Makes the block that ends at `end` longer, if it is the newest and there is room.
#[inline(always)]
pub fn extend(end: usize, more: usize) -> bool {
    context::with(|context| context.arena.cursor as usize == end) && try_block(more).is_some()
}

/// The addresses that a reference to an object in the arena can have.
pub fn references() -> Range<usize> {
    ARENA.with(|arena| arena.start + 1..arena.start + arena.used() + 1)
}

/// The most bytes that any frame has used.
pub fn peak() -> usize {
    ARENA.with(|arena| arena.peak.max(arena.recent_peak).max(arena.used()))
}

/// Frees everything in the arena, and tells how many bytes that was.
#[inline]
pub fn reset() -> usize {
    ARENA.with(|arena| {
        let used = arena.used();
        if arena.start == 0 {
            arena.open();
            return used;
        }
        if arena.poison {
            // SAFETY: the frame is over, and so are its objects.
            unsafe { system::poison(arena.start, used) };
        }
        context::with(|context| context.arena.cursor = arena.start as *mut u8);
        arena.recent_peak = arena.recent_peak.max(used);
        arena.frames_since_trim += 1;
        if arena.frames_since_trim == TRIM_FRAMES {
            arena.trim(arena.recent_peak);
        }
        used
    })
}

/// Gives back the memory past what is in use now.
pub fn trim() {
    ARENA.with(|arena| arena.trim(arena.used()));
}

/// Logs the first time that an open arena was full.
pub fn note_spill() {
    let first =
        ARENA.with(|arena| (arena.start != 0 && !std::mem::replace(&mut arena.has_spilled, true)).then_some(arena.cap));
    if let Some(cap) = first {
        collector::log(format_args!("the arena is full at {} MiB (R3D_ARENA_MB) and spills to the heap", cap >> 20));
    }
}

impl Arena {
    fn used(&self) -> usize {
        context::with(|context| context.arena.cursor as usize) - self.start
    }

    /// With no room for the mapping, objects go on spilling, which only costs time.
    #[cold]
    fn open(&mut self) {
        match (self.cap > 0).then(|| system::try_map(self.cap + TEXT_SLACK)).flatten() {
            Some(start) => {
                self.start = start;
                let free = Bump { cursor: start as *mut u8, limit: (start + self.cap) as *mut u8 };
                context::with(|context| context.arena = free);
            }
            None => self.cap = 0,
        }
    }

    #[cold]
    fn trim(&mut self, needed: usize) {
        let kept = (needed + 1).next_multiple_of(TRIM_BYTES);
        let touched = self.resident.max(self.recent_peak);
        if touched > kept {
            // SAFETY: the range is in the mapping, past every object.
            unsafe { system::discard(self.start + kept, touched - kept) };
        }
        self.resident = touched.min(kept);
        self.peak = self.peak.max(std::mem::take(&mut self.recent_peak));
        self.frames_since_trim = 0;
    }
}
