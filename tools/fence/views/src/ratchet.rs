//! The baseline file, and the check against it.
//!
//! A baseline is `#` comments and `name N` lines. Its format version is in a comment, so Ludic's own tool reads ours,
//! and one of Ludic's, which has none, is read as version 1. Version 2 adds comments that name the findings, so that
//! a failed check can list those that are new.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use fence_schema::frames::{Finding, FindingKind, Frames};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Analysis, Error};

const VERSION: u32 = 2;
const HEADING: &str = "# fence deps baseline, format ";
const KNOWN: &str = "#: ";

pub fn write_baseline(analysis: Analysis, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{HEADING}{VERSION}")?;
    let frames = analysis.frames;
    FindingKind::ALL
        .into_iter()
        .try_for_each(|kind| writeln!(out, "{} {}", kind.total(), frames.of_kind(kind).len()))?;
    names(analysis, &frames.findings).iter().try_for_each(|name| writeln!(out, "{KNOWN}{name}"))
}

/// What each finding is known by: its kind, its function, and a hash of its line's text. Lines may so move freely.
fn names(Analysis { ast, .. }: Analysis, findings: &[Finding]) -> Vec<String> {
    let mut files = HashMap::new();
    let name = |finding: &Finding| {
        let lines = files.entry(finding.span.file()).or_insert_with(|| {
            let text = std::fs::read(ast.path(finding.span)).unwrap_or_default();
            let unspaced = |line: &[u8]| xxh3_64(&Vec::from_iter(line.iter().copied().filter(u8::is_ascii_graphic)));
            Vec::from_iter(text.split(|&byte| byte == b'\n').map(unspaced))
        });
        let text = lines.get((finding.span.line() as usize).wrapping_sub(1)).map_or(0, |&hash| hash as u32);
        format!("{} {} {text:08x}", finding.kind().word(), ast.func_name(finding.func))
    };
    findings.iter().map(name).collect()
}

#[derive(Debug, PartialEq)]
pub struct Baseline {
    totals: Vec<(String, usize)>,
    /// The [`names`] of the findings that there were then; none in version 1.
    known: Vec<String>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = std::fs::read_to_string(path).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => "it is not UTF-8 text; if it is UTF-16, save it as UTF-8".into(),
            _ => error.to_string(),
        });
        text.and_then(|text| Self::parse(&text)).map_err(|why| Error::Baseline(path.into(), why))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let (mut totals, mut known) = (Vec::new(), Vec::new());
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            if let Some(version) = line.strip_prefix(HEADING).map(str::trim)
                && !matches!(version.parse(), Ok(1..=VERSION))
            {
                return Err(format!("it has format {version}, and this fence reads up to format {VERSION}"));
            }
            known.extend(line.strip_prefix(KNOWN).map(|name| name.trim().to_owned()));
            let words: Vec<&str> = line.split('#').next().unwrap_or_default().split_whitespace().collect();
            let total = match words[..] {
                [] => continue,
                [name, count] => count.parse().ok().map(|count| (name.trim_end_matches(':').to_owned(), count)),
                _ => None,
            };
            totals.push(total.ok_or(format!("line {number} is not a name and a count, as in `frame_allocs 3`"))?);
        }
        Ok(Self { totals, known })
    }

    /// Each name, what the baseline allows, and the findings that it counts if Fence counts them.
    fn totals(&self) -> impl Iterator<Item = (&str, usize, Option<FindingKind>)> {
        let kind = |name: &str| FindingKind::ALL.into_iter().find(|kind| kind.total() == name);
        self.totals.iter().map(move |(name, allowed)| (name.as_str(), *allowed, kind(name)))
    }

    pub fn holds(&self, frames: &Frames) -> bool {
        self.totals().all(|(_, allowed, kind)| kind.is_none_or(|kind| frames.of_kind(kind).len() <= allowed))
    }

    /// Those that the baseline does not name. Where it names fewer alike than there are now, any of them may be new.
    fn new_findings<'a>(&self, analysis: Analysis<'a>, kind: FindingKind) -> impl Iterator<Item = &'a Finding> {
        let findings = analysis.frames.of_kind(kind);
        let (names, mut surplus) = (names(analysis, findings), HashMap::<&str, isize>::new());
        names.iter().for_each(|name| *surplus.entry(name).or_default() += 1);
        self.known.iter().for_each(|name| *surplus.entry(name).or_default() -= 1);
        let is_new: Vec<bool> = names.iter().map(|name| surplus[name.as_str()] > 0).collect();
        // A total that was lowered by hand has no new finding, and then all are to blame.
        let none_is_new = !is_new.contains(&true);
        findings.iter().zip(is_new).filter(move |&(_, is_new)| is_new || none_is_new).map(|(finding, _)| finding)
    }

    pub fn print(&self, analysis: Analysis, out: &mut dyn Write) -> io::Result<()> {
        for (name, allowed, kind) in self.totals() {
            match kind.map(|kind| (kind, analysis.frames.of_kind(kind).len())) {
                None => writeln!(out, "  deps: {name} not checked (baseline {allowed})")?,
                Some((_, count)) if count <= allowed => writeln!(out, "  deps: {name} {count} (baseline {allowed})")?,
                Some((kind, count)) => {
                    writeln!(out, "  deps: {name} {count} (baseline {allowed})  WORSE")?;
                    analysis.write_findings(self.new_findings(analysis, kind), "    ", out)?;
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
        assert_eq!(
            plain,
            Ok(Baseline { totals: vec![("frame_allocs".into(), 3), ("frame_keeps".into(), 0)], known: Vec::new() })
        );
        assert_eq!(Baseline::parse("\u{feff}# né\r\n\r\nframe_allocs\t3\r\nframe_keeps 0"), plain);
    }

    #[test]
    fn a_bad_line_and_a_later_format_are_refused() {
        assert!(Baseline::parse("frame_allocs 3\n<<<<<<< HEAD\n").unwrap_err().starts_with("line 2 "));
        assert!(Baseline::parse("frame_allocs -1").unwrap_err().starts_with("line 1 "));
        assert!(Baseline::parse("# fence deps baseline, format 3\n").unwrap_err().contains("format 3"));
    }
}
