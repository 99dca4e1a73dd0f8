//! The frame arena: one mapping that `frame` objects are bumped from, and that each frame's end resets.
//!
//! The arena opens when the first frame ends. Until then, and past its cap, `frame` objects spill. Its cursor is in the
//! context, where compiled code moves it, and puts it back after work that leaves nothing behind.

use std::ops::Range;

use fence_abi::{Bump, TEXT_SLACK};
use fencert_system::pages;

use crate::context::ContextCell;

/// Memory that no frame has needed for this many frames goes back to the system.
const TRIM_FRAMES: u32 = 256;
const TRIM_BYTES: usize = 1 << 20;

pub struct Arena {
    /// Where the mapping starts, once it is open.
    start: usize,
    cap: usize,
    poison: bool,
    has_spilled: bool,
    /// The most bytes that were in use before a rewind in this frame.
    rewound_from: usize,
    /// The most bytes that a frame used: ever, since the last trim, and before that and still take memory.
    peak: usize,
    recent_peak: usize,
    resident: usize,
    frames_since_trim: u32,
}

impl Arena {
    pub const CLOSED: Self = Self {
        start: 0,
        cap: 0,
        poison: false,
        has_spilled: false,
        rewound_from: 0,
        peak: 0,
        recent_peak: 0,
        resident: 0,
        frames_since_trim: 0,
    };

    pub fn configure(&mut self, cap: usize, poison: bool) {
        (self.cap, self.poison) = (cap, poison);
    }

    /// The addresses that a reference to an object in the arena can have.
    pub fn references(&self, context: &ContextCell) -> Range<usize> {
        self.start + 1..self.start + self.used(context) + 1
    }

    pub fn peak(&self, context: &ContextCell) -> usize {
        self.peak.max(self.recent_peak).max(self.rewound_from).max(self.used(context))
    }

    /// Gives the most bytes that the frame had in use at once.
    #[inline]
    pub fn reset(&mut self, context: &ContextCell) -> usize {
        if self.start == 0 {
            self.open(context);
            return 0;
        }
        // SAFETY: the frame is over, and so are its objects.
        unsafe { self.rewind(context, self.start as *mut u8) };
        context.with(|context| context.arena_peak = std::ptr::null_mut());
        let used = std::mem::take(&mut self.rewound_from);
        self.recent_peak = self.recent_peak.max(used);
        self.frames_since_trim += 1;
        if self.frames_since_trim == TRIM_FRAMES {
            self.trim(self.recent_peak);
        }
        used
    }

    /// # Safety
    /// The cursor was at `mark` in this frame, and nothing that was made since is needed.
    #[inline]
    pub unsafe fn rewind(&mut self, context: &ContextCell, mark: *mut u8) {
        self.rewound_from = self.rewound_from.max(self.used(context));
        context.with(|context| {
            let end = std::mem::replace(&mut context.arena.cursor, mark);
            if self.poison {
                // SAFETY: the caller's promise.
                unsafe { pages::poison(mark as usize, end as usize - mark as usize) };
            } else {
                context.arena_peak = (self.start + self.rewound_from) as *mut u8;
            }
        });
    }

    /// Gives the cap, if this is the first time that the open arena was full.
    pub fn note_spill(&mut self) -> Option<usize> {
        (self.start != 0 && !std::mem::replace(&mut self.has_spilled, true)).then_some(self.cap)
    }

    #[inline]
    pub fn used(&self, context: &ContextCell) -> usize {
        context.with(|context| context.arena.cursor as usize) - self.start
    }

    /// With no room for the mapping, objects go on spilling, which only costs time.
    #[cold]
    fn open(&mut self, context: &ContextCell) {
        match (self.cap > 0).then(|| pages::try_map(self.cap + TEXT_SLACK)).flatten() {
            Some(start) => {
                self.start = start;
                let free = Bump { cursor: start as *mut u8, limit: (start + self.cap) as *mut u8 };
                context.with(|context| context.arena = free);
            }
            None => self.cap = 0,
        }
    }

    /// Gives back the memory past the first `needed` bytes.
    #[cold]
    pub fn trim(&mut self, needed: usize) {
        let kept = (needed + 1).next_multiple_of(TRIM_BYTES);
        let touched = self.resident.max(self.recent_peak).max(self.rewound_from);
        if touched > kept {
            // SAFETY: the range is in the mapping, past every object.
            unsafe { pages::discard(self.start + kept, touched - kept) };
        }
        self.resident = touched.min(kept);
        self.peak = self.peak.max(std::mem::take(&mut self.recent_peak));
        self.frames_since_trim = 0;
    }
}
