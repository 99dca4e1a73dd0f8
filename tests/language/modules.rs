//! Imports, modules, `package.ludic`, and the features that are refused by name.

use crate::common;

use common::Project;
use common::listing::{diagnoses, project, runs};

#[test]
fn imports_are_read_once_and_depth_first() {
    runs(
        r#"import "first.ludic"
        program P {
          property Row { key: string = "" }
          registry Rows of Row
          import "parts/*.ludic"
          def Rows middle { }
          import "barrel/"
          import "./parts/../barrel"
          entry { for i in 0 .. ROWS_COUNT { print(Rows[i].key) } }
        }
        --- first.ludic
        import "main.ludic"
        def Rows first { }
        --- parts/9.ludic
        def Rows nine { }
        --- parts/10.ludic
        def Rows ten { }
        --- parts/a.ludic
        def Rows a { }
        --- parts/Z.ludic
        def Rows z { }
        --- parts/notes.txt
        not Ludic
        --- parts/deeper/b.ludic
        def Rows never { }
        --- barrel/index.ludic
        def Rows before { }
        import "inner.ludic"
        def Rows after { }
        --- barrel/inner.ludic
        import "index.ludic"
        def Rows inner { }"#,
        "first ten nine z a middle before inner after",
    );
}

#[test]
fn every_bad_import_is_reported_on_its_line() {
    diagnoses(
        r#"program P {
          import "gone.ludic"       #~ cannot find the import `gone.ludic`
          import "gone/*.ludic"     #~ cannot read the folder `gone`
          import "plain"            #~ has no `index.ludic`
          import "acme/*.ludic"     #~ cannot read the folder `acme`
          import "other.ludic"
          entry { }
        }
        --- plain/a.ludic
        --- ludic_modules/acme/index.ludic
        --- other.ludic
        program Other { }           #~ an imported file cannot hold a `program`"#,
    );
}

#[test]
fn an_imported_file_inherits_numbers_float() {
    runs(
        r#"program P {
          import "floats.ludic"
          import "plain.ludic"
          entry { inherited(); plain(); print(Rates[0].text) }
        }
        --- floats.ludic
        numbers float
        import "inherits.ludic"
        property Rate { text: string = "" }
        registry Rates of Rate from "rates.lres"
        --- rates.lres
        half { text: `{0.5}` }
        --- inherits.ludic
        function inherited() { print(0.5) }
        --- plain.ludic
        function plain() { print(0.5) }"#,
        "0.5 32768 0.5",
    );
}

#[test]
fn a_generic_of_a_package_is_only_parsed_until_it_has_an_instance() {
    runs(
        r#"program P {
          import "acme"
          entry { print(first([4])) }
        }
        --- ludic_modules/acme/index.ludic
        property Stale<T> { held: Gone }
        function stale<T>(items: []T) -> T { return gone(items) }
        function first<T>(items: []T) -> T { return items[0] }"#,
        "4",
    );
}

#[test]
fn packages_come_from_ludic_modules_and_then_the_toolchain() {
    let project = project(
        r#"program P {
          module game uses acme_dice, std_text
          import "acme.dice/roll.ludic"
          import "std-text"
          entry { print(roll() + word()) }
        }
        --- vendored/acme.dice/roll.ludic
        import "raw.ludic"
        --- vendored/acme.dice/raw.ludic
        function roll() -> string { unsafe { free(bytes(1)) }; return "vendored " }
        --- home/packages/acme.dice/roll.ludic
        function roll() -> string { return "shadowed " }
        --- home/packages/std-text/index.ludic
        function word() -> string { return "toolchain" }"#,
    );
    project.shell("LUDIC_MODULES=vendored LUDIC_HOME=home fence run --debug").prints("vendored toolchain\n");
    project.edit("main.ludic", ", std_text", "");
    let refused = project.shell("LUDIC_MODULES=vendored LUDIC_HOME=home fence check").exits(1);
    refused.stderr_has("main.ludic:5: error: `word` is in module `std_text`, which module `game` does not use");
}

