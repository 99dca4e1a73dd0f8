//! The frame report, `fence deps` and its ratchet, and the findings as SARIF.

use crate::common;

use common::{Project, files_under, repository};
use serde_json::{Value, json};

const GAME: &str = "program Purse {
  property Coin { worth: int = 1 }
  state Bag { coins: []Coin = new []Coin }
  function mint() -> Coin { return new Coin }
  function collect(bag: mut Bag) {
    push(bag.coins, mint())
  }
  handler Boot phase Start { print(`{arg_count()} arguments`) }
  handler Tick(bag: mut Bag) {
    collect(bag)
  }
}
";

/// The raw lines that a program's `#=` comments call for. A comment leaves out its own place, and `:N` is line N.
fn marked_lines(file: &str, source: &str) -> Vec<String> {
    let marks = (1..).zip(source.lines()).filter_map(|(line, text)| Some((line, text.split_once("#= ")?.1)));
    let lines = marks.flat_map(|(line, marks)| {
        marks.split("; ").map(move |mark| {
            let (mut words, place) = (Vec::from_iter(mark.split(' ')), format!("{file}:{line}"));
            words.insert(2, &place);
            words.join(" ").replace(" :", &format!(" {file}:"))
        })
    });
    lines.collect()
}

#[test]
fn each_program_gives_exactly_its_marked_findings_under_any_flags() {
    let project = Project::copy_of("tests/programs/findings");
    for path in files_under(&project.root()) {
        let file = path.file_name().unwrap().to_str().unwrap();
        let release = project.fence(&format!("deps --memory --unsafe {file}")).succeeds().stdout;
        let mut found = Vec::from_iter(release.lines().filter(|line| line.contains(file)));
        let mut wanted = marked_lines(file, &project.read(file));
        found.sort();
        wanted.sort();
        assert_eq!(found, wanted, "{file}");
        for flag in ["--debug", "--place=heap", "--dev", "--headless", "--coverage"] {
            project.fence(&format!("deps --memory --unsafe {file} {flag}")).prints(&release);
        }
    }
}

#[test]
fn a_row_of_a_resource_file_is_a_line_of_the_users() {
    let source = r#"program Herbs {
      property Herb { name: fn(int) -> string = null }
      registry Herbs of Herb from "herbs.lres"
      handler Tick { print(Herbs[0].name(1)) }
    }"#;
    let rows = "yarrow {\n  name: fn(n: int) -> string { return `yarrow {n}` }\n}\n";
    let project = Project::with(&[("main.ludic", source), ("herbs.lres", rows)]);
    project
        .fence("deps --memory")
        .succeeds()
        .stdout_has("falloc text herbs.lres:2 Tick")
        .stdout_has("frame_allocs 1\n");
}

#[test]
fn deps_prints_the_totals_and_lists_each_kind() {
    let project = Project::of(GAME);
    let totals =
        "frame_allocs: 2\nframe_keeps: 1\nbirth_leaks: 1\nresource_drops: 0\nowned_leaks: 0\nframe_growths: 1\n";
    project.fence("deps").succeeds().stdout_has(totals);
    project.fence("deps --allocs").prints(
        "main.ludic:4: falloc: `mint` makes this `Coin` in a frame (Tick>collect>mint)
main.ludic:6: falloc: `collect` grows a list in a frame (Tick>collect)
frame_allocs: 2
",
    );
    project.fence("deps --keeps --births").prints(
        "main.ludic:4: fkeep: this `Coin` may outlive its frame: it is stored at main.ludic:6 (Tick>collect>mint)
main.ludic:8: fbirth: `Boot` makes this text outside a frame, and drops it
frame_keeps: 1
birth_leaks: 1
",
    );
    project.fence("deps --growths").prints(
        "main.ludic:6: fgrow: `collect` adds to `Bag.coins`, and nothing ever takes from it (Tick>collect)
frame_growths: 1
",
    );
    project.fence("deps --owned").prints("resource_drops: 0\nowned_leaks: 0\n");
}

