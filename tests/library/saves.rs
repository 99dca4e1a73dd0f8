//! Saved games: what comes back, and what is refused.

use crate::common;

use common::{Outcome, Project, repository, run};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Magic, version, length and checksum.
const HEADER_BYTES: usize = 28;

/// Takes every kind of step that `world.ludic` has.
fn busy_script() -> Vec<u8> {
    (0..54).flat_map(|step: u8| [step, step.wrapping_mul(7), step.wrapping_mul(5) % 19]).collect()
}

fn world() -> Project {
    let project = Project::copy_of("tests/programs/saves/world.ludic");
    project.fence("build world.ludic --debug -o world").succeeds();
    project
}

fn play(project: &Project, script: &[u8], then: &str) -> Outcome {
    run(project.command("./world", [then]).stdin_bytes(script)).succeeds()
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })
}

#[test]
fn the_loaded_world_is_the_saved_one_whatever_was_there_before() {
    let project = world();
    let script = || prop::collection::vec(any::<u8>(), 0..300);
    let same_world = |(saved, replaced): (Vec<u8>, Vec<u8>)| {
        prop_assert_eq!(play(&project, &saved, "save"), play(&project, &replaced, "load"));
        Ok(())
    };
    runner(96).run(&(script(), script()), same_world).unwrap();
}

#[test]
fn a_save_of_each_format_version_opens() {
    let project = world();
    for version in 1..=2 {
        project.write(
            "ludic.sav",
            std::fs::read(repository(&format!("tests/programs/saves/version_{version}.sav"))).unwrap(),
        );
        assert_eq!(play(&project, &[], "load"), play(&project, &busy_script(), "show"));
    }
}

#[test]
fn tables_that_had_other_fields_load_whole() {
    let project = Project::copy_of("tests/programs/saves/tables.ludic");
    project.fence("build tables.ludic --headless --debug -o tables").succeeds();
    let fresh = project.shell("./tables save").succeeds().stdout;
    project.shell("./tables load").prints(&fresh);
    for version in 1..=2 {
        let old = std::fs::read(repository(&format!("tests/programs/saves/tables_{version}.sav"))).unwrap();
        project.write("ludic.sav", old);
        project.shell("./tables load").prints(&fresh);
    }
}

#[test]
fn a_map_is_saved_and_a_key_whose_number_has_moved_is_refused() {
    let game = |suits: &str| {
        format!(
            "program P {{
              enum Suit {{ {suits} }}
              property Unit {{ hp: int = 0 }}
              state S {{ units: HashMap<IVec2, Unit> = HashMap.new(), names: HashMap<Suit, string> = HashMap.new() }}
              entry (s: mut S) {{
                if arg(1) == \"load\" {{ if not load() {{ exit(3) }} }} else {{
                  for i in 0 .. 20 {{ HashMap.set(s.units, IVec2.make(i, -i), new Unit {{ hp: i }}) }}
                  HashMap.set(s.names, Suit.Spades, \"spades\")
                  save()
                }}
                print(`{{HashMap.get(s.units, IVec2.make(7, -7)).hp}} {{HashMap.get(s.names, Suit.Spades)}}`)
              }}
            }}"
        )
    };
    let project = Project::of(&game("Hearts, Spades"));
    let run = |step| project.shell(&format!("fence run main.ludic --headless --debug -- {step}"));
    run("save").prints("7 spades\n");
    project.write("main.ludic", game("Hearts, Spades, Clubs"));
    run("load").prints("7 spades\n");
    project.write("main.ludic", game("Hearts, Clubs, Spades"));
    run("load").exits(3).stderr_has("`Spades` of the enum `Suit`");
}

