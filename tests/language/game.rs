//! The game layer, where the conformance cases leave off: the finer rules, Fence's own choices, and refusals.

use crate::common;

use common::{Outcome, Project, have, run};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Runs the declarations of a program, with these keys as its input.
fn play(keys: &str, declarations: &str) -> Outcome {
    let project = Project::of(&format!("program Game {{{declarations}\n}}"));
    project.shell(&format!("printf '{keys}' | fence run main.ludic --headless --debug"))
}

#[test]
fn ids_are_reused_newest_first_and_bindings_outlive_growth() {
    let game = r#"
  property Spot { x: int = 0, note: string = "" }
  model Moth { Spot }
  entry {
    print(`{Pool.live()} {Pool.free()} {Pool.reserved()} {Pool.capacity()}`)
    spawn Moth { }
    for (s) in query [Spot] where self() == 0 {
      for i in 0 .. 2048 { spawn Moth { } }
      s.x = 7
      s.note = `kept {s.x}`
    }
    despawn 5
    despawn 9
    despawn 9
    despawn -1
    Mem.collect()
    print(`{Pool.live()} {Pool.free()} {Pool.reserved()} {Pool.capacity()} {Spot.of(0).note}`)
    attach Spot on 5
    enable Spot on 9
    print(`{Spot.has(5)} {Spot.has(9)} {spawn Moth { }} {spawn Moth { }} {spawn Moth { }}`)
    print(Spot.of(2050).x)
  }"#;
    let outcome = play("", game).exits(1).stderr_has("main.ludic:21: ");
    assert_eq!(outcome.stdout, "0 0 0 1024\n2047 2 2049 4096 kept 7\n0 0 9 5 2049\n");
}

#[test]
fn a_spawn_takes_each_value_from_the_nearest_source_and_evaluates_no_other() {
    let game = r#"
  property Wings { span: int = say("default span", 1), tint: int = say("default tint", 2), age: int }
  property Spot { x: int = 0 }
  model Moth { Spot, Wings }
  prefab Pale: Moth { Wings { span: say("pale span", 5) } }
  function say(what: string, value: int) -> int { print(what); return value }
  @OnSpawn(Moth) handler Born { print(`{self()}: {Wings.span} {Wings.tint} {Wings.age}`) }
  @OnSpawn(Moth) handler Aged { Wings.age = 30 }
  entry {
    let x = 3
    spawn Pale { Wings { tint: say("own tint", x) }, Spot { x: say("own x", x) } }
    despawn 0
    spawn Moth { Wings { span: 4 } }
    print(Prefab.spawn(name: "Moth"))
  }"#;
    play("", game).prints("own x\npale span\nown tint\n0: 5 3 0\ndefault tint\n0: 4 2 0\n-1\n");
}

#[test]
fn hooks_may_return_and_may_despawn_their_own_entity() {
    let game = r#"
  property Fuse { length: int = 0 }
  property Spark { }
  model Rocket { Fuse, Spark }
  @OnAttach(Fuse) handler Dud {
    if Fuse.length > 0 { return }
    despawn self()
  }
  @OnDetach(Fuse) handler Cut { print(`cut {self()} {Fuse.length} {Fuse.has(self())}`) }
  @OnDisable(Fuse) handler Damp { print(`damp {self()}`) }
  @OnSpawn(Rocket) handler Made { print(`made {self()}`) }
  entry {
    spawn Rocket { }
    print(`{Pool.live()} {Spark.count()}`)
    spawn Rocket { Fuse { length: 4 } }
    disable Fuse on 0
    disable Fuse on 0
    detach Fuse on 0
    attach Fuse on 0 { length: 6 }
    attach Fuse on 0 { length: 8 }
    detach Fuse on 0
    print(Fuse.has(0))
  }"#;
    play("", game).prints("0 0\nmade 0\ndamp 0\ndamp 0\ncut 0 6 1\n0\n");
}

