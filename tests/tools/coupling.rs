//! What `fence deps` says of modules and states.

use crate::common;

use common::Project;
use common::listing::project;

fn town() -> Project {
    project(
        "program Town {
          import \"bank\"; import \"shop\"; import \"hud\"; import \"menu\"; import \"units\"; import \"kit\"
          let STEPS: []fn() = [fn pay, fn restock]
          function step_all() { for i in 0 .. len(STEPS) { STEPS[i]() } }
          action Close { }
          reducer Stock on Close(s: mut Stock, v: Vault, a: Close) { }
          entry (v: Vault) { step_all(); dispatch Close { } }
        }
        --- bank/index.ludic
        module bank
        export state Vault { gold: int = COIN }
        export property Note { sum: int }
        export var rate: int = 0
        export var last: Note = new Note
        export function pay(v: mut Vault) { rate = price() }
        --- shop/index.ludic
        module shop
        export state Stock { n: int }
        state Till { n: int }
        export function price() -> int { rate = 1; rate += 1; last.sum = 2; return COIN + kit_size() }
        export function restock(s: Stock, t: Till, v: Vault) {
          let note = last
          note.sum = 3
        }
        --- hud/index.ludic
        module hud in layer app uses units
        export function show() { choose() }
        --- menu/index.ludic
        module menu in layer app
        export function choose() { show() }
        --- units/index.ludic
        module units uses
        export const COIN: int = 5
        --- ludic_modules/kit/index.ludic
        module kit
        export function kit_size() -> int { return 1 }",
    )
}

#[test]
fn the_totals_and_what_they_are_due_to() {
    town()
        .fence("deps --globals")
        .succeeds()
        .stdout_has(
            "modules: 5\ndependencies: 4\nlargest_cycle: 2\ncross_writes: 3\nglobals_written_from_outside: 2\n\
         widest_function: 3\nwidest_reach: 3\nwidest_write_reach: 1\nenglish_left: 0\n\
         widest_function is restock at shop/index.ludic:5, which takes 3 states\n\
         widest_reach is step_all at main.ludic:4, which comes to 3 states; its parameters leave out 3\n",
        )
        .stdout_has("largest_cycle is bank, shop\nlayer app holds hud, menu\n")
        .stdout_has("with the edges inside layers, largest_cycle would be 2: bank, shop\n");
}

#[test]
fn the_graph_and_the_lists() {
    let town = town();
    town.fence("deps --globals --graph")
        .succeeds()
        .stdout_has("hud in layer app uses units\n  -> menu (1)\nkit (package)\n");
    let dot = town
        .fence("deps --globals --dot")
        .succeeds()
        .stdout_has("digraph modules {\n  \"bank\" [style=filled];\n  \"hud\";");
    dot.stdout_has("  \"shop\" -> \"kit\" [label=1];\n");
    town.fence("deps --globals --uses units").prints("bank uses units (1): COIN\nshop uses units (1): COIN\n");
    town.fence("deps --globals --uses nobody").exits(1).stderr_has("no module `nobody`");
    town.fence("deps --globals --writes").prints(
        "shop/index.ludic:4: writes bank.rate\nshop/index.ludic:4: writes bank.rate\nshop/index.ludic:4: writes bank.last\n\
         shop/index.ludic:7: warning: writes bank.last through the local `note`\n",
    );
    town.fence("deps --globals --widest 2").prints(
        "shop/index.ludic:5: restock takes 3 states, comes to 3 and can change 0\n\
         main.ludic:6: reducer Stock on Close takes 2 states, comes to 2 and can change 1\n",
    );
    town.fence("deps --globals --wreach 1").prints("main.ludic:7: entry takes 1 state, comes to 3 and can change 1\n");
    town.edit("units/index.ludic", "= 5", "= 5\nfunction leak() { show() }");
    town.shell("LUDIC_VIS_REPORT=1 fence deps --globals --graph").succeeds().stdout_has("units uses\n  -> hud! (1)\n");
}

#[test]
fn the_ratchet_holds_every_total_but_the_count_of_modules() {
    let town = town();
    town.fence("deps --globals --baseline deps.txt").succeeds();
    town.write("deps.txt", town.read("deps.txt") + "modules 1\n");
    town.fence("deps --globals --check deps.txt")
        .succeeds()
        .stdout_has("  deps: modules 5 (baseline 1)\n")
        .lacks("not checked");
    town.edit(
        "menu/index.ludic",
        "module menu in layer app",
        "module menu in layer app uses bank\nfunction cheat() { rate = 9 }",
    );
    let worse = town
        .fence("deps --globals --check deps.txt")
        .exits(1)
        .stdout_has("  deps: cross_writes 4 (baseline 3)  WORSE\n");
    worse
        .stdout_has("  deps: dependencies 5 (baseline 4)  WORSE\n")
        .stdout_has("  deps: largest_cycle 2 (baseline 2)\n");
}

#[test]
fn english_that_is_left_is_counted_and_still_fails_a_build() {
    let shop = project(
        r#"program P {
          property Ware { @Text name: string }
          registry Wares of Ware
          def Wares rope { name: "Rope" }
          def Wares lamp { name: "Lamp" }
          entry { }
        }
        --- package.ludic
        lang "po" en
        --- po/en.po"#,
    );
    shop.fence("deps").succeeds().stdout_has("english_left: 2\n");
    shop.fence("build --debug").exits(1).stderr_has("main.ludic:4: error: English left");
}