#[test]
fn the_registers_and_the_tile_map_keep_their_meaning() {
    let source = |tiles: &str, states: &str, more: &str| {
        format!(
            "program P {{
              enum Tile {{ {tiles} }}
              const DOOR: int = 2
              function step() {{ machine DOOR {{ {states} }} }}
              entry {{
                if arg_count() > 1 {{
                  Map.size(3, 1); Map.fill(Tile.Floor); Map.set(1, 0, Tile.Wall); set_reg(0, Tile.Wall); set_reg(1, 1)
                  step(); {more}
                  save()
                }} else if load() {{
                  print(`{{Map.get(0, 0) == Tile.Floor}} {{Map.get(1, 0) == Tile.Wall}} {{reg(0) == Tile.Wall}} {{reg(1)}}`)
                  step()
                }}
              }}
            }}"
        )
    };
    let [shut, open, new] = ["Shut { become Open }", "Open { print(\"open\") }", "Locked { print(\"locked\") }"];
    let loaded = |more: &str| {
        let project = Project::of(&source("Floor, Wall", &format!("state {shut}\nstate {open}"), more));
        project.shell("fence run main.ludic --headless --debug -- save").succeeds();
        project.write(
            "main.ludic",
            source("Lava, Floor, Wall", &format!("state {shut}\nstate {new}\nstate {open}"), more),
        );
        project.shell("fence run main.ludic --headless --debug").succeeds()
    };
    loaded("").prints("1 1 1 1\nopen\n");
    loaded("Map.set(2, 0, arg_count())")
        .stderr_has("the tile map holds 0, which may stand for `Floor` of the enum `Tile`");
    loaded("set_reg(0, reg(0) * arg_count() / 2)").stderr_has("register 0 holds 1, which may stand for `Wall`");
}

#[test]
fn a_cut_changed_or_foreign_file_is_refused_and_changes_nothing() {
    let project = world();
    play(&project, &busy_script(), "save");
    let whole = project.bytes("ludic.sav");
    let untouched = play(&project, b"\0ab\nxy", "show").stdout;
    let refused = |bytes: &[u8], why: &str| {
        project.write("ludic.sav", bytes);
        play(&project, b"\0ab\nxy", "load").prints(&untouched).stderr_has("cannot load ludic.sav: ").stderr_has(why);
    };
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 2], &whole[at + 1..]].concat();

    for length in (0..40).chain([whole.len() / 2, whole.len() - 1]) {
        refused(&whole[..length], "it is cut short");
    }
    refused(&changed(whole.len() / 2), "its checksum is wrong");
    refused(&changed(8), "it has format version 0, and this program reads up to version 2");
    refused(b"P6\n320 240\n255\n", "it is not a game that Fence saved");
}

#[test]
fn a_file_with_a_good_checksum_and_bad_content_never_loads_an_ill_typed_world() {
    let project = world();
    play(&project, &busy_script(), "save");
    let whole = project.bytes("ludic.sav");
    let untouched = play(&project, &[], "show").stdout;
    let edits = prop::collection::vec((HEADER_BYTES..whole.len(), 0..12u8), 1..3);
    let safe = |edits: Vec<(usize, u8)>| {
        let mut bytes = whole.clone();
        edits.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[HEADER_BYTES..]);
        bytes[HEADER_BYTES - 8..HEADER_BYTES].copy_from_slice(&checksum.to_le_bytes());
        project.write("ludic.sav", bytes);
        // The program walks and collects all that it loaded.
        let loaded = play(&project, &[], "load");
        prop_assert!(loaded.stderr.is_empty() || loaded.stdout == untouched, "{}", loaded);
        Ok(())
    };
    runner(400).run(&edits, safe).unwrap();
}

#[test]
fn a_field_that_cannot_be_saved_is_warned_about_and_loads_as_its_default() {
    let project = Project::of(
        r#"program Defaults {
  property Brain { think: fn() -> int = fn one, age: int = 0 }
  property Plan { steps: []fn() -> int = [fn one], name: string = "" }
  property Unsaved { act: fn() -> int = null }
  model Golem { Brain }
  state Mind { plans: []Plan = new []Plan, handle: pointer = null }
  function one() -> int { return 1 }
  function two() -> int { return 2 }
  entry (mind: mut Mind) {
    let golem = spawn Golem { Brain { think: fn two, age: 7 } }
    for i in 0 .. 2 { push(mind.plans, new Plan { steps: [fn two, fn two], name: `plan {i}` }) }
    mind.handle = new Unsaved
    disable Brain on golem
    save()
    print(load())
    Mem.collect()
    push(mind.plans[0].steps, fn two)
    print(`{Brain.of(golem).think()} {Brain.of(golem).age} {mind.handle == null}`)
    print(`{len(mind.plans[0].steps)} {mind.plans[1].name} {len(mind.plans[1].steps)} {mind.plans[1].steps[0]()}`)
  }
}"#,
    );
    project
        .fence("run main.ludic --debug")
        .prints("1\n1 7 1\n2 plan 1 1 1\n")
        .stderr_has("main.ludic:2: warning: `Brain.think` cannot be saved")
        .stderr_has("main.ludic:3: warning: `Plan.steps` cannot be saved")
        .stderr_has("main.ludic:6: warning: `Mind.handle` cannot be saved")
        .lacks("Unsaved.act");
}

