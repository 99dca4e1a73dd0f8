//! The core language, a rule at a time.
//!
//! In `language/runs`, each `#> text` comment is the next line that the program prints. In `language/refused`, each
//! `#~ text` comment is a diagnostic on its line whose message or help holds that text, and there is no other.

use crate::common;

use std::fmt::Write;

use common::{Outcome, Project, files_under, repository};

const FLAGS: &str = "--headless --unsafe";

fn programs(folder: &str) -> impl Iterator<Item = (String, String)> {
    let files = files_under(&repository("tests/language").join(folder));
    assert!(!files.is_empty());
    files.into_iter().map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap()))
}

/// The number and text of each comment that opens with `mark`.
fn marked<'a>(source: &'a str, mark: &'a str) -> impl Iterator<Item = (u64, &'a str)> {
    (1..)
        .zip(source.lines())
        .flat_map(move |(line, text)| text.split(mark).skip(1).map(move |rest| (line, rest.trim())))
}

fn run(source: &str) -> Outcome {
    Project::of(source).fence(&format!("run main.ludic --debug {FLAGS}"))
}

fn check(source: &str) -> Outcome {
    Project::of(source).fence("check main.ludic")
}

#[test]
fn programs_print_what_their_comments_say() {
    for (path, source) in programs("runs") {
        println!("{path}");
        run(&source).prints(&marked(&source, "#>").map(|(_, text)| format!("{text}\n")).collect::<String>());
    }
}

#[test]
fn each_mistake_gives_one_error_on_its_line() {
    for (path, source) in programs("refused") {
        let outcome = Project::of(&source).fence("check main.ludic --diagnostics=json --headless").exits(1);
        let mut found: Vec<serde_json::Value> = serde_json::from_str(&(outcome.stdout + &outcome.stderr)).unwrap();
        let mut missing = Vec::new();
        for (line, text) in marked(&source, "#~") {
            let says =
                |error: &serde_json::Value, key: &str| error[key].as_str().is_some_and(|said| said.contains(text));
            match found
                .iter()
                .position(|error| error["line"] == line && (says(error, "message") || says(error, "help")))
            {
                Some(index) => drop(found.remove(index)),
                None => missing.push((line, text)),
            }
        }
        assert!(missing.is_empty() && found.is_empty(), "{path}\nmissing: {missing:?}\nunexpected: {found:#?}");
    }
}