#[test]
fn each_kind_of_name_needs_export() {
    diagnoses(
        r#"program P {
          import "a.ludic"
          bind Door { open: fn one }          #~ `Door` is private to module `a`
          def Rows extra { }                  #~ `Rows` is private
          function one() -> int { return 1 }
          function typed(r: Row) { }          #~ `Row` is private
          function stated(s: Store) { }       #~ `Store` is private
          @On(Rang) handler Hear { }          #~ `Rang` is private
          entry {
            helper()                          #~ `helper` is private
            let f = fn helper                 #~ `helper` is private
            print(SIZE)                       #~ `SIZE` is private
            print(TITLE)                      #~ `TITLE` is private
            let r = new Row                   #~ `Row` is private
            emit Rang()                       #~ `Rang` is private
            print(Door.open())                #~ `Door` is private
            print(len(Rows))                  #~ `Rows` is private
            print(ROWS_COUNT)                 #~ `ROWS_COUNT` is private
            print(rows_find("x"))             #~ `rows_find` is private
            Tool.work()                       #~ is private
            tool_work()                       #~ `tool_work` is private
            Kit.aliased()                     #~ `helper` is private
            print(shown().key)
            before()
            after()
          }
        }
        --- a.ludic
        module a
        function helper() { }
        const SIZE: int = 1
        let TITLE: string = ""
        property Row { key: string = "" }
        state Store { n: int = 0 }
        event Rang { }
        port Door { open: fn() -> int }
        open registry Rows of Row
        namespace Tool { function work() { } }
        export namespace Kit { alias aliased = helper }
        export function shown() -> Row { return new Row }
        export @alloc_ok("test") function before() { }
        @alloc_ok("test") export function after() { }"#,
    );
}

#[test]
fn private_names_belong_to_their_module() {
    runs(
        r#"program P {
          import "a.ludic"
          import "b.ludic"
          const N: int = 0
          function who() -> string { return "none" }
          entry { from_a(); from_b(); print(`{who()}{N}`); let N = 7; print(N) }
        }
        --- a.ludic
        module a
        const N: int = 1
        let NAME: string = "a"
        property Box { width: int = 10 }
        event Ping { }
        @On(Ping) handler HearA { print("heard_a") }
        function who() -> string { return NAME }
        export function from_a() { print(`{who()}{N}/{new Box.width}`); emit Ping() }
        --- b.ludic
        import "inherits.ludic"
        module b
        const N: int = 2
        let NAME: string = "b"
        event Ping { }
        @On(Ping) handler HearB { print("heard_b") }
        export function from_b() { print(`{who()}{N}/{new Box.label}`); emit Ping() }
        --- inherits.ludic
        property Box { label: string = "box" }
        function who() -> string { return NAME }"#,
        "a1/10 heard_a b2/box heard_b none0 7",
    );
}

#[test]
fn names_that_clash_are_reported_where_they_are_read_later() {
    diagnoses(
        r#"program P {
          function shared() { }
          import "a.ludic"
          import "b.ludic"
          const LATE: int = 2               #~ `LATE`
          entry { }
        }
        --- a.ludic
        module a
        export function shared() { }        #~ `shared`
        export const LATE: int = 1
        property Pair<T> { first: T }
        property Spot { x: int }
        model Moth { Spot }
        function mine() { }
        export function mine() { }          #~ `mine`
        const Gear: int = 1
        enum Gear { Low }                   #~ `Gear`
        property Rang { }
        event Rang { }                      #~ `Rang`
        --- b.ludic
        module b
        property Pair<T> { second: T }      #~ `Pair`
        property Spot { y: int }            #~ `Spot`"#,
    );
}

