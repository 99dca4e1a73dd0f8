//! The time.

use std::sync::LazyLock;
use std::time::Duration;

use super::host;

fn of_ms(ms: f64) -> Duration {
    Duration::from_micros((ms * 1000.0) as u64)
}

pub fn since_1970() -> Duration {
    of_ms(host::ms_since_1970())
}

/// A clock that never goes back, and starts when it is first read.
pub fn steady() -> Duration {
    static FIRST: LazyLock<f64> = LazyLock::new(|| host::steady_ms());
    let first = *FIRST;
    of_ms(host::steady_ms() - first)
}

pub fn sleep(time: Duration) {
    host::sleep(time.as_secs_f64() * 1000.0);
}

pub fn displaced() -> Option<Duration> {
    None
}
