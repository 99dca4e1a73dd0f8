//! Finds declared sites that grow without bound, by comparing each with its own peak once a window.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use super::place::SiteLine;
use super::survey::Change;

#[derive(Default)]
struct Trend {
    peak: i64,
    streak: u32,
}

pub struct Windows {
    trends: BTreeMap<SiteLine, Trend>,
    /// Each is reported once in a run.
    pub unbounded: BTreeSet<SiteLine>,
}

impl Windows {
    pub const fn new() -> Self {
        Self { trends: BTreeMap::new(), unbounded: BTreeSet::new() }
    }

    pub fn restart(&mut self) {
        self.trends.clear();
    }

    /// Takes each site's reachable declared bytes, and gives those whose streak has just reached `rises`.
    pub fn close(&mut self, mut sites: Vec<Change>, rises: u32) -> Vec<Change> {
        let present: BTreeSet<&SiteLine> = sites.iter().map(|site| &site.place).collect();
        self.trends.iter_mut().filter(|(place, _)| !present.contains(place)).for_each(|(_, trend)| trend.streak = 0);
        sites.retain(|site| {
            let trend = self.trends.entry(site.place.clone()).or_default();
            trend.streak = match site.bytes.cmp(&trend.peak) {
                Ordering::Greater => trend.streak + 1,
                Ordering::Equal => trend.streak.saturating_sub(1),
                Ordering::Less => 0,
            };
            trend.peak = trend.peak.max(site.bytes);
            trend.streak >= rises.max(1) && self.unbounded.insert(site.place.clone())
        });
        sites
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The windows, counted from 0, in which a site with these sizes is reported.
    fn reported(sizes: &[i64]) -> Vec<usize> {
        let place = SiteLine { file: "a.ludic".into(), line: 1, function: "f".into(), kind: "grow".into() };
        let mut windows = Windows::new();
        let site = |bytes| {
            (bytes > 0).then(|| Change {
                place: place.clone(),
                bytes,
                blocks: 1,
                holder: String::new(),
                callers: Vec::new(),
            })
        };
        (0..sizes.len()).filter(|&window| !windows.close(Vec::from_iter(site(sizes[window])), 3).is_empty()).collect()
    }

    #[test]
    fn a_site_is_reported_once_when_its_streak_is_long_enough() {
        assert_eq!(reported(&[1, 2, 3, 4, 5, 6, 7]), [2]);
    }

    #[test]
    fn a_level_window_shortens_the_streak_and_a_lower_one_ends_it() {
        assert_eq!(reported(&[1, 2, 2, 3, 4]), [4]);
        assert_eq!(reported(&[1, 2, 1, 3, 4, 5]), [5]);
        assert_eq!(reported(&[1, 2, 0, 3, 4, 5]), [5]);
    }
}
