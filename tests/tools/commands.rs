//! The `fence` command as people type it: `new`, `test`, `run`, `build` and `check`.

use crate::common;

use common::{Project, have};

const ECHO: &str = "program Echo {\n  entry {\n    print(arg(1))\n    exit(7)\n  }\n}\n";
const BROKEN: &str = "program Broken {\n  entry { print(missing) }\n}\n";

const RULES: &str = "function sign(n: int) -> int {
  if n < 0 {
    return -1
  }
  return 1
}
";
const RULES_TEST: &str = r#"program RulesTest {
  import "../src/rules.ludic"
  test "passes" {
    print("chatter")
    expect_eq(sign(3), 1)
  }
  test "fails <&>" {
    expect_eq(sign(4), 2)
  }
  test "stops" {
    panic("boom")
  }
  test "comes after a stop" {
    expect(sign(5) > 0)
  }
}
"#;

fn tested_project() -> Project {
    Project::with(&[("src/rules.ludic", RULES), ("tests/rules.ludic", RULES_TEST)])
}

#[test]
fn a_new_project_plays_and_passes_its_tests_with_a_copy_of_the_tools() {
    let project = Project::empty();
    let install = "mkdir bin && cp \"$(command -v fence)\"{,-parse,-escape,-frame,-emit} bin && PATH=$PWD/bin:$PATH";
    let tour = "fence new pong && cd pong && echo wwssq | fence run --headless && fence test";
    project.shell(&format!("{install} && {tour}")).succeeds().stdout_has("== 3 passed, 0 failed ==");
    assert!(project.read("pong/.gitignore").contains("/build/"));
    if have("make") {
        project.shell("cd pong && echo q | make run 'FENCE_FLAGS=--headless --debug'").succeeds();
    }
}

#[test]
fn new_never_touches_a_folder_that_has_files() {
    let project = Project::with(&[("pong/package.ludic", "mine")]);
    project.fence("new pong").exits(1).stderr_has("already has files");
    assert_eq!(project.read("pong/package.ludic"), "mine");
    project.shell("fence new 'my \"game\" $1' && cd my* && fence check").succeeds();
}

#[test]
fn each_test_runs_alone_and_a_failure_shows_its_line() {
    let project = tested_project();
    project
        .fence("test --debug -j 3")
        .exits(1)
        .stdout_has("ok   - passes\ntests/rules.ludic:8: expect_eq failed (got 1, want 2)\nFAIL - fails <&>\n")
        .stdout_has("tests/rules.ludic:11: panic: boom\n")
        .stdout_has("FAIL - stops\nok   - comes after a stop\n== 2 passed, 2 failed ==\n")
        .lacks("chatter");
    let alone = "tests/rules.ludic\nchatter\nok   - passes\n== 1 passed, 0 failed ==\n";
    project.fence("test --debug tests --test passes -v").prints(alone);
    project.fence("test --debug --test absent").exits(1).stderr_has("no test is named");
}

#[test]
fn tests_are_reported_as_junit_and_lcov() {
    let project = tested_project();
    project.write("src/deep/broken_test.ludic", BROKEN);
    project.fence("test --debug --coverage --junit build/junit.xml").exits(1).stdout_has("coverage: ");
    let xml = project.read("build/junit.xml");
    for part in [
        "<testsuites name=\"fence test\" tests=\"5\" failures=\"2\" errors=\"1\"",
        "<testcase name=\"fails &lt;&amp;&gt;\" classname=\"tests/rules.ludic\" file=\"tests/rules.ludic\" line=\"7\"",
        "<failure message=\"tests/rules.ludic:11: panic: boom\">",
        "<error message=\"src/deep/broken_test.ludic:2: ",
    ] {
        assert!(xml.contains(part), "{part}\n{xml}");
    }
    let lcov = project.read("build/lcov.info");
    assert!(lcov.contains("SF:src/rules.ludic\nDA:1,3\nDA:2,3\nDA:3,0\nDA:5,3\nLF:4\nLH:3\n"), "{lcov}");
}

#[test]
fn a_test_that_never_ends_fails_and_so_does_finding_none() {
    let project = Project::empty();
    project.fence("test").exits(1).stderr_has("found no tests");
    project.write("tests/spin.ludic", "program Spin {\n  test \"spins\" { while true { } }\n}\n");
    project.fence("test --timeout 1").exits(1).stdout_has("tests/spin.ludic:2: stopped after 1 s");
}

#[test]
fn run_passes_on_arguments_and_the_status() {
    let project = Project::of(ECHO);
    for line in ["run main.ludic -- --hello", "main.ludic -- --hello", "run -- --hello", "build --run -- --hello"] {
        assert_eq!(project.fence(line).exits(7).stdout, "--hello\n");
    }
}

#[test]
fn outputs_have_ludics_names_and_never_replace_a_source() {
    let project = Project::with(&[("echo.ludic", ECHO)]);
    project.fence("build echo.ludic --debug").prints("");
    project.fence("build echo.ludic --debug --headless --save-temps --arena --target native").prints("");
    project.fence("echo.ludic --emit-llvm -o mine.ll").prints("");
    for name in ["build/echo", "build/echo_headless", "build/echo_headless.ll", "mine.ll"] {
        assert!(project.path(name).is_file(), "{name}");
    }
    project.fence("build echo.ludic -o echo.ludic").exits(2).stderr_has("is an input");
    project.fence("build echo.ludic -o absent/x").exits(1).stderr_has("cannot write absent/x");
    project.fence("build echo.ludic --target riscv64-unknown-none").exits(2).stderr_has("only for the machine");
    assert_eq!(project.read("echo.ludic"), ECHO);
}

#[test]
fn errors_are_located_and_nothing_is_written() {
    let project = Project::of(BROKEN);
    for command in ["check", "build", "build --check", "build --emit-llvm", "run", "dev", "explain", "deps"] {
        let outcome = project.fence(&format!("{command} main.ludic")).exits(1).lacks("\x1b").lacks("fence-escape");
        assert!(outcome.stderr.starts_with("main.ludic:2: error: "), "{outcome}");
        project.fence(&format!("{command} absent.ludic")).exits(1).stderr_has("absent.ludic");
    }
    assert!(!project.path("build").exists());
    let said = &project.fence("check main.ludic --diagnostics=json").exits(1).json()[0];
    assert_eq!((&said["file"], &said["line"], &said["col"]), (&"main.ludic".into(), &2.into(), &17.into()));
    project.write("main.ludic", ECHO);
    project.fence("check main.ludic --diagnostics=json").prints("[]\n");
}

#[test]
fn a_c_file_is_linked_and_a_missing_symbol_is_named() {
    let source = "program Twice {
  extern function twice(n: int) -> int = \"host_twice\"
  entry { unsafe { print(twice(21)) } }
}
";
    let project = Project::with(&[("main.ludic", source), ("host.c", "int host_twice(int n) { return 2 * n; }\n")]);
    project.fence("run --unsafe").exits(1).stderr_has("host_twice").stderr_has("--link FILE");
    project.fence("run --unsafe --link host.c").prints("42\n");
    project.edit("host.c", "2 *", "3 *");
    project.fence("run --unsafe --link host.c").prints("63\n");
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let project = Project::empty();
    project.fence("completions bash").succeeds().stdout_has("--emit-llvm");
    project.fence("man pages").succeeds();
    assert!(project.read("pages/fence-test.1").contains("junit"));
}
