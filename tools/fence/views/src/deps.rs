//! `fence deps`: the findings, the coupling, their totals, and the ratchet that keeps the totals from rising.

use std::io::Write;
use std::path::PathBuf;

use fence_schema::container::Reader;
use fence_schema::coupling::Coupling;
use fence_schema::frames::FindingKind;

use crate::tangle::{self, Tangle};
use crate::{Analysis, Error, ratchet, sarif, write_file};

#[derive(clap::Args, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Args {
    /// Print the raw line of every finding, and the totals
    #[arg(long)]
    pub memory: bool,
    /// List what frame code allocates
    #[arg(long)]
    pub allocs: bool,
    /// List what may outlive its frame
    #[arg(long)]
    pub keeps: bool,
    /// List what frames add to and nothing takes from
    #[arg(long)]
    pub growths: bool,
    /// List what is made and dropped outside frame code
    #[arg(long)]
    pub births: bool,
    /// List the handles that are never released
    #[arg(long, visible_alias = "owned")]
    pub resources: bool,
    #[command(flatten)]
    pub tangle: tangle::Args,
    /// Write the totals to FILE
    #[arg(long, value_name = "FILE", conflicts_with = "check")]
    pub baseline: Option<PathBuf>,
    /// Fail if a total is above the one in FILE
    #[arg(long, value_name = "FILE")]
    pub check: Option<PathBuf>,
    /// Write the findings to FILE as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
}

impl Args {
    fn lists(&self, kind: FindingKind) -> bool {
        match kind {
            FindingKind::Alloc => self.allocs,
            FindingKind::Keep => self.keeps,
            FindingKind::Birth => self.births,
            FindingKind::Grow => self.growths,
            FindingKind::Drop | FindingKind::Leak => self.resources,
        }
    }
}

/// False if a total is above its baseline.
pub fn run(reader: &Reader, coupling: &Coupling, args: &Args, out: &mut dyn Write) -> Result<bool, Error> {
    let (analysis, tangle) = (Analysis::of(reader)?, Tangle(coupling));
    let of_memory = FindingKind::ALL.map(|kind| (kind.total(), analysis.frames.of_kind(kind).len()));
    let totals = [&of_memory[..], &tangle.totals()].concat();
    let baseline = args.check.as_deref().map(ratchet::Baseline::read).transpose()?;
    if let Some(path) = &args.baseline {
        write_file(path, |out| ratchet::write_baseline(analysis, &totals, out))?;
    }
    if let Some(path) = &args.sarif {
        write_file(path, |out| sarif::write_log(&[], Some(analysis), out))?;
    }
    let printed = print(analysis, tangle, &totals, args, out)
        .and_then(|()| Ok(baseline.iter().try_for_each(|one| one.print(analysis, &totals, out))?));
    let holds = baseline.is_none_or(|baseline| baseline.holds(&totals));
    match printed {
        // A reader that leaves early, as `head` does, must not turn a rise into a pass.
        Err(error) if holds => Err(error),
        _ => Ok(holds),
    }
}

fn print(
    analysis: Analysis,
    tangle: Tangle,
    totals: &ratchet::Totals,
    args: &Args,
    out: &mut dyn Write,
) -> Result<(), Error> {
    if args.memory {
        analysis.frames.write_lines(analysis.ast, out)?;
    }
    tangle.print_lists(&args.tangle, out)?;
    let listed: Vec<FindingKind> = FindingKind::ALL.into_iter().filter(|&kind| args.lists(kind)).collect();
    listed.iter().try_for_each(|&kind| analysis.write_findings(analysis.frames.of_kind(kind), "", out))?;
    let shows_all = listed.is_empty() && !args.memory && !args.tangle.lists() && args.check.is_none();
    let mut shown = totals.iter().filter(|(name, _)| shows_all || listed.iter().any(|kind| kind.total() == *name));
    shown.try_for_each(|(name, count)| writeln!(out, "{name}: {count}"))?;
    if shows_all {
        tangle.print_culprits(out)?;
    }
    Ok(())
}
