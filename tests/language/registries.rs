//! The declarations that join modules: ports, namespaces, registries, resource files and editor attributes.

use crate::common;

use common::listing::{diagnoses, project, runs};

#[test]
fn a_port_calls_what_it_is_bound_to() {
    runs(
        r#"program P {
          bind Time { scale: fn scaled, day: Almanac.day, town: Almanac.place.name, limit: LIMIT, spot: Almanac.place }
          import "sea.ludic"
          property Place { name: string = "Port" }
          state Almanac { day: int = 3, place: Place = new Place }
          let LIMIT: int = 9
          let EARLY: int = Time.limit() + 1
          function scaled(a: Almanac, x: int) -> int { return x * a.day }
          entry (a: mut Almanac) { print(EARLY); report(); a.day = 4; report() }
        }
        --- sea.ludic
        module sea uses
        export port Time {
          scale: fn(int) -> int = fn same
          day: fn() -> int
          town: fn() -> string
          limit: fn() -> int
          spot: fn() -> Place
          label: fn() -> string = fn calm
        }
        function same(x: int) -> int { return x }
        function calm() -> string { return "calm" }
        export function report() {
          let scale = Time.scale
          print(`{Time.scale(2)},{scale(1)},{Time.day()},{Time.town()},{Time.spot().name},{Time.label()}`)
        }"#,
        "10 6,3,3,Port,Port,calm 8,4,4,Port,Port,calm",
    );
}

#[test]
fn a_bad_bind_is_refused() {
    diagnoses(
        r#"program P {
          state Sky { day: int = 0, name: string = "" }
          function one() -> int { return 1 }
          function text() -> string { return "" }
          port A { a: fn() -> int, b: fn(int) -> int, c: fn() -> int, d: fn() -> int, e: fn() -> int, f: fn() -> int }
          bind A {                            #~ leaves out `f`
            a: fn text                        #~ fn() -> string
            b: Sky.day                        #~ `b` has parameters
            c: Sky.name                       #~ string
            d: Sky.night                      #~ night
            e: 5                              #~ must be bound to `fn name`
            z: fn one                         #~ has no member `z`
          }
          bind A { }                          #~ is bound twice
          bind Nothing { }                    #~ there is no port `Nothing`
          port B {
            a: int                            #~ needs a function type
            b: fn() -> int = fn text          #~ fn() -> string
            b: fn()                           #~ declared twice
          }
          bind B { b: fn one }
          port Unbound { need: fn() -> int, spare: fn() -> int = fn one }
          port Unused { need: fn() -> int }
          port Unused { }                     #~ declared twice
          entry {
            print(Unbound.spare())            #~ has no `bind`
            print(A.missing())                #~ has no member `missing`
            print(A.b("x"))                   #~ string
          }
        }"#,
    );
}

#[test]
fn a_namespace_is_its_functions_and_aliases() {
    runs(
        r#"program P {
          state Oven { heat: int = 100 }
          namespace Kiln {
            function fire(o: mut Oven, by: int) -> int { o.heat += cap(o, by); return o.heat }
            internal function cap(o: Oven, by: int) -> int { return min(by, o.heat) }
            alias cool(start_at, hours) = lose_heat
          }
          namespace Kiln { export alias lose = lose_heat }
          namespace Math { function abs(x: int) -> int { return 99 } }
          @Namespace(Kiln) function kiln_size() -> int { return 5 }
          function lose_heat(o: Oven, from: int, span: int) -> int { return from - span + o.heat }
          entry (o: mut Oven) {
            print(Kiln.fire(by: 500))
            print(kiln_fire(o, 1))
            print(Kiln.cool(hours: 1, start_at: 10))
            print(Kiln.lose(span: 2, from: 10))
            print(Kiln.size())
            print(Math.abs(-1))
            print(Math.max(1, 2))
          }
        }"#,
        "200 201 210 209 5 99 2",
    );
    diagnoses(
        r#"program P {
          function f(a: int) { }
          namespace N {
            function m() { }
            alias m = f                 #~ `m`
            alias gone = missing        #~ `missing`
            alias one(x) = f
            internal alias hidden = f
          }
          function n_m() { }            #~ `n_m`
          entry {
            N.one(a: 1)                 #~ `a`
            N.hidden(1)                 #~ is internal
            N.other()                   #~ has no member `other`
          }
        }"#,
    );
}

