//! `fence dev`: code is swapped into a program that waits on its input for each frame.

use crate::common;

use std::io::{BufRead, BufReader, PipeWriter, Write, pipe};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use common::{PATIENCE, Project};
use fence_abi::dev::SEALED;

const MAIN: &str = r#"program Live {
  import "rules.ludic"
  property Note { text: string = "" }
  state Desk { frames: int = 0, job: fn() -> string = null }

  function step(desk: mut Desk) -> void {
    desk.frames += 1
    let note = new Note { text: `made in frame {desk.frames}` }
    offer(desk, fn() -> string { return note.text })
    for i in 0 .. 20 { note_length(new Note { text: `rubbish {i}` }) }
    if desk.job != null { print(desk.job()) }
    print(`frame {desk.frames}: {label(desk.frames)}`)
  }

  function note_length(note: Note) -> int { return len(note.text) }

  entry (desk: mut Desk) {
    print("ready")
    Mem.frame()
    while read_char() != -1 {
      step(desk)
      Mem.frame()
    }
    exit(9)
  }
}
"#;
const RULES: &str = r#"function offer(desk: mut Desk, job: fn() -> string) -> void { }
function label(n: int) -> string { return "first" }
"#;

struct Session {
    project: Project,
    dev: duct::Handle,
    keys: Option<PipeWriter>,
    lines: Receiver<String>,
}

