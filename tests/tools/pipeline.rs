//! The stages as programs of their own: in a pipe, under make, and with input that they must refuse.

use crate::common;

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use common::{Project, files_under, have, repository};

const PIPE: &str = "fence-parse main.ludic | fence-escape | fence-frame | fence-emit";
const TOOLS: [&str; 5] = ["fence", "fence-parse", "fence-escape", "fence-frame", "fence-emit"];

const GREETER: &str = r#"program Greeter {
  property Guest { name: string = "" }
  function greet(n: int) -> Guest { return new Guest { name: `guest {n}` } }
  entry {
    for n in 0 .. 2 {
      print(greet(n).name)
      Mem.frame()
    }
  }
}
"#;
const GREETINGS: &str = "guest 0\nguest 1\n";

fn with_makefile(project: Project, settings: &str) -> Project {
    project.write("fence.mk", fs::read(repository("fence.mk")).unwrap());
    project.write("Makefile", format!("{settings}\ninclude fence.mk\n"));
    project
}

#[test]
fn the_pipe_make_and_the_command_give_the_same_ir_and_it_links() {
    let project = with_makefile(Project::of(GREETER), "");
    project.shell(&format!("{PIPE} > x.ll && fence link x.ll -o x && ./x")).prints(GREETINGS);
    project.fence("build main.ludic --emit-llvm -o -").prints(&project.read("x.ll"));
    if have("make") {
        project.shell("make -s build/main && build/main").prints(GREETINGS);
        assert_eq!(project.read("build/main.ll"), project.read("x.ll"));
        assert!(project.bytes("build/main") == project.bytes("x"));
    }
}

#[test]
fn clang_serves_where_the_llvm_library_is_missing() {
    if !have("clang-19") {
        return;
    }
    let project = Project::of(GREETER);
    project.shell(&format!("{PIPE} > x.ll && clang-19 -c x.ll")).succeeds();
    for setting in ["FENCE_SYSROOT=nowhere", "LUDIC_CC=clang-19"] {
        let line = format!("{setting} fence run main.ludic --timings --debug");
        project.shell(&format!("fence clean && {line}")).prints(GREETINGS).stderr_has("clang");
    }
}

#[test]
fn a_missing_compiler_or_linker_is_named() {
    let project = Project::of(GREETER);
    let bare = "PATH=$(dirname \"$(command -v fence)\")";
    project.shell(&format!("{bare} FENCE_SYSROOT=nowhere fence build main.ludic")).exits(1).stderr_has("install clang");
    project.shell(&format!("{bare} fence build main.ludic -o x")).exits(1).stderr_has("install a C compiler");
    assert_eq!(files_under(&project.root()), [project.path("main.ludic")]);
}

#[test]
fn any_number_of_threads_gives_the_same_ir() {
    let project = Project::copy_of("examples/starfall");
    let [one, seven] = [1, 7].map(|jobs| project.fence(&format!("build --emit-llvm -o - -j {jobs}")).succeeds().stdout);
    assert!(one.matches("\ndefine ").count() > 50);
    assert!(one == seven);
}

#[test]
fn a_damaged_or_misplaced_artifact_is_refused_and_the_old_output_stays() {
    let project = Project::of(GREETER);
    project.shell("fence-parse main.ludic -o ast && fence-escape ast -o placed").succeeds();
    let ast = project.bytes("ast");
    let flipped = |at: usize| [&ast[..at], &[!ast[at]], &ast[at + 1..]].concat();
    project.write("cut", &ast[..ast.len() / 2]);
    project.write("changed", flipped(ast.len() / 2));
    project.write("newer", flipped(8));
    project.write("out", "old");
    for (line, why) in [
        ("fence-escape cut", "cut short"),
        ("fence-escape changed", "is damaged"),
        ("fence-escape newer", "format version"),
        ("fence-escape main.ludic", "not a Fence artifact"),
        ("fence-escape absent", "cannot read"),
        ("fence-escape placed", "already been through fence-escape"),
        ("fence-frame ast", "not been through fence-escape"),
        ("fence-emit placed", "not been through fence-frame"),
        ("fence-emit < /dev/null", "is empty"),
        ("fence link placed", "through fence-emit"),
        ("fence link main.ludic", "not LLVM IR"),
    ] {
        project.shell(&format!("{line} -o out")).exits(1).stderr_has(why);
        assert_eq!(project.read("out"), "old", "{line}");
    }
}