#[test]
fn a_bad_registry_or_def_is_refused() {
    diagnoses(
        r#"program P {
          import "m/*.ludic"
          property Herb { key: string = "", price: int = 1, tags: []int = null }
          property Rock { size: int = 1 }
          registry Herbs of Herb as H
          registry Heaps of Rock as H         #~ already has the prefix `H`
          registry Herbs of Rock as OTHER     #~ declared twice
          registry Rocks of Rock
          registry Lost of Missing            #~ `Missing`
          def Herbs rue { }
          def Herbs rue { }                   #~ already has the key `rue`
          def Herbs RUE { }                   #~ `H_RUE` a second time
          def Herbs count { }                 #~ `H_COUNT` a second time
          def Herbs sage { weight: 1 }        #~ `weight`
          def Herbs mint { price: "high" }    #~ string
          def Weeds dock { }                  #~ there is no registry `Weeds`
          def Closed more { }                 #~ takes no `def` from outside module `shop`
          entry {
            Herbs[0].price = 2                #~ read-only
            push(Herbs, new Herb)             #~ read-only
            push(Herbs[0].tags, 1)            #~ read-only
            print(rocks_find("x"))            #~ `rocks_find`
          }
        }
        --- m/shop.ludic
        module shop
        export registry Closed of Herb
        export open registry Wares of Herb
        def Herbs from_a_module { }
        --- m/stall.ludic
        module stall uses
        def Wares pot { }                     #~ does not use"#,
    );
}

#[test]
fn a_resource_file_takes_its_shapes_from_the_fields() {
    let project = project(
        r#"program P {
          import "src/index.ludic"
          entry {
            let r = Routes[ROUTES_COAST]
            print(`{r.grid[1][0].x} {len(r.grid[0])} {r.speeds[0]} {r.speeds[1]} {r.boxed.item.x} {len(r.names)}`)
          }
        }
        --- src/index.ludic
        property Spot { x: int = 7 }
        property Box<T> { item: T }
        property Route { grid: [][]Spot, speeds: []float, boxed: Box<Spot>, names: []string }
        registry Routes of Route from "routes.lres"
        --- routes.lres
        coast {
          grid: [[], [{ }]]
          speeds: [1, 2.5], boxed: { item: { x: 3 } }
          names: []
        }
        --- src/routes.lres
        the working folder comes first"#,
    );
    project.fence("run --debug").prints("7 0 1.0 2.5 3 0\n");
}

#[test]
fn an_error_in_an_entry_is_reported_in_the_resource_file() {
    diagnoses(
        r#"program P {
          property Spot { x: int }
          property Row { spot: Spot, n: int }
          registry Rows of Row from "rows.lres"
          entry { }
        }
        --- rows.lres
        a { spot: { y: 1 } }      #~ `y`
        b {
          n: { }                  #~ int
          spot: [1]               #~ Spot
        }
        c { n: UNKNOWN }          #~ `UNKNOWN`
        a { }                     #~ already has the key `a`"#,
    );
    let with =
        |resource: &str| format!("program P {{ property R {{ }}; registry Rs of R from \"r.lres\" }}\n{resource}");
    diagnoses(&with("--- r.lres\nok { }\nconst X: int = 1  #~ expected `{`"));
    diagnoses(&with("").replace('\n', "#~ cannot find the resource file `r.lres`"));
}

