//! `fence test`: builds each test program, and runs each of its tests in a process of its own.

mod coverage;
mod junit;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Output};
use std::time::{Duration, Instant};

use clap::Args;
use fence_schema::diagnostic::{self, Diagnostic, Location};
use rayon::prelude::*;

use self::coverage::Coverage;
use crate::Bundle;
use crate::build::{self, Destination};
use crate::cli::Flags;
use crate::error::{Context, Error, Result, print};
use crate::native::Toolchain;
use crate::scratch;

const DEFAULT_PATTERNS: [&str; 2] = ["tests/*.ludic", "src/**/*_test.ludic"];

/// Run `test` blocks, each in its own process
#[derive(Args)]
#[command(after_help = "Examples:
  fence test
  fence test tests/rules.ludic --test \"a ball bounces\" -v
  fence test --junit build/junit.xml --coverage")]
pub struct Test {
    /// Test programs, or folders of them (default: tests/*.ludic, and *_test.ludic under src/)
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only the tests of this name
    #[arg(long = "test", value_name = "NAME")]
    only: Option<String>,
    /// Show what passing tests print too
    #[arg(short, long)]
    verbose: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Where --coverage writes its LCOV
    #[arg(long, value_name = "FILE", default_value = "build/lcov.info", requires = "coverage")]
    lcov: PathBuf,
    /// Fail a test that runs for longer than this
    #[arg(long, value_name = "SECONDS", default_value = "300")]
    timeout: u32,
    #[command(flatten)]
    flags: Flags,
}

/// The results of one test program.
struct Suite {
    file: String,
    cases: Vec<Case>,
}

struct Case {
    name: String,
    at: Location,
    verdict: Verdict,
    /// All that it printed.
    output: String,
    time: Duration,
    /// LCOV, under `--coverage`.
    lines: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Passed,
    Failed,
    /// Its program did not build.
    Broken,
}

