//! Binary modules, and the programs that link them.

use crate::common;

use common::listing::project;
use common::{EVERY_BUILD, Project};

const PACKAGE: &str = "ludic_modules/example.org/mana";

/// A game that requires a prebuilt package, which is built in place.
fn game(flags: &str) -> Project {
    let game = Project::copy_of("tests/programs/binary_module");
    game.shell(&format!("cd {PACKAGE} && fence build-lib mana.ludic {flags} && rm mana.ludic")).succeeds();
    game
}

const PLAYED: &str = "mana 0 is ready\nhost starts\nsystem starts\n\
    mana 1 for ada, hp 9\nmana 2 for ada1, hp 8\nmana 3 for ada2, hp 7\nlog ada1 ada2 ada3\n";

#[test]
fn a_modules_systems_and_functions_run_on_its_hosts_world_and_heap() {
    for (flags, builds) in [("", &EVERY_BUILD[..]), ("--debug", &EVERY_BUILD[2..])] {
        let game = game(flags);
        builds.iter().for_each(|build| _ = game.shell(&format!("echo ....... | {build} --unsafe")).prints(PLAYED));
    }
}

#[test]
fn link_flags_names_the_libraries() {
    let game = game("--debug");
    game.fence("link-flags").succeeds().stdout_has(&format!("--link={PACKAGE}/lib/")).stdout_has("/libmana.so\n");
    let by_hand = "fence build --emit-llvm --headless --debug --unsafe -o game.ll && fence link game.ll $(fence link-flags) -o game";
    game.shell(&format!("{by_hand} && echo ....... | ./game")).prints(PLAYED);
}

#[test]
fn what_a_module_cannot_have_is_refused() {
    let refused = [
        ("entry { }", "has no `entry`"),
        ("handler Tick { }", "no frame loop"),
        ("property Spot { x: int }; model Moth { Spot }", "no world of its own"),
        ("function f() { World.spawn(1) }", "no world of its own"),
        ("function f(e: int) { despawn e }", "no world of its own"),
        ("function f() { Mem.frame() }", "only its host can end a frame"),
        ("function f() { load() }", "only its host can"),
        ("@System(Lunch) function f() { }", "takes one phase"),
        ("@System(Update) function f(n: int) { }", "can take only states"),
        ("@System(Update) const N: int = 1", "only on a function"),
    ];
    for (declaration, message) in refused {
        project(&format!("program M {{ {declaration} }}")).fence("check --emit-module").exits(1).stderr_has(message);
    }
    project("program P { @System(Update) function f() { } }").fence("check").exits(1).stderr_has("`--emit-module`");
    project("program M { }").fence("run --emit-module").exits(2).stderr_has("cannot be run");
}
