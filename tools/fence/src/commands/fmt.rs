//! `fence fmt`: the files that it takes, and what it says of them. `fence-format` has the rules.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use fence_format::baseline::Baseline;
use fence_format::lint::{Rules, Violation};
use fence_format::{Kind, files_under};
use fence_project::{Disk, Files, MANIFEST_FILE, read_within_limit, real_path};
use fence_syntax::SyntaxError;
use serde::Serialize;

use crate::error::{Context, Error, Result, print, say};

/// Format Ludic source, or hold it to the manifest's lint rules
#[derive(Args)]
#[command(after_help = "Examples:
  fence fmt
  fence fmt --check src README.md
  fence fmt - --stdin-name src/hud.ludic < buffer
  fence fmt --lint --json")]
pub struct Fmt {
    /// Files and folders, or `-` for standard input (default: the project here)
    paths: Vec<PathBuf>,
    /// Write nothing, and fail if a file is not formatted or breaks a lint rule
    #[arg(long, conflicts_with = "lint")]
    check: bool,
    /// Only check the lint rules, and lower their baseline
    #[arg(long)]
    lint: bool,
    /// Print the violations as a JSON array, and leave the baseline alone
    #[arg(long, requires = "lint")]
    json: bool,
    /// Write a baseline that allows today's violations
    #[arg(long, conflicts_with_all = ["paths", "check", "json"])]
    init_baseline: bool,
    /// The file that standard input stands for
    #[arg(long, value_name = "FILE")]
    stdin_name: Option<PathBuf>,
    /// Ludic's flag for what is the default here
    #[arg(short, hide = true, conflicts_with = "check")]
    write: bool,
}

struct Input {
    name: PathBuf,
    kind: Kind,
    source: Vec<u8>,
}

/// The nearest manifest's rules.
#[derive(Default)]
struct Project {
    root: PathBuf,
    rules: Rules,
    baseline: Baseline,
}

#[derive(Serialize)]
struct Reported {
    file: String,
    #[serde(flatten)]
    violation: Violation,
}