#[test]
fn the_compiler_writes_the_raw_lines_to_ludic_deps() {
    let project = Project::of(GAME);
    for command in ["check", "build --emit-llvm -o game.ll"] {
        project.shell(&format!("rm -f lines.txt; LUDIC_DEPS=lines.txt fence {command}")).succeeds();
        project.fence("deps --memory").stdout_has("fkeep new:Coin").prints(&project.read("lines.txt"));
    }
}

#[test]
fn one_more_template_in_a_handler_fails_the_ratchet() {
    let project = Project::of(GAME);
    project.fence("deps --baseline build/deps.txt").succeeds();
    let baseline = project.read("build/deps.txt");
    project.fence("deps --check build/deps.txt").succeeds().stdout_has("  deps: OK\n").lacks("WORSE");

    project.edit("main.ludic", "    collect(bag)\n", "    collect(bag)\n    print(`{len(bag.coins)} coins`)\n");
    let worse = project.fence("deps --check build/deps.txt").exits(1).lacks("OK").lacks("fkeep");
    let worse = worse.stdout_has("  deps: frame_allocs 3 (baseline 2)  WORSE\n");
    worse
        .stdout_has("main.ludic:11: falloc")
        .lacks("main.ludic:4")
        .lacks("main.ludic:6")
        .stdout_has("  deps: frame_keeps 1 (baseline 1)\n");
    project.shell("fence deps --check build/deps.txt | true").exits(1);

    project.edit("main.ludic", "    collect(bag)\n", "");
    project.fence("deps --check build/deps.txt").succeeds().stdout_has("frame_keeps 0 (baseline 1)\n");
    assert_eq!(project.read("build/deps.txt"), baseline);
}

#[test]
fn a_baseline_of_format_1_is_read() {
    let project = Project::of(GAME);
    project.write("deps.txt", std::fs::read(repository("tests/fixtures/baseline-1.txt")).unwrap());
    project.fence("deps --check deps.txt").prints(
        "  deps: frame_allocs 2 (baseline 2)
  deps: frame_keeps 1 (baseline 1)
  deps: birth_leaks 1 (baseline 1)
  deps: resource_drops 0 (baseline 0)
  deps: owned_leaks 0 (baseline 0)
  deps: OK
",
    );
}

#[test]
fn a_failed_ratchet_lists_the_new_finding_though_the_old_ones_have_moved() {
    let project = Project::of(GAME);
    project.fence("deps --baseline deps.txt").succeeds();
    project.edit(
        "main.ludic",
        "    push(bag.coins, mint())\n",
        "    print(`at {arg_count()}`)\n\tpush(bag.coins,  mint())\r\n",
    );
    let worse =
        project.fence("deps --check deps.txt").exits(1).stdout_has("main.ludic:6: falloc: `collect` makes this text");
    assert_eq!(worse.stdout.matches("falloc").count(), 1, "{worse}");
}

#[test]
fn a_handle_that_is_only_shown_or_boxed_is_dropped() {
    let source = r#"program Art {
      property Picture { @owns(Texture) face: int = 0 }
      @creates(Texture) extern function texture(size: int) -> int = "abs"
      @releases(Texture) extern function drop_texture(id: int) = "srand"
      function note(id: int) { Log.info(`made {id}`) }
      function printed() { let id = texture(1); print(id) }
      function logged() { let id = texture(2); note(id) }
      function boxed() { let picture = new Picture { face: texture(3) } }
      function released() { let id = texture(4); note(id); drop_texture(id) }
      function unboxed() { let picture = new Picture { face: texture(5) }; drop_texture(picture.face) }
      handler Tick { printed(); logged(); boxed(); released(); unboxed() }
    }"#;
    let lines = Project::of(source).fence("deps --unsafe --memory").succeeds().stdout;
    let dropped = lines.lines().filter(|line| line.starts_with("rdrop")).map(|line| line.split(' ').nth(3).unwrap());
    assert_eq!(Vec::from_iter(dropped), ["printed", "logged", "boxed"]);
}

