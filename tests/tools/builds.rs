//! Cached builds: whatever has happened to the sources, the cache or an earlier build, the program is right.

use crate::common;

use std::fmt::Write;
use std::fs;

use common::{Outcome, Project, files_under};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const PARTS: usize = 4;
/// Enough code that the parts do not all share a unit.
const FILLERS: usize = 40;

/// One file of a program, by all that an edit can change in it.
#[derive(Clone, Debug, Default)]
struct Source {
    number: i32,
    blank_lines: usize,
    extra_field: bool,
    /// Its function keeps what it is given, which moves its caller's record to the heap.
    keeps: bool,
    extra_function: bool,
}

impl Source {
    /// Each part calls the one before it.
    fn source(&self, index: usize) -> String {
        let Self { number, .. } = self;
        let when = |on: bool, text: String| if on { text } else { String::new() };
        let field = when(self.extra_field, "pad: long = 7, ".into());
        let keep = when(self.keeps, "jar.last = item".into());
        let extra =
            when(self.extra_function, format!("function extra{index}() -> string {{ return `x{{{number}}}` }}"));
        let use_extra = when(self.extra_function, format!(" + extra{index}()"));
        let before = when(index > 0, format!(" + tell{}()", index.saturating_sub(1)));
        let mut text = "\n".repeat(self.blank_lines);
        text += &format!(
            "property Item{index} {{ {field}n: int = {number}, tag: string = \"t{number}\" }}
state Jar{index} {{ last: Item{index} = new Item{index} {{ n: -1 }} }}
{extra}
function take{index}(jar: mut Jar{index}, item: Item{index}) -> int {{
  {keep}
  return item.n + {number}
}}
function tell{index}() -> string {{ return `<{{fill{index}_0({number})}}>`{use_extra}{before} }}
"
        );
        for filler in 0..FILLERS {
            let next = if filler + 1 < FILLERS { format!("fill{index}_{}(n + 1)", filler + 1) } else { "n".into() };
            let body = format!("let xs = [n, {filler}]; return len(`{{xs[n & 1]}} {{n}}`) + {next}");
            writeln!(text, "function fill{index}_{filler}(n: int) -> int {{ {body} }}").unwrap();
        }
        text
    }
}

fn write_part(project: &Project, index: usize, part: &Source) {
    project.write(format!("parts/{index}.ludic"), part.source(index));
}

/// It ends in a run-time error, so that its output also shows whether lines are right.
fn program() -> Project {
    let each = |line: &str| (0..PARTS).map(|index| line.replace('#', &index.to_string())).collect::<Vec<_>>();
    let jars = each("jar#: mut Jar#").join(", ");
    let takes = each("print(take#(jar#, new Item# { tag: tell#() }))").join("\n");
    let looks = each("print(`{jar#.last.n} {jar#.last.tag}`)").join("\n");
    let project = Project::of(&format!(
        "program Parts {{\nimport \"parts/*.ludic\"\nentry ({jars}) {{\nMem.frame()\n{takes}\nMem.frame()\n{looks}
take1(jar1, null)\n}}\n}}\n"
    ));
    (0..PARTS).for_each(|index| write_part(&project, index, &Source::default()));
    project
}

fn run(project: &Project) -> Outcome {
    project.shell("fence build main.ludic --debug -o game && FENCE_GC_STRESS=1 ./game").exits(1).stderr_has("null")
}

