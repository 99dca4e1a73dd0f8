//! The collector and the arena, seen from outside: what a collection costs, and how much memory a run takes.

use crate::common;

use common::{Project, have};

/// With no record written over, so that each replaced one is the collector's to free.
fn built(name: &str) -> Project {
    let project = Project::copy_of(format!("tests/programs/memory/{name}.ludic"));
    project.fence(&format!("build {name}.ludic --headless --without=recycling -o {name}")).succeeds();
    project
}

fn number_after(word: &str, line: &str) -> usize {
    let rest = line.split_once(word).unwrap_or_else(|| panic!("no {word:?} in {line:?}")).1;
    rest.split([' ', ',', '\t']).find(|word| !word.is_empty()).unwrap().parse().unwrap()
}

/// The work of each pause of one kind, from the line `playing` on.
fn work(log: &str, kind: &str) -> Vec<usize> {
    let pauses = log.lines().skip_while(|&line| line != "playing").filter(|line| line.contains(kind));
    pauses.map(|line| number_after("work", line)).collect()
}

#[test]
fn a_young_collection_costs_what_changed_and_old_garbage_goes_in_slices() {
    let project = built("roster");
    let log = |count| project.shell(&format!("R3D_ALLOC_FENCE=off FENCE_GC_LOG=1 ./roster {count}")).succeeds().stderr;
    let (small, big) = (log(10_000), log(1_000_000));
    let most = |log, kind| work(log, kind).into_iter().max().unwrap_or_else(|| panic!("no {kind}:\n{log}"));
    assert!(most(&big, "young pause") <= 2 * most(&small, "young pause"), "{small}\n{big}");
    assert!(most(&big, "young pause") < 20_000, "{big}");
    assert!(most(&small, "slice pause") > 0);
    assert_eq!((work(&small, "full pause"), work(&big, "full pause")), (vec![], vec![]));
}

#[test]
fn a_marking_keeps_just_the_links_that_the_program_reaches() {
    let project = built("links");
    for stress in [0, 1] {
        let printed = project.shell(&format!("R3D_ALLOC_FENCE=off FENCE_GC_STRESS={stress} ./links")).succeeds().stdout;
        let counts = Vec::from_iter(printed.lines().filter_map(|line| line.split_once(' ')));
        assert_eq!(counts.len(), 99);
        counts.into_iter().for_each(|(marked, reached)| assert_eq!(marked, reached));
    }
}

#[test]
fn frames_that_replace_the_same_records_share_a_collection() {
    let program = "program Swarm {
  property Spot { x: int = 0 }
  property Bee { at: Spot = new Spot, was: Spot = null }
  state Hive { bees: []Bee = new []Bee }
  entry (hive: mut Hive) {
    for i in 0 .. Text.to_int(arg(1)) { push(hive.bees, new Bee) }
    for frame in 0 .. 200 {
      if frame == 100 { eprint(\"playing\") }
      for i in 0 .. len(hive.bees) { let bee = hive.bees[i]; bee.was = bee.at; bee.at = new Spot { x: frame } }
      Mem.frame()
    }
  }
}";
    let project = Project::of(program);
    project.fence("build main.ludic --headless --fence=off -o swarm").succeeds();
    for bees in [8_000, 60_000] {
        let pauses = work(&project.shell(&format!("FENCE_GC_LOG=1 ./swarm {bees}")).succeeds().stderr, "young pause");
        assert!((1..=40).contains(&pauses.len()), "{bees} bees: {pauses:?}");
        assert!(pauses.iter().all(|&work| work < 16 * bees), "{bees} bees: {pauses:?}");
    }
}

#[test]
fn judging_a_frame_that_replaces_a_label_does_not_mark_the_level() {
    let program = r#"program Label {
  property Tile { next: Tile = null }
  state Game { level: Tile = null, label: string = "frame" }
  entry (game: mut Game) {
    for i in 0 .. 100000 { game.level = new Tile { next: game.level } }
    game.label = `frame {1000}`
    Mem.play()
    Mem.settled()
    eprint("playing")
    for frame in 1000 .. 2000 {
      game.label = `frame {frame}`
      Mem.frame()
    }
  }
}"#;
    let log = Project::of(program).shell("FENCE_GC_LOG=1 fence run main.ludic --headless --debug").succeeds().stderr;
    assert_eq!(work(&log, "full pause").len(), 1, "{log}");
    assert!(work(&log, "young pause").iter().sum::<usize>() < 100_000, "{log}");
}