#[test]
fn editor_attributes_are_checked() {
    diagnoses(
        r#"program P {
          const SLOT_HAT: int = 1
          const SHINY: string = "shiny"
          property Mesh { @Asset("gltf") file: string }
          property Two { @Asset("gltf") near: string, @Asset("gltf") far: string }
          registry Meshes of Mesh
          registry Twos of Two
          def Meshes cube { }
          property Fine {
            @Ref(Meshes) mesh: int
            @Node(mesh) @Clip(own) @Material(own) part: string
            @Asset("gltf", map, optional) own: string = "absent.glb"
            @OneOf(SLOT_) @OneOf(SLOT_HAT, MESHES_CUBE) @Tint(SLOT_HAT) @Range(-1.5, 2) @Unit("m/s") slot: int
            @Color @Derived @Multiline @Key @Text @Unheard(of = [it) n: int
          }
          property Wrong {
            @Ref(Absent) a: int                 #~ warning: does not declare
            @Ref(Mesh) b: int                   #~ is not a registry
            @OneOf(SLOT_) c: string             #~ takes only strings
            @OneOf("x") d: int                  #~ only on a string field
            @OneOf(SLOT_HAT, SLOT_BOOT) e: int  #~ warning: no constant `SLOT_BOOT`
            @OneOf(HUE_) f: int                 #~ warning: no constant starts with `HUE_`
            @Range(1)
            g: int                              #~ two numbers
            @Unit("mph") h: int                 #~ warning: `mph`
            @Unit("°") angle: int               #~ warning: is spelt `deg`
            @Tint(Mesh) tint: int               #~ `Mesh` is not a constant
            @OneOf(SLOT_BOOT, Mesh) some: int   #~ `Mesh` is not a constant
            @Unit(kg) i: int                    #~ one string
            @Asset(png) j: string               #~ a kind of file
            @Node(g) k: string                  #~ a sibling field
            @Ref(Twos) two: int
            @Clip(two) l: string                #~ exactly one
            @Tint(SLOT_BOOT) m: int             #~ warning: `SLOT_BOOT`
            @Color(1) n: int                    #~ no arguments
          }
          property Coat { @OneOf("matt", "gloss") finish: string = "matt" }
          property Paint { coats: []Coat, @OneOf("a") grade: string, @Asset("png", map) tile: string = "" }
          registry Paints of Paint from "paints.lres"
          def Paints plain { grade: "a", tile: "both.png" }
          def Paints odd { grade: SHINY }       #~ `grade` is "shiny" here
          def Paints rare { tile: "one.png" }   #~ the map `assets/maps/south` has no such file
          entry { }
        }
        --- paints.lres
        layered {
          coats: [{ }, { finish: "satin" }]     #~ `finish` is "satin" here
        }
        --- assets/maps/north/both.png
        --- assets/maps/north/one.png
        --- assets/maps/south/both.png"#,
    );
}

#[test]
fn a_long_registry_finds_each_key_and_no_other() {
    let keys = (0..300).map(|n| if n % 3 == 0 { format!("a_key_that_is_not_short_{n}") } else { format!("k{n}") });
    let defs = String::from_iter(keys.map(|key| format!("def Herbs {key} {{ }}\n")));
    let project = common::Project::of(&format!(
        r#"property Herb {{ key: string = "" }}
        registry Herbs of Herb
        {defs}
        function rename(herb: Herb) {{ herb.key = "new" }}
        program Find {{ entry {{
          var found = 0
          for i in 0 .. len(Herbs) {{ found += int(herbs_find(Text.lower(Herbs[i].key)) == i) }}
          print(`{{found}} {{herbs_find("k3")}} {{herbs_find("")}} {{herbs_find(null)}} {{herbs_find("k299")}}`)
          rename(Herbs[7])
          print(`{{herbs_find("k7")}} {{herbs_find("new")}}`)
        }} }}"#
    ));
    for flags in ["", "--debug"] {
        project.fence(&format!("run main.ludic --headless {flags}")).succeeds().prints("300 -1 -1 -1 299\n-1 7\n");
    }
}