#[test]
fn ir_that_is_cut_is_refused() {
    let project = Project::of(GREETER);
    let ir = project.shell(PIPE).succeeds().stdout;
    project.write("x.ll", &ir[..ir.rfind("\n}").unwrap()]);
    project.fence("link x.ll -o x").exits(1).stderr_has("cannot compile x.ll");
    assert!(!project.path("x").exists());
}

#[test]
fn every_tool_describes_itself_and_ends_quietly_on_a_closed_pipe() {
    let project = Project::of(GREETER);
    for tool in TOOLS {
        project.shell(&format!("{tool} --help")).succeeds().stdout_has("Example");
        project.shell(&format!("{tool} --version")).succeeds().stdout_has(&format!("{tool} "));
        project.shell(&format!("{tool} --no-such-flag")).exits(2);
    }
    // The reader has gone before the writer starts.
    for writer in [PIPE, "fence build main.ludic --emit-llvm -o -", "fence explain main.ludic", "fence man"] {
        let outcome = project.shell(&format!("exec 3> >(:); wait $!; {writer} >&3")).succeeds();
        assert_eq!(outcome.stderr, "", "{writer}");
    }
}

/// Dates every file in the past, outputs last, so that the next change is the newest thing on any file system.
fn age(project: &Project) {
    let tools = common::tools().join("fence-parse").metadata().unwrap().modified().unwrap();
    let then = tools.max(SystemTime::now() - Duration::from_secs(60));
    for file in files_under(&project.root()) {
        for path in file.ancestors().take_while(|path| path.starts_with(project.root())) {
            File::open(path).unwrap().set_modified(then).unwrap();
        }
    }
}

#[test]
fn make_rebuilds_for_each_input_and_for_nothing_else() {
    if !have("make") {
        return;
    }
    let main = r#"program Shop {
  import "price list.ludic"
  import "stock/*.ludic"
  property Ware { cost: int = 0 }
  registry Wares of Ware from "wares.lres"
  entry { print(`{price()} {Wares[WARES_ROPE].cost} {WARES_COUNT}`) }
}
"#;
    let files = [
        ("package.ludic", "entry \"src/main.ludic\"\n"),
        ("src/main.ludic", main),
        ("src/price list.ludic", "function price() -> int { return 1 }\n"),
        ("src/wares.lres", "rope { cost: 10 }\n"),
        ("src/stock/a.ludic", "def Wares lamp { cost: 2 }\n"),
    ];
    let project = with_makefile(Project::with(&files), "PROGRAM := shop\nFENCE_FLAGS := --debug");
    let rebuilds = |printed: &str| {
        project.shell("make -j4").succeeds().stdout_has("fence-parse");
        project.shell("build/shop").prints(printed);
        project.shell("make").succeeds().lacks("fence-parse").lacks("link");
        age(&project);
        project.shell("make -q").succeeds();
    };
    rebuilds("1 10 2\n");
    project.shell("touch 'src/price list.ludic'").succeeds();
    rebuilds("1 10 2\n");
    project.edit("src/wares.lres", "10", "11");
    rebuilds("1 11 2\n");
    project.write("src/stock/b.ludic", "def Wares oil { cost: 3 }\n");
    rebuilds("1 11 3\n");

    project.edit("src/price list.ludic", "return 1", "return oops");
    project.shell("make").exits(2).stderr_has("src/price list.ludic:1: error:");
    project.shell("build/shop").prints("1 11 3\n");
    fs::remove_file(project.path("src/price list.ludic")).unwrap();
    project.edit("src/main.ludic", "import \"price list.ludic\"", "function price() -> int { return 2 }");
    rebuilds("2 11 3\n");
    project.shell("make 'FENCE_FLAGS=--debug --place=heap'").succeeds().stdout_has("--place=heap");
}
