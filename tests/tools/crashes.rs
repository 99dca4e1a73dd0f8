//! The call stack that a run-time error prints.

use crate::common;

use common::Project;

const RULES: &str = "function pick(xs: []int, i: int) -> int { return xs[i] }
function score(xs: []int, i: int) -> int {
  if i == 1 { return pick(xs, i + 40) }
  return pick(xs, i + 7)
}
function each(n: int, f: fn(int) -> int) -> int { return f(n) }
function fib(n: int) -> int {
  if n < 2 { return 1 / (n - arg_count() + 5) }
  return fib(n - 1) + fib(n - 2)
}
function ping(n: int) -> int { return pong(n + 1) + 1 }
function pong(n: int) -> int { if n == 500 { panic(\"deep\") }; return ping(n) }
function label(n: int) -> string { return `<{100 / (n - 7)}>` }
";
const MAIN: &str = r#"program Crash {
  import "src/rules.ludic"
  let table: []int = [1, pick([2], arg_count() / 8)]
  handler Move {
    let n = arg_count()
    if n < 3 { print(each(n, fn(k: int) -> int {
      return score(table, k) })) }
    if n == 3 { print(ping(0)) }
    if n == 4 { print(Text.repeat(null, n)) }
    if n == 5 { print(fib(n)) }
    if n == 6 { List.sort_by([4, 5], fn(a: int) -> int { return pick(table, a) }) }
    if n == 7 { print(`a{label(n)}b`) }
  }
}
"#;

/// By the count of arguments, from 1.
const STACKS: [&str; 8] = [
    "src/rules.ludic:1: index out of range: 41, len 2
  in pick (src/rules.ludic:1)
  in score (src/rules.ludic:3)
  in closure in Move (main.ludic:7)
  in each (src/rules.ludic:6)
  in Move (main.ludic:6)
",
    "src/rules.ludic:1: index out of range: 9, len 2
  in pick (src/rules.ludic:1)
  in score (src/rules.ludic:4)
  in closure in Move (main.ludic:7)
  in each (src/rules.ludic:6)
  in Move (main.ludic:6)
",
    "src/rules.ludic:12: panic: deep
  in pong (src/rules.ludic:12)
  in ping (src/rules.ludic:11)
  ... the 2 calls above, 499 more times
  in Move (main.ludic:8)
",
    "main.ludic:9: null reference
  in Move (main.ludic:9)
",
    "src/rules.ludic:8: division by zero
  in fib (src/rules.ludic:8)
  in fib (src/rules.ludic:9)
  ... the call above, 3 more times
  in Move (main.ludic:10)
",
    "src/rules.ludic:1: index out of range: 4, len 2
  in pick (src/rules.ludic:1)
  in closure in Move (main.ludic:11)
  in Move (main.ludic:11)
",
    "src/rules.ludic:13: division by zero
  in label (src/rules.ludic:13)
  in Move (main.ludic:12)
",
    "src/rules.ludic:1: index out of range: 1, len 1
  in pick (src/rules.ludic:1)
  in starting value of table (main.ludic:3)
",
];

#[test]
fn every_build_prints_the_same_stack_and_the_fence_adds_nothing() {
    let project = Project::with(&[("main.ludic", MAIN), ("src/rules.ludic", RULES)]);
    for flags in ["", "--debug", "--debug --release", "--dev --fence=fail", "--dev --sealed"] {
        project
            .fence(&format!("build main.ludic --headless -o crash {flags}"))
            .succeeds()
            .stderr_has("fence: wrote crash\n");
        for (extra, stack) in STACKS.into_iter().enumerate() {
            let outcome = project.shell(&format!("cd src; echo x | ../crash {}", "a ".repeat(extra)));
            assert_eq!(outcome.exits(1).stderr, stack, "with {flags:?}");
        }
    }
    let stripped = project.shell("strip crash && echo x | ./crash").exits(1);
    assert_eq!(stripped.stderr, "src/rules.ludic:1: index out of range: 41, len 2\n");
}

#[test]
fn a_failed_expect_eq_shows_a_fixed_as_a_decimal_too() {
    let project = Project::of("program Sum { test \"halves\" { let x: fixed = 0.25; expect_eq(x, -1.5) } }");
    project
        .fence("test main.ludic --debug")
        .exits(1)
        .stdout_has("failed (got 16384, want -98304), that is 0.25 and -1.5\n");
}
