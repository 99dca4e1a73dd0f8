//! One line on a terminal that says how far a long build is.

use std::fmt::Arguments;
use std::io::{IsTerminal, Write, stderr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A build that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);
const ERASE_LINE: &str = "\r\x1b[K";

/// The line is erased when this is dropped.
pub struct Progress {
    due: Option<Instant>,
    shown: AtomicBool,
}

impl Progress {
    pub fn start() -> Self {
        let capable = stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        Self { due: capable.then(|| Instant::now() + PATIENCE), shown: AtomicBool::new(false) }
    }

    pub fn hidden() -> Self {
        Self { due: None, shown: AtomicBool::new(false) }
    }

    pub fn show(&self, state: Arguments) {
        if self.due.is_some_and(|due| Instant::now() >= due) {
            self.shown.store(true, Ordering::Relaxed);
            let _ = stderr().write_all(format!("{ERASE_LINE}fence: {state}").as_bytes());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if *self.shown.get_mut() {
            let _ = stderr().write_all(ERASE_LINE.as_bytes());
        }
    }
}
