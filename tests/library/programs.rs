//! The standard library as programs see it: its results, where it stops, and what it does to memory.

use crate::common;

use common::{Project, files_under, repository};

/// The default build, and one where everything is on the heap and the collector runs at every chance.
const MODES: [&str; 2] = ["fence run", "FENCE_GC_STRESS=1 fence run --place=heap --debug"];

fn entry(body: &str) -> Project {
    Project::of(&format!("program P {{\n  entry {{\n    {body}\n  }}\n}}\n"))
}

#[test]
fn every_test_program_passes() {
    let folder = repository("tests/programs/library");
    for program in files_under(&folder).iter().filter(|file| file.extension().unwrap() == "ludic") {
        let name = program.file_name().unwrap().to_str().unwrap();
        for mode in MODES {
            let line = format!("{mode} {name} --headless --unsafe");
            Project::copy_of(&folder).shell(&line).succeeds().stdout_has("ok   - ").stdout_has(" 0 failed ==");
        }
    }
}

#[test]
fn a_bad_argument_stops_at_the_callers_line() {
    let cases = [
        ("Text.char_at(\"ab\", 3)", "index out of range"),
        ("Text.slice(\"ab\", 2, 1)", "index out of range"),
        ("Text.pad_left(\"a\", -1)", "index out of range"),
        ("Text.pad_right(\"a\", -1)", "index out of range"),
        ("Text.repeat(\"ab\", 2147483647)", "index out of range"),
        ("Text.split(\"a\", \"\")", "Text.split needs a separator"),
        ("Text.upper(null)", "null reference"),
        ("Text.to_int(null)", "null reference"),
        ("Text.replace(\"a\", \"b\", null)", "null reference"),
        ("Text.join([\"a\", null], \"\")", "null reference"),
        ("List.first(new []int)", "index out of range: 0, len 0"),
        ("List.last(new []int)", "index out of range: -1, len 0"),
        ("List.insert([1], 2, 0)", "index out of range: 2, len 1"),
        ("List.insert([1], -1, 0)", "index out of range: -1, len 1"),
        ("List.remove_at([1], 1)", "index out of range: 1, len 1"),
        ("List.swap([1], 0, 5)", "index out of range: 5, len 1"),
        ("let s: []int = null; List.sort(s)", "null reference"),
        ("let s = [2, 1]; List.sort_with(s, fn(a: int, b: int) -> int { List.clear(s); return 1 })", "index out of"),
        ("Math.posmod(1, 0)", "division by zero"),
        ("Math.inverse_lerp(1.0, 1.0, 2.0)", "division by zero"),
        ("HashMap.has(new HashMap<string, int>, null)", "null reference"),
        ("HashMap.key_at(new HashMap<int, int>, 0)", "index out of range"),
        ("Dict.get(null, \"a\")", "null reference"),
        ("Dict.set(Dict.new(), null, 1)", "null reference"),
        ("Value.kind(null)", "null reference"),
        ("Value.add(Value.object(), Value.null())", "Value.add needs a list"),
        ("Value.put(Value.list(), \"a\", Value.null())", "Value.put needs an object"),
        ("let v = Value.list(); Json.encode(Value.add(v, v))", "Json.encode cannot write a value that holds itself"),
        ("Json.parse(null)", "null reference"),
        ("Fs.write_text(\"a\", null)", "null reference"),
        ("Fs.write_bytes(\"a\", null, 0)", "null reference"),
        ("Path.join(null, \"a\")", "null reference"),
        ("Os.arg(9)", "index out of range"),
        ("Os.stdout_write(null)", "null reference"),
        ("Map.row(0, null)", "null reference"),
        ("Grid.line(-2147483647, 0, 2147483647, 0)", "index out of range"),
        ("BigInt.div(BigInt.pow(BigInt.from(9), 99), 0)", "division by zero"),
        ("BigInt.pow(BigInt.from(2), 2147483647)", "a BigInt cannot have more than ten million digits"),
        ("BigInt.add(null, null)", "null reference"),
        ("Regex.matches(null, \"a\")", "null reference"),
        ("Crypto.sha256(null)", "null reference"),
        ("Process.spawn(\"a\", [\"b\", null])", "null reference"),
        ("while true { Sync.atomic() }", "Sync.atomic can make only 65535 counters"),
        ("Screen.set_resolution(640, 0)", "the screen cannot be 640 by 0"),
        ("Tween.ease(0.5, 7)", "Tween.ease needs a mode"),
    ];
    const FIRST_LINE: usize = 4;
    let arms: String = cases.iter().enumerate().map(|(n, (call, _))| format!("{n} => {{ {call} }}\n")).collect();
    let project = entry(&format!("match Text.to_int(arg(1)) {{\n{arms}}}"));
    project.fence("build main.ludic --headless --debug -o stops").succeeds();
    for (n, (_, message)) in cases.iter().enumerate() {
        project
            .shell(&format!("./stops {n}"))
            .exits(1)
            .stderr_has(&format!("main.ludic:{}: {message}", FIRST_LINE + n));
    }
}