impl Test {
    pub fn run(mut self, bundle: Bundle) -> Result<ExitCode> {
        self.flags.options.headless = !self.flags.options.windowed;
        let (files, toolchain) = (self.files()?, Toolchain::find(bundle)?);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.flags.work.threads());
        let pool = pool.build().cannot("start", "a thread")?;
        let mut suites = Vec::new();
        for file in &files {
            let suite = pool.install(|| self.suite(&toolchain, file))?;
            print(suite.text(self.verbose))?;
            suites.push(suite);
        }
        let cases: Vec<_> = suites.iter().flat_map(|suite| &suite.cases).collect();
        if let (Some(name), []) = (&self.only, &cases[..]) {
            return Err(Error::Failed(format!("no test is named \"{name}\"")));
        }
        if let Some(path) = &self.junit {
            build::save(path, junit::xml(&suites).as_bytes())?;
        }
        if self.flags.options.coverage {
            let coverage = Coverage::merge(cases.iter().map(|case| case.lines.as_str()));
            build::save(&self.lcov, coverage.lcov().as_bytes())?;
            print(format!("coverage: {}, in {}\n", coverage.summary(), self.lcov.display()))?;
        }
        let passed = cases.iter().filter(|case| case.verdict == Verdict::Passed).count();
        print(format!("== {passed} passed, {} failed ==\n", cases.len() - passed))?;
        Ok(if passed == cases.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn files(&self) -> Result<BTreeSet<PathBuf>> {
        let mut files =
            if self.paths.is_empty() { matching(Path::new(""), &DEFAULT_PATTERNS) } else { BTreeSet::new() };
        for path in &self.paths {
            if path.metadata().cannot("read", path)?.is_dir() {
                files.extend(programs_in(path));
            } else {
                files.insert(path.clone());
            }
        }
        if files.is_empty() {
            return Err(Error::Failed("found no tests; put them in tests/*.ludic or src/**/*_test.ludic".into()));
        }
        Ok(files)
    }

    fn suite(&self, toolchain: &Toolchain, path: &Path) -> Result<Suite> {
        let file = path.display().to_string();
        let mut pipeline = self.flags.pipeline(Some(path.into()));
        let built = build::executable(toolchain, &mut pipeline, &Destination::Cache);
        diagnostic::report(&pipeline.warnings, false);
        let program = match built {
            Ok(program) => program,
            Err(error) => return Ok(Suite { cases: vec![Case::broken(&file, error)?], file }),
        };
        let wanted = |name: &str| self.only.as_ref().is_none_or(|only| only == name);
        let tests = &pipeline.summary.tests;
        let cases = if tests.is_empty() && wanted(&file) {
            // A program with no `test` block is one test, which passes by exiting with 0.
            vec![self.case(&program, None, &Location::whole(&file))?]
        } else {
            let chosen = tests.par_iter().filter(|test| wanted(&test.name));
            chosen.map(|test| self.case(&program, Some(&test.name), &test.at)).collect::<Result<_>>()?
        };
        Ok(Suite { file, cases })
    }

    fn case(&self, program: &Path, test: Option<&str>, at: &Location) -> Result<Case> {
        let scratch = scratch::folder()?;
        let counts = scratch.path().join("coverage");
        let began = Instant::now();
        let command = duct::cmd(program, test).env("FENCE_COVERAGE", &counts).env("FENCE_SAVES", scratch.path());
        let (finished, Output { status, stdout, .. }) = self.within_time(command).cannot("run", program)?;
        let name = test.unwrap_or(&at.file);
        let printed = String::from_utf8_lossy(&stdout);
        let mut output = without_verdict(&printed, name).to_string();
        if !finished {
            output += &format!("{}: stopped after {} s; see --timeout\n", place(at), self.timeout);
        } else if !status.success() && output.len() == printed.len() {
            output += &format!("{}: the test ended early ({status})\n", place(at));
        }
        let verdict = if status.success() { Verdict::Passed } else { Verdict::Failed };
        let lines = std::fs::read_to_string(counts).unwrap_or_default();
        Ok(Case { name: name.into(), at: at.clone(), verdict, output, time: began.elapsed(), lines })
    }

    /// Whether the command ended by itself, and what it gave.
    fn within_time(&self, command: duct::Expression) -> std::io::Result<(bool, Output)> {
        let running = command.stdin_null().stderr_to_stdout().stdout_capture().unchecked().start()?;
        let finished = running.wait_timeout(Duration::from_secs(self.timeout.into()))?.is_some();
        if !finished {
            running.kill()?;
        }
        Ok((finished, running.into_output()?))
    }
}

impl Case {
    fn broken(file: &str, error: Error) -> Result<Self> {
        let line = |said: &Diagnostic| format!("{}: {}\n", place(&said.at), said.message);
        let output = match &error {
            Error::Program(diagnostics) => diagnostics.iter().map(line).collect(),
            Error::Failed(message) => message.clone(),
            _ => return Err(error),
        };
        error.show();
        let (name, at) = (format!("{file} does not build"), Location::whole(file));
        Ok(Self { name, at, verdict: Verdict::Broken, output, time: Duration::ZERO, lines: String::new() })
    }
}

impl Suite {
    /// As a test program prints its own results, under the name of the file.
    fn text(&self, verbose: bool) -> String {
        let case = |case: &Case| match case.verdict {
            Verdict::Passed => format!("{}ok   - {}\n", if verbose { &case.output } else { "" }, case.name),
            Verdict::Failed => format!("{}FAIL - {}\n", case.output, case.name),
            Verdict::Broken => format!("FAIL - {}\n", case.name),
        };
        let heading = (!self.cases.is_empty()).then(|| format!("{}\n", self.file));
        heading.into_iter().chain(self.cases.iter().map(case)).collect()
    }
}

/// A project's or a source folder's tests by the default rule, and otherwise every program in the folder.
fn programs_in(folder: &Path) -> BTreeSet<PathBuf> {
    let mut found = matching(folder, &[DEFAULT_PATTERNS[0], "**/*_test.ludic"]);
    let is_project = folder.join("package.ludic").exists();
    if folder.ends_with("tests") || found.is_empty() && !is_project && !folder.ends_with("src") {
        found.extend(matching(folder, &["*.ludic"]));
    }
    found
}

fn matching(folder: &Path, patterns: &[&str]) -> BTreeSet<PathBuf> {
    let folder = PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy()));
    patterns
        .iter()
        .flat_map(|pattern| glob::glob(&folder.join(pattern).to_string_lossy()))
        .flatten()
        .flatten()
        .collect()
}

/// Takes off the last two lines, where a test program that ran to its end gives its verdict and its totals.
fn without_verdict<'a>(output: &'a str, name: &str) -> &'a str {
    let endings =
        [format!("ok   - {name}\n== 1 passed, 0 failed ==\n"), format!("FAIL - {name}\n== 0 passed, 1 failed ==\n")];
    endings.iter().find_map(|ending| output.strip_suffix(ending)).unwrap_or(output)
}

fn place(at: &Location) -> String {
    if at.line == 0 { at.file.clone() } else { format!("{}:{}", at.file, at.line) }
}
