//! Row reducers, table machines and networked actions.

use crate::common;

use common::listing::diagnoses;
use common::{Project, repository};

/// The default build, a swappable one, and one where everything is on the heap and the collector runs at every chance.
pub const BUILDS: [&str; 3] =
    ["fence run", "FENCE_GC_STRESS=1 fence run --dev --debug", "FENCE_GC_STRESS=1 fence run --place=heap --debug"];

pub fn programs() -> Project {
    Project::copy_of("tests/programs/actions")
}

/// As [`diagnoses`], with the package `tables` to import.
fn refuses(listing: &str) {
    let tables = std::fs::read_to_string(repository("tests/programs/actions/tables.ludic")).unwrap();
    diagnoses(&format!("{listing}\n--- tables.ludic\n{tables}"));
}

#[test]
fn the_programs_pass_in_every_build() {
    for name in ["rows", "machines", "net"] {
        for build in BUILDS {
            programs()
                .shell(&format!("{build} {name}.ludic"))
                .succeeds()
                .stdout_has("ok   - ")
                .stdout_has(" 0 failed ==");
        }
    }
}

#[test]
fn a_stale_handle_is_logged_on_request() {
    let line = "actions: Feed names the handle 0, whose row in Farm.yard is gone";
    let project = programs();
    project.fence("build rows.ludic --debug -o rows").succeeds();
    project.shell("./rows").succeeds().lacks(line);
    project.shell("LUDIC_ACTIONS_LOG=1 ./rows").succeeds().stdout_has(line);
}

#[test]
fn two_processes_end_alike_after_a_refused_guess() {
    let project = programs();
    project.fence("build auction.ludic -o auction").succeeds();
    let game = "mkfifo down; ./auction guest < down 2> guest.txt | FENCE_GC_STRESS=1 ./auction host > down 2> host.txt";
    project.shell(game).succeeds();
    let end = "ends: 10 coins, 4 by 2, 9 by 1, 6 by 2\n";
    let guesses = "guest guesses: 5 coins, 4 by 2, 5 by 2, 6 by 2\nbid 2 was refused\n";
    assert_eq!(project.read("host.txt"), format!("host {end}"));
    assert_eq!(project.read("guest.txt"), format!("{guesses}guest {end}"));
}

#[test]
fn steady_frames_put_nothing_on_the_heap_and_have_no_finding() {
    let project = programs();
    project
        .shell("printf %50s | fence run steady.ludic --headless --fence=fail --fence-warm=3 --arena-strict")
        .prints("0\n41\n");
    project.fence("deps steady.ludic --memory").succeeds().stdout_has("frame_allocs 0").stdout_has("frame_keeps 0");
}

#[test]
fn what_a_dispatch_or_a_tick_runs_is_frame_code() {
    let project = programs();
    project.edit("steady.ludic", "r.rec.oil += a.oil }", "r.rec.oil += len([a.oil]) }");
    project.edit("steady.ludic", "r.rec.oil += 100 }", "r.rec.oil += len([1]) }");
    project.edit("steady.ludic", "r.rec.oil -= 1 }", "r.rec.oil -= len([1]) }");
    let found = project.fence("deps steady.ludic --memory").succeeds().stdout_has("frame_allocs 3");
    found
        .stdout_has("Post_in_Street.posts_on_Fill")
        .stdout_has("Post_in_Street.posts_on_Trim")
        .stdout_has("switches_tick");
}

#[test]
fn a_saved_row_number_that_came_over_the_wire_follows_its_name() {
    let project = Project::of(
        r#"program P {
          property Tool { key: string }
          registry Tools of Tool
          def Tools axe { }
          def Tools saw { }
          state Hand { tool: int, coins: int = 5 }
          @Net @Predicted action Buy { tool: int, price: int }
          reducer Hand on Buy(h: mut Hand, a: Buy) { h.tool = a.tool; h.coins -= a.price }
          entry (h: Hand) {
            if not load() { dispatch Buy { tool: TOOLS_SAW, price: 4 }; drain_actions(); save() }
            print(`{Tools[h.tool].key} {h.tool} {h.coins}`)
          }
        }"#,
    );
    project.fence("run main.ludic --debug").prints("saw 1 1\n");
    project.edit("main.ludic", "def Tools axe", "def Tools awl { }\ndef Tools axe");
    project.fence("run main.ludic --debug").prints("saw 2 1\n");
}

