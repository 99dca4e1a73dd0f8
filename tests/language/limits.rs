//! Outsized input: within the stated limits it works, and past them it gets a located refusal.

use crate::common;

use std::fs::File;

use common::listing::diagnoses;
use common::{Outcome, Project};

/// Runs `fence` in 8 GiB of address space.
fn capped(project: &Project, arguments: &str) -> Outcome {
    project.shell(&format!("ulimit -v {}; fence {arguments}", 8 << 20)).lacks("panicked")
}

fn program(declarations: &str, body: &str) -> Project {
    Project::of(&format!("program P {{\n{declarations}\nentry {{\n{body}\n}}\n}}\n"))
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// Every way to nest, `depth` deep. Each prints 1.
fn nestings(depth: usize) -> Vec<String> {
    let nest = |open: &str, inner: &str, close: &str| format!("{}{inner}{}", open.repeat(depth), close.repeat(depth));
    let two_levels_each =
        |open: &str, inner: &str, close: &str| format!("{}{inner}{}", open.repeat(depth / 2), close.repeat(depth / 2));
    vec![
        format!("print({})", nest("(", "1", ")")),
        format!("print({})", nest("1 * (", "1", ")")),
        format!("print({})", nest("- ", "1", "")),
        format!("print({})", nest("same(", "1", ")")),
        format!("print({})", nest("`{ ", "1", " }`")),
        format!("if true {{ let deep = {}; print(len(deep)) }}", nest("[", "1", "]")),
        format!("if true {{ let deep: {}int = null; print(1) }}", "[]".repeat(depth)),
        format!("print(ring(){}.n)", ".next".repeat(depth)),
        nest("if true { ", "print(1)", " }"),
        nest("match 1 { _ => ", "print(1)", " }"),
        two_levels_each("fn() { ", "print(1)", " }()"),
    ]
}

const HELPERS: &str = "property Ring { next: Ring, n: int = 1 }; function same(n: int) -> int { return n }; \
                       function ring() -> Ring { let r = new Ring; r.next = r; return r }";

#[test]
fn nesting_just_within_the_limit_runs() {
    let all = nestings(980);
    capped(&program(HELPERS, &all.join("\n")), "run --debug").prints(&"1\n".repeat(all.len()));
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for body in nestings(1002).into_iter().chain(nestings(30_000)) {
        let refused = capped(&program(HELPERS, &body), "check").exits(1);
        refused.stderr_has("main.ludic:4: error: this nests deeper than the limit of 1000 levels");
    }
}

#[test]
fn long_flat_input_runs() {
    let arms = each(5000, |arm| format!(" else if n == {arm} {{ print({}) }}", arm * 2));
    let cases = each(5000, |arm| format!("{arm} => print({})\n", arm * 3));
    let body = [
        "let n = 4998 + arg_count()".into(),
        format!("if n < 0 {{ }}{arms}"),
        format!("match n {{ {cases} }}"),
        format!("let list = [{}]; print(list[99999])", each(100_000, |item| format!("{item}, "))),
        format!("print(n{})", " + n".repeat(9_999)),
        format!("print(n > 0{})", " and n > 0".repeat(2_000)),
        format!("print(len(\"a\"{}))", " + \"a\"".repeat(9_999)),
        format!("print(len(\"{}\"))", "x".repeat(1_000_000)),
    ];
    capped(&program("", &body.join("\n")), "run --debug").prints("9998\n14997\n99999\n49990000\n1\n10000\n1000000\n");
}

#[test]
fn a_long_chain_of_modules_and_a_large_registry_are_fine() {
    let project = program(
        "import \"0.ludic\"; property Row { key: string, n: int }; registry Rows of Row from \"rows.lres\"",
        "print(Rows[rows_find(\"r2999\")].n + LAST)",
    );
    for file in 0..3000 {
        project.write(format!("{file}.ludic"), format!("module m{file} uses m{0}\nimport \"{0}.ludic\"", file + 1));
    }
    project.write("3000.ludic", "export const LAST: int = 1");
    project.write("rows.lres", each(3000, |row| format!("r{row} {{ n: {row} }}\n")));
    capped(&project, "run --debug").prints("3000\n");
}

#[test]
fn too_large_a_file_is_refused() {
    let project = program("import \"big.ludic\"", "");
    File::create(project.path("big.ludic")).unwrap().set_len((64 << 20) + 1).unwrap();
    let message = "it is larger than the limit of 64 MiB";
    capped(&project, "check").exits(1).stderr_has(&format!("main.ludic:2: error: cannot read `big.ludic`: {message}"));
    capped(&project, "check big.ludic").exits(1).stderr_has(message);
    project.shell("fence-parse --check < big.ludic").exits(1).stderr_has(message);
}

#[test]
fn too_many_files_or_bytes_are_refused() {
    let reading = |times: usize, resource: &str| {
        let project =
            program(&format!("property R {{ }}; registry Rs of R{}", "\ndef Rs from \"r.lres\"".repeat(times)), "");
        project.write("r.lres", resource);
        capped(&project, "check").exits(1)
    };
    reading(65_000, "").stderr_has("main.ludic:65002: error: the program has more than the limit of 65000 files");
    let comment = "#".repeat(1 << 20);
    reading(200, &comment).stderr_has("main.ludic:130: error: the program is larger than the limit of 128 MiB");
}

#[test]
fn many_errors_on_one_long_line_are_all_reported() {
    let body = format!("let list = [{}]", each(5000, |item| format!("unknown{item}, ")));
    let refused = capped(&program("", &body), "check").exits(1);
    assert_eq!(refused.stderr.matches("main.ludic:4: error:").count(), 5000);
    assert!(refused.stderr.len() < 5000 * 200, "the long line is shown for each error");
}

#[test]
fn a_cycle_of_constants_or_defaults_is_an_error() {
    for cycle in [
        "const A: int = B + 1; const B: int = A",
        "property Egg { hen: Hen = new Hen }; property Hen { egg: Egg = new Egg }",
        "function f(n: int = f()) -> int { return n }",
        "property Box { @Computed a: int = b, @Computed b: int = a }",
        "port Loop { f: fn() -> int = Loop.f }",
    ] {
        diagnoses(&format!("program P {{\n{cycle}  #~ its own\nentry {{ }} }}"));
    }
}
