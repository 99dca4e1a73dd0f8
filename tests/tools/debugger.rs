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
fn an_optimised_build_keeps_the_names_of_functions() {
    let project = Project::of(
        "program Deep {
  function ackermann(m: int, n: int) -> int {
    if m == 0 { return n + 1 }
    if n == 0 { return ackermann(m - 1, 1) }
    return ackermann(m - 1, ackermann(m, n - 1))
  }
  entry { print(ackermann(arg_count(), 2)) }
}
",
    );
    project.shell("fence build main.ludic -o deep && nm deep").succeeds().stdout_has("ackermann");
}
