//! Runs each case under `tests/conformance`, whose README says how a case states its result.
//!
//! `cargo test --test conformance core/` runs one suite. Each case that runs is there again under `wasm32/`, where all
//! but a sample are ignored: `cargo test --test conformance wasm32/ -- --include-ignored` runs those too.

pub mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use common::{Outcome, PATIENCE, Project, files_under, have_wasm, repository};
use libtest_mimic::{Arguments, Trial};
use serde_json::Value;
use wait4::Wait4;
use xxhash_rust::xxh3::xxh3_64;

const DIRECTIVES: [&str; 7] = ["flags", "env", "stdin", "exit", "stderr", "max-rss-mb", "no-stress"];
const PLACEMENTS: [&str; 4] = ["stack", "frame", "heap", "local"];
const FINDINGS: [&str; 3] = ["falloc", "fkeep", "fbirth"];

/// One case in so many is in the sample that runs as WebAssembly.
const WASM_SAMPLE: u64 = 12;
/// The cases that need what a browser lacks, and the name by which each is refused.
const NOT_FOR_WASM: [(&str, &str); 2] =
    [("faults/wav_every_listed_depth", "redirect"), ("faults/wav_odd_chunk", "redirect")];

/// A file of the case, and a line.
type CaseLine = (PathBuf, u64);

fn main() -> ExitCode {
    let root = repository("tests/conformance");
    let trials = files_under(&root).into_iter().filter_map(|file| {
        let path = match file.strip_prefix(&root).unwrap().iter().count() {
            2 if file.extension()? == "ludic" => file,
            3 if file.ends_with("main.ludic") => file.parent()?.into(),
            _ => return None,
        };
        let name = path.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        Some(trials_of(name, path))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.flatten().collect()).exit_code()
}

fn trials_of(name: String, path: PathBuf) -> Vec<Trial> {
    let trial = |name: String, check: Box<dyn FnOnce(Case) + Send>| {
        let path = path.clone();
        Trial::test(name, move || {
            check(Case::load(&path));
            Ok(())
        })
    };
    let is_rejected = |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains("#~ error"));
    let mut trials = vec![trial(name.clone(), Box::new(|case| case.check()))];
    if !files_under(&path).iter().any(is_rejected) {
        let refused = NOT_FOR_WASM.into_iter().find(|(case, _)| *case == name).map(|(_, what)| what);
        let wasm = trial(format!("wasm32/{name}"), Box::new(move |case| case.check_wasm(refused)));
        trials.push(wasm.with_ignored_flag(!xxh3_64(name.as_bytes()).is_multiple_of(WASM_SAMPLE)));
    }
    trials
}

struct Case {
    path: PathBuf,
    project: Project,
    entry: String,
    expected: Option<Vec<u8>>,
    directives: BTreeMap<String, Vec<String>>,
    markers: BTreeMap<String, BTreeSet<CaseLine>>,
}

