//! `@PerMap` and `@Chunked` registries: at run time, and under `fence check`.

use crate::common;

use common::listing::{diagnoses, project, runs};
use common::{EVERY_BUILD, Project};
use serde_json::json;

const PROGRAM: &str = "tests/programs/maps";

#[test]
fn maps_are_read_in_every_build_however_they_were_saved() {
    let project = Project::copy_of(PROGRAM);
    project.fence("check").succeeds().lacks("warning");
    let props = "maps/alpha/props.lres";
    project.write(props, format!("\u{feff}{}", project.read(props).replace('\n', "\r\n")));
    for build in EVERY_BUILD {
        project.shell(build).succeeds().stdout_has("== 3 passed, 0 failed ==");
    }
}

#[test]
fn a_lookup_and_a_reload_put_nothing_on_the_heap_and_streaming_passes_the_fence() {
    let project = Project::copy_of(PROGRAM);
    project.write(
        "main.ludic",
        r#"program Streaming {
          import "world"
          function play(props: mut GroundProps, trees: mut Trees) -> int {
            ground_props_load(props, "alpha")
            trees_out(trees, 0, 0)
            return ground_props_find(props, "crate") + trees_find(trees, trees_in(trees, "alpha", 0, 0), "t1")
          }
          entry (props: mut GroundProps, trees: mut Trees) {
            var found = play(props, trees)
            let before = Mem.allocated()
            for frame in 0 .. 50 { Mem.frame(); found += play(props, trees) }
            print(`{found} {Mem.allocated() - before}`)
            for frame in 0 .. 50 { Mem.frame(); trees_clear(trees); trees_in(trees, "alpha", frame % 2 * 12, frame % 2 * -3) }
          }
        }"#,
    );
    project.shell("R3D_ALLOC_WARM=5 fence run --headless --fence=fail").prints("102 0\n");
    project.fence("deps").succeeds().stdout_has("frame_keeps: 0\n").stdout_has("frame_growths: 0\n");
}

#[test]
fn a_saved_game_holds_the_rows_and_their_index() {
    runs(
        r#"program P {
          property Row { key: string, n: int, more: []Row }
          @PerMap registry Rows of Row from "rows.lres"
          entry (rows: mut Rows) {
            rows_load(rows, "a"); save(); rows_load(rows, "b"); load()
            print(rows.rows[rows_find(rows, "two")].more[0].n)
            rows_load(rows, "b")
            print(rows_find(rows, "two")); print(rows.rows[0].n)
          }
        }
        --- assets/maps/a/rows.lres
        one { n: 1 }
        two { more: [{ n: 2 }] }
        --- assets/maps/b/rows.lres
        three { n: 3 }"#,
        "2 -1 3",
    );
}

#[test]
fn a_program_without_them_links_no_reader() {
    let holds_reader = |project: Project| {
        project.fence("build --debug --headless -o game").succeeds();
        project.read("game").contains("is filled from the word before the row")
    };
    assert!(holds_reader(Project::copy_of(PROGRAM)) && !holds_reader(project("program P { entry { } }")));
}

#[test]
fn a_wrong_declaration_is_refused() {
    diagnoses(
        r#"program P {
          property Row { key: string }
          property Keyless { n: int, key: string }
          @PerMap registry Named of Row as NM from "a.lres" #~ has no `as PREFIX`
          @PerMap open registry Opened of Row from "a.lres" #~ is never `open`
          @PerMap registry Nowhere of Row #~ needs `from
          @PerMap registry Late of Keyless from "a.lres" #~ first field is `key: string`
          @PerMap registry Whole of Row from "{cx}_{cz}.lres" #~ only if it is `@Chunked(n)`
          @PerMap @Chunked(0) registry Tiny of Row from "{cx}_{cz}.lres" #~ positive whole number
          @PerMap @Chunked(8) registry Half of Row from "{cx}.lres" #~ needs `{cx}` and `{cz}`
          @PerMap @Chunked(8) registry Nested of Row from "{cx}/{cz}.lres" #~ in the file's own name
          @Chunked(8) registry Alone of Row #~ only on a `@PerMap` registry
          @PerMap const N: int = 1 #~ only on a registry
          def Named extra { } #~ takes no `def`
          property Link { @Ref(Named) to: int } #~ use a string key
          property Odd {
            key: string
            grid: [][]int #~ cannot hold a `[][]int`
            steps: []fn() #~ cannot hold a `[]fn()`
            big: long #~ cannot hold a `long`
            inner: Inner
          }
          property Inner { again: Inner } #~ only through a list
          @PerMap registry Odds of Odd from "a.lres"
          entry { print(NAMED_COUNT) } #~ unknown name
        }"#,
    );
}