impl Session {
    fn start(project: Project, flags: &str) -> Self {
        let ((input, keys), (output, printer)) = (pipe().unwrap(), pipe().unwrap());
        let dev = project.command("fence", format!("dev main.ludic --headless {flags}").split_whitespace());
        std::fs::create_dir_all(project.cache()).unwrap();
        let dev = dev
            .env("TMPDIR", project.cache())
            .env("FENCE_GC_STRESS", "1")
            .stdin_file(input)
            .stderr_to_stdout()
            .stdout_file(printer);
        let (sender, lines) = channel();
        thread::spawn(move || BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { project, dev: dev.unchecked().start().unwrap(), keys: Some(keys), lines }
    }

    fn live(flags: &str) -> Self {
        let session = Self::start(Project::with(&[("main.ludic", MAIN), ("rules.ludic", RULES)]), flags);
        session.until("ready");
        session
    }

    /// All that is printed up to the end of the line that holds `text`.
    #[track_caller]
    fn until(&self, text: &str) -> String {
        let mut seen = String::new();
        while !seen.contains(text) {
            let Ok(line) = self.lines.recv_timeout(PATIENCE) else { panic!("wanted {text:?} after:\n{seen}") };
            seen += &(line + "\n");
        }
        seen
    }

    fn press(&self) {
        self.play(1);
    }

    fn play(&self, frames: usize) {
        self.keys.as_ref().unwrap().write_all(&b"k".repeat(frames)).unwrap();
    }

    #[track_caller]
    fn frame(&self) -> String {
        self.press();
        self.until(": ")
    }

    /// Saves as editors do, so that no half-written file is ever built. Gives what `fence dev` makes of it.
    #[track_caller]
    fn save(&self, file: &str, old: &str, new: &str) -> String {
        let text = self.project.read(file);
        assert!(text.contains(old));
        self.project.write("draft", text.replace(old, new));
        std::fs::rename(self.project.path("draft"), self.project.path(file)).unwrap();
        self.until("fence dev: ")
    }

    /// The old code runs one more frame, at whose end the new goes in.
    #[track_caller]
    fn swap(&self, file: &str, old: &str, new: &str) {
        let said = self.save(file, old, new);
        assert!(said.contains("fence dev: built"), "{said}");
        self.press();
        self.until("swapped in");
    }

    /// Waits until the newest patch is a sealed build, which goes in as the next frame ends.
    #[track_caller]
    fn until_sealed(&self) {
        let is_newest_sealed = || {
            let folders = std::fs::read_dir(self.project.cache()).unwrap().flatten().map(|entry| entry.path());
            folders.into_iter().any(|folder| {
                let patches = (1..).map(|number| folder.join(format!("{number}.so")));
                patches
                    .take_while(|patch| patch.exists())
                    .last()
                    .is_some_and(|last| last.with_extension(SEALED).exists())
            })
        };
        let began = Instant::now();
        while !is_newest_sealed() {
            assert!(began.elapsed() < PATIENCE, "no sealed build came");
            thread::sleep(Duration::from_millis(20));
        }
    }

    fn end(mut self) -> Option<i32> {
        self.keys = None;
        self.dev.wait_timeout(PATIENCE).unwrap().expect("it ends with the program").status.code()
    }
}

#[test]
fn a_swapped_function_may_keep_a_closure_that_is_called_frames_later() {
    for flags in ["", "--release"] {
        let session = Session::live(flags);
        assert_eq!(session.frame(), "frame 1: first\n");
        session.swap("rules.ludic", "-> void { }", "-> void { if desk.job == null { desk.job = job } }");
        for frame in 3..8 {
            assert_eq!(session.frame(), format!("made in frame 3\nframe {frame}: first\n"));
        }
        // The closure that is alive keeps its code and its captures, though new ones have others.
        session.swap("main.ludic", "return note.text })", "return `{desk.frames} {note.text}!` })");
        assert_eq!(session.frame(), "made in frame 3\nframe 9: first\n");
        session.swap("rules.ludic", "if desk.job == null", "if desk.frames == 11");
        assert_eq!(session.frame(), "11 made in frame 11!\nframe 11: first\n");
        assert_eq!(session.frame(), "12 made in frame 11!\nframe 12: first\n");
        assert_eq!(session.end(), Some(9));
    }
}

#[test]
fn sealed_code_takes_nothing_from_the_heap_and_gives_way_to_each_edit() {
    let main = r#"program Live {
      import "rules.ludic"
      state Desk { job: fn() -> int = null, fixed_job: fn() -> int = null }
      function constant() -> fn() -> int { return fn() -> int { return 7 } }
      function heap_bytes() -> long {
        let before = Mem.allocated()
        print(`size {size(dot(2))}`)
        return Mem.allocated() - before
      }
      function hire(desk: mut Desk, n: int) { desk.job = fn() -> int { return size(dot(n)) } }
      entry (desk: mut Desk) {
        desk.fixed_job = constant()
        print("ready")
        Mem.frame()
        var key = read_char()
        while key != -1 {
          if key == 'h' or desk.job == null { hire(desk, 3) }
          print(`heap {heap_bytes() > 0}, same {desk.fixed_job == constant()}, job: {desk.job()}`)
          Mem.frame()
          key = read_char()
        }
      }
    }"#;
    let rules = "property Dot { x: int = 0 }
        function dot(x: int) -> Dot { return new Dot { x: x } }
        function size(dot: Dot) -> int { return dot.x * 10 }";
    for flags in ["", "--release"] {
        let session = Session::start(Project::with(&[("main.ludic", main), ("rules.ludic", rules)]), flags);
        session.until("ready");
        for scale in [10, 100, 1000] {
            session.until_sealed();
            session.frame();
            let sealed = format!("size {}\nheap 0, same 1, job: {}\n", 2 * scale, 3 * scale);
            // This closure is made by sealed code, and outlasts it.
            session.keys.as_ref().unwrap().write_all(b"h").unwrap();
            assert_eq!(session.until(": "), sealed, "with {flags:?}");
            session.swap("rules.ludic", &format!("* {scale} "), &format!("* {scale}0 "));
            let swapped = session.frame();
            assert!(swapped.starts_with(&format!("size {}\n", 20 * scale)), "{swapped}");
            assert!(swapped.ends_with(&format!("same 1, job: {}\n", 30 * scale)), "{swapped}");
        }
        assert_eq!(session.end(), Some(0));
    }
}

#[test]
fn a_steady_herd_is_no_leak_when_a_patch_brings_a_copy_of_its_spawn() {
    let source = r#"program Herd {
  property Birth { frame: int = 0 }
  model Sheep { Birth }
  handler Breed {
    if Time.frame() < 500 or Time.frame() % 40 == 0 { spawn Sheep { Birth { frame: Time.frame() } } }
    if Time.frame() >= 500 and Time.frame() % 40 == 0 {
      var eldest = 0
      var born = Time.frame()
      for (birth) in query [Birth] { if birth.frame < born { born = birth.frame; eldest = self() } }
      despawn eldest
    }
    if Time.frame() == 1000 { print("herd: grown") }
  }
  handler Other { if Time.frame() < 0 { print("one") } }
}
"#;
    let session = Session::start(Project::of(source), "--debug");
    session.play(1010);
    session.until("herd: grown");
    session.swap("main.ludic", "one", "two");
    session.play(19_000);
    assert_eq!(session.end(), Some(0));
}

