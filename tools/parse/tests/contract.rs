//! Any source gives an AST that passes its verifier, or errors at places that exist. `PROPTEST_CASES` makes a run longer.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use fence_parse::limits::STACK_BYTES;
use fence_parse::{Goal, Outcome, Request};
use fence_schema::container::Artifact;
use fence_schema::diagnostic::Diagnostic;
use fence_schema::meter::Meter;
use fence_schema::options::Options;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Each file's path and text. The first is the entry.
type Files = Vec<(String, String)>;

/// The conformance cases that compile.
static VALID: LazyLock<Vec<Files>> = LazyLock::new(|| {
    let suites = ["closures", "core", "game", "modules"];
    let cases = suites.iter().flat_map(|suite| sorted_paths(&Path::new("../../tests/conformance").join(suite)));
    let case = |path: std::path::PathBuf| {
        let mut files = files_under(&path, if path.is_dir() { &path } else { path.parent().unwrap() });
        files.sort_by_key(|(name, _)| name != "main.ludic");
        files
    };
    cases.map(case).filter(|files| !files.is_empty()).collect()
});

fn sorted_paths(folder: &Path) -> Vec<std::path::PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn files_under(path: &Path, base: &Path) -> Files {
    match path.extension().and_then(|end| end.to_str()) {
        _ if path.is_dir() => sorted_paths(path).iter().flat_map(|path| files_under(path, base)).collect(),
        Some("ludic" | "lres") => {
            vec![(path.strip_prefix(base).unwrap().display().to_string(), fs::read_to_string(path).unwrap())]
        }
        _ => Vec::new(),
    }
}

/// Gives the file and line of each error. Panics if the contract is broken.
fn compile(files: &Files) -> Vec<(String, u32)> {
    static POOL: LazyLock<ThreadPool> =
        LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().unwrap());
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let place = |error: Diagnostic| {
        let file = files.iter().find(|(name, _)| folder.path().join(name) == error.at.file);
        let (name, text) = file.unwrap_or_else(|| panic!("this is in no file of the user's: {error:?}"));
        assert!((1..=text.split('\n').count()).contains(&(error.at.line as usize)), "this is on no line: {error:?}");
        (name.clone(), error.at.line)
    };
    POOL.install(|| errors(&folder.path().join(&files[0].0))).into_iter().map(place).collect()
}

fn errors(entry: &Path) -> Vec<Diagnostic> {
    let (options, meter) = (Options { allow_unsafe: true, globals: true, ..Options::default() }, &mut Meter::default());
    let mut run = |goal| fence_parse::compile(Request { goal, ..Request::new(entry, options.clone()) }, meter);
    let Outcome { program, diagnostics: mut errors, summary, .. } = run(Goal::Program);
    assert_eq!(errors, run(Goal::Diagnostics).diagnostics);
    // This goal reads the whole prelude, so what is left unread for the others changes no message.
    // It also goes on where part of the program is missing, and then says that its further errors may be false.
    let mut indexed = run(Goal::References);
    if indexed.is_partial {
        indexed.diagnostics.retain(|found| errors.contains(found));
    }
    assert_eq!(errors, indexed.diagnostics);
    errors.retain(Diagnostic::is_error);
    if let Some(program) = program {
        assert_eq!(errors, []);
        Artifact::new(summary.options, &program).open().ast().unwrap();
        return errors;
    }
    assert!(!errors.is_empty(), "there is neither a program nor an error");
    errors
}

#[derive(Clone, Debug)]
enum Mutation {
    /// Puts one of the file's words in place of another, which mostly keeps the syntax.
    Word(Index, Index),
    DropLine(Index),
    CopyLine(Index, Index),
    Insert(Index, char),
    Cut(Index),
}

impl Mutation {
    fn any() -> impl Strategy<Value = Self> {
        let index = any::<Index>;
        prop_oneof![
            10 => (index(), index()).prop_map(|(at, from)| Self::Word(at, from)),
            3 => index().prop_map(Self::DropLine),
            4 => (index(), index()).prop_map(|(at, from)| Self::CopyLine(at, from)),
            1 => (index(), any::<char>()).prop_map(|(at, letter)| Self::Insert(at, letter)),
            1 => index().prop_map(Self::Cut),
        ]
    }

    fn apply(&self, text: &str) -> String {
        let mut lines: Vec<_> = text.split('\n').collect();
        let boundary = |at: &Index| text.floor_char_boundary(at.index(text.len() + 1));
        match self {
            Self::Word(at, from) => {
                let code = lines.iter().filter(|line| !line.starts_with('#'));
                let words = code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
                let words: Vec<_> = words.filter(|word| !word.is_empty()).chain([&text[..0]]).collect();
                let old = at.get(&words);
                let start = old.as_ptr().addr() - text.as_ptr().addr();
                return [&text[..start], words[from.index(words.len())], &text[start + old.len()..]].concat();
            }
            Self::Insert(at, letter) => return format!("{}{letter}{}", &text[..boundary(at)], &text[boundary(at)..]),
            Self::Cut(at) => return text[..boundary(at)].into(),
            Self::DropLine(at) => lines.remove(at.index(lines.len())),
            Self::CopyLine(at, from) => {
                let (at, line) = (at.index(lines.len()), *from.get(&lines));
                lines.insert(at, line);
                line
            }
        };
        lines.join("\n")
    }
}