impl Fmt {
    pub fn run(self) -> Result<ExitCode> {
        let is_piped = self.paths.iter().any(|path| path == "-");
        if is_piped && self.paths.len() > 1 || !is_piped && self.stdin_name.is_some() {
            return Err(Error::Usage("`-` takes no other path, and `--stdin-name` needs `-`".into()));
        }
        let only_lints = self.lint || self.init_baseline;
        let named = self.stdin_name.as_ref().or(self.paths.first().filter(|_| !is_piped));
        let root = root_above(named.map_or(Path::new("."), |path| path));
        let project = match &root {
            Some(root) if only_lints || self.check => Project::read(root, self.init_baseline)?,
            None if only_lints && !is_piped => return Err(Error::Failed(format!("there is no {MANIFEST_FILE} here"))),
            _ => Project { root: root.unwrap_or_default(), ..Project::default() },
        };
        let (inputs, mut is_sound) = if is_piped { (vec![self.piped()?], true) } else { self.read(&project) };
        let (mut reported, mut found, mut is_tidy) = (Vec::new(), Baseline::default(), true);
        for input in &inputs {
            let formatted = match fence_format::format(&input.source, input.kind) {
                Ok(formatted) => formatted,
                Err(errors) => {
                    errors.iter().for_each(|error| input.refuse(error));
                    is_sound = false;
                    continue;
                }
            };
            if only_lints || self.check {
                let (key, violations) = project.judge(input);
                found.allow(&key, &violations);
                let excess = project.baseline.excess(&key, violations).into_iter();
                reported.extend(excess.map(|violation| Reported { file: input.name.display().to_string(), violation }));
            }
            if self.check && formatted != input.source {
                let same = formatted.iter().zip(&input.source).take_while(|(new, old)| new == old);
                let line = same.filter(|&(&byte, _)| byte == b'\n').count() + 1;
                print(format!("{}:{line}: not formatted\n", input.name.display()))?;
                is_tidy = false;
            } else if is_piped && !only_lints && !self.check {
                print(formatted)?;
            } else if !only_lints && formatted != input.source {
                is_sound &=
                    fence_files::replace(&input.name, &formatted).cannot("write", &input.name).map_err(shown).is_ok();
            }
        }
        if is_piped && !is_sound {
            return Ok(ExitCode::from(2));
        }
        if self.init_baseline {
            return if is_sound { project.save(&found).map(|()| ExitCode::SUCCESS) } else { Ok(ExitCode::FAILURE) };
        }
        self.report(&mut reported)?;
        if self.lint && !self.json && !is_piped && is_sound {
            let mut lowered = project.baseline.clone();
            let judged: Vec<String> = inputs.iter().map(|input| project.key(&input.name)).collect();
            lowered.lower(&found, |file| self.paths.is_empty() || judged.iter().any(|own| own == file));
            if lowered != project.baseline {
                project.save(&lowered)?;
            }
        }
        Ok(if is_sound && is_tidy && reported.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn piped(&self) -> Result<Input> {
        let name = self.stdin_name.clone().unwrap_or("-".into());
        let source = read_within_limit(io::stdin(), 0).cannot("read", "standard input")?;
        Ok(Input { kind: Kind::of(&name).unwrap_or(Kind::Source), name, source })
    }

    /// The files, and whether all could be read.
    fn read(&self, project: &Project) -> (Vec<Input>, bool) {
        let paths = match &project.rules.paths {
            _ if !self.paths.is_empty() => self.paths.clone(),
            linted if !self.check && !linted.is_empty() => linted.iter().map(|path| project.root.join(path)).collect(),
            _ => vec![Path::new(".").join(&project.root)],
        };
        let mut found = Vec::new();
        for path in paths {
            if path.is_dir() {
                found.extend(files_under(&path).map(|file| file.cannot("read", &path)));
            } else {
                let kind = Kind::of(&path).ok_or("it is no folder, and no .ludic, .lres or .md file");
                found.push(kind.cannot("format", &path).map(|kind| (path, kind)));
            }
        }
        let count = found.len();
        let read =
            |(name, kind): (PathBuf, Kind)| Ok(Input { source: Disk.read(&name).cannot("read", &name)?, name, kind });
        let inputs: Vec<_> = found.into_iter().filter_map(|file| file.and_then(read).map_err(shown).ok()).collect();
        let is_whole = inputs.len() == count;
        (inputs, is_whole)
    }

    fn report(&self, reported: &mut [Reported]) -> Result<()> {
        reported.sort_by(|a, b| a.file.cmp(&b.file));
        if self.json {
            return print(format!("{}\n", serde_json::json!(reported)));
        }
        reported.iter().try_for_each(|Reported { file, violation: Violation { line, rule, message, .. } }| {
            print(format!("{file}:{line}: {rule}: {message}\n"))
        })
    }
}

fn shown(error: Error) {
    error.show();
}

/// The folder of the nearest manifest, by the way from the working folder if it is above that.
fn root_above(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(real_path(path)).ok()?;
    let root = path.ancestors().find(|folder| folder.join(MANIFEST_FILE).is_file())?;
    let here = real_path(Path::new("."));
    Some(here.strip_prefix(root).map_or(root.into(), |below| below.iter().map(|_| "..").collect()))
}

impl Input {
    fn refuse(&self, SyntaxError { span, message }: &SyntaxError) {
        say(format_args!("{}:{}:{}: error: {message}", self.name.display(), span.line(), span.col()));
    }
}

impl Project {
    fn read(root: &Path, starts_afresh: bool) -> Result<Self> {
        let manifest = root.join(MANIFEST_FILE);
        let rules = Rules::parse(&manifest, &fs::read(&manifest).cannot("read", &manifest)?);
        let rules = rules.map_err(|fault| Error::Program(vec![*fault]))?;
        let mut baseline = Baseline::default();
        if let Some(path) = rules.baseline.as_ref().filter(|_| !starts_afresh).map(|path| root.join(path)) {
            let unreadable = |why| Error::Usage(format!("cannot read the baseline {}: {why}", path.display()));
            let text = match fs::read_to_string(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
                read => read.map_err(|error| unreadable(error.to_string()))?,
            };
            baseline =
                Baseline::parse(&text).map_err(|line| unreadable(format!("line {line} is not FILE RULE COUNT")))?;
        }
        Ok(Self { root: root.into(), rules, baseline })
    }

    /// A file's name in the baseline, which is its path from the root.
    fn key(&self, file: &Path) -> String {
        let (file, root) =
            (real_path(&real_path(Path::new(".")).join(file)), real_path(&Path::new(".").join(&self.root)));
        file.strip_prefix(root).unwrap_or(&file).display().to_string()
    }

    fn judge(&self, Input { name, kind, source }: &Input) -> (String, Vec<Violation>) {
        let key = self.key(name);
        let is_covered = *kind == Kind::Source && (name == "-" || self.rules.cover(Path::new(&key)));
        (key, if is_covered { self.rules.violations(source, &fence_format::parse(source, *kind)) } else { Vec::new() })
    }

    fn save(&self, baseline: &Baseline) -> Result<()> {
        let missing = || Error::Failed(format!("{MANIFEST_FILE} has no `lint baseline \"file\"` line"));
        let path = self.root.join(self.rules.baseline.as_ref().ok_or_else(missing)?);
        path.parent().map_or(Ok(()), fs::create_dir_all).cannot("write", &path)?;
        fence_files::replace(&path, baseline.to_string().as_bytes()).cannot("write", &path)
    }
}