#[test]
fn a_baseline_of_ludics_own_is_read_and_an_unknown_name_is_not_checked() {
    let project = Project::of(GAME);
    project.write("deps.txt", "# ludic deps\ndependencies 0\nmoods 4\nframe_keeps 1\n");
    project.fence("deps --check deps.txt").prints(
        "  deps: dependencies 0 (baseline 0)
  deps: moods not checked (baseline 4)
  deps: frame_keeps 1 (baseline 1)
  deps: OK
",
    );
}

#[test]
fn a_baseline_that_cannot_be_read_gives_status_2_and_no_output_replaces_a_source() {
    let project = Project::with(&[("main.ludic", GAME), ("merged.txt", "<<<<<<< HEAD\n"), ("empty.txt", "")]);
    project.fence("deps --check missing.txt").exits(2).stderr_has("missing.txt");
    project.fence("deps --check merged.txt").exits(2).stderr_has("line 1");
    project.fence("deps --check empty.txt").succeeds().stdout_has("nothing was compared");
    for flags in ["deps --baseline", "deps --sarif", "report --trace", "report -o"] {
        project.fence(&format!("{flags} main.ludic")).exits(2).stderr_has("main.ludic is an input");
    }
    assert_eq!(project.read("main.ludic"), GAME);
}

#[test]
fn strict_mode_refuses_a_keep_and_still_lets_deps_list_it() {
    let project = Project::with(&[("main.ludic", GAME), ("package.ludic", "arena strict\n")]);
    project.fence("check").exits(1).stderr_has("main.ludic:4: error:").stderr_has("stored at main.ludic:6");
    project.fence("deps --keeps").succeeds().stdout_has("main.ludic:4: fkeep");
    project.edit("main.ludic", "mint())", "keep(mint()))");
    project.fence("check").prints("");
}

fn sarif_results(project: &Project) -> Vec<Value> {
    let log: Value = serde_json::from_str(&project.read("out.sarif")).unwrap();
    assert_eq!(log["version"], "2.1.0");
    log["runs"][0]["results"].as_array().unwrap().clone()
}

#[test]
fn sarif_has_each_finding_with_its_chain_as_a_code_flow() {
    let project = Project::with(&[("né #1.ludic", GAME)]);
    for command in ["deps", "check"] {
        project.shell(&format!("rm -f out.sarif; fence {command} 'né #1.ludic' --sarif out.sarif")).succeeds();
        let results = sarif_results(&project);
        let rules = Value::from_iter(results.iter().map(|result| result["ruleId"].clone()));
        assert_eq!(rules, json!(["falloc", "falloc", "fkeep", "fbirth", "fgrow"]));
        assert_eq!((&results[2]["level"], &results[4]["level"]), (&json!("note"), &json!("warning")));
        assert_eq!(results[2]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "n%C3%A9%20%231.ludic");
        let steps = results[2]["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
        let lines = steps.iter().map(|step| step["location"]["physicalLocation"]["region"]["startLine"].clone());
        assert_eq!(Value::from_iter(lines), json!([10, 6, 4, 6]));
    }
}

#[test]
fn sarif_has_the_errors_of_a_program_that_does_not_compile() {
    let project = Project::of(&GAME.replace("mint())", "mend())"));
    for command in ["deps", "check"] {
        project.shell(&format!("rm -f out.sarif; fence {command} --sarif out.sarif")).exits(1);
        let [error] = &sarif_results(&project)[..] else { panic!("wanted one result") };
        assert_eq!((&error["ruleId"], &error["level"]), (&json!("compile"), &json!("error")));
        assert_eq!(error["locations"][0]["physicalLocation"]["region"], json!({ "startLine": 6, "startColumn": 21 }));
    }
}