#[test]
fn a_disabled_model_leaves_every_query_at_once() {
    let game = r#"
  property Spot { x: int = 0 }
  model Moth { Spot }
  entry {
    for i in 0 .. 3 { spawn Moth { } }
    for (unused) in query [Moth] {
      print(self())
      if self() == 1 { disable Moth }
    }
    spawn Lamp { Spot { } }
    for (s) in query [Spot] { print(`lamp {self()} of {Spot.count()}`) }
    enable Moth
    for () in query [{Moth}] where self() > 1 {
      let name = fn() -> int { return self() }
      print(name())
    }
  }"#;
    play("", game).prints("0\n1\nlamp 3 of 4\n2\n");
}

#[test]
fn a_despawned_entity_can_be_read_until_its_frame_ends_or_its_id_is_reused() {
    let game = r#"
  property Name { text: string = "" }
  property Hoard { coins: []int = words(1000) }
  model Guest { Name }
  entry {
    for i in 0 .. 2 { spawn Guest { Name { text: `guest {i}` } } }
    for (name) in query [Name] { despawn self(); print(name.text) }
    spawn Other { }
    print(`{Name.of(0).text} {Name.of(1).text == null}`)
    Mem.frame()
    print(Name.of(0).text == null)
    Mem.settled()
    let dragon = spawn Dragon { Hoard { } }
    print(Mem.kept() >= 4000)
    despawn dragon
    print(Mem.kept())
  }"#;
    play("", game).prints("guest 0\nguest 1\nguest 0 1\n1\n1\n0\n");
}

#[test]
fn a_component_is_a_record_like_any_other() {
    let game = r#"
  enum Mood { Calm, Wild }
  const LIMIT: int = 2
  property Spot { x: int = 0, shade: byte = 300, mood: Mood = Mood.Wild, @Computed twice: int = x * 2 }
  property Lit { }
  model Moth { Spot }
  prefab Far: Moth { Spot { x: LIMIT + 1 } }
  state Hand { any: pointer = null }
  let FIRST: int = spawn Moth { }
  function bump(s: Spot) { s.x += 1 }
  @Queries(these: [Spot { x > LIMIT, twice < 100 }])
  handler Look {
    machine Spot.mood { state Calm { } state Wild { become Calm } }
    print(`{self()} {Spot.twice} {Spot.shade} {Spot.mood} {Spot.of(FIRST).mood} {Spot.count()}`)
  }
  entry (hand: mut Hand) {
    let LIMIT = 70
    let far = spawn Far { }
    spawn Far { Spot { x: LIMIT } }
    hand.any = Spot.of(far)
    bump(hand.any)
    keep(Spot.of(far)).x = 0
    tick_fixed()
    print(Lit.of(0) == Lit.of(1))
    let wrong: Lit = hand.any
  }"#;
    let outcome = play("", game).exits(1).stderr_has("main.ludic:25: wrong type");
    assert_eq!(outcome.stdout, "1 8 44 0 1 3\n0\n");
}

#[test]
fn boot_timers_and_shutdown_come_in_order_with_their_public_events() {
    let game = r#"
  state Steps { n: int = 0 }
  action Go { }
  model Moth { }
  reducer Steps on Go(s: mut Steps, a: Go) { become Night }
  @Public @OnStart handler Boot { spawn Moth { }; spawn Moth { } }
  @On(program_start) handler Started { print("started") }
  @On(scene_Dusk_enter) handler Entered { print("entered") }
  @On(scene_Dusk_exit) handler Left { print("left") }
  @Public @OnDespawn(Moth) handler Gone { if self() == 0 { despawn 1 } }
  @On(model_Moth_despawn) handler Told { print(`gone {entity} {reason}`) }
  @Reads(Steps) @edge @Unknown(1 +) handler First(s: mut Steps) phase Input { disable Second; s.n += 1 }
  handler Second phase Input { print("never") }
  scene Noon { on enter { print("never") } }
  scene Dusk public start { on enter { dispatch Go } }
  scene Night lasts 2 then Night { on enter (s: Steps) { print(`night {s.n}`) } on exit { print("dawn") } }
  @OnQuit handler Bye { print(`bye {Pool.live()}`) }"#;
    let nights = "night 1\ndawn\nnight 2\ndawn\nnight 4\n";
    play("...", game).prints(&format!("entered\nstarted\nleft\n{nights}gone 1 0\ngone 0 2\nbye 1\n"));
}

