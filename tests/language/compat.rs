//! What programs written for Ludic's own compiler lean on, and what they are told where Fence has no such thing.

use crate::common;

use common::{Outcome, Project};

fn fence(command: &str, declarations: &str) -> Outcome {
    let project = Project::of(&format!("program Old {{{declarations}\n}}"));
    project.shell(&format!("printf 'abc' | fence {command} main.ludic --headless"))
}

fn run(declarations: &str) -> Outcome {
    fence("run --debug --unsafe", declarations)
}

#[test]
fn a_hook_that_ends_its_own_entity_or_component_runs_once() {
    let game = r#"
  property Link { other: int = -1 }
  property Glow { }
  model Twin { Link, Glow }
  @OnDespawn(Twin, reason: why) handler Follow {
    despawn self()
    World.despawn(Link.other)
    print(`gone {self()} {why} {Link.has(self())}`)
  }
  @OnDetach(Glow) handler Dim { detach Glow on self(); print(`dim {self()}`) }
  handler Boot phase Start {
    spawn Twin { Link { other: 1 } }
    spawn Twin { Link { other: 0 } }
    detach Glow on 1
    despawn 0
    print(`{Pool.live()} {Pool.free()}`)
    despawn spawn Twin { }
    spawn Twin { }
    quit()
  }"#;
    run(game).prints("dim 1\ngone 1 0 1\ngone 0 0 1\n0 2\ngone 0 0 1\ngone 0 2 1\n");
}

#[test]
fn a_handler_in_a_layer_may_declare_what_it_keeps() {
    let game = |annotation: &str| {
        format!(
            r#"
  state Diary {{ lines: []string = new []string }}
  handler Boot phase Start {{ Mem.play(); Mem.settled() }}
  scene Camp {{ layer Notes {{ {annotation} handler Note(d: mut Diary) {{ push(d.lines, `day {{Time.frame()}}`) }} }} }}"#
        )
    };
    run(&game("")).exits(86);
    run(&game("@alloc_ok(\"a short game\")")).succeeds();
}

#[test]
fn an_unknown_hook_is_warned_of() {
    let game = "scene Camp { }\n@OnEnter(Camp) handler Greet { }";
    run(game).succeeds().stderr_has("main.ludic:2: warning: `@OnEnter` is no hook");
}

#[test]
fn a_sought_integer_is_not_cut_to_fit_the_elements() {
    let program = r#"
  entry {
    let bytes = buffer(2)
    bytes[1] = 200
    List.remove(bytes, 456)
    print(`{List.contains(bytes, 456)} {List.index_of(bytes, -56)} {List.index_of(bytes, 200)} {len(bytes)}`)
    let wide: long = 4294967297
    let half: float = 0.5
    let names: []string = ["a", null]
    print(`{List.contains([1], wide)} {List.contains([half], 0.5)} {List.index_of([0.5, 2.0], 2)} {List.index_of(names, null)}`)
  }"#;
    run(program).prints("0 -1 1 2\n0 1 1 1\n");
}

#[test]
fn json_reads_tabs_and_unicode_escapes() {
    let program = r#"
  function show(escaped: string) { print(Value.as_str(Json.parse(`"{escaped}"`))) }
  entry {
    show("caf\\u00E9\\t\\u2603\\/")
    show("\\ud834\\udd1e\\u0041")
    show("\\ud834\\u0041 \\udd1e \\u+123 \\u12")
    show("\\\\u0041")
  }"#;
    run(program).prints("café\t☃/\n𝄞A\n\u{fffd}A \u{fffd} \\u+123 \\u12\n\\u0041\n").stderr_has("unknown escape");
}

#[test]
fn a_member_can_be_set_in_place() {
    let program = r#"
  entry {
    let bag = Json.parse("{\"owner\":7,\"tools\":\"none\"}")
    let owner = Value.get(bag, "owner")
    value_set_str(bag, "owner", "elf")
    value_set_strs(bag, "tools", ["saw", "awl", "axe"])
    value_set_strs(bag, "tools", ["rope", "saw"])
    value_set_str(bag, "colour", "red")
    print(`{Value.as_str(owner)} {Json.encode(bag)}`)
  }"#;
    run(program).prints("elf {\"owner\":\"elf\",\"tools\":[\"rope\",\"saw\"],\"colour\":\"red\"}\n");
}