#[test]
fn with_no_networked_action_the_calls_do_nothing() {
    let calls = "net_actions_forget(2); net_actions_reset(); print(net_actions_receive(1, [0, 1, 1, 0], 4))
                 print(action_sender() + net_actions_pending() + net_actions_stat(6))";
    Project::of(&format!("program P {{ entry {{ {calls} }} }}")).fence("run main.ludic --debug").prints("0\n0\n");
}

#[test]
fn a_row_reducer_is_held_to_its_form() {
    refuses(
        r#"import "tables.ludic"
        import "barn.ludic"
        program P {
          property Hen { eggs: int }
          property Egg { @Target hen: int }                                         #~ @Target marks a field of an action
          state Farm { hens: Table<Hen>, list: []Hen, eggs: Table<Egg> }
          state Bank { coins: int }
          action A { @Target hen: int }
          action B { @Target hen: int }
          action C { @Target hen: int }
          action Plain { hen: int }
          action Two { @Target hen: int, @Target other: int }                       #~ two @Target fields
          action Worded { @Target hen: string }                                     #~ so it is an int
          reducer Hen in Farm.hens on Plain(r: mut Row<Hen>, a: Plain) { }          #~ Plain has no @Target
          reducer Hen in Farm.list on A(r: mut Row<Hen>, a: A) { }                  #~ not a Table<Hen>
          reducer Hen in Farm.eggs on A(r: mut Row<Hen>, a: A) { }                  #~ not a Table<Hen>
          reducer Hen in Farm.geese on A(r: mut Row<Hen>, a: A) { }                 #~ has no field `geese`
          reducer Hen in Hen.eggs on A(r: mut Row<Hen>, a: A) { }                   #~ is not a state
          reducer Hen in Farm.hens on A(r: Row<Hen>, a: A) { }                      #~ takes its row first, as mut
          reducer Hen in Farm.hens on A(f: mut Farm, a: A) { }                      #~ takes its row first
          reducer Hen in Farm.hens on A(r: mut Row<Hen>, a: A, b: Bank) { }         #~ its action last
          reducer Hen in Farm.hens on A(r: mut Row<Hen>, b: mut Bank, a: A) { }     #~ b is a mut Bank
          reducer Hen in Farm.hens on B(r: mut Row<Hen>, b: Bank, a: B) { b.coins = 1 }  #~ read-only
          reducer Hen in Farm.hens on B(r: mut Row<Hen>, a: B) { }                  #~ already has a reducer
          @Hot reducer Hen in Farm.hens on C(r: mut Row<Hen>, a: C) { }             #~ does not go on a reducer
          reducer Cow in Barn.cows on A(r: mut Row<Cow>, a: A) { }                  #~ only the module that owns Barn
          @RowVerb function milk(r: mut Row<Cow>) { }                               #~ outside the module that owns Cow
          @RowVerb function feed(hen: Hen) { }                                      #~ must take a Row<T> first
          entry { }
        }
        --- barn.ludic
        module barn
        export property Cow { milk: int }
        export state Barn { cows: Table<Cow> }"#,
    );
}

#[test]
fn a_row_goes_no_further() {
    refuses(
        r#"import "tables.ludic"
        program P {
          property Hen { @Column x: int, eggs: int, twin: Row<Hen> }
          state Farm { hens: Table<Hen> }
          action A { @Target hen: int }
          action B { @Target hen: int }
          function peek(r: Row<Hen>) -> int { return r.tb.n }
          @RowVerb function place(r: mut Row<Hen>, x: int) { r.rec.x = x + peek(r) }
          reducer Hen in Farm.hens on A(r: mut Row<Hen>, a: A) {
            print(r.tb.n)                              #~ r.tb reaches the table
            print(r.row)                               #~ r.row reaches the table
            r.rec.x += 1                               #~ Hen.x is mirrored by a column of the table (@Column)
            r.h = 2                                    #~ is not assigned
            r.rec = new Hen                            #~ is not assigned
            let copy = r                               #~ not stored or copied
            r.rec.twin = r                             #~ not stored or copied
            let all = [r]                              #~ not stored or copied
            let later = fn() -> int { return r.h }     #~ not stored or copied
            peek(r)                                    #~ goes only to a @RowVerb, and peek is not one
            place(r, r.rec.x + r.h)
            if r != null { let r = new Hen; r.x = 1 }
          }
          reducer Hen in Farm.hens on B(r: mut Row<Hen>, a: B) { r = null }  #~ is not assigned
          entry { }
        }"#,
    );
}

