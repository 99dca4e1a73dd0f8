//! `fence schema`, and `Build`, which tells a program of its schema and its manifest.

use crate::common;

use common::Project;
use common::listing::project;
use serde_json::json;

const CAMP: &str = r#"program Camp {
  import "kit"
  def Tools saw { weight: 2.5, use: fn chop }
  state Bag { count: int = 0 }
  action Pack { n: int }
  reducer Bag on Pack(b: mut Bag, a: Pack) { b.count += a.n }
  event cancellable Rang { bell: int }
  @On(Rang) handler Heard { }
  property Spot { x: int = 0 }
  model Moth { Spot }
  prefab Pale: Moth { Spot { x: 1 + 2 } }
  bind Clock { now: fn noon }
  function noon(b: Bag) -> int { return 12 }
  scene Dusk start lasts 3 then Dusk { layer Air {
    @Queries(these: [Spot { x > 0 }], on: Moth) handler Fly phase Render { dispatch Pack { n: 1 }; emit Rang(bell: 1) }
  } }
  entry { print(Build.schema_hash()); print(`{Build.app_name()}|{Build.app_id()}|{Build.app_version()}`) }
}
--- kit/index.ludic
module kit in layer base uses
# A thing to carry.
# It may be heavy.
export property Tool {
  key: string = ""
  @Range(-1, 20.5) @Unit("kg") weight: float = 1.0 # when dry
  # Who sells it.
  @Ref(Vendors)
  seller: int
  use: fn(int, []string) = null
}
export const LIMIT: int = 1 << 3 # of tools
@AppendOnly export open registry Tools of Tool as TL from "tools.lres"
export port Clock { now: fn() -> int }
export function chop(times: int, what: []string) { }
--- kit/tools.lres
axe { weight: 3 }
--- package.ludic
package "example.org/camp"
version "2.0.0"
app id "org.example.camp""#;

#[test]
fn the_schema_describes_what_was_written() {
    let schema = project(CAMP).fence("schema").succeeds().json();
    let at = |path: &str| schema.pointer(path).unwrap_or_else(|| panic!("no {path} in {schema}")).clone();
    let expected = [
        ("/schema_version", json!(1)),
        ("/records/4/doc", json!("A thing to carry.\nIt may be heavy.")),
        (
            "/records/4/fields/1",
            json!({"name": "weight", "type": "float", "default": "1.0", "doc": "when dry", "file": "kit/index.ludic", "line": 6,
                "col": 32, "attributes": [{"name": "Range", "args": [-1, 20.5]}, {"name": "Unit", "args": ["kg"]}]}),
        ),
        ("/records/4/fields/2/doc", json!("Who sells it.")),
        ("/records/4/fields/2/attributes/0/unresolved", json!(true)),
        ("/records/4/fields/3/type", at("/functions/0/fn_type")),
        ("/functions/1/states", json!([["b", "Bag"]])),
        ("/functions/1/fn_type", json!("fn()->int")),
        ("/consts/0/value", json!("1 << 3")),
        ("/registries/0/entries/1/constant", json!("TL_SAW")),
        ("/registries/0/entries/0/fields/0/file", json!("kit/tools.lres")),
        ("/registries/0/contributors/1", json!({"file": "main.ludic", "module": "", "keys": ["saw"]})),
        ("/code/modules/0/uses", json!([])),
        ("/code/modules/0/files", json!(["kit/index.ludic", "kit/tools.lres"])),
        ("/code/reducers/0/action", json!("Pack")),
        ("/code/dispatch/0/at", json!("main.ludic:15:76")),
        ("/code/events/0/emits", json!(["main.ludic:15:100"])),
        ("/code/events/0/listeners/0/handler", json!("Heard")),
        ("/code/ports/0/members/0", json!({"name": "now", "type": "fn()->int", "default": null, "required": true})),
        ("/code/binds/0/fn", json!("noon")),
        ("/code/handlers/0/queries", json!({"these": [{"property": "Spot", "filter": "x > 0"}], "on": "Moth"})),
        ("/code/handlers/1/target", json!("Rang")),
        ("/code/prefabs/0/components/0/fields/0/value", json!("1 + 2")),
        ("/code/scenes/0/then", json!("Dusk")),
        ("/code/fn_refs/0/slot", json!("Tools.use")),
        ("/code/fn_refs/0/entry", json!("saw")),
        ("/code/fn_refs/1/slot_kind", json!("port")),
    ];
    for (path, value) in expected {
        assert_eq!(at(path), value, "{path}");
    }
    assert_eq!(at("/consts").as_array().unwrap().len(), 1, "a registry's constants are not written by anyone");
}

#[test]
fn the_hash_is_of_the_schemas_bytes_whatever_the_line_ends() {
    let project = project(CAMP);
    project.fence("main.ludic --emit-schema out.json").succeeds();
    assert!(!project.path("build").exists());
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01B3);
    let hash = project.bytes("out.json").iter().fold(0xCBF2_9CE4_8422_2325, step) as i64;
    project.write("kit/index.ludic", format!("\u{feff}{}", project.read("kit/index.ludic").replace('\n', "\r\n")));
    project.fence("run --debug --headless").prints(&format!("{hash}\nexample.org/camp|org.example.camp|2.0.0\n"));
    project.write("package.ludic", "app name \"Base camp\"\napp version \"3\"");
    project.fence("run --release --headless").prints("0\nBase camp||3\n");
    project.fence("schema -o main.ludic").exits(2).stderr_has("is an input");
    project.edit("main.ludic", "return 12", "return \"\"");
    project.fence("schema").exits(1).lacks("schema_version");
}

#[test]
fn a_component_is_listed_with_its_members() {
    let project = Project::copy_of("tests/programs/components");
    project.edit("main.ludic", "  function ask", "  function ui_native(tag: string, draw: fn()) { ui_native(\"minimap\", fn draw) }\n  function draw() { }\n  function ask");
    let schema = project.fence("schema").succeeds().json();
    let counter = &schema["components"][0];
    assert_eq!(counter["derived"], json!([{"name": "total", "type": "int"}, {"name": "doubled", "type": "int"}]));
    assert_eq!(counter["events"][1], json!({"name": "set", "params": [["to", "int"]]}));
    assert_eq!((&counter["states_read"], &counter["natives"]), (&json!(["Score", "Look"]), &json!(["minimap"])));
    assert_eq!((&counter["props"][1]["default"], &schema["natives"][0]["handler"]), (&json!("1"), &json!("draw")));
}