#[test]
fn a_call_that_the_library_lacks_is_refused_at_its_line() {
    let calls = [
        "Math.ping_pong(float(1), 2)",
        "Math.snapped(float(1), 2)",
        "List.sort([float(1)])",
        "List.sort_by([1], fn(n: int) -> string { return \"\" })",
        "print(Color.Blurple)",
        "print(Vector.zero().x)",
        "print(len(Dict.new().keys))",
        "HashMap.has(new HashMap<double, int>, 0.5)",
        "HashMap.has(new HashMap<Dict, int>, null)",
        "Memory.peek(buffer(1), 0)",
        "Regex.split(\"a\")",
    ];
    for call in calls {
        entry(call).fence("check main.ludic").exits(1).stderr_has("main.ludic:3: error:");
    }
}

#[test]
fn the_streams_and_the_log_stay_in_order() {
    let project = Project::copy_of("tests/programs/streams.ludic");
    project
        .shell("fence run streams.ludic --headless --debug 2>&1")
        .prints("[TRACE] t\n1\n[DEBUG] d n=5000000000\nab[WARN] w\n");
}

#[test]
fn queries_and_sorts_allocate_nothing() {
    let project = Project::of(
        "program P {
          state S { names: []string = Text.split(\"c a b\", \" \"), table: Dict = Dict.new() }
          function first_byte(s: string) -> int { return s[0] }
          function longer(a: string, b: string) -> int { return len(a) - len(b) }
          handler Tick(s: mut S) {
            List.sort_by(s.names, first_byte)
            List.sort_with(s.names, longer)
            Dict.remove(s.table, List.last(s.names))
            Map.row(0, s.names[Dict.get(s.table, \"a\") + Text.index_of(s.names[0], \"a\")])
            print(Os.env_or(\"FENCE_TEST_ABSENT\", s.names[0]))
          }
        }",
    );
    project.fence("run main.ludic --headless --debug").prints("a\n");
    project.fence("deps main.ludic --memory").succeeds().stdout_has("frame_allocs 0");
}

#[test]
fn what_the_library_makes_for_one_frame_stays_off_the_heap() {
    Project::copy_of("tests/programs/passing.ludic").fence("run passing.ludic --headless --debug").prints("0\n");
}

/// The key is made in the frame and stored, so it is on the heap. Only a table that let go of it passes the fence.
#[test]
fn a_table_holds_a_key_until_it_is_removed() {
    for (release, status) in [("Dict.remove(s.table, name)", 0), ("Dict.clear(s.table)", 0), ("", 86)] {
        let project = Project::of(&format!(
            "program P {{
              state S {{ table: Dict = Dict.new() }}
              entry (s: mut S) {{
                for frame in 0 .. 50 {{
                  Mem.frame()
                  let name = Text.repeat(\"k\", 40 * frame)
                  Dict.set(s.table, name, frame)
                  {release}
                }}
              }}
            }}"
        ));
        project.shell("R3D_ALLOC_WARM=5 fence run main.ludic --headless --debug").exits(status);
    }
}

#[test]
fn a_map_that_only_grows_is_found_before_the_run_and_in_it() {
    for (release, leaks) in [("HashMap.remove(s.seen, Time.frame() - 3)", false), ("", true)] {
        let project = Project::of(&format!(
            "program P {{
              state S {{ seen: HashMap<int, string> = HashMap.new() }}
              handler Tick(s: mut S) {{
                HashMap.set(s.seen, Time.frame(), `frame {{Time.frame()}}`)
                {release}
              }}
            }}"
        ));
        project.write("keys", ".".repeat(20_000));
        let findings = project.fence("deps main.ludic --memory").stdout;
        assert_eq!(
            findings.lines().any(|line| line.starts_with("fgrow") && line.contains("S.seen")),
            leaks,
            "{findings}"
        );
        let run = project.shell("fence run main.ludic --headless --debug < keys");
        if leaks {
            run.exits(86).stderr_has("main.ludic:4").stderr_has("S.seen")
        } else {
            run.succeeds()
        };
    }
}

#[test]
fn a_programs_own_hash_map_hides_the_librarys() {
    let project = Project::of(
        "program P {
          property HashMap { slots: int = 7 }
          model Box { HashMap }
          function size(map: HashMap) -> int { return map.slots }
          entry { let e = spawn Box {}; print(`{size(new HashMap)} {HashMap.has(e)} {HashMap.count()} {Dict.size(Dict.new())}`) }
        }",
    );
    project.fence("run main.ludic --headless --debug").prints("7 1 1 0\n");
    project.write(
        "main.ludic",
        "program P { namespace HashMap { function get(n: int) -> int { return n } }; entry { print(HashMap.get(4)) } }",
    );
    project.fence("run main.ludic --headless --debug").prints("4\n");
}

#[test]
fn a_missing_or_damaged_asset_gives_its_failure_value_and_is_named() {
    let loaders = [
        ("png_load(path)", "grid.png", -1),
        ("Sprite.sheet(path, 2, 2)", "grid.png", -1),
        ("Assets.image(path)", "grid.png", -1),
        ("Font.load(path)", "box.ttf", -1),
        ("Audio.load(path)", "ramp.wav", 0),
    ];
    const FIRST_LINE: usize = 4;
    let arms: String = loaders.iter().enumerate().map(|(n, (call, ..))| format!("{n} => print({call})\n")).collect();
    let project = entry(&format!("let path = arg(2); match Text.to_int(arg(1)) {{\n{arms}}}"));
    project.fence("build main.ludic --headless --debug -o load").succeeds();
    project.write("empty", "");
    for (n, (_, sample, failure)) in loaders.iter().enumerate() {
        let whole = std::fs::read(repository("tests/programs/library/assets").join(sample)).unwrap();
        project.write("cut", &whole[..whole.len() / 4]);
        for path in ["absent", "empty", "cut", "main.ludic", "."] {
            let outcome = project.shell(&format!("./load {n} {path}")).prints(&format!("{failure}\n"));
            outcome.stderr_has(&format!("main.ludic:{}: warning:", FIRST_LINE + n)).stderr_has(&format!("{path:?}"));
        }
    }
}

/// Bytes after a file's end change the file, and not the asset.
#[test]
fn assets_pile_up_only_if_they_change_and_are_not_unloaded() {
    let project = Project::copy_of("tests/programs/library/assets");
    project.write(
        "main.ludic",
        "program P { entry { for frame in 0 .. 60 {
          Mem.frame(); let path = arg(1)
          if arg(2) != \"same\" { let b = Fs.read_bytes(path); b[len(b) - 1] = frame; Fs.write_bytes(path, b, len(b)) }
          if arg(2) == \"unload\" { Assets.unload(path) }
          if path == \"grid.png\" { png_load(path); Sprite.sheet(path, 2, 2); Assets.image(path) }
          if path == \"box.ttf\" { Font.load(path) }
          if path == \"ramp.wav\" { Audio.load(path) }
        } } }",
    );
    project.fence("build main.ludic --headless --debug --fence=fail -o load").succeeds();
    for (file, line, holder) in [("grid.png", 5, "images"), ("box.ttf", 6, "fonts"), ("ramp.wav", 7, "sounds")] {
        project.write(file, [project.bytes(file), vec![0]].concat());
        let run = |how| project.shell(&format!("R3D_ALLOC_WARM=5 ./load {file} {how}"));
        run("same").succeeds().lacks("warning");
        run("unload").succeeds().lacks("warning");
        let leak = run("change").exits(86).stderr_has(&format!("main.ludic:{line}"));
        leak.stderr_has(&format!("{holder} that are not unloaded"));
    }
}

