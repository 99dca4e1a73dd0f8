//! The growth judge: what it calls a leak, what it lets pass, and how it says so.

use crate::common;

use common::{Outcome, Project, have, repository};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Each holder of `patterns.ludic`, and the line that adds to it.
const HOLDERS: [(&str, u32); 7] =
    [("items", 22), ("dots", 23), ("numbers", 24), ("keys", 25), ("words", 26), ("chain", 27), ("entities", 28)];

fn patterns(flags: &str) -> Project {
    let project = Project::copy_of("tests/programs/memory/patterns.ludic");
    project.fence(&format!("build patterns.ludic --headless -o patterns {flags}")).succeeds();
    project
}

fn play(project: &Project, arguments: &str) -> Outcome {
    project.shell(&format!("./patterns {arguments} < /dev/zero"))
}

#[test]
fn unbounded_patterns_fail_at_their_line_and_bounded_ones_pass() {
    let project = patterns("");
    let config = Config { cases: 120, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let unbounded = (select(&["steady", "late", "on-top"][..]), 20..600, 1..200, Just(true));
    // Each of these has levelled off, or come round several times, by the middle of the run.
    let bounded = (select(&["capped", "saw", "cache", "noise", "peak", "level"][..]), 5..40, 5..200, Just(false));
    let cases = (prop_oneof![unbounded, bounded], select(&HOLDERS[..]), 1..1000);
    let verdict = TestRunner::new(config).run(&cases, |((pattern, period, size, leaks), (holder, line), seed)| {
        let run = play(&project, &format!("{pattern} {holder} {period} {size} {seed} 36000"));
        let blamed = run.stderr.split("patterns.ludic:").nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok());
        prop_assert_eq!(run.status, Some(if leaks { 86 } else { 0 }), "{}", run);
        prop_assert!(!leaks || blamed == Some(line), "{}", run);
        Ok(())
    });
    verdict.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn the_report_is_the_same_in_every_build() {
    let release = play(&patterns(""), "steady items 600 1 1 36000").exits(86);
    let lines = Vec::from_iter(release.stderr.lines());
    assert_eq!(lines[0], "alloc-fence: growth judge: Store.items[] grows without bound");
    assert!(lines[1].contains(" elements: 36") && lines[1].contains(" in an hour of play, and "), "{release}");
    assert!(lines[2].ends_with("add  patterns.ludic:22  new Item"), "{release}");
    assert_eq!(lines[3..6], ["      from Tick", "      held by Store.items[]", "  and with it:"]);
    assert_eq!(lines.last(), Some(&"alloc-fence: failing the run (R3D_ALLOC_FENCE=growth)"));
    for flags in ["--debug", "--place=heap"] {
        assert_eq!(play(&patterns(flags), "steady items 600 1 1 36000"), release, "{flags}");
    }
}

#[test]
fn a_short_run_says_what_it_could_not_judge() {
    let project = patterns("--debug");
    play(&project, "capped dots 5 5 1 100").succeeds().stderr_has("no frame was judged").lacks("Store.dots");
    let filling = play(&project, "steady dots 100 1 1 12000").succeeds();
    filling.stderr_has("too short to judge Store.dots[], which is still growing").stderr_has("patterns.ludic:23");
    play(&project, "capped dots 5 50 1 12000").succeeds().lacks("Store.dots");
}

#[test]
fn only_growth_and_fail_end_the_run() {
    let project = patterns("--debug");
    let under =
        |mode: &str| project.shell(&format!("R3D_ALLOC_FENCE={mode} ./patterns steady keys 90 1 1 20000 < /dev/zero"));
    under("growth").exits(86).stderr_has("Store.keys").lacks("frame judge");
    under("fail").exits(86).stderr_has("the frame judge allows no new peak");
    under("warn").succeeds().stderr_has("growth judge: Store.keys");
    under("count").succeeds().lacks("alloc-fence");
}

#[test]
fn a_list_that_is_still_short_of_its_own_limit_is_no_leak() {
    let source = "program Diary {
      state Book { pages: []int = new []int }
      handler Write(book: mut Book) {
        if Time.frame() % 100 == 0 { push(book.pages, 1) }
        if len(book.pages) == LIMIT { List.remove_at(book.pages, 0) }
        if Time.frame() == 5000 { push(book.pages, 1); push(book.pages, 1) }
      }
    }";
    let run = |limit: &str| {
        Project::of(&source.replace("LIMIT", limit)).shell("head -c 36000 /dev/zero | fence run --headless --debug")
    };
    run("500").succeeds().lacks("alloc-fence");
    // The two pushes step over this limit.
    run("52").exits(86).stderr_has("Book.pages");
}

