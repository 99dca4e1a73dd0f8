//! The baseline file, and the check against it.
//!
//! A baseline is `#` comments and `name N` lines. Its format version is in a comment, so Ludic's own tool reads ours,
//! and one of Ludic's, which has none, is read as version 1. Version 2 adds comments that name the findings, so that
//! a failed check can list those that are new.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use fence_schema::frames::{Finding, FindingKind};
use xxhash_rust::xxh3::xxh3_64;

use crate::tangle::MODULES;
use crate::{Analysis, Error};

const VERSION: u32 = 2;
const HEADING: &str = "# fence deps baseline, format ";
const KNOWN: &str = "#: ";

/// Each total's name and count.
pub type Totals = [(&'static str, usize)];

pub fn write_baseline(analysis: Analysis, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{HEADING}{VERSION}")?;
    totals.iter().filter(|(name, _)| *name != MODULES).try_for_each(|(name, count)| writeln!(out, "{name} {count}"))?;
    names(analysis, &analysis.frames.findings).iter().try_for_each(|name| writeln!(out, "{KNOWN}{name}"))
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

    /// Each name, what the baseline allows, and today's count if Fence has one of that name.
    fn compared(&self, totals: &Totals) -> impl Iterator<Item = (&str, usize, Option<usize>)> {
        let count = |name: &str| totals.iter().find(|(own, _)| *own == name).map(|&(_, count)| count);
        self.totals.iter().map(move |(name, allowed)| (name.as_str(), *allowed, count(name)))
    }

    pub fn holds(&self, totals: &Totals) -> bool {
        self.compared(totals).all(|(name, allowed, count)| name == MODULES || count <= Some(allowed))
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

    pub fn print(&self, analysis: Analysis, totals: &Totals, out: &mut dyn Write) -> io::Result<()> {
        for (name, allowed, count) in self.compared(totals) {
            match count {
                None => writeln!(out, "  deps: {name} not checked (baseline {allowed})")?,
                Some(count) if count <= allowed || name == MODULES => {
                    writeln!(out, "  deps: {name} {count} (baseline {allowed})")?
                }
                Some(count) => {
                    writeln!(out, "  deps: {name} {count} (baseline {allowed})  WORSE")?;
                    match FindingKind::ALL.into_iter().find(|kind| kind.total() == name) {
                        Some(kind) => analysis.write_findings(self.new_findings(analysis, kind), "    ", out)?,
                        None => writeln!(out, "    see --graph, --writes, --widest, --reach and --wreach")?,
                    }
                }
            }
        }
        if self.compared(totals).all(|(.., count)| count.is_none()) {
            writeln!(out, "  deps: the baseline has none of the totals, so nothing was compared")?;
        }
        if self.holds(totals) { writeln!(out, "  deps: OK") } else { Ok(()) }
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