impl Case {
    fn load(path: &Path) -> Self {
        let entry = if path.is_dir() { path.join("main.ludic") } else { path.into() };
        let mut case = Self {
            path: path.into(),
            project: Project::copy_of(path),
            entry: entry.file_name().unwrap().to_str().unwrap().into(),
            expected: fs::read(entry.with_extension("out")).ok(),
            directives: BTreeMap::new(),
            markers: BTreeMap::new(),
        };
        let is_source = |file: &PathBuf| file.extension().is_some_and(|end| end == "ludic" || end == "lres");
        for file in files_under(path).into_iter().filter(is_source) {
            let text = fs::read_to_string(&file).unwrap();
            for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
                case.read_line(line, (file.strip_prefix(entry.parent().unwrap()).unwrap().into(), number));
            }
        }
        case
    }

    fn read_line(&mut self, line: &str, place: CaseLine) {
        if let Some(directive) = line.strip_prefix("#! ").filter(|_| place.0 == *self.entry) {
            let (key, value) = directive.split_once(':').unwrap_or((directive, ""));
            assert!(DIRECTIVES.contains(&key.trim()), "unknown directive {key}");
            self.directives.entry(key.trim().into()).or_default().push(value.trim().into());
        }
        for word in line.split_once("#~").map_or("", |(_, words)| words).split_whitespace() {
            let is_finding = FINDINGS.contains(&word.trim_start_matches("no-"));
            assert!(is_finding || PLACEMENTS.contains(&word) || ["error", "blamed"].contains(&word), "unknown {word}");
            self.markers.entry(word.into()).or_default().insert(place.clone());
        }
    }

    fn directive(&self, key: &str) -> Option<&str> {
        Some(self.directives.get(key)?.last()?)
    }

    fn marked(&self, word: &str) -> BTreeSet<CaseLine> {
        self.markers.get(word).cloned().unwrap_or_default()
    }

    fn fence(&self, command: &str) -> Outcome {
        self.project.fence(&format!("{command} {} --headless {}", self.entry, self.directive("flags").unwrap_or("")))
    }

    fn check(&self) {
        if self.markers.contains_key("error") {
            return self.check_errors();
        }
        self.fence("build -o case.exe").succeeds();
        let (_, peak_mb) = self.check_run("case.exe", "an optimised build", false);
        let most_mb = self.directive("max-rss-mb").map_or(u64::MAX, |figure| figure.parse().unwrap());
        assert!(peak_mb <= most_mb, "it reached {peak_mb} MB");
        if PLACEMENTS.iter().any(|word| self.markers.contains_key(*word)) {
            self.check_placements();
        }
        if self.markers.keys().any(|word| FINDINGS.contains(&word.trim_start_matches("no-"))) {
            self.check_findings();
        }
        if self.directive("no-stress").is_none() {
            self.check_run("case.exe", "collector stress", true);
            // Every build gives the same result, so these two are tried as one, which costs far less LLVM time.
            self.fence("build -o case.exe --debug --place=heap").succeeds();
            self.check_run("case.exe", "collector stress with --debug --place=heap", true);
        }
    }

    /// Beyond what the case states, a module must print all that the executable does, on both streams.
    fn check_wasm(&self, refused: Option<&str>) {
        if !have_wasm() {
            return;
        }
        let built = self.fence("build --target wasm32 -o web");
        if let Some(name) = refused {
            built.exits(1).stderr_has(&format!("`{name}` is not available with --target wasm32"));
            return;
        }
        built.succeeds();
        self.fence("build -o case.exe").succeeds();
        let [native, wasm] = ["case.exe", "web/game.mjs"].map(|program| self.check_run(program, program, false).0);
        assert_eq!(wasm.to_string(), native.to_string());
        if self.directive("no-stress").is_none() {
            self.check_run("web/game.mjs", "collector stress in WebAssembly", true);
        }
    }

    fn check_errors(&self) {
        let said = self.fence("check --diagnostics=json").exits(1).json();
        let errors = said.as_array().unwrap().iter().filter(|row| row["severity"] == "error");
        assert_eq!(errors.map(place_of).collect::<BTreeSet<_>>(), self.marked("error"), "{said:#}");
    }

    fn check_placements(&self) {
        let sites = self.fence("explain --json").succeeds().json();
        let sites = sites.as_array().unwrap();
        assert!(!sites.is_empty(), "fence explain lists no site");
        for word in PLACEMENTS {
            for place in self.marked(word) {
                let found: Vec<_> = sites.iter().filter(|site| place_of(site) == place).collect();
                let has = |placement: &str| found.iter().any(|site| site["placement"] == placement);
                assert!(if word == "local" { !has("heap") } else { has(word) }, "{place:?} is not {word}: {found:#?}");
            }
        }
    }

    fn check_findings(&self) {
        let report = self.fence("deps --memory").succeeds().stdout_has("frame_allocs ").stdout;
        for word in FINDINGS {
            let place_in = |line: &str| {
                let mut fields = line.strip_prefix(word)?.split(' ').filter_map(|field| field.rsplit_once(':'));
                fields.find_map(|(file, line)| Some((file.into(), line.parse().ok()?)))
            };
            let found: BTreeSet<CaseLine> = report.lines().filter_map(place_in).collect();
            let (wanted, unwanted) = (self.marked(word), self.marked(&format!("no-{word}")));
            assert!(wanted.is_subset(&found), "wanted {word} at {wanted:?}\n{report}");
            assert!(unwanted.is_disjoint(&found), "wanted no {word} at {unwanted:?}\n{report}");
        }
    }

    /// Gives the run's peak memory in MB too.
    fn check_run(&self, program: &str, how: &str, stressed: bool) -> (Outcome, u64) {
        let stream = |name: &str| self.project.root().with_file_name(name);
        fs::write(stream("in"), self.directive("stdin").unwrap_or("")).unwrap();
        let own = self.directive("env").unwrap_or("").split_whitespace().map(|pair| pair.split_once('=').unwrap());
        // No run finds the files that an earlier one wrote.
        let folder = Project::copy_of(&self.path);
        let ended = Command::new("timeout")
            .arg(PATIENCE.as_secs().to_string())
            .arg(self.project.path(program))
            .current_dir(folder.root())
            .envs(own.chain(stressed.then_some(("FENCE_GC_STRESS", "1"))))
            .stdin(File::open(stream("in")).unwrap())
            .stdout(File::create(stream("out")).unwrap())
            .stderr(File::create(stream("err")).unwrap())
            .spawn()
            .and_then(Wait4::wait4)
            .unwrap();
        let [printed, errors] = ["out", "err"].map(|name| fs::read(stream(name)).unwrap());
        let [stdout, stderr] = [&printed, &errors].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let outcome = Outcome { status: ended.status.code(), stdout, stderr };

        let exits_well = match self.directive("exit").unwrap_or("0") {
            "nonzero" => matches!(outcome.status, Some(1..124)),
            status => outcome.status == Some(status.parse().unwrap()),
        };
        assert!(exits_well, "wrong exit status under {how}\n{outcome}");
        if let Some(expected) = &self.expected {
            assert!(*expected == printed, "under {how}, wanted:\n{}\n{outcome}", String::from_utf8_lossy(expected));
        }
        for text in self.directives.get("stderr").into_iter().flatten() {
            assert!(outcome.stderr.contains(text), "under {how}, wanted {text:?}\n{outcome}");
        }
        for (file, line) in self.marked("blamed") {
            let place = format!("{}:{line}", file.display());
            let is_whole = |rest: &str| !rest.starts_with(|next: char| next.is_ascii_digit());
            assert!(outcome.stderr.split(&place).skip(1).any(is_whole), "under {how}, wanted {place}\n{outcome}");
        }
        (outcome, ended.rusage.maxrss >> 20)
    }
}

fn place_of(row: &Value) -> CaseLine {
    (row["file"].as_str().unwrap().into(), row["line"].as_u64().unwrap())
}