#[test]
fn row_reducers_and_guards_are_swapped() {
    let project = Project::copy_of("tests/programs/actions/tables.ludic");
    let main = r#"import "tables.ludic"
    program Live {
      enum Tide { Low, High }
      property Buoy { tide: Tide, lift: int }
      state Bay { buoys: Table<Buoy> = new Table<Buoy> }
      @Net action Lift { @Target buoy: int }
      property Turn { from: Tide, to: Tide, on: string, guard: fn(Row<Buoy>) -> bool }
      @Machine(Buoy.tide) registry Turns of Turn
      def Turns rises { to: Tide.High, guard: fn never }
      def Turns falls { from: Tide.High, guard: fn never }
      function never(r: Row<Buoy>) -> bool { return false }
      reducer Buoy in Bay.buoys on Lift(r: mut Row<Buoy>, a: Lift) { r.rec.lift += 1 }
      entry (m: mut TurnsMachine, bay: mut Bay) {
        let buoy = new Buoy
        tb_add(bay.buoys, buoy)
        print("ready")
        Mem.frame()
        while read_char() != -1 {
          dispatch Lift
          drain_actions()
          turns_tick(m, bay)
          print(`{buoy.tide}: {buoy.lift}`)
          Mem.frame()
        }
      }
    }"#;
    project.write("main.ludic", main);
    let session = Session::start(project, "");
    session.until("ready");
    session.swap("main.ludic", "lift += 1", "lift += 10");
    assert_eq!(session.frame(), "0: 11\n");
    session.swap("main.ludic", "return false", "return true");
    assert_eq!(session.frame(), "1: 31\n");
    assert_eq!(session.end(), Some(0));
}

#[test]
fn new_functions_and_types_come_and_go() {
    let session = Session::live("");
    let added = "return wrap(n).text }
property Wrap { text: string = \"\" }
function wrap(n: int) -> Wrap { return new Wrap { text: `<{Text.repeat(\"x\", n)}>` } }";
    session.swap("rules.ludic", "return \"first\" }", added);
    assert_eq!(session.frame(), "frame 2: <xx>\n");
    session.swap("rules.ludic", "\"x\"", "\"y\"");
    assert_eq!(session.frame(), "frame 4: <yyyy>\n");
    session.swap("rules.ludic", &added.replace("\"x\"", "\"y\""), "return \"first\" }");
    assert_eq!(session.frame(), "frame 6: first\n");
}

#[test]
fn the_old_code_plays_on_after_an_error_or_a_change_that_needs_a_restart() {
    let session = Session::live("");
    let changes = [
        ("rules.ludic", "\"first\"", "oops", "rules.ludic:2: error: "),
        ("rules.ludic", "n: int", "n: long", "restart: the signature of `label` has changed from `(int) -> string`"),
        ("main.ludic", "Note { text: string", "Note { n: int = 0, text: string", "restart: the layout of `Note`"),
        ("main.ludic", "frames: int = 0", "frames: int = 5", "restart: the starting value of `Desk`"),
        ("main.ludic", "exit(9)", "exit(8)", "restart: the body of `entry`"),
    ];
    for (frame, (file, old, new, why)) in (1..).zip(changes) {
        let mut said = session.save(file, old, new);
        if !said.contains("plays on") {
            said += &session.until("plays on");
        }
        assert!(said.contains(why), "{said}");
        assert_eq!(session.frame(), format!("frame {frame}: first\n"));
        assert!(session.save(file, new, old).contains("up to date"));
    }
    session.swap("rules.ludic", "first", "second");
    assert_eq!(session.frame(), "frame 7: second\n");
}

#[test]
fn a_handler_is_swapped_with_the_entities_intact() {
    let source = r#"program Walk {
  property Spot { x: int = 0, name: string = "" }
  model Walker { Spot }
  handler Boot phase Start { spawn Walker { Spot { name: `walker {1}` } } }
  handler Move phase Update {
    for (spot) in query [Spot] {
      spot.x += 1
      print(`{spot.name}: {spot.x}`)
    }
  }
}
"#;
    let session = Session::start(Project::of(source), "");
    assert_eq!(session.frame(), "walker 1: 1\n");
    session.swap("main.ludic", "+= 1", "+= 100");
    assert_eq!(session.frame(), "walker 1: 102\n");
    // The library's own variable is new to the running program.
    session.swap("main.ludic", "+= 100", "= Log.level() + 7");
    assert_eq!(session.frame(), "walker 1: 7\n");
    let added = session.save("main.ludic", "  handler Move", "  handler Late phase Render { }\n  handler Move");
    assert!(added.contains("needs a restart: the running loop's list of handlers"), "{added}");
}