const DOORS: &str = r#"import "tables.ludic"
    program P {
      enum Leaf { Shut, Open, Locked }
      property Door { leaf: Leaf, @Column x: int, knocks: []int, size: int }
      state House { doors: Table<Door> }
      action Push { @Target door: int }
      action Ring { door: int }
      property Step { from: Leaf, to: Leaf, on: string, guard: fn(Row<Door>, House) -> bool, enter: fn(Row<Door>, House) }
      function always(r: Row<Door>, h: House) -> bool { return true }
      entry { }
"#;

#[test]
fn a_machines_graph_is_checked() {
    refuses(&format!(
        r#"{DOORS}
          @Machine(Door.leaf) registry Steps of Step
          def Steps opens {{ to: Leaf.Open, on: "Push" }}                         #~ Open has no way out
          def Steps swings {{ to: Leaf.Open, on: "Push", guard: fn always }}      #~ opens and swings both leave Shut on Push, and opens has no guard - swings could never be taken
          def Steps waits {{ }}                                                   #~ from Shut to itself with no guard
          def Steps unlocks {{ from: Leaf.Locked }}                               #~ Locked is never reached
        }}"#
    ));
}

#[test]
fn a_machine_is_held_to_its_form() {
    refuses(&format!(
        r#"{DOORS}
          @Machine(Door.leaf) registry Steps of Step
          def Steps a {{ to: Leaf.Open, on: "Kick" }}           #~ there is no action Kick
          def Steps b {{ to: Leaf.Open, on: "Ring" }}           #~ no @Target
          def Steps c {{ to: 7 }}                               #~ not a variant of Leaf
          def Steps d {{ guard: fn(r: Row<Door>, h: House) -> bool {{ return true }} }}  #~ written as `fn name`
          property Gate {{ leaf: Leaf }}
          property Hatch {{ leaf: Leaf }}
          state Ship {{ fore: Table<Hatch>, aft: Table<Hatch> }}
          property Bare {{ from: Leaf, to: Leaf, on: string }}
          property Odd {{ from: Leaf, to: Leaf, on: string, guard: fn(Door) -> bool }}  #~ guard takes the row first
          @Machine(Door.leaf) registry Odds of Odd
          @Machine(Door.size) registry Sizes of Step            #~ not an enum field
          @Machine(Door.latch) registry Latches of Step         #~ Door has no field latch
          @Machine(Window.leaf) registry Windows of Step        #~ there is no record Window
          @Machine registry Blanks of Step                      #~ takes one field
          @Machine(Door.leaf) registry Gates of Gate            #~ needs the field from: Leaf
          @Machine(Gate.leaf) registry Loose of Bare            #~ no state holds a Table<Gate>
          @Machine(Hatch.leaf) registry Twice of Bare           #~ more than one table
          @Machine(Door.leaf) function f() {{ }}                #~ goes on a registry
        }}"#
    ));
}