#[test]
fn modules_may_share_the_names_of_their_handlers_events_and_actions() {
    let module = |name: &str, more: &str| {
        format!(
            r#"module {name}
event Rang {{ }}
action Feed {{ }}
state Barn_{name} {{ }}
@On(Rang) handler Hear {{ print("{name} hears") }}
reducer Barn_{name} on Feed(b: mut Barn_{name}, a: Feed) {{ print("{name} eats") }}
handler Step {{ emit Rang(); dispatch Feed; {more} }}
"#
        )
    };
    let main = "import \"north.ludic\"\nimport \"south.ludic\"\nprogram Farm { }";
    let (north, south) = (module("north", "disable Step"), module("south", ""));
    Project::with(&[("main.ludic", main), ("north.ludic", &north), ("south.ludic", &south)])
        .shell("printf . | fence run main.ludic --headless --debug")
        .prints("north hears\nsouth hears\nnorth eats\nsouth eats\nsouth hears\nsouth eats\n");
}

#[test]
fn what_would_be_ignored_is_warned_about() {
    let game = "program Game {\nproperty Spot { }; model Moth { }; event Rang { }\n@On(Rang) function hear() { }\n\
        entry { spawn Moth { Spot { } } }\n}";
    Project::of(game)
        .fence("check main.ludic")
        .succeeds()
        .stderr_has("main.ludic:3: warning: `@On` does nothing here")
        .stderr_has("main.ludic:4: warning: model `Moth` has no `Spot`");
}

#[test]
fn countdowns_step_on_present_components_only_and_before_the_drain() {
    let game = r#"
  property Fuse { left: countdown = 2, plain: int = 2 }
  state Clock { left: countdown = 2 }
  action Look { }
  reducer Clock on Look(c: mut Clock, a: Look) {
    print(`{Fuse.of(0).left} {Fuse.of(0).plain} {Fuse.of(1).left} {Fuse.of(2).left} {c.left}`)
  }
  handler Boot phase Start {
    for i in 0 .. 2 { spawn Thing { Fuse { } } }
    spawn Thing { Fuse { left: -3 } }
    disable Fuse on 1
  }
  handler Ask { dispatch Look }"#;
    play("..", game).prints("1 2 2 -3 2\n0 2 2 -3 2\n0 2 2 -3 2\n");
}

#[test]
fn each_emit_has_its_own_flag_and_each_listener_its_own_fields() {
    let game = r#"
  event cancellable Ask { depth: int, why: string = "none" }
  event Unheard { n: int = say(4) }
  function say(n: int) -> int { print(n); return n }
  @On(Ask) handler First {
    if depth == 0 { print(`inner {emit Ask(depth: 1)}`); return }
    cancel
    print("goes on")
  }
  @On(Ask) handler Second { print(`{depth} {why}`) }
  entry {
    print(`outer {emit Ask(why: string(say(2)), depth: say(0))}`)
    print(emit Unheard())
  }"#;
    play("", game).prints("0\n2\ngoes on\n1 none\ninner 1\n0 2\nouter 0\n4\n0\n");
}

