//! `fence explain` and `fence dump`.

use crate::common;

use common::Project;
use serde_json::{Value, json};

const GAME: &str = r#"program Inn {
  import "rooms.ludic"
  handler Tick(inn: mut Inn) {
    print(guest(1).name)
    admit(inn, guest(Time.frame()))
  }
}
"#;

const ROOMS: &str = "property Guest { name: string = \"\" }
state Inn { last: Guest = null }
function guest(n: int) -> Guest {
  let name = `guest {n}`
  return new Guest { name: name }
}
function admit(inn: mut Inn, one: Guest) {
  inn.last = one
}
";

fn inn() -> Project {
    Project::with(&[("main.ludic", GAME), ("rooms.ludic", ROOMS)])
}

fn placements(rows: &Value) -> Value {
    Value::from_iter(rows.as_array().unwrap().iter().map(|row| json!([row["line"], row["kind"], row["placement"]])))
}

#[test]
fn a_line_is_explained_in_each_placement_with_excerpts() {
    inn().fence("explain rooms.ludic:4").prints(
        "rooms.ludic:4:14: text in `guest`: frame, local
      4 | let name = `guest {n}`
      5 | return new Guest { name: name }
        = it is stored in `Guest.name`
        = that `Guest` is returned from `guest`
      --> main.ludic:4
      4 | print(guest(1).name)
        = `Tick` gets it from `guest`
        = it has no fixed size, and does not outlive the frame

rooms.ludic:4:14: text in `guest`: heap, kept in `Inn`
      4 | let name = `guest {n}`
      5 | return new Guest { name: name }
        = it is stored in `Guest.name`
        = that `Guest` is returned from `guest`
      --> main.ludic:5
      5 | admit(inn, guest(Time.frame()))
        = `Tick` gets it from `guest`
        = that `Guest` is handed to `admit`
      --> rooms.ludic:8
      8 | inn.last = one
        = that `Guest` is stored in `Inn.last`, a field of a state

0 static, 0 stack, 1 frame, 1 heap
",
    );
}

#[test]
fn json_has_a_row_for_each_site_and_placement() {
    let project = inn();
    let rows = project.fence("explain --json").succeeds().json();
    let wanted =
        json!([[4, "text", "frame"], [4, "text", "heap"], [5, "new:Guest", "stack"], [5, "new:Guest", "heap"]]);
    assert_eq!(placements(&rows), wanted);
    let kept = json!({
        "file": "rooms.ludic", "line": 5, "col": 10, "function": "guest", "kind": "new:Guest",
        "placement": "heap", "keep": "kept", "owner": "Inn",
        "why": [
            { "file": "rooms.ludic", "line": 5, "what": "it is returned from `guest`" },
            { "file": "main.ludic", "line": 5, "what": "`Tick` gets it from `guest`" },
            { "file": "main.ludic", "line": 5, "what": "it is handed to `admit`" },
            { "file": "rooms.ludic", "line": 8, "what": "it is stored in `Inn.last`, a field of a state" },
        ],
    });
    assert_eq!(rows[3], kept);
    let forced = project.fence("explain --json --place=heap").succeeds().json();
    assert_eq!(placements(&forced), json!([[4, "text", "heap"], [5, "new:Guest", "heap"]]));
}

#[test]
fn a_long_chain_of_calls_is_cut_short_and_keeps_its_end() {
    let relays = (0..40).map(|n| format!("function f{n}() -> Guest {{ return f{}() }}\n", n + 1));
    let project = inn();
    project.write(
        "rooms.ludic",
        format!("{ROOMS}function f40() -> Guest {{ return new Guest }}\n{}", String::from_iter(relays)),
    );
    project.edit("main.ludic", "guest(Time.frame())", "f0()");
    let explained =
        project.fence("explain rooms.ludic:10").succeeds().stdout_has("`f32` gets it from `f33`").lacks("f31");
    explained.stdout_has("through 32 more calls").stdout_has("`Tick` gets it from `f0`").stdout_has("`Inn.last`");
}

#[test]
fn a_target_narrows_what_is_explained() {
    let project = inn();
    let whole = project.fence("explain").succeeds().stdout_has("0 static, 1 stack, 1 frame, 2 heap\n").stdout;
    for target in ["main.ludic", "rooms.ludic", "./rooms.ludic"] {
        project.fence(&format!("explain {target}")).prints(&whole);
    }
    project.fence("explain :4").prints("nothing is allocated on line 4\n");
    project.fence("explain missing.ludic:4").exits(1).stderr_has("missing.ludic");
}

#[test]
fn dump_shows_an_artifact_whole_by_section_or_by_function() {
    let project = inn();
    project.shell("fence-parse main.ludic | fence-escape | fence-frame -o inn.framed").succeeds();
    let whole = project.fence("dump inn.framed").succeeds();
    whole.stdout_has("== ast ==").stdout_has("== placements ==").stdout_has("fkeep new:Guest rooms.ludic:5");
    project.fence("dump inn.framed --section frames").succeeds().stdout_has("Tick: a frame root").lacks("== ast ==");
    project.fence("dump inn.framed --function admit").succeeds().stdout_has("SetField Inn.last").lacks("New Guest");
    project.fence("dump inn.framed --function nobody").exits(1).stderr_has("no function `nobody`");

    let dump = project.shell("fence dump --json < inn.framed").succeeds().json();
    let row = |table: &str, id: &Value| &dump["ast"][table][id.as_u64().unwrap() as usize];
    assert_eq!(row("names", &row("funcs", &dump["frames"]["findings"][0]["func"])["name"]), "guest");
    let one = project.fence("dump inn.framed --json --function guest").succeeds().json();
    assert_eq!(one["functions"][0]["frames"]["sites"].as_array().unwrap().len(), 4);
    project.shell("fence-emit inn.framed --units | fence dump --section units").succeeds().stdout_has("define ");
}

#[test]
fn dump_verifies_each_section_and_says_what_is_wrong() {
    let project = inn();
    project.shell("fence-parse main.ludic | fence-escape -o inn.placed").succeeds();
    let verdict = "ast: keeps the contract of fence-parse\nplacements: keeps the contract of fence-escape\nfacts: keeps the contract of fence-escape\n";
    project.fence("dump inn.placed --verify").prints(verdict);
    project.fence("dump inn.placed --section frames").exits(1).stderr_has("has not been through fence-frame");
    project.shell("head -c 200 inn.placed | fence dump --verify").exits(1).stderr_has("cut short");
    project.fence("dump main.ludic").exits(1).stderr_has("main.ludic").stderr_has("not a Fence artifact");
}
