//! From the samples to what is growing: the holder that is the cause, the line that feeds it, and what hangs from it.

use std::cmp::Reverse;

use super::super::holders::Path;
use super::super::place::{BlockRole, Maker};
use super::super::walk::{Tally, Walker};
use super::trend::{self, Rise};

pub struct Sample {
    pub frame: u64,
    pub tallies: Vec<Tally>,
}

/// Text is weighed against the limits for objects at so many bytes to one.
const BYTES_PER_THING: f64 = 16.0;
/// Less is not worth a word.
const FEWEST_THINGS: f64 = 3.0;
/// A rise never gives back more than one part in this of its gain; or in the second, if the noise is known to be apart.
const QUIET_PARTS: [f64; 2] = [16.0, 3.0];
/// Fewer have no trend of their own.
const FEWEST_OWNERS: f64 = 16.0;
const MOST_HANGING: usize = 6;

/// Bytes alone miss a list that grows within its buffer, so each path has three amounts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Objects,
    Elements,
    /// The bytes of strings, or of memory outside the heap.
    Bytes,
}

impl Measure {
    fn per_thing(self) -> f64 {
        if self == Self::Bytes { BYTES_PER_THING } else { 1.0 }
    }

    fn of(self, maker: Maker, tally: Tally) -> u64 {
        match (self, maker.part == BlockRole::Buffer) {
            (Self::Objects, false) => tally.lasting,
            (Self::Elements, true) | (Self::Bytes, false) => tally.length,
            _ => 0,
        }
    }
}

/// A holder that rises steadily.
pub struct Grower {
    pub measure: Measure,
    /// The frame and the amount of each sample.
    pub series: Vec<(u64, u64)>,
    /// The frame that the rise starts after, and its length.
    pub since: u64,
    pub frames: u64,
    /// What it gained: in its measure, in things, in steps, and in bytes with all that hangs from it.
    pub gain: f64,
    pub things: f64,
    pub steps: usize,
    pub bytes: u64,
    /// Nothing in the program takes from it.
    pub only_grows: bool,
    /// What leaks, then what hangs from it, the largest first.
    pub sites: Vec<Growth>,
    /// The count rises as a population may by chance, which explains all that hangs from it too.
    wanders: bool,
    path: Path,
    start: usize,
}

/// What one line added under one path.
pub struct Growth {
    pub maker: Maker,
    pub holder: String,
    pub bytes: u64,
}

/// The holders that rise, the largest first, without those that hang from another or have a bound.
pub fn diagnose(samples: &[Sample], walker: &Walker) -> Vec<Grower> {
    let history = History { frames: samples.iter().map(|sample| sample.frame as f64).collect(), samples, walker };
    let mut causes: Vec<Grower> = Vec::new();
    // A path comes after those that it extends.
    for grower in history.growers() {
        match causes.iter_mut().find(|cause| walker.holders.is_within(grower.path, cause.path)) {
            // Objects and the length of their list are two views of one rise, and either may be the clear one.
            Some(cause) if walker.holders.list_of(grower.path) == cause.path => cause.wanders &= grower.wanders,
            Some(_) => {}
            None => causes.push(grower),
        }
    }
    causes
        .retain(|cause| !cause.wanders && !history.follows_its_owners(cause) && !walker.holders.is_capped(cause.path));
    causes.iter_mut().for_each(|cause| cause.sites = history.sites(cause));
    // One call can grow several lists of one record, as `Dict.set` does. The one that holds objects speaks for all.
    causes.sort_by_key(|cause| (Reverse(cause.sites.len()), cause.gain as u64));
    let mut distinct: Vec<Grower> = Vec::new();
    for cause in causes {
        match distinct.iter_mut().find(|other| history.grow_together(other, &cause)) {
            Some(other) => other.bytes += cause.bytes,
            None => distinct.push(cause),
        }
    }
    distinct.retain(|cause| !history.is_within_limit(cause));
    distinct.sort_by_key(|cause| Reverse(cause.bytes));
    distinct
}

/// A row of the walker's, and its maker.
type Made = (usize, Maker);

struct History<'a> {
    frames: Vec<f64>,
    samples: &'a [Sample],
    walker: &'a Walker,
}