const WRONG_MAPS: &str = r#"program P {
      const GR_GOLD: int = 1
      const GR_TIN: int = 2
      const HALF: float = 0.5
      property Model { key: string }
      registry Models of Model
      def Models tent { }
      property Tree { key: string }
      property Row {
        key: string
        n: int
        @Range(0, 0.1) x: float
        @OneOf(GR_) grade: int
        @OneOf("box", "hull") shape: string
        @Ref(Models) model: int
        @Ref(Trees) shade: string
        @Asset("png", map) mask: string
        use: fn(int)
        tags: []string
      }
      function wide(a: int, b: int) { }
      @PerMap registry Rows of Row from "rows.lres"
      @PerMap @Chunked(8) registry Trees of Tree from "t_{cz}_{cx}.lres"
      entry { }
    }
    --- assets/maps/a/rows.lres
    sound { n: GR_TIN, x: 0.1, grade: 2, shape: "box", model: MODELS_TENT, shade: "oak", mask: "m.png" }
    none { shade: "", mask: "", use: null }
    a { colour: 1 } #~ Row has no field colour
    b { n: "one" } #~ field n of Row wants an int and this is a string
    c { n: HALF } #~ wants an int and this is a float
    d { n: 1 + 1 } #~ an expression
    e { n: 5000000000 } #~ this is a long
    f { n: GR_LEAD } #~ unknown constant GR_LEAD
    g { use: fn wide } #~ unknown function wide
    h { x: HALF } #~ outside its `@Range(0, 0.1)`
    i { grade: 3 } #~ `@OneOf`
    j { shape: "ball" } #~ must be one of
    k { model: 1 } #~ out of range
    l { shade: "elm" } #~ `Trees` has no row of that key
    m { mask: "lost.png" } #~ has no such file
    n { tags: "one" } #~ wants a list
    o { n: 1, n: 2 } #~ given twice
    a { } #~ the key a is written twice
    --- assets/maps/a/m.png
    --- assets/maps/a/t_-1_0.lres
    oak { }
    --- assets/maps/a/t_2_2.lres
    oak { } #~ two chunks of one map: assets/maps/a/t_-1_0.lres and assets/maps/a/t_2_2.lres
    --- assets/maps/b/t_0_0.lres
    elm { }
    oak { ] #~ expected"#;

#[test]
fn a_check_reads_every_map() {
    diagnoses(WRONG_MAPS);
}

#[test]
fn only_a_check_of_the_packages_entry_reads_the_maps_unless_it_is_asked() {
    let project = project(WRONG_MAPS);
    project.write("package.ludic", "entry \"main.ludic\"");
    project.write("part.ludic", project.read("main.ludic"));
    for command in ["check", "build --check main.ludic", "check --arena-strict", "check part.ludic --maps"] {
        project.fence(command).exits(1).stderr_has("rows.lres:3: error: Row has no field colour");
    }
    for command in ["check --no-maps", "check part.ludic", "build --emit-llvm -o -", "schema"] {
        project.fence(command).succeeds();
    }
}

