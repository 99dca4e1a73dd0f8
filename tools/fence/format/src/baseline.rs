//! How many violations of each rule each file may keep. A line is `FILE RULE COUNT`, and a count only falls.

use std::collections::BTreeMap;
use std::fmt;

use crate::lint::{RULES, Violation};

#[derive(Clone, Default, PartialEq)]
pub struct Baseline(BTreeMap<(String, &'static str), usize>);

impl Baseline {
    /// Fails with the number of the first line that is not understood.
    pub fn parse(text: &str) -> Result<Self, usize> {
        let entry = |line: &str| {
            let (rest, count) = line.rsplit_once([' ', '\t'])?;
            let (file, rule) = rest.trim_end().rsplit_once([' ', '\t'])?;
            Some(((file.trim_end().into(), RULES.into_iter().find(|&known| known == rule)?), count.parse().ok()?))
        };
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
        let lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        lines.map(|(line, number)| entry(line).ok_or(number)).collect::<Result<_, _>>().map(Self)
    }

    /// Allows all of these.
    pub fn allow(&mut self, file: &str, violations: &[Violation]) {
        violations.iter().for_each(|one| *self.0.entry((file.into(), one.rule)).or_default() += 1);
    }

    /// Keeps only the violations of the rules that the file breaks more often than it may.
    pub fn excess(&self, file: &str, mut violations: Vec<Violation>) -> Vec<Violation> {
        for rule in RULES {
            if violations.iter().filter(|one| one.rule == rule).count() <= self.allowed(file, rule) {
                violations.retain(|one| one.rule != rule);
            }
        }
        violations
    }

    fn allowed(&self, file: &str, rule: &'static str) -> usize {
        self.0.get(&(file.into(), rule)).copied().unwrap_or(0)
    }

    /// Lowers each count to what was `found`, but for the files that were not judged.
    pub fn lower(&mut self, found: &Self, was_judged: impl Fn(&str) -> bool) {
        self.0.retain(|(file, rule), count| {
            if was_judged(file) {
                *count = found.allowed(file, rule).min(*count);
            }
            *count > 0
        });
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|((file, rule), count)| writeln!(out, "{file} {rule} {count}"))
    }
}
