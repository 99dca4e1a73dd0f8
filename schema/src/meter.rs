//! Timers and counters for `--timings` and `--stats`. Each worker keeps its own, and they are merged at the end.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::{Duration, Instant};

use crate::stage::Work;

const SLOWEST: usize = 5;

#[derive(Default)]
pub struct Meter {
    /// Each timer's path from the root, in the order that they first started.
    timers: Vec<(Vec<&'static str>, Duration)>,
    running: Vec<&'static str>,
    counters: BTreeMap<&'static str, u64>,
    slowest: Vec<(Duration, String)>,
}

impl Meter {
    pub fn time<T>(&mut self, name: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        self.running.push(name);
        let timer = self.timer(&[]);
        let began = Instant::now();
        let result = work(self);
        self.timers[timer].1 += began.elapsed();
        self.running.pop();
        result
    }

    pub fn count(&mut self, name: &'static str, more: usize) {
        *self.counters.entry(name).or_default() += more as u64;
    }

    /// Offers a function or unit for the list of the slowest.
    pub fn spent(&mut self, on: &str, time: Duration) {
        let rank = self.slowest.partition_point(|(other, _)| *other >= time);
        if rank < SLOWEST {
            self.slowest.insert(rank, (time, on.into()));
            self.slowest.truncate(SLOWEST);
        }
    }

    /// Adds a worker's figures under the timer that is running.
    pub fn merge(&mut self, worker: Self) {
        for (path, time) in worker.timers {
            let timer = self.timer(&path);
            self.timers[timer].1 += time;
        }
        worker.counters.into_iter().for_each(|(name, more)| self.count(name, more as usize));
        worker.slowest.into_iter().for_each(|(time, on)| self.spent(&on, time));
    }

    /// Prints what `work` asks for on standard error, in one piece so that the stages of a pipe do not mingle.
    pub fn print(&self, work: &Work) {
        let mut text = String::new();
        let mut row = |depth: usize, name: &str, figure: String| {
            let _ = writeln!(text, "{:<44}{figure:>14}", "  ".repeat(depth) + name);
        };
        let millis = |time: &Duration| format!("{:.2} ms", time.as_secs_f64() * 1e3);
        if work.timings {
            self.timers.iter().for_each(|(path, time)| row(path.len() - 1, path[path.len() - 1], millis(time)));
            self.slowest.iter().for_each(|(time, on)| row(1, &format!("slowest: {on}"), millis(time)));
        }
        if work.stats {
            self.counters.iter().for_each(|(name, count)| row(0, name, count.to_string()));
        }
        let _ = std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes());
    }

    fn timer(&mut self, below: &[&'static str]) -> usize {
        let is_it = |path: &[&str]| path.iter().eq(self.running.iter().chain(below));
        self.timers.iter().position(|(path, _)| is_it(path)).unwrap_or_else(|| {
            self.timers.push(([&self.running, below].concat(), Duration::ZERO));
            self.timers.len() - 1
        })
    }
}