#[test]
fn become_leaves_the_scene_that_it_is_written_in_and_flags_outlive_it() {
    let game = r#"
  scene Dusk {
    on enter { print("dusk") }
    on exit { print("dusk ends") }
    layer Air {
      handler Fade {
        become Night
        become Night
        disable Fade
        disable layer Sky
      }
    }
  }
  scene Night {
    on enter { print("night") }
    on exit { print("night ends") }
    layer Air { handler Fade { print("night fades") } }
    layer Sky { handler Stars { print("stars") } }
  }
  handler Keys {
    if Input.key() == 'd' { become Dusk }
    if Input.key() == 'e' { enable Dusk_Fade }
  }"#;
    let twice = "dusk ends\nnight\ndusk ends\nnight\n";
    play("..de", game).prints(&format!("dusk\n{twice}night fades\nnight ends\ndusk\n{twice}night fades\n"));
}

#[test]
fn a_drain_runs_64_rounds_and_names_the_action_of_the_65th() {
    let game = r#"
  state Rally { hits: int = 0, last: Volley = null }
  action Volley { left: int, by: string = "north" }
  action Cheer { }
  reducer Rally on Volley(r: mut Rally, a: Volley) {
    if r.hits == 0 { r.last = a }
    r.hits += 1
    drain_actions()
    if a.left > 1 { dispatch Volley { left: a.left - 1, by: `side {r.hits}` } }
  }
  entry (r: Rally) {
    for i in 0 .. 100 { dispatch Cheer }
    dispatch Volley { left: 64 }
    drain_actions()
    print(`{r.hits} {r.last.left} {r.last.by}`)
    dispatch Volley { left: 65 }
    drain_actions()
  }"#;
    let outcome = play("", game).exits(1).stdout_has("64 64 north\n").stdout_has("Volley");
    assert_eq!(outcome.stdout.lines().count(), 2);
}

#[test]
fn steady_play_takes_nothing_from_the_heap() {
    let game = r#"
  property Spot { x: int = 0 }
  model Moth { Spot }
  event Seen { at: Spot, says: string }
  action Count { by: int }
  state Tally { sum: int = 0, before: long = 0 }
  reducer Tally on Count(t: mut Tally, a: Count) { t.sum += a.by }
  @On(Seen) handler Note { dispatch Count { by: at.x + len(says) } }
  handler Step(t: mut Tally) {
    if Time.frame() == 2 { t.before = Mem.allocated() }
    for i in 0 .. 20 { spawn Moth { Spot { x: i } } }
    for (s) in query [Spot] { emit Seen(at: s, says: `frame {Time.frame()}`) }
    Spot.despawn_all()
  }
  @OnQuit handler Bye(t: Tally) { print(`{t.sum} {Mem.allocated() - t.before} {Time.elapsed()}`) }"#;
    play(".........", game).prints("3300 0 10920\n");
}

#[test]
fn growth_of_the_stores_is_blamed_on_its_spawn() {
    let game = r#"
  property Spot { x: int = 0 }
  model Moth { Spot }
  handler Breed {
    Mem.settled()
    for i in 0 .. 400 { spawn Moth { } }
  }"#;
    play("....", game).exits(86).stderr_has("frame 2 kept").stderr_has("main.ludic:6");
}

#[test]
fn reflection_reaches_declared_and_registered_properties() {
    let game = r#"
  property Shelf { @Computed twice: int = 2 * books, books: int = 10, title: string = "" }
  property Unused { n: int = 0 }
  model Study { Shelf }
  entry {
    let e = world_spawn(world_model_id("Study"))
    let shelf = World.prop_id("Shelf")
    print(`{World.field_id(shelf, "books")} {World.field_id(shelf, "twice")} {World.prop_id("Unused") >= 0}`)
    print(`{World.spawn(0)} {World.spawn(2)} {World.kind(-1)} {World.has(e, -1)} {World.query_next(shelf, -5)}`)
    let mana = World.register_prop("Mana", 2)
    world_attach_dyn(e, mana)
    World.set(e, mana, 1, 9)
    print(`{World.prop_id("Mana") == mana} {World.has(e, mana)} {World.get(e, mana, 0)} {World.get(e, mana, 1)}`)
    World.despawn(e)
    spawn Study { }
    print(`{World.has(e, mana)} {World.get(e, mana, 1)}`)
    for i in 0 .. 30 { World.register_prop(`more {i}`, 1) }
    print(`{World.register_prop("last", 1) > 0} {World.register_prop("over", 1)}`)
    World.set(e, shelf, 1, 12345)
  }"#;
    let outcome = play("", game).exits(1).stderr_has("main.ludic:19: `Shelf.title` is a `string`, not an `int`");
    assert_eq!(outcome.stdout, "0 -1 1\n-1 -1 0 0 0\n1 1 0 9\n0 0\n1 -1\n");
}