#[test]
fn the_world_takes_fixed_and_bool_values_and_raw_buffers() {
    let program = r#"
  property Boat { speed: fixed = 0.0, afloat: bool = false, crew: int = 0 }
  entry {
    let e = spawn Any { Boat { } }
    let boat = World.prop_id("Boat")
    World.set(e, boat, 0, 1.5)
    World.set(e, boat, 1, true)
    world_set(e, boat, 2, 4)
    unsafe {
      let raw = bytes(World.size())
      let written = world_save(raw)
      despawn e
      print(World.load(raw, written))
    }
    print(`{Boat.has(e)} {Boat.of(e).speed == 1.5} {Boat.of(e).afloat} {Boat.of(e).crew}`)
  }"#;
    run(program).prints("1\n1 1 1 4\n");
    fence("check", "entry { let raw: pointer = \"text\"; World.save(raw) }")
        .exits(1)
        .stderr_has("with a `pointer` needs `unsafe`");
}

#[test]
fn c_can_call_a_function_that_it_is_given_by_name() {
    let program = r#"
  event Rang { bell: int }
  state Heard { times: int = 0 }
  extern function qsort(base: pointer, count: long, size: long, order: fn(pointer, pointer) -> int) = "qsort"
  extern function on_rang(listener: pointer) -> int = "ludic_on_Rang"
  unsafe function falling(a: pointer, b: pointer) -> int { return b[0] - a[0] }
  unsafe function hear(heard: mut Heard, payload: pointer) { heard.times += payload[0] }
  entry(heard: Heard) {
    let sizes = [3, 9, 5]
    unsafe {
      qsort(sizes, 3, 4, fn falling)
      on_rang(fn hear)
      on_rang(fn hear)
    }
    emit Rang(bell: 7)
    print(`{sizes[0]} {sizes[1]} {sizes[2]} {heard.times}`)
  }"#;
    run(program).prints("9 5 3 14\n");
    fence("run --unsafe", program).prints("9 5 3 14\n");
}

#[test]
fn a_function_that_c_cannot_call_is_refused() {
    let program = r#"
  extern function at_exit(last: fn()) = "atexit"
  extern function keep_for_later(any: pointer) = "free"
  extern function find(name: string) -> fn() = "getenv"
  function sum(xs: []int) { }
  function bye() { }
  entry {
    let stored = fn bye
    unsafe {
      at_exit(fn() { print(1) })
      at_exit(stored)
      keep_for_later(fn sum)
    }
  }"#;
    run(program)
        .exits(1)
        .stderr_has("main.ludic:4: error: an extern cannot give a function")
        .stderr_has("main.ludic:5: error: C calls `sum`, so it cannot take or give a slice")
        .stderr_has("main.ludic:10: error: an extern takes a function only by its name")
        .stderr_has("main.ludic:11: error: an extern takes a function only by its name");
}

#[test]
fn retired_and_unsupported_bare_names_are_explained_unless_the_program_declares_them() {
    run("entry { let name: str = flr(1.5); print(GL_LINES) }")
        .exits(1)
        .stderr_has("`str` is a retired spelling")
        .stderr_has("write `floor`")
        .stderr_has("`GL_LINES` is not supported: Fence has no platform libraries");
    run("function ui_open(str: int) { print(str) }\nentry { ui_open(2) }").prints("2\n");
}

#[test]
fn a_saved_game_holds_module_level_variables() {
    let program = r#"
  property Bag { coins: int = 0 }
  state Hero { bag: Bag = new Bag }
  var gold: int = 1
  var shade: byte = 2
  var title: string
  var bags: []Bag = new []Bag
  var reward: fn() -> int = null
  function seven() -> int { return 7 }
  entry(hero: Hero) {
    if arg_count() > 1 {
      gold = 50; shade = 200; title = `sir {gold}`
      push(bags, hero.bag)
      save()
    } else {
      reward = fn seven
      print(`{load()} {gold}`)
      Mem.collect()
      if title != null { print(`{shade} {title} {bags[0] == hero.bag} {reward()}`) }
    }
  }"#;
    let project = Project::of(&format!("program Old {{{program}\n}}"));
    let built = project.fence("build main.ludic --debug --globals -o old").succeeds();
    built.stderr_has("main.ludic:8: warning: `reward` cannot be saved");
    project.shell("./old && ./old save && FENCE_GC_STRESS=1 ./old").prints("0 1\n1 50\n200 sir 50 1 7\n");
}