#[test]
fn uses_layers_and_friends_decide_what_a_module_reaches() {
    diagnoses(
        r#"program P {
          import "m/*.ludic"
          function loose() { }
          entry { soil(); rain(); dice() }
        }
        --- m/soil.ludic
        module soil
        import "acme.dice"
        export function soil() { rain(); dice() }
        function worm() { }
        --- m/rain.ludic
        module rain uses
        export function rain() { loose(); print(Math.abs(1)) }
        function cloud() { soil() }         #~ `soil` is in module `soil`, which module `rain` does not use
        function luck() { dice() }          #~ module `acme_dice`
        --- m/tree1.ludic
        module tree uses soil
        function grow() { soil(); rain() }
        --- m/tree2.ludic
        module tree uses rain
        function dig() { worm() }           #~ `worm` is private
        --- m/barn.ludic
        module barn in layer farm uses soil
        export function barn() { coop(); soil() }
        function hay() { }
        --- m/coop.ludic
        module coop in layer farm
        export function coop() { barn() }
        function peck() { soil() }          #~ does not use
        function nest() { hay() }           #~ `hay` is private
        --- m/coop2.ludic
        module coop in layer town           #~ module `coop` is already in layer `farm`
        --- m/probe.ludic
        friend module probe uses
        function probe() { worm(); cloud(); hay() }
        --- m/spade.ludic
        friend module spade of soil, barn
        function spade() { worm(); hay(); rain() }
        function reach() { cloud() }        #~ `cloud` is private
        --- ludic_modules/acme.dice/index.ludic
        function dice() { }
        function cheat() { worm() }         #~ `worm` is private"#,
    );
}

#[test]
fn a_path_under_runtime_is_found_in_the_toolchains_home() {
    let project = project(
        r#"import "runtime/extra/dice.ludic"
        program P { entry { print(roll()) } }
        --- home/runtime/extra/dice.ludic
        function roll() -> int { return 4 }"#,
    );
    project.shell("LUDIC_HOME=home fence check main.ludic").succeeds();
    project.fence("check main.ludic").exits(1).stderr_has("cannot find the import");
}

#[test]
fn a_cycle_is_reported_on_the_first_module_that_leads_to_it() {
    diagnoses(
        r#"program P { import "m/*.ludic"; entry { } }
        --- m/1.ludic
        module apart uses leaf, absent
        --- m/2.ludic
        module outside uses leaf, tool      #~ `tool` uses `coop` (layer `farm`), `barn` (layer `farm`) uses `tool`
        --- m/3.ludic
        module barn in layer farm uses tool, coop
        --- m/4.ludic
        module coop in layer farm uses barn
        --- m/5.ludic
        module tool uses coop
        --- m/6.ludic
        module leaf"#,
    );
}

#[test]
fn ludic_vis_report_lists_the_crossings_and_builds() {
    let project = project(
        r#"program P {
          module game uses
          import "a.ludic"
          entry { print(shown() + hidden()) }
        }
        --- a.ludic
        module a
        export function shown() -> int { return 1 }
        function hidden() -> int { return 2 }"#,
    );
    let reported = project.shell("LUDIC_VIS_REPORT=1 fence run --debug").prints("3\n");
    let reported = reported
        .stderr_has("uses: main.ludic:4: a.shown used from main.ludic (module game)\n")
        .stderr_has("vis: main.ludic:4: a.hidden used from main.ludic\n");
    assert!(reported.stderr.lines().all(|line| line.starts_with("vis: ") || line.starts_with("uses: ")), "{reported}");
    project.shell("LUDIC_VIS_REPORT=1 fence check --diagnostics=json").prints("[]\n").stderr_has("vis: ");
    project.fence("run --debug").exits(1).stderr_has("main.ludic:4: error:");
}

#[test]
fn every_unsupported_feature_is_named_in_one_run() {
    diagnoses(
        r#"program P {
          import "ludic.ui"                             #~ cannot find the import
          property Line { text: string }
          entry {
            Gl.clear(0)                                 #~ platform libraries
          }
        }"#,
    );
}

#[test]
fn retired_syntax_is_told_what_to_write() {
    for (line, advice) in [
        ("fn f() { }", "write `function`"),
        ("system Move phase Update { }", "write `handler`"),
        ("property Bag { slots: [int; 4] }", "no fixed-size arrays"),
        ("entry { when true { } }", "write `if`"),
        ("entry { let b = a with { x: 1 } }", "there is no `with`"),
        ("entry { print(Row { a: 1 }) }", "`new Name { .. }`"),
        ("entry { for row in ROWS { } }", "index the list"),
        ("handler Move phase Update query (s) [Spot] { }", "`@Queries("),
        ("handler Move reads [Spot] { }", "`@Reads(..)`"),
    ] {
        diagnoses(&format!("program P {{\n{line}  #~ {advice}\n}}"));
    }
}