#[test]
fn c_code_hears_events_and_joins_phases() {
    if !have("cc") {
        return;
    }
    let expected = "tokens 0 1 15 -1\nC start\n\
        Ludic hears 1\nC hears 1 bell 0 0.5, cancel 1\nowned hears 1\n1\n\
        Ludic hears 2\nC hears 2 tenor 0.5, cancel 0\n1\n\
        Ludic hears 3\nC hears 3 tenor 0.5, cancel 0\n0\n\
        C update\nC overlay\nbye\nC quit\nC hears quit\n";
    let project = Project::copy_of("tests/programs/game");
    project.fence("run callbacks.ludic --headless --link callbacks.c").prints(expected);
    project.fence("build callbacks.ludic --headless --emit-llvm -o game.ll").succeeds();
    project.shell("fence link game.ll --link callbacks.c -o game && ./game").prints(expected);
}

#[test]
fn each_mistake_gets_one_error_on_its_own_line() {
    let declarations = "property Spot { x: int = 0 }; model Moth { Spot }; state Sky { n: int = 0 }; \
        event Rang { bell: int }; action Feed { }; handler Step { }; scene Dusk { layer Air { handler Fade { } } }";
    let mistakes = [
        ("model Moth { }", "declared twice"),
        ("model Bat { Wings }", "`Wings`"),
        ("model Bat { Spot, Spot }", "twice"),
        ("model Bat { Sky }", "not a property"),
        ("prefab Pale: Bat { }", "`Bat`"),
        ("prefab Pale: Pale { }", "based on itself"),
        ("prefab Pale: Moth { Spot { y: 1 } }", "`y`"),
        ("prefab Pale: Moth { Spot { x: \"far\" } }", "string"),
        ("scene Dusk { }", "declared twice"),
        ("scene Night lasts 3 then Dawn { }", "`Dawn`"),
        ("scene Night { layer Air { handler Boot phase Start { } } }", "`Start`"),
        ("scene Night { on enter (n: int) { } }", "state"),
        ("@OnSpawn(Spot) handler Born { }", "model"),
        ("@OnAttach(Moth) handler Born { }", "`Moth`"),
        ("@OnSpawn handler Born { }", "@OnSpawn"),
        ("@On(Feed) handler Hear { }", "not an event"),
        ("@On(model_Moth_spawn) handler Hear { }", "`model_Moth_spawn`"),
        ("@Queries(these: [Spot { y > 0 }]) handler Move { }", "`y`"),
        ("@Queries(those: [Spot]) handler Move { }", "these"),
        ("reducer Sky on Rang(s: mut Sky, a: Rang) { }", "not an action"),
        ("reducer Sky on Feed(a: Feed) { }", "own state first"),
        ("reducer Sky on Feed(s: mut Sky, n: int, a: Feed) { }", "state"),
        ("reducer Sky on Feed(s: mut Sky, a: Feed) { }; reducer Sky on Feed(s: mut Sky, a: Feed) { }", "already"),
        ("function f() { print(self()) }", "`self()`"),
        ("function f() { cancel }", "`cancel`"),
        ("function f() { emit Rang(3) }", "name"),
        ("function f() { emit Rang(bell: 1, bell: 2) }", "`bell`"),
        ("function f() { disable Fade }", "`Fade`"),
        ("function f() { disable layer Sea }", "`Sea`"),
        ("function f() { despawn \"moth\" }", "string"),
        ("function f() { spawn Moth { Spot { }, Spot { } } }", "twice"),
        ("function f() { for (a, b) in query [Spot] { print(b.x) } }", "`b`"),
        ("function f() { for (s) in query [Spot] where s.x { } }", "bool"),
        ("function f() { Step() }", "`Step`"),
        ("function f() { game_boot() }", "`game_boot`"),
        ("function f() { spawn Moth { Spot { x: 1, x: 2 } } }", "twice"),
        ("@OnStart @OnQuit handler Both { }", "`@OnQuit`"),
        ("@OnDespawn(Moth, reason: 3) handler Gone { }", "`reason: name`"),
        ("@Queries(these: [Spot], on: Spot) handler Move { }", "not a model"),
        ("@ClearColor(\"red\") handler Paint { }", "string"),
        ("scene Night lasts \"long\" then Dusk { }", "string"),
        ("scene Dawn start { }; scene Noon start { }", "`start`"),
    ];
    let project = Project::empty();
    for (mistake, says) in mistakes {
        project.write("main.ludic", format!("program Game {{\n{declarations}\n{mistake}\n}}"));
        let outcome = project.fence("check main.ludic");
        let errors: Vec<_> = outcome.stderr.lines().filter(|line| line.contains(": error: ")).collect();
        let right = matches!(errors[..], [error] if error.starts_with("main.ludic:3: ") && error.contains(says));
        assert!(right && outcome.status == Some(1), "{mistake}\n{outcome}");
    }
}

