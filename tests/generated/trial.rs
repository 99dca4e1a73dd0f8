//! Builds programs in several ways, and compares what they do.
//!
//! Each stage verifies the artifact that it reads, so a build that succeeds has kept every contract.

use std::collections::BTreeMap;

use crate::common::{Outcome, Project, run};
use crate::grammar::Grammar;
use crate::program::{ENDED, SUPPORT, source};
use crate::sketch::Sketch;

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    flags: &'static str,
    stress: bool,
}

/// This build leans least on the analysis: nothing is placed or optimised, and these programs are too small to be collected
/// unless they ask.
const REFERENCE: Mode = Mode { flags: "--place=heap --debug --without=all", stress: false };

/// Neighbours with the same flags share a build.
const MODES: [Mode; 6] = [
    Mode { stress: true, ..REFERENCE },
    Mode { flags: "--debug", stress: true },
    Mode { flags: "--dev --debug", stress: true },
    Mode { flags: "--dev --sealed", stress: true },
    Mode { flags: "", stress: false },
    Mode { flags: "", stress: true },
];

/// `FENCE_ALSO` has the flags of one more build, such as `--target wasm32`, where each run waits for Node to start.
pub fn modes() -> Vec<Mode> {
    let also = std::env::var("FENCE_ALSO").ok().map(|flags| &*flags.leak());
    MODES
        .into_iter()
        .chain(also.into_iter().flat_map(|flags| [false, true].map(|stress| Mode { flags, stress })))
        .collect()
}

pub struct Failure {
    /// None if the build failed.
    pub program: Option<usize>,
    pub mode: Mode,
    pub why: String,
}

/// Programs that share an executable, and each run in a process of their own.
pub struct Pack {
    pub source: String,
    project: Project,
    programs: usize,
    /// Of short programs, which may stop early.
    grammar: Option<&'static Grammar>,
    built_with: Option<&'static str>,
}

impl Pack {
    pub fn new(sketches: &[Sketch]) -> Self {
        Self::of(source(sketches), sketches.len(), None)
    }

    pub fn of_short(grammar: &'static Grammar, programs: &[Vec<u32>]) -> Self {
        Self::of(grammar.source(programs), programs.len(), Some(grammar))
    }

    fn of(source: String, programs: usize, grammar: Option<&'static Grammar>) -> Self {
        Self { project: Project::of(&source), source, programs, grammar, built_with: None }
    }

    /// Whether a program ran as far as it should.
    fn ran(&self, outcome: &Outcome) -> bool {
        match self.grammar {
            Some(grammar) => {
                outcome.status == Some(0) || grammar.stops.iter().any(|stop| outcome.stderr.contains(stop))
            }
            None => outcome.stdout.contains(ENDED),
        }
    }

    /// Gives the number of programs that the fence finds a bad frame in.
    pub fn compare(&mut self, modes: &[Mode]) -> Result<usize, Failure> {
        let expected = self.outcomes(REFERENCE)?;
        for &mode in modes {
            for (index, (expected, got)) in expected.iter().zip(self.outcomes(mode)?).enumerate() {
                if let Some(why) = difference(expected, &got) {
                    return Err(Failure { program: Some(index), mode, why });
                }
            }
        }
        Ok(expected.iter().filter(|outcome| outcome.stderr.contains("alloc-fence: frame")).count())
    }

    fn outcomes(&mut self, mode: Mode) -> Result<Vec<Outcome>, Failure> {
        let [output, program] =
            if mode.flags.contains("wasm32") { ["web", "./web/game.mjs"] } else { ["main", "./main"] };
        if self.built_with.replace(mode.flags) != Some(mode.flags) {
            let build =
                self.project.fence(&format!("build main.ludic -o {output} --globals --fence=warn {}", mode.flags));
            if build.status != Some(0) {
                return Err(Failure { program: None, mode, why: format!("the build fails: {build}") });
            }
        }
        let outcome = |index: usize| {
            let command = self.project.command(program, [index.to_string()]);
            let outcome = run(command.env("FENCE_GC_STRESS", if mode.stress { "1" } else { "0" }));
            match outcome.status {
                Some(0 | 1) if self.ran(&outcome) => Ok(outcome),
                status => {
                    Err(Failure { program: Some(index), mode, why: format!("status {status:?}\n{}", outcome.stderr) })
                }
            }
        };
        (0..self.programs).map(outcome).collect()
    }

    /// Counts the generated sites by placement.
    pub fn count_sites(&self, counts: &mut BTreeMap<String, usize>) {
        let rows = self.project.fence("explain main.ludic --globals --json").succeeds().json();
        let support_lines = SUPPORT.lines().count() as u64;
        for row in rows.as_array().unwrap().iter().filter(|row| row["line"].as_u64().unwrap() > support_lines) {
            *counts.entry(row["placement"].as_str().unwrap().into()).or_default() += 1;
        }
    }
}

/// The first line that differs in the output, or else in the fence's verdicts and the run-time error.
fn difference(expected: &Outcome, got: &Outcome) -> Option<String> {
    let lines = |outcome: &Outcome| -> Vec<String> {
        let verdicts = outcome.stderr.lines().filter(|line| !line.starts_with(' '));
        outcome.stdout.lines().chain(verdicts).chain(["the end"]).map(String::from).collect()
    };
    let (index, (wanted, found)) =
        lines(expected).into_iter().zip(lines(got)).enumerate().find(|(_, (a, b))| a != b)?;
    Some(format!("line {} is `{found}`, and under {REFERENCE:?} it is `{wanted}`", index + 1))
}
