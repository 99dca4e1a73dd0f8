//! The baseline file, and the check against it.
//!
//! A baseline is `#` comments and `name N` lines. Its format version is in a comment, so Ludic's own tool reads ours,
//! and one of Ludic's, which has none, is read as version 1.

use std::io::{self, Write};
use std::path::Path;

use fence_schema::frames::{FindingKind, Frames};

use crate::{Analysis, Error};

const VERSION: u32 = 1;
const HEADING: &str = "# fence deps baseline, format ";

pub fn write_baseline(frames: &Frames, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{HEADING}{VERSION}")?;
    FindingKind::ALL.into_iter().try_for_each(|kind| writeln!(out, "{} {}", kind.total(), frames.of_kind(kind).len()))
}

#[derive(Debug, PartialEq)]
pub struct Baseline(Vec<(String, usize)>);

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = std::fs::read_to_string(path).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => "it is not UTF-8 text; if it is UTF-16, save it as UTF-8".into(),
            _ => error.to_string(),
        });
        text.and_then(|text| Self::parse(&text)).map_err(|why| Error::Baseline(path.into(), why))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut totals = Vec::new();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            if let Some(version) = line.strip_prefix(HEADING).map(str::trim)
                && version.parse() != Ok(VERSION)
            {
                return Err(format!("it has format {version}, and this fence reads format {VERSION}"));
            }
            let words: Vec<&str> = line.split('#').next().unwrap_or_default().split_whitespace().collect();
            let total = match words[..] {
                [] => continue,
                [name, count] => count.parse().ok().map(|count| (name.trim_end_matches(':').to_owned(), count)),
                _ => None,
            };
            totals.push(total.ok_or(format!("line {number} is not a name and a count, as in `frame_allocs 3`"))?);
        }
        Ok(Self(totals))
    }

    /// Each name, what the baseline allows, and the findings that it counts if Fence counts them.
    fn totals(&self) -> impl Iterator<Item = (&str, usize, Option<FindingKind>)> {
        let kind = |name: &str| FindingKind::ALL.into_iter().find(|kind| kind.total() == name);
        self.0.iter().map(move |(name, allowed)| (name.as_str(), *allowed, kind(name)))
    }

    pub fn holds(&self, frames: &Frames) -> bool {
        self.totals().all(|(_, allowed, kind)| kind.is_none_or(|kind| frames.of_kind(kind).len() <= allowed))
    }

    pub fn print(&self, analysis: Analysis, out: &mut dyn Write) -> io::Result<()> {
        for (name, allowed, kind) in self.totals() {
            match kind.map(|kind| (kind, analysis.frames.of_kind(kind).len())) {
                None => writeln!(out, "  deps: {name} not checked (baseline {allowed})")?,
                Some((_, count)) if count <= allowed => writeln!(out, "  deps: {name} {count} (baseline {allowed})")?,
                Some((kind, count)) => {
                    writeln!(out, "  deps: {name} {count} (baseline {allowed})  WORSE")?;
                    analysis.write_findings(kind, "    ", out)?;
                }
            }
        }
        if self.totals().all(|(.., kind)| kind.is_none()) {
            writeln!(out, "  deps: the baseline has none of the memory totals, so nothing was compared")?;
        }
        if self.holds(analysis.frames) { writeln!(out, "  deps: OK") } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
        let plain = Baseline::parse("# note\nframe_allocs 3\nframe_keeps 0\n");
        assert_eq!(plain, Ok(Baseline(vec![("frame_allocs".into(), 3), ("frame_keeps".into(), 0)])));
        assert_eq!(Baseline::parse("\u{feff}# né\r\n\r\nframe_allocs\t3\r\nframe_keeps 0"), plain);
    }

    #[test]
    fn a_bad_line_and_a_later_format_are_refused() {
        assert!(Baseline::parse("frame_allocs 3\n<<<<<<< HEAD\n").unwrap_err().starts_with("line 2 "));
        assert!(Baseline::parse("frame_allocs -1").unwrap_err().starts_with("line 1 "));
        assert!(Baseline::parse("# fence deps baseline, format 2\n").unwrap_err().contains("format 2"));
    }
}