const MODULES: usize = 4;

/// A module line. `uses` and `friend_of` have a flag for each module.
#[derive(Clone, Debug)]
struct Module {
    layer: Option<u8>,
    uses: Option<[bool; MODULES]>,
    friend_of: Option<[bool; MODULES]>,
}

impl Module {
    fn any() -> impl Strategy<Value = Self> {
        let some = || proptest::array::uniform(proptest::bool::weighted(0.25));
        let parts =
            (proptest::option::of(0..2u8), proptest::option::of(some()), proptest::option::weighted(0.2, some()));
        parts.prop_map(|(layer, uses, friend_of)| Self { layer, uses, friend_of })
    }

    /// Line 1 is the module line. Lines `3 + 2n` and `4 + 2n` call the exported and the private function of module `n`.
    fn source(&self, own: usize) -> String {
        let list = |word: &str, flags: Option<[bool; MODULES]>| {
            let names = |flags: [bool; MODULES]| {
                (0..MODULES).filter(|&n| flags[n]).map(|n| format!(" m{n},")).collect::<String>()
            };
            flags.map_or(String::new(), |flags| format!(" {word}{}", names(flags)))
        };
        let friend = if self.friend_of.is_some() { "friend " } else { "" };
        let layer = self.layer.map_or(String::new(), |layer| format!(" in layer l{layer}"));
        let calls: String = (0..MODULES).map(|n| format!("shown{n}()\nhidden{n}()\n")).collect();
        let line = format!("{friend}module m{own}{layer}{}{}", list("of", self.friend_of), list("uses", self.uses));
        format!("{line}\nexport function shown{own}() {{\n{calls}}}\nfunction hidden{own}() {{ }}")
    }
}

/// The rules of the manual, written as plainly as can be.
fn expected_errors(modules: &[Module; MODULES]) -> Vec<(String, u32)> {
    let together = |a: usize, b: usize| a == b || modules[a].layer.is_some() && modules[a].layer == modules[b].layer;
    let lists = |a: usize, b: usize| modules[a].uses.is_some_and(|uses| uses[b]);
    let all = || 0..MODULES;
    let step = |a, b| !together(a, b) && all().any(|x| all().any(|y| together(a, x) && together(b, y) && lists(x, y)));
    // A walk that is longer than there are modules has gone round a cycle.
    let ends = |from| all().fold(vec![from], |here, _| all().filter(|&b| here.iter().any(|&a| step(a, b))).collect());
    let mut errors = Vec::from_iter(all().find(|&from| !ends(from).is_empty()).map(|from| (from, 1)));
    for (from, to) in all().flat_map(|from| all().map(move |to| (from, to))) {
        let Module { layer, uses, friend_of } = modules[from];
        let sees_all = from == to || friend_of.is_some_and(|of| of[to]);
        let sees_exports = sees_all || layer.is_none() && uses.is_none() || together(from, to) || lists(from, to);
        errors.extend((!sees_exports).then_some((from, 3 + 2 * to as u32)));
        errors.extend((!sees_all).then_some((from, 4 + 2 * to as u32)));
    }
    errors.sort();
    errors.into_iter().map(|(module, line)| (format!("m{module}.ludic"), line)).collect()
}

#[test]
fn valid_programs_pass_the_verifier() {
    assert!(VALID.len() > 50);
    VALID.iter().for_each(|files| assert_eq!(compile(files), [], "{}", files[0].1));
}

fn seeded() -> Config {
    let usual = Config::default();
    Config { cases: usual.cases / 2, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..usual }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_mutated_program_passes_the_verifier_or_has_located_errors(
        case in any::<Index>(),
        mutations in vec((any::<Index>(), Mutation::any()), 1..3),
    ) {
        let mut files = case.get(&VALID).clone();
        for (file, mutation) in mutations {
            let (_, text) = file.get_mut(&mut files);
            *text = mutation.apply(text);
        }
        let kept = std::panic::catch_unwind(|| compile(&files)).is_ok();
        prop_assert!(kept, "{}", files.iter().map(|(name, text)| format!("--- {name}\n{text}")).collect::<String>());
    }

    #[test]
    fn modules_reach_what_the_rules_say(modules in proptest::array::uniform::<_, MODULES>(Module::any())) {
        let mut files = vec![("main.ludic".into(), "program P { import \"*.ludic\"; entry { } }".into())];
        files.extend(modules.iter().enumerate().map(|(own, module)| (format!("m{own}.ludic"), module.source(own))));
        let mut errors = compile(&files);
        errors.sort();
        prop_assert_eq!(errors, expected_errors(&modules));
    }
}