#[test]
fn what_a_state_shares_with_module_level_data_stays_shared_unless_it_has_changed() {
    let project = Project::of(
        r#"program Shared {
  property Herb { key: string = "", doses: []int = new []int, use: fn() -> int = null }
  registry Herbs of Herb
  def Herbs rue { doses: [3], use: fn heal }
  let HOME: []Herb = [new Herb { doses: [1] }]
  state Bag { herb: Herb = null, home: Herb = null }
  function heal() -> int { return 5 }
  function first(herbs: []Herb) -> Herb { return herbs[0] }
  entry (bag: mut Bag) {
    if not load() {
      bag.herb = first(Herbs)
      bag.home = first(HOME)
      save()
      bag.home.doses[0] = 9
      load()
    }
    print(`{bag.herb == Herbs[0]} {bag.herb.use()} {bag.home == HOME[0]} {bag.home.doses[0]} {HOME[0].doses[0]}`)
  }
}"#,
    );
    project.fence("build main.ludic --debug -o game").succeeds();
    project.shell("./game && ./game").prints("1 5 0 1 9\n1 5 1 1 1\n");
}

#[test]
fn long_chains_big_worlds_and_buffers_come_back_and_a_load_is_no_leak() {
    let project = Project::copy_of("tests/programs/saves/big.ludic");
    project.fence("build big.ludic --debug --fence=fail -o game").succeeds();
    let outcome = project.shell("R3D_ALLOC_FENCE=off ./game first && ./game").exits(1);
    assert_eq!(outcome.stdout, "300000 3000 4096 98\n0 0 1 3000\nnobody 7 40 1\n");
    outcome.stderr_has("cannot load the world: it is cut short").stderr_has("big.ludic:35: index out of range");
}

#[test]
fn a_save_that_fails_says_so_and_keeps_the_earlier_one() {
    let project = world();
    play(&project, &busy_script(), "save");
    let earlier = project.bytes("ludic.sav");
    project.shell("trap '' XFSZ; ulimit -f 0; ./world save").succeeds().stderr_has("cannot save ludic.sav: ");
    assert_eq!(project.bytes("ludic.sav"), earlier);
    project.shell("ls").prints("ludic.sav\nworld\nworld.ludic\n");
}

#[test]
fn every_build_writes_the_same_bytes_and_finds_what_another_shared() {
    let project = Project::of(
        r#"program Same {
  import "far.ludic"
  property Tag { name: string = "", next: Tag = null }
  let TAGS: Tag = new Tag { name: "twin", next: new Tag { name: far_name(), next: new Tag { name: `tw{"i"}n`, next: new Tag } } }
  state Shelf { names: []string = new []string, held: Tag = null }
  entry (shelf: mut Shelf) {
    if arg(1) == "load" { print(load("made.sav") and shelf.held == TAGS.next.next.next); return }
    let long_name = Text.repeat("twin", 100)
    shelf.names = ["twin", far_name(), Text.lower("TWIN"), long_name, long_name, Text.repeat("twin", 100)]
    shelf.held = TAGS.next.next.next
    save("made.sav")
    print(World.size())
  }
}"#,
    );
    project.write("far.ludic", "function far_name() -> string { return \"twin\" }");
    let builds = ["--debug", "--dev", "--place=heap", ""];
    let written = builds.map(|flags| {
        let size = project.fence(&format!("run main.ludic {flags} -- save")).succeeds().stdout;
        for other in ["--debug", ""] {
            assert_eq!(project.fence(&format!("run main.ludic {other} -- load")).succeeds().stdout, "1\n");
        }
        (size, project.bytes("made.sav"))
    });
    assert!(written.iter().all(|own| *own == written[0]));
}