#[test]
fn the_frame_judge_keeps_reference_counts_only_while_frames_replace_little() {
    let program = r#"program Rows {
  property Tile { n: int = 0 }
  state Game { tiles: []Tile = new []Tile }
  entry (game: mut Game) {
    for i in 0 .. 20000 { push(game.tiles, new Tile) }
    let each = Text.to_int(arg(1))
    for frame in 0 .. 400 {
      if frame == 200 { eprint("playing") }
      for i in 0 .. each { game.tiles[(frame * each + i) % 20000] = new Tile { n: frame } }
      Mem.frame()
    }
  }
}"#;
    let project = Project::of(program);
    project.fence("build main.ludic --headless --without=recycling -o rows").succeeds();
    let whole_counts =
        |each| work(&project.shell(&format!("FENCE_GC_LOG=1 ./rows {each}")).succeeds().stderr, "full pause").len();
    assert_eq!(whole_counts(100), 0);
    // Each follows a collection, and the frames between count only their own tiles.
    let counts = whole_counts(20_000);
    assert!((1..=50).contains(&counts), "{counts}");
}

#[test]
fn only_code_that_may_drop_what_it_makes_is_interrupted() {
    let project = built("builders");
    let pauses = |case| {
        let log = project.shell(&format!("R3D_ALLOC_FENCE=off FENCE_GC_LOG=1 ./builders {case}")).succeeds().stderr;
        work(&log, "young pause").len()
    };
    for case in ["tree", "chain", "list", "gathered"] {
        assert!(pauses(case) <= 1, "{case}");
    }
    for case in ["pruned", "abandoned", "restarted", "replaced", "skipped", "popped", "scattered", "swapped"] {
        assert!(pauses(case) > 3, "{case}");
    }
}

#[test]
fn replacing_a_record_that_only_its_field_holds_makes_no_garbage() {
    let program = r#"program Drift {
  property Vec { x: int = 0 }
  property Body { pos: Vec = new Vec }
  state Game { body: Body = new Body }
  function moved(from: Vec) -> Vec { return new Vec { x: from.x + 1 } }
  function drift(body: Body) { body.pos = moved(body.pos) }
  entry (game: mut Game) {
    eprint("playing")
    for i in 0 .. 2000000 { drift(game.body) }
    print(game.body.pos.x)
  }
}"#;
    let pauses = |program: &str| {
        let outcome = Project::of(program).shell("FENCE_GC_LOG=1 fence run main.ludic --headless").succeeds();
        assert!(outcome.stdout.starts_with("2000000\n"), "{}", outcome.stdout);
        work(&outcome.stderr, "young pause").len()
    };
    assert_eq!(pauses(program), 0);
    assert!(pauses(&program.replace("pos.x)", "pos.x); print(Mem.allocated())")) > 3);
}

#[test]
fn appending_to_a_field_from_several_lines_makes_little_garbage() {
    let program = r#"program Scribe {
  state Log { text: string = "" }
  @alloc_ok("the log is meant to grow") function note(log: mut Log, line: string) {
    log.text += line
    log.text += "\n"
  }
  entry (log: mut Log) {
    eprint("playing")
    for i in 0 .. 5000 { note(log, "a line") }
    print(len(log.text))
  }
}"#;
    let pauses = |flags: &str| {
        let outcome = Project::of(program).shell(&format!("FENCE_GC_LOG=1 fence run main.ludic --headless {flags}"));
        let outcome = outcome.succeeds();
        assert_eq!(outcome.stdout, "35000\n");
        work(&outcome.stderr, "young pause").len()
    };
    assert!(pauses("") <= 1);
    assert!(pauses("--without=recycling") > 30);
}

#[test]
#[cfg(target_os = "linux")]
fn a_dropped_level_goes_back_to_the_system() {
    let shown = built("levels").shell("./levels").succeeds().stdout;
    let megabytes: Vec<usize> = shown.lines().map(|line| number_after("VmRSS:", line) >> 10).collect();
    let [start, loaded, end] = megabytes[..] else { panic!("{shown}") };
    assert!(loaded > start + 190 && end < start + 20, "{shown}");
}

const BUSY: &str = r#"program Busy {
  property Cell { value: int = 0, label: string = "" }
  function work(count: int) -> int {
    let cells = new []Cell
    for i in 0 .. count { push(cells, new Cell { value: i, label: `cell {i}` }) }
    var sum = 0
    for i in 0 .. len(cells) { sum += cells[i].value % 7 + len(cells[i].label) }
    return sum
  }
  entry {
    Mem.frame()
    Mem.settled()
    let before = Mem.allocated()
    var sum = 0
    for frame in 0 .. 3 {
      sum += work(Text.to_int(arg(1)))
      Mem.frame()
    }
    let took_heap = Mem.allocated() > before
    print(`{sum} {took_heap}`)
  }
}"#;