#[test]
fn a_run_time_error_names_its_line() {
    let causes = [
        ("print(xs[7])", "index out of range: 7, len 3"),
        ("xs[-1] += 1", "index out of range: -1, len 3"),
        ("print(len(view(xs, 2, 2)))", "view past the end: from 4, len 3"),
        ("print(len(words(-1)))", "index out of range"),
        ("print(\"abc\"[4])", "index out of range"),
        ("print(\"abc\"[2..1])", "index out of range"),
        ("print(arg(9))", "index out of range"),
        ("panic(`no {len(xs)}`)", "panic: no 3"),
        ("assert(len(xs) == 0, \"full\")", "assertion failed: full"),
        ("print(1 / 0)", "division by zero"),
        ("print(1.5 % 0)", "division by zero"),
        ("print(LEAST / -1)", "division overflow"),
        ("print(n.text + \"a\")", "null reference"),
        ("print(`{n.text}`)", "null reference"),
        ("print(n.next.text)", "null reference"),
        ("print(n.next.twice)", "null reference"),
        ("push(n.items, 1)", "null reference"),
        ("n.call()", "null reference"),
        ("match n.shot { _ => print(1) }", "null reference"),
        ("print(try n.outcome else { 0 })", "null reference"),
        ("print(is_ok(n.outcome))", "null reference"),
    ];
    let head = "program Stops {
        enum Shot { Miss, Hit(int) }
        const LEAST: int = -2147483647 - 1
        property Nulls {
          n: int, text: string, next: Nulls, items: []int, call: fn(), shot: Shot, outcome: result
          @Computed twice: int = n * 2
        }
        entry { let xs = [1, 2, 3]; let n = new Nulls; match Text.to_int(arg(1)) {\n";
    let arms: String = (0..).zip(causes).map(|(index, (code, _))| format!("{index} => {{ {code} }}\n")).collect();
    let project = Project::of(&format!("{head}{arms}}} }} }}"));
    project.fence("build main.ludic --debug -o stops").succeeds();
    for (index, (_, message)) in causes.iter().enumerate() {
        let line = head.lines().count() + 1 + index;
        project.shell(&format!("./stops {index}")).exits(1).stderr_has(&format!("main.ludic:{line}: {message}"));
    }
}

#[test]
fn a_value_that_needs_itself_through_a_call_stops_at_the_read() {
    let project = Project::of(
        "program Cycles {
          function wants(case: string) -> bool { return arg(1) == case }
          let TOTAL: int = half(fn total)
          function half(of: fn() -> int) -> int { if wants(\"let\") { return of() / 2 }; return 0 }
          function total() -> int { return TOTAL }
          state Jar { lids: int = 4, beans: int = Count.beans() }
          namespace Count { function beans(j: Jar) -> int { if wants(\"state\") { return j.beans }; return j.lids } }
          var spare: int = restock()
          function restock() -> int { if wants(\"var\") { spare = 3 }; return 1 }
          entry (j: Jar) { print(TOTAL + j.beans + spare) }
        }",
    );
    project.fence("build main.ludic --globals -o cycles").succeeds();
    project.shell("./cycles none").prints("5\n");
    for (case, line, name) in [("let", 5, "TOTAL"), ("state", 7, "Jar.beans"), ("var", 9, "spare")] {
        let message = format!("main.ludic:{line}: needed before it is set: `{name}`");
        project.shell(&format!("./cycles {case}")).exits(1).stderr_has(&message);
    }
}

#[test]
fn each_test_gets_its_states_in_the_order_of_their_needs() {
    run("program Tests {
          state Early { copy: int = Of.late(), again: int = Of.early() }
          state Late { n: int = 7 }
          namespace Of { function late(l: Late) -> int { return l.n }; function early(e: Early) -> int { return e.copy } }
          test \"one\" (e: Early, l: mut Late) { expect_eq(e.again, 7); l.n = 1 }
          test \"two\" (e: Early) { expect_eq(e.again, 7) }
        }")
    .prints("ok   - one\nok   - two\n== 2 passed, 0 failed ==\n");
}

#[test]
fn tests_run_in_order_with_fresh_states() {
    let project = Project::of(
        "program Tests {
          state Jar { beans: int = 3 }
          let NOTED: int = noted()
          function noted() -> int { print(\"set up\"); return 1 }
          test \"eats\" (j: mut Jar) { j.beans -= NOTED; expect_eq(j.beans, 2) }
          test \"fails\" (j: Jar) {
            expect_eq(j.beans, 4); expect_eq(\"a\", null); expect_eq(float(0.5), 2)
            expect_near(2147483647, -2147483647, 5); expect_eq([1], [1]); expect_near(1.0, 1.25, 0.25)
          }
        }",
    );
    project.fence("build main.ludic --debug -o tests").succeeds();
    let all = project.shell("./tests").exits(1);
    assert_eq!(
        all.stdout,
        "set up\nok   - eats\n\
         main.ludic:7: expect_eq failed (got 3, want 4)\n\
         main.ludic:7: expect_eq failed (got \"a\", want null)\n\
         main.ludic:7: expect_eq failed (got 0.5, want 2)\n\
         main.ludic:8: expect_near failed (got 2147483647, want -2147483647)\n\
         main.ludic:8: expect_eq failed\n\
         FAIL - fails\n== 1 passed, 1 failed ==\n"
    );
    project.shell("./tests eats").prints("set up\nok   - eats\n== 1 passed, 0 failed ==\n");
    project.shell("./tests --list").prints("eats\nfails\n");
    project.shell("./tests other").exits(1).stderr_has("no test is named \"other\"");
}

#[test]
fn an_error_in_an_instance_shows_the_call_that_made_it() {
    check("program P {\nfunction twice<T>(x: T) -> T { return x * 2 }\nentry { print(twice(\"a\")) }\n}")
        .exits(1)
        .stderr_has("main.ludic:2: error: `*` cannot take a `string` and an `int`")
        .stderr_has("main.ludic:3: note: `T` is `string` because of this line");
}

/// `count` lines, each made from its number.
fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut all, index| {
        writeln!(all, "{}", line(index)).unwrap();
        all
    })
}

#[test]
fn constants_that_double_at_each_step_do_not_double_the_work() {
    let chain = lines(200, |n| format!("const C{}: double = C{n} + C{n}", n + 1));
    let records = lines(200, |n| format!("property R{0} {{ a: R{n} = new R{n}, b: R{n} = new R{n} }}", n + 1));
    let uses = "entry { print(C200); let r = new R200 }";
    check(&format!("program P {{ const C0: double = 0.5\nproperty R0 {{}}\n{chain}{records}{uses} }}")).succeeds();
}

#[test]
fn endless_generics_are_refused() {
    for endless in [
        "function f<T>(x: T) { f([x]) }\nentry { f(1) }",
        "property Two<A, B> { a: A, b: B }\nfunction f<T>(x: T) { f([x]); f(new Two<T, T>) }\nentry { f(1) }",
        "property Nest<T> { left: Nest<[]T>, right: Nest<Nest<T>> }\nentry { let n = new Nest<int> }",
    ] {
        check(&format!("program P {{\n{endless}\n}}")).exits(1).stderr_has("error: generics nest too deeply");
    }
}

#[test]
fn long_chains_of_declarations_use_no_stack() {
    let lets = lines(12_000, |n| format!("let L{n}: int = L{} + 1", n + 1));
    let records = lines(12_000, |n| format!("property R{n} {{ next: R{} }}", n + 1));
    check(&format!("program P {{\n{lets}{records}let L12000: int = 0\nproperty R12000 {{}}\nentry {{}} }}")).succeeds();
    let constants = lines(12_000, |n| format!("const C{n}: int = C{} + 1", n + 1));
    check(&format!("program P {{\n{constants}const C12000: int = 0\nentry {{}} }}"))
        .exits(1)
        .stderr_has("expressions deep");
}
