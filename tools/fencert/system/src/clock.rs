//! The time.

use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

pub fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// A clock that never goes back, and starts when it is first read.
pub fn steady() -> Duration {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST.elapsed()
}

pub fn sleep(time: Duration) {
    std::thread::sleep(time);
}
