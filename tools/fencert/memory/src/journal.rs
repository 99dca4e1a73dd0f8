//! What is told of the collector's work: the lines of `FENCE_GC_LOG`, and the pauses that a recording wants.

use std::fmt;

use fencert_system::global::Global;
use fencert_system::io;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Young,
    Slice,
    Full,
}

impl Pause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Young => "young",
            Self::Slice => "slice",
            Self::Full => "full",
        }
    }
}

pub struct TimedPause {
    pub pause: Pause,
    pub start_us: u64,
    pub time_us: u64,
}

pub struct Journal {
    /// The number of the running frame. Whoever ends frames counts them.
    pub frame: u64,
    pub logging: bool,
    /// The pauses since they were last taken. None unless someone takes them.
    pub pauses: Option<Vec<TimedPause>>,
}

impl Journal {
    pub const SILENT: Self = Self { frame: 0, logging: false, pauses: None };

    #[inline]
    pub fn times_pauses(&self) -> bool {
        self.logging || self.pauses.is_some()
    }
}

/// Writes a line under `FENCE_GC_LOG`.
pub fn log(journal: &Global<Journal>, message: fmt::Arguments) {
    if let Some(frame) = journal.with(|journal| journal.logging.then_some(journal.frame)) {
        io::err(format!("fence-gc: frame {frame}: {message}\n").as_bytes());
    }
}