#[test]
fn only_a_transition_writes_the_field_and_its_functions_keep_the_rules() {
    refuses(&format!(
        r#"{DOORS}
          @Machine(Door.leaf) registry Steps of Step
          def Steps opens {{ to: Leaf.Open, guard: fn meddles, enter: fn strays }}
          def Steps locks {{ from: Leaf.Open, to: Leaf.Locked, enter: fn spends }}
          def Steps frees {{ from: Leaf.Locked }}
          @Machine(Door.leaf) registry Again of Step            #~ already has the machine Steps
          function force(d: Door) {{ d.leaf = Leaf.Open }}      #~ Door.leaf is the machine Steps's (@Machine(Door.leaf))
          function step(d: Door) {{ machine d.leaf {{ state Shut {{ become Open }} state Open {{ }} }} }}  #~ only by a transition
          function other(r: Row<Door>) {{ }}
          @RowVerb function shove(r: mut Row<Door>) {{ r.rec.x = 1 }}
          function meddles(r: Row<Door>, h: House) -> bool {{
            r.rec.size = 1                                      #~ writes nothing through its row
            push(r.rec.knocks, 1)                               #~ writes nothing through its row
            shove(r)                                            #~ writes nothing through its row
            return always(r, h)                                 #~ goes only to a @RowVerb
          }}
          function strays(r: mut Row<Door>, h: House) {{
            r.rec.x = 2                                         #~ @Column
            r.rec.leaf = Leaf.Shut                              #~ only by a transition
            print(r.row)                                        #~ reaches the table
            other(r)                                            #~ goes only to a @RowVerb
            shove(r)
            meddles(r, h)
          }}
          function spends(r: mut Row<Door>, h: House) {{ }}
        }}"#
    ));
}

#[test]
fn a_machine_and_its_functions_are_in_the_records_module() {
    refuses(
        r#"import "tables.ludic"
        import "mill.ludic"
        program P {
          @Machine(Sail.brake) registry Brakes of Step          #~ outside the module that owns the table Mill.sails
          def Turns halts { from: Pace.Turning, guard: fn calm }  #~ outside the module that owns Sail
          function calm(r: Row<Sail>, m: Mill) -> bool { return true }
          entry { }
        }
        --- mill.ludic
        module mill
        export enum Pace { Still, Turning }
        export property Sail { pace: Pace, brake: Pace }
        export state Mill { sails: Table<Sail> }
        export property Step { from: Pace, to: Pace, on: string, guard: fn(Row<Sail>, Mill) -> bool }
        @Machine(Sail.pace) export open registry Turns of Step
        def Turns starts { to: Pace.Turning, guard: fn windy }
        function windy(r: Row<Sail>, m: mut Mill) -> bool { return true }  #~ only reads states"#,
    );
}

#[test]
fn a_networked_action_is_held_to_its_form() {
    diagnoses(
        r#"import "rules.ludic"
        program P {
          enum Deed { Hit(int) }
          state Bank { coins: int }
          @Net action Say { text: string }                      #~ only whole numbers, bools, floats and enums go on the wire
          @Net action Many { all: []int }                       #~ go on the wire
          @Net action Do { deed: Deed }                         #~ go on the wire
          @Predicted action A { }                               #~ @Predicted needs @Net
          @Broadcast(all) action B { }                          #~ @Broadcast needs @Net
          @Validate(fine) action C { }                          #~ @Validate needs @Net
          @Predicted reducer Bank on C(b: mut Bank, a: C) { }   #~ @Predicted needs @Net
          @Net reducer Bank on Say(b: mut Bank, a: Say) { }     #~ @Net goes only on an action
          @Broadcast(all) property Mail { }                     #~ @Broadcast goes only on an action
          @Validate(fine) function f() { }                      #~ @Validate goes only on an action
          @Net @Broadcast(owner) action D { }                   #~ @Broadcast(owner) needs a @Target
          @Net @Broadcast(some) action E { }                    #~ takes all, owner or none
          @Net @Validate action F { }                           #~ the name of one function
          @Net @Validate(missing) action G { }                  #~ there is no function
          @Net @Validate(fine) action H { }                     #~ a validator is (states it reads..., a: H, sender: int) -> bool
          @Net @Validate(writes) action I { }                   #~ writes nothing
          @Net @Validate(counts) action J { }                   #~ a validator is
          function fine(a: C, sender: int) -> bool { return true }
          function writes(b: mut Bank, a: I, sender: int) -> bool { return true }
          function counts(a: J, sender: int) -> int { return 1 }
          bind NetActions { role: fn f }                        #~ expected a `fn() -> int`
          entry { }
        }
        --- rules.ludic
        module rules
        @Net @Validate(hidden) export action K { }              #~ mark it export
        function hidden(a: K, sender: int) -> bool { return true }"#,
    );
}
