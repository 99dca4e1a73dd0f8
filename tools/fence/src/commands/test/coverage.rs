//! Adds up the line counts that each test's process writes, as LCOV.

use std::collections::BTreeMap;
use std::fmt::Write;

/// How often each line of each file ran.
#[derive(Default)]
pub struct Coverage<'a>(BTreeMap<&'a str, BTreeMap<u32, u64>>);

impl<'a> Coverage<'a> {
    pub fn merge(runs: impl Iterator<Item = &'a str>) -> Self {
        let (mut all, mut file) = (Self::default(), "");
        for record in runs.flat_map(str::lines) {
            if let Some(name) = record.strip_prefix("SF:") {
                file = name;
            } else if let Some((line, count)) = record.strip_prefix("DA:").and_then(|rest| rest.split_once(','))
                && let (Ok(line), Ok(count)) = (line.parse(), count.parse::<u64>())
            {
                *all.0.entry(file).or_default().entry(line).or_default() += count;
            }
        }
        all
    }

    pub fn lcov(&self) -> String {
        let mut text = String::new();
        for (file, lines) in &self.0 {
            let counts: String = lines.iter().map(|(line, count)| format!("DA:{line},{count}\n")).collect();
            let _ = writeln!(text, "SF:{file}\n{counts}LF:{}\nLH:{}\nend_of_record", lines.len(), hit(lines));
        }
        text
    }

    pub fn summary(&self) -> String {
        let (hit, found): (usize, usize) = (self.0.values().map(hit).sum(), self.0.values().map(BTreeMap::len).sum());
        format!("{hit} of {found} lines")
    }
}

fn hit(lines: &BTreeMap<u32, u64>) -> usize {
    lines.values().filter(|&&count| count > 0).count()
}
