//! `Json` as programs see it, held to serde_json.

use crate::common;

use common::Project;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

/// Prints each file again as one line, or `none`.
const ECHO: &str = "program P {
  entry {
    for i in 1 .. arg_count() {
      let tree = Json.read_file(arg(i))
      if tree == null { print(\"none\") } else { print(Json.encode(tree)) }
    }
  }
}";

fn json() -> impl Strategy<Value = Value> {
    let text = || prop::collection::vec(any::<char>(), 0..8).prop_map(String::from_iter);
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (any::<i64>(), 0..64).prop_map(|(number, shift)| Value::from(number >> shift)),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        (-70_000.0..70_000.0).prop_map(|number: f64| Value::from(number)),
        (-9999..9999).prop_map(|hundredths| Value::from(f64::from(hundredths) / 100.0)),
        text().prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 64, 24, move |child| {
        let object = prop::collection::vec((text(), child.clone()), 0..24).prop_map(Value::from_iter);
        prop_oneof![prop::collection::vec(child, 0..8).prop_map(Value::from), object]
    })
}

/// As Python writes it.
fn in_ascii(text: &str) -> String {
    let escaped = |unit: u16| if unit < 128 { char::from(unit as u8).into() } else { format!("\\u{unit:04X}") };
    text.encode_utf16().map(escaped).collect()
}

/// Equal text, which is stricter than equal values, since serde_json does not read every float exactly.
#[test]
fn random_documents_come_back_as_serde_json_writes_them() {
    let (project, mut runner) = (Project::of(ECHO), TestRunner::deterministic());
    let documents: Vec<Value> = (0..600).map(|_| json().new_tree(&mut runner).unwrap().current()).collect();
    for (n, document) in documents.iter().enumerate() {
        let text = match n % 3 {
            0 => document.to_string(),
            1 => format!("\u{FEFF}{document:#}\n").replace('\n', "\r\n"),
            _ => in_ascii(&document.to_string()),
        };
        project.write(format!("{n:03}.json"), text);
    }
    project.fence("build main.ludic --headless -o echo").succeeds();
    for stress in ["", "FENCE_GC_STRESS=1"] {
        let echoed = project.shell(&format!("{stress} ./echo *.json")).succeeds().lacks("warning");
        assert_eq!(echoed.stdout.lines().count(), documents.len());
        echoed.stdout.lines().zip(&documents).for_each(|(line, document)| assert_eq!(line, document.to_string()));
    }
}

#[test]
fn a_file_that_is_not_json_gets_one_warning_with_its_place_and_cause() {
    let cases: [(&[u8], &str); 16] = [
        (b"", "line 1, column 1: the text ends too soon"),
        (b"{\r\n  \"a\": 1\r\n  \"b\": 2\r\n}", "line 3, column 3: expected `,` or `}`"),
        ("\u{FEFF}[\"é\" 2]".as_bytes(), "line 1, column 6: expected `,` or `]`"),
        (b"[1,\n]", "line 2, column 1: a comma cannot come last"),
        (b"[1}", "line 1, column 3: expected `,` or `]`"),
        (b"{a: 1}", "line 1, column 2: expected a key in double quotes"),
        (b"{\"a\" 1}", "line 1, column 6: expected `:`"),
        (b"// save\n{}", "line 1, column 1: JSON has no comments"),
        (b"{} {}", "line 1, column 4: there is more text after the value"),
        (b"[01]", "line 1, column 2: a number cannot start with a needless 0"),
        (b"[1.]", "line 1, column 4: expected a digit"),
        (b"[\"ab", "line 1, column 2: this string is never closed"),
        (br#""C:\games""#, "line 1, column 4: unknown escape"),
        (b"\"a\tb\"", "line 1, column 3: a line break or other control character"),
        (b"\"caf\xE9\"", "line 1, column 5: this is not UTF-8"),
        (b"\xFF\xFE{\0}\0", "line 1, column 1: this is UTF-16"),
    ];
    let project = Project::of(ECHO);
    project.fence("build main.ludic --headless --debug -o echo").succeeds();
    for (text, message) in cases {
        project.write("bad", text);
        let said = project.shell("./echo bad").prints("none\n");
        assert_eq!(said.stderr.lines().count(), 1, "{said}");
        said.stderr_has(&format!("main.ludic:4: warning: \"bad\" is not JSON: {message}"));
    }
}

#[test]
fn any_depth_is_read_and_written() {
    let project = Project::of(ECHO);
    let deep = format!("{}1{}\n", "[{\"a\":".repeat(300_000), "}]".repeat(300_000));
    project.write("deep", &deep);
    project.fence("build main.ludic --headless -o echo").succeeds();
    assert!(project.shell("./echo deep").succeeds().stdout == deep);
}

#[test]
fn a_tree_that_the_first_release_saved_opens_whole() {
    let project = Project::copy_of("tests/programs/json");
    let loaded = project.shell("cp tree_version_1.sav ludic.sav && fence run tree.ludic --headless --debug");
    loaded.prints("1\n22 70 [1,2.5,\"x\",true,null]\n");
}

/// The runtime makes a parsed tree, so each part of it must be where the program's use of that part needs it.
#[test]
fn each_part_of_a_parsed_tree_lasts_as_long_as_it_is_held() {
    let project = Project::of(
        r#"program P {
          state S { text: string, key: string, node: Val, whole: Val }
          function source(n: int) -> string {
            return `\{"name{n}":"hero \\"{n}\\"","bag":[1,2.5,123456789012345678901,\{"a":"{Text.repeat("x", 40)}"\}]\}`
          }
          entry (s: mut S) {
            for n in 0 .. 3 {
              Mem.frame()
              s.text = Value.as_str(Value.at(Json.parse(source(n)), 0))
              s.key = Value.key_at(Json.parse(source(n)), 0)
              s.node = Value.get(Json.parse(source(n)), "bag")
              s.whole = Json.parse(source(n))
              let passing = Json.parse(source(n))
              for i in 0 .. 20 { Value.put(passing, `k{i}`, Value.int(i)); Value.add(s.node, Value.null()) }
              Mem.collect()
              assert(Value.count(passing) == 22 and Value.as_int(Value.get(passing, "k19")) == 19, "it grows")
            }
            Mem.frame()
            Json.parse(source(7))
            Mem.collect()
            print(`{s.text} {s.key} {Value.count(s.node)} {Json.encode(Value.at(s.node, 2))}`)
            print(Json.encode(s.whole) == source(2))
          }
        }"#,
    );
    for flags in ["", "--place=heap --debug"] {
        project.fence(&format!("build main.ludic --headless --fence=off {flags} -o parts")).succeeds();
        for setting in ["", "FENCE_GC_STRESS=1", "R3D_ARENA_MB=0"] {
            project.shell(&format!("{setting} ./parts")).prints("hero \"2\" name2 24 123456789012345678901\n1\n");
        }
    }
}
