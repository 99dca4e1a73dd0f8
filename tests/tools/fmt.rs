//! `fence fmt` on files and buffers, and the manifest's lint rules. The spacing is tested in `fence-format`.

use crate::common::Project;

use serde_json::json;

const UNTIDY: &str = "function one()->int{\nreturn 1\n}\n";
const TIDY: &str = "function one() -> int {\n  return 1\n}\n";
const BROKEN: &str = "function one(){\nprint(\"open)\n}\n";

#[test]
fn a_project_is_formatted_but_for_what_is_broken_or_not_its_own() {
    let others = ["ludic_modules/a/a.ludic", "vendor/a/a.ludic", "build/a.ludic", ".hidden/a.ludic", "notes.txt"];
    let project = Project::with(&[
        ("package.ludic", "script a=b  \"x\"\n"),
        ("src/a.ludic", UNTIDY),
        ("src/build/b.ludic", UNTIDY),
        ("src/broken.ludic", BROKEN),
        ("rows.lres", "sage{cost:1}\n"),
        ("README.md", "```ludic\nlet a=1\n```\n"),
    ]);
    others.iter().for_each(|name| project.write(name, UNTIDY));
    project.fence("fmt --check").exits(1).stdout_has("src/a.ludic:1: not formatted").stdout_has("README.md:2:");
    assert_eq!(project.read("src/a.ludic"), UNTIDY);

    project.shell("cd src && fence fmt").exits(1).stderr_has("broken.ludic:2:7: error: this string has no closing");
    assert_eq!([project.read("src/a.ludic"), project.read("src/build/b.ludic")], [TIDY; 2]);
    assert_eq!(project.read("rows.lres"), "sage { cost: 1 }\n");
    assert_eq!(project.read("README.md"), "```ludic\nlet a = 1\n```\n");
    assert_eq!(project.read("src/broken.ludic"), BROKEN);
    assert_eq!(project.read("package.ludic"), "script a=b  \"x\"\n");
    others.iter().for_each(|name| assert_eq!(project.read(name), UNTIDY));

    project.write("src/broken.ludic", TIDY);
    project.fence("fmt --check").prints("");
    project.fence("fmt notes.txt gone.ludic").exits(1).stderr_has("cannot format notes.txt").stderr_has("gone.ludic");
}

#[test]
fn a_buffer_goes_to_standard_output_or_is_refused_whole() {
    let project = Project::with(&[("untidy", UNTIDY), ("broken", BROKEN), ("page", "x=1\n```ludic\nx=1\n```\n")]);
    project.shell("fence fmt - < untidy").prints(TIDY);
    project.shell("fence fmt - --check < untidy").exits(1);
    project.shell("fence fmt - --stdin-name a.md < page").prints("x=1\n```ludic\nx = 1\n```\n");
    let refused = project.shell("fence fmt - --stdin-name src/a.ludic < broken").exits(2);
    assert_eq!(refused.stderr_has("src/a.ludic:2:7: error: ").stdout, "");
}

#[test]
fn lint_rules_hold_within_their_paths_and_a_baseline_only_falls() {
    let manifest = "lint one_statement\nlint max_file_lines 11\nlint max_function_lines 3\nlint max_comment_lines 1\n\
                    lint max_header_lines 2\nlint paths \"src\"\nlint baseline \"tests/lint.txt\"\n";
    let source = "# one\n# two\n# three\n\n# why\n# and more\n@alloc_ok(\"why\")\nfunction f() {\n  f(); f()\n  \
                  f(); f() # a; b\n}\nfunction g() { print(\"a; b\") }\n";
    let project = Project::with(&[("package.ludic", manifest), ("src/a b.ludic", source), ("lab/a.ludic", source)]);
    let found = project.fence("fmt --lint --json").exits(1).json();
    let places = found.as_array().unwrap().iter().map(|one| json!([one["line"], one["col"], one["rule"]]));
    let wanted = json!([
        [1, null, "max_file_lines"],
        [1, 1, "max_header_lines"],
        [5, 1, "max_comment_lines"],
        [8, 1, "max_function_lines"],
        [9, 8, "one_statement"],
        [10, 8, "one_statement"],
    ]);
    assert_eq!(json!(Vec::from_iter(places)), wanted);
    project.fence("fmt --check").exits(1).stdout_has("src/a b.ludic:9: one_statement: two statements on one line");
    project.shell("fence fmt - --lint --json --stdin-name lab/new.ludic < lab/a.ludic").prints("[]\n");
    project.shell("fence fmt - --lint --stdin-name src/new/new.ludic < lab/a.ludic").exits(1);

    project.fence("fmt --init-baseline").succeeds();
    project.fence("fmt --check").prints("");
    project.shell("cd src && fence fmt - --lint --stdin-name 'a b.ludic' < ../lab/a.ludic").prints("");
    project.edit("src/a b.ludic", "f(); f() #", "f() #");
    project.fence("fmt --lint --json").prints("[]\n");
    assert!(project.read("tests/lint.txt").contains("src/a b.ludic one_statement 2\n"));
    project.fence("fmt --lint").prints("");
    assert!(project.read("tests/lint.txt").contains("src/a b.ludic one_statement 1\n"));
    project.write("src/a b.ludic", source);
    project.fence("fmt --lint").exits(1).stdout_has("one_statement").lacks("max_");

    project.write("tests/lint.txt", "what\n");
    project.fence("fmt --lint").exits(2).stderr_has("tests/lint.txt: line 1");
    project.write("package.ludic", "lint max_file_lines many\n");
    project.fence("fmt --lint").exits(1).stderr_has("package.ludic:1: error: this `lint` line");
}