/// What `churn.ludic` does, one entity at a time and with no bits.
#[derive(Default)]
struct PlainWorld {
    /// For each live id, whether it has `Spot` and `Wings`.
    entities: Vec<Option<[bool; 2]>>,
    free: Vec<usize>,
}

impl PlainWorld {
    fn spawn(&mut self, winged: bool) {
        let id = self.free.pop().unwrap_or(self.entities.len());
        self.entities.resize(self.entities.len().max(id + 1), None);
        self.entities[id] = Some([true, winged]);
    }

    fn change(&mut self, cursor: usize, step: u8) {
        let target = (cursor + usize::from(step / 8) * 5).saturating_sub(70) % self.entities.len();
        match (step % 8, &mut self.entities[target]) {
            (0 | 1, _) => self.spawn(step.is_multiple_of(8)),
            (2 | 3, entity @ Some(_)) => {
                *entity = None;
                self.free.push(target);
            }
            (op @ 4.., Some(has)) => has[usize::from(op % 2)] = op < 6,
            _ => {}
        }
    }

    fn visits(script: &[u8]) -> String {
        let (mut world, mut steps, mut shown) = (Self::default(), script.iter(), String::new());
        (0..1020).for_each(|id| world.spawn(id % 3 > 0));
        for _ in 0..2 {
            let mut cursor = 0;
            while let Some(&entity) = world.entities.get(cursor) {
                if entity == Some([true, true]) {
                    shown += &format!("{cursor}\n");
                    steps.next().into_iter().for_each(|&step| world.change(cursor, step));
                }
                cursor += 1;
            }
        }
        shown
    }
}

#[test]
fn a_query_sees_each_change_as_a_plain_walk_over_ids_would() {
    let project = Project::copy_of("tests/programs/game/churn.ludic");
    project.fence("build churn.ludic -o churn").succeeds();
    let same_visits = |script: Vec<u8>| {
        let visits = run(project.command("./churn", [""; 0]).stdin_bytes(&script[..])).succeeds().stdout;
        prop_assert_eq!(visits, PlainWorld::visits(&script));
        Ok(())
    };
    let config = Config { cases: 64, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() };
    TestRunner::new(config).run(&prop::collection::vec(any::<u8>(), 0..1400), same_visits).unwrap();
}