#[test]
fn a_headless_executable_holds_only_what_it_uses() {
    let project = entry("print(Text.upper(\"a\"))");
    project.fence("build main.ludic --headless -o small").succeeds();
    let executable = project.read("small");
    for unused in ["winit", "snd_pcm_open", "ab_glyph", "symphonia", "Value.put needs"] {
        assert!(!executable.contains(unused), "it holds {unused:?}");
    }
}

/// The ship weaves from side to side, and Space starts a new run after each wreck.
#[test]
fn the_example_game_plays_ten_thousand_frames_inside_the_fence() {
    let project = Project::copy_of("examples/starfall");
    project.write("keys", format!(" {}{}.........", "a".repeat(20), "d".repeat(20)).repeat(200));
    let played = project.shell("fence run --headless --fence=fail < keys").succeeds().lacks("warning").lacks("judged");
    let best: u32 = played.stdout.trim().strip_prefix("best score ").unwrap().parse().unwrap();
    assert!(best > 0, "{played}");
}

#[test]
fn a_headless_game_leaves_its_last_picture_if_there_is_a_folder_for_it() {
    let project = Project::of("program P { handler Draw phase Render { put_px(1, 0, 0x010200 + Input.key()) } }");
    project.shell("echo q | fence run main.ludic --headless --debug").succeeds();
    assert!(!project.path("build").exists());
    project.shell("mkdir build && echo sq | fence run main.ludic --headless --debug").succeeds();
    let picture = project.bytes("build/out.ppm");
    let pixels = picture.strip_prefix(b"P6\n320 240\n255\n").unwrap();
    assert_eq!((pixels.len(), &pixels[..6]), (320 * 240 * 3, &[0, 0, 0, 1, 2, b'q'][..]));
}