impl History<'_> {
    fn tally(&self, sample: usize, row: usize) -> Tally {
        self.samples[sample].tallies.get(row).copied().unwrap_or_default()
    }

    /// The number and maker of each row whose path passes a test.
    fn rows(&self, test: impl Fn(Path) -> bool) -> impl Iterator<Item = Made> {
        self.walker
            .rows
            .iter()
            .enumerate()
            .filter(move |(_, row)| test(row.path))
            .map(|(number, row)| (number, row.maker))
    }

    fn growers(&self) -> Vec<Grower> {
        let path_of = |&(row, _): &Made| self.walker.rows[row].path;
        let mut rows: Vec<Made> = self.rows(|_| true).collect();
        rows.sort_by_key(path_of);
        let mut growers = Vec::new();
        for rows in rows.chunk_by(|a, b| path_of(a) == path_of(b)) {
            let path = path_of(&rows[0]);
            let measures = [Measure::Objects, Measure::Elements, Measure::Bytes].into_iter();
            let mut rises = measures.filter_map(|measure| Some((measure, rows, self.rise(measure, rows)?)));
            // One line's leak can hide among the objects of others that share its path, as in a tree of `Value`s.
            let of_one_line = || {
                let lines = rows.chunks(1).filter(|_| rows.len() > 1);
                let mut rises =
                    lines.filter_map(|line| Some((Measure::Objects, line, self.rise(Measure::Objects, line)?)));
                rises.find(|&(measure, _, rise)| self.gain(measure, rows, rise.start) * 2.0 >= rise.gain)
            };
            let first = rises.next().or_else(of_one_line);
            growers.extend(
                first.into_iter().chain(rises).map(|(measure, rows, rise)| self.grower(path, measure, rows, rise)),
            );
        }
        growers
    }

    /// In things.
    fn amount(&self, measure: Measure, rows: &[Made], sample: usize) -> f64 {
        rows.iter().map(|&(row, maker)| measure.of(maker, self.tally(sample, row))).sum::<u64>() as f64
            / measure.per_thing()
    }

    fn gain(&self, measure: Measure, rows: &[Made], start: usize) -> f64 {
        self.amount(measure, rows, self.samples.len() - 1) - self.amount(measure, rows, start)
    }

    fn rise(&self, measure: Measure, rows: &[Made]) -> Option<Rise> {
        let (last, amount) = (self.samples.len().checked_sub(1)?, |sample| self.amount(measure, rows, sample));
        // A steady rise gains in its last third, so this passes over most amounts without reading all their samples.
        let late = self.frames.partition_point(|&frame| frame < self.frames[last] * 2.0 / 3.0).saturating_sub(1);
        let now = amount(last);
        if now < FEWEST_THINGS || (late..last).all(|sample| amount(sample) >= now) {
            return None;
        }
        let amounts: Vec<f64> = (0..=last).map(amount).collect();
        let rise = trend::steady_rise(&self.frames, &amounts).filter(|rise| rise.gain >= FEWEST_THINGS)?;
        // Numbers in text get more digits as a game goes on, which adds a little to much.
        (measure != Measure::Bytes || rise.gain * 2.0 >= amounts[rise.start]).then_some(rise)
    }

    /// A population that wanders upwards looks like a leak with noise on it, but its old members die too.
    fn wanders(&self, measure: Measure, rows: &[Made], rise: Rise) -> bool {
        let may_be_noisy = match measure {
            Measure::Objects => self.lasting_lost(rows, rise.start) as f64 <= rise.gain,
            Measure::Elements => rows.iter().any(|&(row, _)| self.walker.rows[row].has_plain_records()),
            Measure::Bytes => false,
        };
        rise.given_back * QUIET_PARTS[usize::from(may_be_noisy)] > rise.gain
    }

    /// How many objects died that had lasted from one sample to the next.
    fn lasting_lost(&self, rows: &[Made], start: usize) -> u64 {
        let lost =
            |sample: usize, row| self.tally(sample - 1, row).lasting.saturating_sub(self.tally(sample, row).veterans);
        let objects = rows.iter().filter(|(_, maker)| maker.part != BlockRole::Buffer);
        objects.flat_map(|&(row, _)| (start + 1..self.samples.len()).map(move |sample| lost(sample, row))).sum()
    }

    fn grower(&self, path: Path, measure: Measure, rows: &[Made], rise: Rise) -> Grower {
        let (holders, last) = (&self.walker.holders, self.samples.len() - 1);
        let bytes_at = |sample| {
            self.rows(|inner| holders.is_within(inner, path)).map(|(row, _)| self.tally(sample, row).bytes).sum::<u64>()
        };
        let since = self.samples[rise.start].frame;
        Grower {
            measure,
            series: (0..=last)
                .map(|sample| {
                    (self.samples[sample].frame, (self.amount(measure, rows, sample) * measure.per_thing()) as u64)
                })
                .collect(),
            since,
            frames: self.samples[last].frame - since,
            gain: rise.gain * measure.per_thing(),
            things: rise.gain,
            steps: rise.steps,
            bytes: bytes_at(last).saturating_sub(bytes_at(rise.start)),
            only_grows: holders.only_grows(path),
            sites: Vec::new(),
            wanders: self.wanders(measure, rows, rise),
            path,
            start: rise.start,
        }
    }

    /// Whether it rises only because the objects that hold it get more, which is then for their own trend to judge.
    fn follows_its_owners(&self, grower: &Grower) -> bool {
        let (holders, last) = (&self.walker.holders, self.samples.len() - 1);
        let owners = holders.before(holders.list_of(grower.path));
        let count = |sample| {
            self.rows(|path| Some(path) == owners)
                .filter(|(_, maker)| maker.part != BlockRole::Buffer)
                .map(|(row, _)| self.tally(sample, row).blocks)
                .sum::<u64>() as f64
        };
        // Over the later half only, since a fixed set of owners is made at some time too.
        let middle = grower.start.midpoint(last);
        let own_part = 1.0 - grower.series[middle].1 as f64 / grower.series[last].1 as f64;
        count(last) >= FEWEST_OWNERS && 1.0 - count(middle) / count(last) >= 0.6 * own_part
    }

    fn is_within_limit(&self, grower: &Grower) -> bool {
        let (list, last) = (self.walker.holders.list_of(grower.path), self.samples.len() - 1);
        let mut lists = Tally::default();
        self.rows(|path| path == list)
            .filter(|(_, maker)| maker.part == BlockRole::Buffer)
            .for_each(|(row, _)| lists += self.tally(last, row));
        let most = self.walker.holders.limit(list).filter(|_| grower.measure != Measure::Bytes && lists.blocks > 0);
        most.is_some_and(|most| lists.length <= lists.blocks * (u64::from(most) + 1))
    }

    fn grow_together(&self, a: &Grower, b: &Grower) -> bool {
        let push = |grower: &Grower| {
            let buffers = self.rows(|path| path == grower.path).filter(|(_, maker)| maker.part == BlockRole::Buffer);
            buffers
                .max_by_key(|&(row, _)| self.tally(self.samples.len() - 1, row).length)
                .map(|(_, maker)| maker.place())
        };
        self.walker.holders.are_siblings(a.path, b.path) && push(a).is_some_and(|place| Some(place) == push(b))
    }

    /// What a row gained over a rise. The last few samples all count, since a sketch may pass over a list's records.
    fn gained(&self, grower: &Grower, row: usize, amount: impl Fn(Tally) -> u64) -> u64 {
        let recent = (grower.start..self.samples.len()).rev().take(3).map(|sample| amount(self.tally(sample, row)));
        recent.max().unwrap_or(0).saturating_sub(amount(self.tally(grower.start, row)))
    }

    fn sites(&self, grower: &Grower) -> Vec<Growth> {
        let (holders, last) = (&self.walker.holders, self.samples.len() - 1);
        let growth = |row: usize| {
            let bytes = self.tally(last, row).bytes.saturating_sub(self.tally(grower.start, row).bytes);
            Growth { maker: self.walker.rows[row].maker, holder: holders.describe(self.walker.rows[row].path), bytes }
        };
        let Some(culprit) = self.culprit(grower) else { return Vec::new() };
        let others = self.rows(|inner| holders.is_within(inner, grower.path)).filter(|&(row, _)| row != culprit);
        let mut hanging: Vec<Growth> = others.map(|(row, _)| growth(row)).filter(|growth| growth.bytes > 0).collect();
        hanging.sort_by_cached_key(|growth| (growth.maker.place(), growth.holder.clone(), Reverse(growth.bytes)));
        hanging.dedup_by(|more, first| {
            let is_same = (more.maker.place(), &more.holder) == (first.maker.place(), &first.holder);
            first.bytes += if is_same { more.bytes } else { 0 };
            is_same
        });
        hanging.sort_by_key(|growth| Reverse(growth.bytes));
        [growth(culprit)].into_iter().chain(hanging.into_iter().take(MOST_HANGING)).collect()
    }

    /// The row to blame first. For a list it is the line that makes most of the new elements, or else the push.
    fn culprit(&self, grower: &Grower) -> Option<usize> {
        let holders = &self.walker.holders;
        let elements: Vec<_> = self
            .rows(|path| holders.is_elements_of(path, grower.path))
            .filter(|(_, maker)| maker.part != BlockRole::Buffer)
            .collect();
        let new_blocks = |row: usize| self.gained(grower, row, |tally| tally.blocks);
        let most_made = elements.iter().max_by_key(|&&(row, _)| new_blocks(row)).filter(|(_, most)| {
            let by_its_line = elements.iter().filter(|(_, maker)| maker.place() == most.place());
            grower.measure == Measure::Elements
                && by_its_line.map(|&(row, _)| new_blocks(row)).sum::<u64>() as f64 * 1.5 >= grower.gain
        });
        // A line whose share has levelled off may still have gained the most.
        let late = self.samples.len() - (self.samples.len() - grower.start).div_ceil(3) - 1;
        let weight = |own: &[Made]| {
            let rises = grower.measure == Measure::Objects && self.rise(grower.measure, own).is_some();
            (
                rises,
                (self.gain(grower.measure, own, if rises { late } else { grower.start }) * grower.measure.per_thing())
                    as i64,
            )
        };
        let heaviest = || self.rows(|path| path == grower.path).max_by_key(|&made| weight(&[made]));
        most_made.copied().or_else(heaviest).map(|(row, _)| row)
    }
}