#[test]
fn a_program_may_have_its_own_use_for_such_a_name() {
    runs(
        r#"program P {
          property Body { mass: int = 1 }
          property Row<Key> { id: Key }
          enum Job { Mine, Farm }
          namespace Http { function status() -> int { return 3 } }
          entry {
            let App = new Body
            print(App.mass); print(Job.Farm); print(Http.status()); print(new Row<int> { id: 4 }.id)
          }
        }"#,
        "1 1 3 4",
    );
}

#[test]
fn the_entry_is_found_in_the_stated_order() {
    let program = "program P { entry { } }";
    let project = Project::with(&[("package.ludic", "package \"x\"\n"), ("src/part.ludic", "function f() { }")]);
    project.fence("check").exits(1).stderr_has("there is no program here");
    let entry =
        || project.shell("fence-parse . --check --summary s.json && cat s.json").succeeds().json()["entry"].clone();
    for name in ["only.ludic", "src/game.ludic", "main.ludic", "src/main.ludic"] {
        project.write(name, program);
        assert_eq!(entry(), name);
    }
    project.write("package.ludic", "entry \"only.ludic\"  # the tool\n");
    assert_eq!(entry(), "only.ludic");
    project.write("package.ludic", "\nentry gone.ludic");
    project.fence("check").exits(1).stderr_has("package.ludic:2: error: cannot find the entry `gone.ludic`");

    let unclear = Project::with(&[("a.ludic", program), ("b.ludic", program)]);
    unclear.fence("check").exits(1).stderr_has("cannot tell which file is the program: `a.ludic`, `b.ludic`");
}

#[test]
fn the_nearest_manifest_gives_options_unless_a_flag_does() {
    let manifest = "fence warn\nfence warm 7\nfence census \"a b.txt\"\narena strict\napp name \"My # Game\"\n\
                    script \"x\" \"unclosed\nnative \"macos-x64\" \"mac.a\"\nnative here \"lib/x.a\"\n";
    let program = "program P { entry { } }";
    let project =
        Project::with(&[("package.ludic", manifest), ("1/2/3/4/p.ludic", program), ("1/2/3/4/5/p.ludic", program)]);
    let options = |arguments: &str| {
        let line = format!("LUDIC_NATIVE_TARGET=here fence-parse --check --summary s.json {arguments} && cat s.json");
        let options = project.shell(&line).succeeds().json()["options"].clone();
        let wanted =
            ["fence", "fence_warm", "fence_census", "arena_strict", "title", "link"].map(|name| &options[name]);
        serde_json::to_string(&wanted).unwrap()
    };
    assert_eq!(options("1/2/3/4/p.ludic"), r#"["warn",7,"a b.txt",true,"My # Game",["lib/x.a"]]"#);
    assert_eq!(options("1/2/3/4/p.ludic --fence-warm=2"), r#"[null,2,null,false,"My # Game",["lib/x.a"]]"#);
    assert_eq!(options("1/2/3/4/5/p.ludic"), "[null,null,null,false,null,[]]");
}

#[test]
fn any_number_of_threads_gives_the_same_artifact() {
    let project = Project::of("program P { import \"parts/*.ludic\"; entry { f0() } }");
    for part in 0..60 {
        let prints = format!("print(\"text {part}\"); print({part}.5); print({part}0000000000)\n").repeat(20);
        let source = format!("import \"{}.ludic\"\nfunction f{part}() {{\n{prints}}}", part * 7 % 60);
        project.write(format!("parts/{part}.ludic"), source);
    }
    project.shell("fence-parse . -j1 -o one && fence-parse . -j4 -o four && cmp one four").succeeds();
    project.edit("parts/59.ludic", "59.5", "5?");
    project.shell("fence-parse . -j4 --check").exits(1).stderr_has("parts/59.ludic:3: error: there is no `?:`");
}