#[test]
fn fast_growth_ends_the_run_early() {
    let project = Project::of(
        "program Levels {
          state Game { levels: [][]byte = new [][]byte }
          handler Load(game: mut Game) { push(game.levels, buffer(4000000)) }
        }",
    );
    let run = project.shell("fence run --headless --debug < /dev/zero").exits(86);
    run.stderr_has("Game.levels[]").stderr_has("main.ludic:3").stderr_has("before it takes all the memory");
}

#[test]
fn a_report_names_the_caller_that_ran() {
    let project = Project::of(
        "program Callers {
          property Note { number: int = 0 }
          state Desk { pile: []Note = new []Note }
          function file(desk: mut Desk) { push(desk.pile, new Note) }
          function in_the_morning(desk: mut Desk) { file(desk) }
          function at_night(desk: mut Desk) { file(desk) }
          handler Tick(desk: mut Desk) {
            if arg(1) == \"morning\" { in_the_morning(desk) } else { at_night(desk) }
          }
        }",
    );
    project.fence("build --headless -o game").succeeds();
    for mode in ["growth", "fail"] {
        let run = |when: &str| {
            project.shell(&format!("head -c 5000 /dev/zero | R3D_ALLOC_FENCE={mode} ./game {when}")).exits(86)
        };
        run("morning").stderr_has("from in_the_morning\n      from Tick\n").lacks("at_night");
        run("night").stderr_has("from at_night\n      from Tick\n").lacks("in_the_morning");
    }
}

#[test]
fn assets_that_pile_up_are_growth() {
    let project = Project::of(
        "program Album {
          handler Tick {
            if Time.frame() % 300 == 0 {
              Fs.copy(\"tile.png\", `tile{Time.frame()}.png`)
              Assets.image(`tile{Time.frame()}.png`)
            }
          }
        }",
    );
    project.write("tile.png", std::fs::read(repository("tests/programs/library/assets/grid.png")).unwrap());
    let run = project.shell("head -c 20000 /dev/zero | fence run --headless --debug").exits(86);
    run.stderr_has("images that are not unloaded").stderr_has("main.ludic:5");
}

#[test]
fn the_frame_judge_counts_what_changed_and_not_the_whole_heap() {
    let project = Project::of(
        "program Herd {
          property Beast { age: int = 0, calf: Beast = null }
          state Field { beasts: []Beast = new []Beast }
          entry (field: mut Field) {
            for i in 0 .. 20000 { push(field.beasts, new Beast { calf: new Beast }) }
            Mem.play()
            Mem.settled()
            for frame in 0 .. 200 {
              field.beasts[frame] = new Beast { calf: new Beast }
              field.beasts[1000 + frame].calf = null
              List.pop(field.beasts)
              for i in 0 .. 3 + int(frame == 150) { field.beasts[frame].calf = new Beast { calf: field.beasts[frame].calf } }
              Mem.frame()
            }
            print(Mem.bad_frames())
          }
        }",
    );
    let run = project.shell("FENCE_GC_LOG=1 fence run --headless --fence=count").prints("1\n");
    assert!(run.stderr.matches("full pause").count() <= 6, "{run}");
}

#[test]
fn the_games_of_the_corpus_pass_and_their_leaks_are_blamed() {
    if have("python3") {
        let games = "deck frontier sculpt swarm tavern bastion circuit";
        let corpus = repository("tests/leaks/run");
        let run = Project::empty().shell(&format!("'{}' --seeds 2 {games}", corpus.display()));
        run.succeeds().stdout_has("14 clean, 42 planted, 0 false alarms, 0 misses, 0 misblames");
    }
}