fn any_part() -> impl Strategy<Value = Source> {
    (0..3, 0..3usize, any::<[bool; 3]>()).prop_map(|(number, blank_lines, [extra_field, keeps, extra_function])| {
        Source { number, blank_lines, extra_field, keeps, extra_function }
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 3,
        max_shrink_iters: 8,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_cached_build_after_random_edits_is_the_cold_one(edits in prop::collection::vec((0..PARTS, any_part()), 3)) {
        let project = program();
        run(&project);
        for (index, part) in edits {
            write_part(&project, index, &part);
            let cached = run(&project);
            let cold = "XDG_CACHE_HOME=$(mktemp -d -p \"$XDG_CACHE_HOME\") fence build main.ludic --debug -o cold";
            let mut fresh = project.shell(&format!("{cold} && FENCE_GC_STRESS=1 ./cold"));
            fresh.stderr = fresh.stderr.replace("wrote cold", "wrote game");
            prop_assert_eq!(cached, fresh);
            prop_assert!(project.bytes("game") == project.bytes("cold"));
        }
    }
}

#[test]
fn an_edit_recompiles_only_what_it_touches() {
    let project = program();
    let build = |flags: &str| project.fence(&format!("build main.ludic --debug --stats {flags}")).succeeds();
    assert!(build("").counter("units compiled") > 2);
    assert_eq!(build("").counter("units compiled"), 0);
    project.edit("parts/1.ludic", "return item.n + 0", "return item.n + len(`new text {item.n}`)");
    let edited = build("");
    assert!((1..=2).contains(&edited.counter("units compiled")), "{edited}");
    assert!(edited.counter("units from the cache") > 1, "{edited}");
}

const HELLO: &str = "program Hello {\n  entry { print(\"one\") }\n}\n";

#[test]
fn a_build_with_no_change_links_nothing_and_any_change_is_seen() {
    let project = Project::of(HELLO);
    project.write("spy/cc", "#!/bin/sh\necho linking >&2\nPATH=${PATH#*:} exec cc \"$@\"\n");
    project.shell("chmod +x spy/cc").succeeds();
    let build = |flags: &str| project.shell(&format!("PATH=$PWD/spy:$PATH fence build main.ludic -o x {flags} && ./x"));
    build("").prints("one\n").stderr_has("linking");
    // A source as new as the build is not vouched for, so the second build may be the first to leave a stamp.
    build("").prints("one\n");
    build("").prints("one\n").lacks("linking");
    build("--debug").prints("one\n").stderr_has("linking");
    build("").prints("one\n").stderr_has("linking");
    project.write("x", "spoilt");
    project.shell("chmod +x x").succeeds();
    build("").prints("one\n");
    project.shell("cp -p main.ludic was && sed -i s/one/two/ main.ludic && touch -r was main.ludic").succeeds();
    build("").prints("two\n");
}

#[test]
fn a_damaged_cache_only_costs_time() {
    let project = Project::of(HELLO);
    let damages: [fn(&mut Vec<u8>); 2] = [|bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes[40..].fill(1)];
    for damage in damages {
        project.fence("run main.ludic").prints("one\n");
        let entries = files_under(&project.cache());
        assert!(entries.len() > 1);
        for entry in entries {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        project.fence("run main.ludic").prints("one\n");
    }
}

#[test]
fn builds_at_once_each_get_their_own_program() {
    let project = Project::with(&[("a.ludic", HELLO), ("b.ludic", &HELLO.replace("one", "two"))]);
    let line = "for n in 1 2; do fence run a.ludic > a$n & fence run b.ludic > b$n & done; wait; cat a1 a2 b1 b2";
    project.shell(line).prints("one\none\ntwo\ntwo\n");
}

#[test]
fn a_full_disk_leaves_the_old_output() {
    let project = Project::of(HELLO);
    project.shell("fence build main.ludic -o x && fence build main.ludic --emit-llvm -o x.ll").succeeds();
    project.edit("main.ludic", "one", "two");
    let contents = || files_under(&project.root()).into_iter().map(|file| fs::read(file).unwrap()).collect::<Vec<_>>();
    let before = contents();
    for line in [
        "fence build main.ludic -o x",
        "fence build main.ludic --emit-llvm -o x.ll",
        "fence-parse main.ludic | fence-escape | fence-frame | fence-emit -o x.ll",
        "fence link x.ll -o x",
    ] {
        // With the signal ignored, a write past 1 KiB fails as it does on a full disk.
        project.shell(&format!("trap '' XFSZ; ulimit -f 1; {line}")).exits(1).stderr_has("cannot write");
        assert!(contents() == before, "{line}");
    }
    project.shell("fence build main.ludic -o x && ./x").prints("two\n");
}

#[test]
fn a_build_that_is_killed_while_it_links_leaves_the_old_output() {
    let project = Project::of(HELLO);
    project.fence("build main.ludic -o x").succeeds();
    project.edit("main.ludic", "one", "two");
    project.write("fatal/cc", "#!/bin/sh\necho half > \"$2\"\nkill -9 $PPID\n");
    let killed = "chmod +x fatal/cc; TMPDIR=$XDG_CACHE_HOME PATH=$PWD/fatal:$PATH fence build main.ludic -o x; echo $?";
    project.shell(killed).prints("137\n");
    project.shell("./x").prints("one\n");
    project.shell("fence build main.ludic -o x && ./x").prints("two\n");
}

#[test]
fn timings_and_stats_cover_every_stage() {
    let outcome = Project::of(HELLO).fence("build main.ludic --timings --stats").prints("");
    let wanted = ["fence-parse", "fence-escape", "fence-frame", "fence-emit", "  LLVM", "  link", "slowest: "];
    assert!(wanted.into_iter().fold(outcome, Outcome::stderr_has).counter("units compiled") > 0);
}

#[test]
fn clean_removes_outputs_and_the_cache_but_not_a_strangers_folder() {
    let project = Project::of(HELLO);
    project.shell("fence build main.ludic && build/main").prints("one\n");
    project.write("other/build/precious", "");
    project.shell("cd other && fence clean").succeeds().stderr_has("left build/ alone");
    project.fence("clean").succeeds();
    assert_eq!(files_under(&project.root()), [project.path("main.ludic"), project.path("other/build/precious")]);
    assert!(files_under(&project.cache()).is_empty());
}

#[test]
fn an_edit_to_a_small_optimised_game_recompiles_a_few_of_its_units() {
    let project = Project::copy_of("examples/starfall");
    project.fence("build --headless -o game").succeeds();
    project.edit("src/combat.ludic", "run.chain = 0 }", "run.chain = 1 }");
    let rebuilt = project.fence("build --headless -o game --stats").succeeds();
    let [compiled, cached] = ["units compiled", "units from the cache"].map(|name| rebuilt.counter(name));
    assert!(compiled > 0 && cached > 2 * compiled, "{rebuilt}");
    project.shell("printf ' wasd' | ./game").succeeds().stdout_has("best score");
}

#[test]
fn a_game_that_is_cut_between_its_handlers_still_inlines_its_lookups() {
    let handler = |n| {
        format!(
            "handler H{n}(s: mut S) {{ HashMap.set(s.ids, s.name, HashMap.get(s.ids, `{{Time.frame()}}`) + {n}) }}\n"
        )
    };
    let state = "state S { name: string = \"a\", ids: HashMap<string, int> = HashMap.new() }";
    let project = Project::of(&format!("program Many {{\n{state}\n{}}}\n", String::from_iter((0..60).map(handler))));
    assert!(project.fence("build main.ludic --headless -o game --stats").succeeds().counter("units compiled") > 2);
    let calls = project.shell("objdump -d game | grep 'ludic.std.HashMap.*>$' | grep -v +0x").succeeds();
    calls.stdout_has("HashMap.add_pair").lacks("HashMap.index_of");
}