#[test]
fn a_table_takes_new_values_in_the_rows_that_the_game_holds() {
    let source = r#"program Shop {
  property Ware { key: string = "", price: int = 1, tags: []string = null }
  registry Wares of Ware as WARE from "wares.lres"
  state Till { chosen: Ware = null }
  handler Open(till: mut Till) phase Start { till.chosen = Wares[WARE_AXE] }
  handler Sell(till: Till) { print(`{till.chosen.tags[0]}: {till.chosen.price} {Wares[WARE_W39].price}`) }
}
"#;
    let others = String::from_iter((0..40).map(|n| format!("w{n} {{ price: {n} }}\n")));
    let wares = format!("axe {{ price: 100, tags: [\"sharp\"] }}\n{others}");
    for flags in ["", "--release"] {
        let session = Session::start(Project::with(&[("main.ludic", source), ("wares.lres", &wares)]), flags);
        assert_eq!(session.frame(), "sharp: 100 39\n");
        session.swap("wares.lres", "100, tags: [\"sharp\"", "250, tags: [\"blunt\"");
        assert_eq!(session.frame(), "blunt: 250 39\n");
        session.swap("wares.lres", "price: 39", "price: 7");
        assert_eq!(session.frame(), "blunt: 250 7\n");
        let said = session.save("wares.lres", "w0 {", "bow { }\nw0 {");
        assert!(said.contains("needs a restart: the list of keys of `Wares`"), "{said}");
    }
}

#[test]
fn a_run_time_error_is_shown_and_the_next_edit_starts_again() {
    let session = Session::live("");
    session.swap("rules.ludic", "return \"first\"", "return `{1 / (n - 2)}`");
    session.press();
    let said = session.until("waiting for an edit");
    assert!(
        said.contains("rules.ludic:2: division by zero\n  in label (rules.ludic:2)\n  in step (main.ludic:12)\n"),
        "{said}"
    );
    assert!(session.save("rules.ludic", "n - 2", "oops").contains("rules.ludic:2: error: "));
    // A new start may have a new signature.
    session.project.write("draft", RULES.replace("n: int", "n: long").replace("first", "mended"));
    std::fs::rename(session.project.path("draft"), session.project.path("rules.ludic")).unwrap();
    assert!(session.until("ready").contains("starting again"));
    assert_eq!(session.frame(), "frame 1: mended\n");
    assert_eq!(session.end(), Some(9));
}

#[test]
fn a_changed_image_or_sound_is_read_again_under_its_handle() {
    let project = Project::of(
        r#"program Gallery {
  state Wall { picture: int = 0 }
  handler Hang(wall: mut Wall) phase Start { wall.picture = Assets.image("a.png"); Audio.load("a.wav") }
  handler Look(wall: Wall) { print(`width: {Sprite.width(wall.picture)}`) }
}
"#,
    );
    let files = common::files_under(&common::repository("examples/starfall/assets"));
    let with =
        |ending: &'static str| files.iter().filter(move |file| file.extension().is_some_and(|end| end == ending));
    let (pictures, sounds): (Vec<_>, Vec<_>) = (with("png").collect(), with("wav").collect());
    let width = |file: &std::path::Path| u32::from_be_bytes(std::fs::read(file).unwrap()[16..20].try_into().unwrap());
    let other = pictures.iter().find(|file| width(file) != width(pictures[0])).unwrap();
    std::fs::copy(pictures[0], project.path("a.png")).unwrap();
    std::fs::copy(sounds[0], project.path("a.wav")).unwrap();
    let session = Session::start(project, "");
    assert_eq!(session.frame(), format!("width: {}\n", width(pictures[0])));
    let replace = |name: &str, content: Vec<u8>, news: &str| {
        session.project.write("draft", content);
        std::fs::rename(session.project.path("draft"), session.project.path(name)).unwrap();
        let frames = std::iter::repeat_with(|| {
            thread::sleep(Duration::from_millis(50));
            session.press();
            session.until("width: ")
        });
        frames.take(1000).find(|said| said.contains(news)).expect(news)
    };
    let said = replace("a.png", b"half a file".into(), "the old image stays");
    assert!(said.ends_with(&format!("width: {}\n", width(pictures[0]))), "{said}");
    let said = replace("a.png", std::fs::read(other).unwrap(), "reloaded the image");
    assert!(said.ends_with(&format!("width: {}\n", width(other))), "{said}");
    replace("a.wav", std::fs::read(sounds[1]).unwrap(), "reloaded the sound");
}
