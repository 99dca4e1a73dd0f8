//! Tells from samples of one amount whether it is rising for good.
//!
//! The test is on the amount's *floor*: at each sample, the least that it is from then on. That is what the game has
//! never given back, so peaks, saw teeth and noise leave it flat, and only what lasts lifts it.

/// A rise is steady if each third of it gains at least one part in these, and no sample more than one part in the next.
const LEAST_THIRDS: [f64; 3] = [12.0, 12.0, 6.0];
const MOST_IN_ONE_STEP: f64 = 2.5;
/// A rise that covers this much of the run may have noise on it. A later one must stand clear of all that came before.
const MOST_OF_THE_RUN: f64 = 0.6;
const FEWEST_SAMPLES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rise {
    /// The last sample before it.
    pub start: usize,
    pub gain: f64,
    /// How many samples lifted the floor.
    pub steps: usize,
    /// The most that the amount ever stood above its floor.
    pub given_back: f64,
}

/// `frames` ascend, and `amounts` has one for each.
pub fn steady_rise(frames: &[f64], amounts: &[f64]) -> Option<Rise> {
    if amounts.len() < FEWEST_SAMPLES {
        return None;
    }
    let mut floor = amounts.to_vec();
    (1..floor.len()).rev().for_each(|sample| floor[sample - 1] = floor[sample - 1].min(floor[sample]));
    let series = Series { frames, amounts, floor };
    let starts = series.earliest_start()?..amounts.len().saturating_sub(FEWEST_SAMPLES - 1);
    starts.filter(|&start| series.step(start) > 0.0).find_map(|start| series.rise_from(start))
}

struct Series<'a> {
    frames: &'a [f64],
    amounts: &'a [f64],
    floor: Vec<f64>,
}

impl Series<'_> {
    fn last(&self) -> usize {
        self.frames.len() - 1
    }

    fn end(&self) -> f64 {
        self.frames[self.last()]
    }

    /// What the floor gains after a sample.
    fn step(&self, sample: usize) -> f64 {
        self.floor[sample + 1] - self.floor[sample]
    }

    /// The floor at any frame, on a straight line between samples.
    fn floor_at(&self, frame: f64) -> f64 {
        let after = self.frames.partition_point(|&sampled| sampled < frame).clamp(1, self.last());
        let part = (frame - self.frames[after - 1]) / (self.frames[after] - self.frames[after - 1]);
        self.floor[after - 1] + part.clamp(0.0, 1.0) * self.step(after - 1)
    }

    fn gain(&self, from: f64, to: f64) -> f64 {
        self.floor_at(to) - self.floor_at(from)
    }

    fn rise_from(&self, start: usize) -> Option<Rise> {
        let (first, steps) = (self.frames[start], || (start..self.last()).map(|sample| self.step(sample)));
        let (gain, third) = (self.floor[self.last()] - self.floor[start], (self.end() - first) / 3.0);
        let gains_enough =
            |n: usize| self.gain(first + n as f64 * third, first + (n + 1) as f64 * third) * LEAST_THIRDS[n] >= gain;
        if !(steps().all(|step| step * MOST_IN_ONE_STEP <= gain) && (0..3).all(gains_enough)) {
            return None;
        }
        let mut excess: Vec<f64> =
            (start..=self.last()).map(|sample| self.amounts[sample] - self.floor[sample]).collect();
        excess.sort_by(f64::total_cmp);
        let rise = Rise {
            start,
            gain,
            steps: steps().filter(|&step| step > 0.0).count(),
            given_back: excess[excess.len() - 1],
        };
        (self.stands_out(rise, excess[excess.len() * 3 / 4]) && !self.has_stopped(rise)).then_some(rise)
    }

    /// Whether the gain is large beside what the amount has gained and given back. A random walk's is not.
    fn stands_out(&self, Rise { start, gain, given_back, .. }: Rise, usual_excess: f64) -> bool {
        if self.end() - self.frames[start] >= MOST_OF_THE_RUN * self.end() {
            return usual_excess * 10.0 <= gain;
        }
        let earlier_peak = self.amounts[..start].iter().copied().fold(0.0, f64::max);
        given_back * 10.0 <= gain && (earlier_peak - self.floor[start]) * 4.0 <= gain
    }

    /// Whether the floor has been level for much longer than at any time in the rise, as when a list reaches its limit.
    fn has_stopped(&self, Rise { start, gain, steps, .. }: Rise) -> bool {
        let (mut longest, mut level) = (0, 0);
        for sample in start..self.last() {
            (longest, level) = if self.step(sample) > 0.0 { (longest.max(level), 0) } else { (longest, level + 1) };
        }
        // Where a sample gains only one or two, a few that gain none are chance.
        let by_chance = if gain >= 4.0 * steps as f64 { 1 } else { 2 };
        level > 2 * longest + by_chance
    }

    /// The first sample that a rise may start at; none if gains come ever more seldom, as those of a cache do.
    fn earliest_start(&self) -> Option<usize> {
        let end = self.end();
        // What a game builds as it starts says nothing of its trend.
        let first = self.frames.partition_point(|&frame| frame < end / 32.0).min(self.last() - 1);
        let (from, gain) = (self.frames[first], self.floor[self.last()] - self.floor[first]);
        let when = |sample: usize| self.step(sample) * (self.frames[sample].midpoint(self.frames[sample + 1]) - from);
        // Even gains have their mean at half of the time, give or take what chance does to a few.
        let mean_time = (first..self.last()).map(when).sum::<f64>() / (gain * (end - from));
        if mean_time >= 0.41 - 0.25 / gain.sqrt() {
            return Some(0);
        }
        // A leak may lie on top of something that filled early, and is then even over the rest of the run.
        let (middle, late) = (self.gain(0.2 * end, 0.6 * end), self.gain(0.6 * end, end));
        (late >= 0.85 * middle && middle + late >= 20.0)
            .then(|| self.frames.partition_point(|&frame| frame < 0.2 * end))
    }
}
