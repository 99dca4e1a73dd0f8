//! What gdb and profilers see of a Ludic program.

use crate::common;

use common::{Outcome, Project, have};

const MAIN: &str = r#"program Duel {
  import "rules.ludic"
  entry {
    let hero = new Fighter { name: "Ada", health: 30 }
    print(strike(hero, 4))
  }
}
"#;
const RULES: &str = "property Fighter { name: string = \"\", health: int = 0, speed: double = 1.5 }

function strike(target: Fighter, power: int) -> int {
  let damage = power * 3
  target.health -= damage
  let rolls = [damage, 7]
  return target.health + rolls[1]
}
";

fn duel() -> Project {
    Project::with(&[("main.ludic", MAIN), ("rules.ludic", RULES)])
}

#[test]
fn gdb_breaks_on_a_line_steps_and_reads_locals_and_fields() {
    if !have("gdb") {
        return;
    }
    let project = duel();
    project.fence("build main.ludic --debug -o duel").succeeds();
    let script = "break rules.ludic:5\nrun\nbacktrace\nprint damage\nprint target.health\nnext\nprint *target
next\nprint rolls.len\nprint rolls.data[1]\nup\nprint hero.name\ncontinue\n";
    project.write("script", script);
    let wanted = [
        "Breakpoint 1, strike (target=",
        "power=4) at rules.ludic:5",
        " in entry () at main.ludic:5",
        "$1 = 12\n",
        "$2 = 30\n",
        "6\t  let rolls = [damage, 7]\n",
        "\"Ada\", health = 18, speed = 1.5}\n",
        "$4 = 2\n",
        "$5 = 7\n",
        "\"Ada\"\n25\n",
    ];
    wanted.into_iter().fold(project.shell("gdb -nx -batch -x script ./duel").succeeds(), Outcome::stdout_has);
}

#[test]
fn an_optimised_build_keeps_the_names_of_functions_and_handlers() {
    let project = Project::of(
        "program Deep {
  function ackermann(m: int, n: int) -> int {
    if m == 0 { return n + 1 }
    if n == 0 { return ackermann(m - 1, 1) }
    return ackermann(m - 1, ackermann(m, n - 1))
  }
  handler Climb { print(ackermann(arg_count(), 2)) }
}
",
    );
    project
        .shell("fence build main.ludic --headless -o deep && nm deep")
        .succeeds()
        .stdout_has("ackermann")
        .stdout_has("Climb");
}

const DOORS: &str = "program Doors {
  property Spot { x: fixed = 1.5, seen: bool = true }
  model Door { Spot }
  state House { visits: int = 3 }
  let widths: []int = [4, 5]
  function count(open: []bool, speed: fixed) -> int {
    var n = 0
    for i in 0 .. len(open) { n += int(open[i]) }
    return n
  }
  entry (house: mut House) {
    for i in 0 .. 1500 { spawn Door { Spot { x: fixed(i) / 4 } } }
    house.visits += count([true, true, false, true], 1.5)
    if arg_count() > 1 { panic(\"locked\") }
    print(widths[house.visits])
  }
}
";

#[test]
fn gdb_shows_the_programs_data_from_any_folder_and_breaks_on_every_stop() {
    if !have("gdb") {
        return;
    }
    let project = Project::of(DOORS);
    project.fence("build main.ludic --debug -o doors").succeeds();
    let script = "break main.ludic:9\nbreak fence_stop\nrun\nprint *open.data@open.len\nprint speed\nfinish\nprint House
print *widths.data@widths.len\nprint *Spot(1201)\nprint Spot(1500)\ncontinue\nbacktrace\ndelete 1\nrun now\nbacktrace\n";
    project.write("elsewhere/script", script);
    let wanted = [
        "9\t    return n\n",
        "$1 = {true, true, false, true}\n$2 = 1.5\n",
        "Value returned is $3 = 3\n$4 = {visits = 3}\n$5 = {4, 5}\n$6 = {x = 300.25, seen = true}\n$7 = (struct Spot *) 0x0\n",
        " in entry () at main.ludic:15\n",
        " in entry () at main.ludic:14\n",
    ];
    wanted
        .into_iter()
        .fold(project.shell("cd elsewhere; gdb -nx -batch -x script ../doors").succeeds(), Outcome::stdout_has);

    project.fence("build main.ludic --debug --release -o doors").succeeds();
    let optimised =
        project.shell("gdb -nx -batch -ex 'break fence_stop' -ex run -ex backtrace -ex 'print House' ./doors");
    optimised.stdout_has("entry () at main.ludic:15\n").stdout_has("{visits = 6}");
    // Nothing is left of the checks as functions.
    project.shell("nm doors").succeeds().lacks("fence.element");
}