#[test]
fn with_a_source_language_a_maps_text_is_held_to_it() {
    diagnoses(
        r#"program P {
          property Sign { key: string, @Text says: Key, @Text old: string }
          @PerMap registry Signs of Sign from "signs.lres"
        }
        --- assets/maps/a/signs.lres
        sound { says: k"sign.lake", old: "12" }
        lost { says: k"sign.hill" } #~ the text key sign.hill is not in
        worded { says: null, old: "To the lake" } #~ English left
        north { }
        south { } #~ the text key maps.a.signs.south.says is not in
        --- package.ludic
        lang "po" en
        --- po/en.po
        msgid "sign.lake"
        msgstr "Lake"
        msgid "maps.a.signs.north.says"
        msgstr "North""#,
    );
}

#[test]
fn a_row_that_leaves_out_a_text_gets_its_key_in_every_build() {
    let project = project(
        r#"program P {
          property Line { @Text says: Key }
          property Sign { key: string, @Text name: Key, plain: Key, lines: []Line }
          @PerMap registry RoadSigns of Sign from "signs.lres"
          @TextKey("posts") @PerMap @Chunked(8) registry Poles of Sign from "{cx}_{cz}.lres"
          entry (signs: mut RoadSigns, poles: mut Poles) {
            road_signs_load(signs, "lake")
            let north = signs.rows[0]
            print(north.name == k"maps.lake.road_signs.north.name" and north.plain == null)
            print(north.lines[0].says == k"own" and north.lines[1].says == k"maps.lake.road_signs.north.lines.1.says")
            print(signs.rows[1].name == null)
            print(poles.chunks[poles_in(poles, "lake", 0, 0)].rows[0].name == k"maps.lake.posts.p1.name")
          }
        }
        --- assets/maps/lake/signs.lres
        north { lines: [{ says: k"own" }, { }] }
        blank { name: null }
        --- assets/maps/lake/0_0.lres
        p1 { }"#,
    );
    for build in EVERY_BUILD {
        project.shell(build).prints("1\n1\n1\n1\n");
    }
}

const GROUND: &str = r#"import "ground"
    program P {
      property Place { key: string }
      registry Places of Place
      def Places meadow { }
      def Places shore { }
      property Tag { place: int }
      entry { }
    }
    --- ludic_modules/ground/index.ludic
    module ground uses
    property Kind { key: string }
    registry Kinds of Kind
    export property Patch { key: string, @Unit("m") @Ref(Kinds) kind: int }
    @PerMap export registry Patches of Patch from "patches.lres""#;

#[test]
fn a_ref_line_points_a_field_at_the_games_registry() {
    let project = project(GROUND);
    project.write("assets/maps/a/patches.lres", "sand { kind: PLACES_SHORE }");
    project.fence("check").exits(1).stderr_has("out of range for `@Ref(Kinds)`");
    project.write("package.ludic", "entry \"main.ludic\"\nref \"Patches.kind\" \"Places\"\nref Tag.place Places");
    assert_eq!(project.fence("check").succeeds().stderr, "");
    let records = project.fence("schema").succeeds().json()["records"].take();
    let pointed = |declared, line| json!({"name": "Ref", "args": ["Places"], "declared": declared, "by": format!("package.ludic:{line}")});
    assert_eq!(
        records[1]["fields"][1]["attributes"],
        json!([pointed(json!("Kinds"), 2), {"name": "Unit", "args": ["m"]}])
    );
    assert_eq!(records[3]["fields"][0]["attributes"], json!([pointed(json!(null), 3)]));
    project.write("part.ludic", "import \"ground\"\nprogram Part { entry { } }");
    assert_eq!(project.fence("check part.ludic").succeeds().stderr, "");
}

#[test]
fn the_entry_is_held_to_every_ref_line() {
    diagnoses(&format!(
        "{GROUND}
        --- package.ludic
        ref Patch.kind Places
        ref Patches.kind Kinds  #~ two `ref` lines set `Patch.kind`
        ref Stones.kind Places  #~ `Stones`, which is no registry or record
        ref Tag.place Place     #~ `Place`, which is no registry
        ref Tag.spot Places     #~ `Tag` has no field `spot`
        ref Tag Places          #~ warning: not understood"
    ));
}
