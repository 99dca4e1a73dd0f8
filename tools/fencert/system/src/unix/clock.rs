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

/// How long this thread has stood ready while other programs had the processor, if the system tells.
pub fn displaced() -> Option<Duration> {
    let figures = std::fs::read("/proc/thread-self/schedstat").ok()?;
    Some(Duration::from_nanos(str::from_utf8(figures.split(|&byte| byte == b' ').nth(1)?).ok()?.parse().ok()?))
}