#[test]
fn a_frame_past_the_arena_spills_and_is_no_leak() {
    let project = Project::of(BUSY);
    project.fence("build main.ludic --headless -o busy").succeeds();
    project.shell("FENCE_GC_LOG=1 R3D_ARENA_CHECK=1 ./busy 100000").prints("3866655 0\n").lacks("spills");
    project.shell("R3D_ARENA=0 ./busy 100000").prints("3866655 1\n");
    let spilled = project.shell("FENCE_GC_LOG=1 R3D_ARENA_MB=1 ./busy 100000").prints("3866655 1\n");
    assert_eq!(spilled.stderr.matches("frame 1: the arena is full at 1 MiB").count(), 1, "{spilled}");
    assert_eq!(spilled.stderr.matches("the arena is full").count(), 1, "{spilled}");
}

#[test]
fn running_out_of_memory_keeps_the_output() {
    let program = r#"program Hog {
  property Link { next: Link = null, block: []int = null }
  state Hoard { head: Link = null }
  entry (hoard: mut Hoard) {
    print("before")
    Mem.play()
    while true { hoard.head = new Link { next: hoard.head, block: words(Text.to_int(arg(1))) } }
  }
}"#;
    let project = Project::of(program);
    project.fence("build main.ludic --headless -o hog --fence-census=census").succeeds();
    for size in [100, 1_000_000, 2_000_000_000] {
        let outcome = project.shell(&format!("ulimit -v 400000; ./hog {size}")).exits(1).stderr_has("out of memory");
        assert_eq!(outcome.stdout, "before\n");
    }
}

#[test]
fn a_reference_in_raw_memory_pins_its_object() {
    let program = r#"program Pinned {
  property Note { text: string = null }
  property Cell { note: Note = null }
  state Scrap { note: Note = null }
  entry (scrap: mut Scrap) {
    var cell: Cell = null
    unsafe { cell = bytes(8) }
    for frame in 0 .. 9 {
      if frame == 2 { cell.note = new Note { text: `pinned in {frame}` } }
      for i in 0 .. 9 { scrap.note = new Note { text: `churned {i}` } }
      Mem.frame()
    }
    print(cell.note.text)
  }
}"#;
    let project = Project::of(program);
    project.shell("FENCE_GC_STRESS=1 fence run main.ludic --headless --unsafe").prints("pinned in 2\n");
}

#[test]
fn a_file_handle_is_no_string() {
    let program = "program Cast {\n  entry {\n    let text: string = file_stdout()\n    print(len(text))\n  }\n}";
    Project::of(program).fence("run main.ludic --headless --debug").exits(1).stderr_has("main.ludic:3: wrong type");
}

#[test]
fn valgrind_finds_no_error_in_a_run_that_spills_collects_and_reports() {
    if !have("valgrind") {
        return;
    }
    let valgrind = "valgrind -q --error-exitcode=99";
    let project = Project::of(BUSY);
    project.fence("build main.ludic --headless -o busy").succeeds();
    project.shell(&format!("ulimit -v 8388608; R3D_ARENA_MB=1 {valgrind} ./busy 100000")).prints("3866655 1\n");
    let settings = "FENCE_GC_STRESS=1 FENCE_RECORD=run R3D_ALLOC_FENCE=warn R3D_ALLOC_CENSUS=census R3D_ALLOC_DWIN=2";
    built("script").shell(&format!("{settings} {valgrind} ./script 'ps+d.c.mmm.-.k'")).succeeds().lacks("==");
}

#[test]
fn a_search_that_copies_its_board_reuses_the_arena() {
    let program = r#"program Search {
  function search(board: []int, depth: int) -> int {
    if depth == 0 { return board[0] }
    var best = 0
    for move in 0 .. 4 {
      let next = words(len(board))
      next[0] = board[0] + move
      best = max(best, search(next, depth - 1))
    }
    return best
  }
  entry { Mem.frame(); print(search(words(100), 7)); Mem.frame() }
}"#;
    let most_bytes = |flags: &str| {
        let project = Project::of(program);
        let command = format!("fence run main.ludic --headless --fence=count --fence-census=census.txt {flags}");
        assert_eq!(project.shell(&command).succeeds().stdout, "21\n");
        number_after("\narena ", &project.read("census.txt"))
    };
    assert!((7 * 400..8 * 500).contains(&most_bytes("")), "one board for each level");
    assert!(most_bytes("--without=rewinds") > 8_000_000);
}
