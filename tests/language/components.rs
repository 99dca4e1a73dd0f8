//! `component` and `view`, against a stand-in for the template engine.

use crate::common;

use common::listing::{diagnoses, runs};
use common::{EVERY_BUILD, Project, repository};

const PROGRAM: &str = "tests/programs/components";

#[test]
fn components_and_views_answer_their_engine_in_every_build() {
    let project = Project::copy_of(PROGRAM);
    for build in EVERY_BUILD {
        project.shell(build).succeeds().stdout_has("== 4 passed, 0 failed ==");
    }
}

#[test]
fn a_changed_template_or_imported_sheet_is_rebuilt_and_line_ends_change_nothing() {
    let project = Project::copy_of(PROGRAM);
    project.write("hud/Counter.lss", format!("\u{feff}{}", project.read("hud/Counter.lss").replace('\n', "\r\n")));
    project.fence("run --debug").succeeds();
    project.edit("look/base.lss", "4px", "5px");
    project.fence("run --debug").exits(1).stdout_has("gap: 5px");
    project.write("look/more.lss", "p { gap: 6px }");
    project.write("look/base.lss", "/* a\n@import 'gone.lss'; */ @import url('more.lss'); b { w: calc(1 / 2) }");
    project.fence("run --debug").exits(1).stdout_has("*/ p { gap: 6px }b { w: calc(1 / 2) }");
    project.write("look/base.lss", "\n@import \"gone.lss\";");
    project.fence("check").exits(1).stderr_has("look/base.lss:2: error: cannot find the `@import` look/gone.lss");
    project.write("look/base.lss", b"\xFF\xFEd\0");
    project.fence("check").exits(1).stderr_has("look/base.lss").stderr_has("UTF-16");
}

#[test]
fn an_engine_that_passes_no_node_to_refill_is_served_too() {
    runs(
        r#"program P {
          property UiClass { make: fn() -> pointer, props: fn(pointer, Val), model: fn(pointer) -> Val, call: fn(pointer, string, Val) -> Val }
          state Engine { last: UiClass = null }
          function ui_register(e: mut Engine, class: UiClass) { e.last = class }
          component Dial { state at: float = 0.5; prop hint: Key = k"dial.hint"; prop wide: bool; on turn(by: float) { at += by } }
          entry (e: Engine) {
            let dial = e.last.make()
            e.last.call(dial, "turn", Json.parse("[2]"))
            e.last.props(dial, Json.parse("{\"wide\": \"\"}"))
            print(Json.encode(e.last.model(dial)))
          }
        }
        --- Dial.xml
        <p/>"#,
        r#"{"at":2.5,"hint":"\u0001dial.hint","wide":true}"#,
    );
}

#[test]
fn each_mistake_is_refused_at_its_line() {
    let engine = std::fs::read_to_string(repository(PROGRAM).join("ludic_modules/ludic.ui/index.ludic")).unwrap();
    diagnoses(&format!(
        r#"program P {{
          import "ui.ludic"
          import "other/Card.ludic"
          state Look {{ big: int = 1 }}
          property Item {{ n: int }}
          component Bare {{ }} #~ has no template: there is no Bare.xml
          component Card (look: Look) {{ #~ declared twice, in other/Card.ludic and in main.ludic
          }}
          component Panel (look: Look) {{
            prop items: []int #~ a prop or a state is an `int`
            state item: Item #~ a prop or a state is an `int`
            state count: int = "many" #~ string
            prop count: int #~ declared twice
            first = second + 1
            second = first #~ needs its own value
            on grow() {{ look.big += 1 }} #~ read-only
            on take(item: Item) {{ }} #~ a template can pass an event only
            third = 3; on fix() {{ third = 2 }} #~ cannot be assigned to
          }}
          view Yard (item: Item) {{ #~ must be a state
          }}
          entry {{ }}
        }}
        --- Panel.xml
        --- other/Card.xml
        --- other/Card.ludic
        component Card {{ }}
        --- ui.ludic
        {engine}"#
    ));
    diagnoses(
        "program P {
          component Lone { } #~ needs the package ludic.ui
          view Yard { state n: int } #~ a view has no `prop` or `state`
          component Tagged { @Range(0, 1) prop n: int } #~ takes no attribute
        }
        --- Lone.xml",
    );
}
