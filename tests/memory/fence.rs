//! The fence's protocol: when frames are judged, what the settings change, and what counts as held.

use crate::common;

use common::{Outcome, Project};

/// Builds the program that acts out its argument: `.` ends a frame, `+` keeps a record of 16 bytes, and so on.
fn script(flags: &str) -> Project {
    let project = Project::copy_of("tests/programs/memory/script.ludic");
    project.fence(&format!("build script.ludic --debug -o script {flags}")).succeeds();
    project
}

/// `settings` are variables, without their `R3D_ALLOC_`.
fn act(project: &Project, settings: &str, script: &str) -> Outcome {
    let variables: String = settings.split_whitespace().map(|setting| format!("R3D_ALLOC_{setting} ")).collect();
    project.shell(&format!("{variables} ./script '{script}'"))
}

#[test]
fn judging_starts_after_the_quiet_frames_or_at_the_deadline() {
    let project = script("--headless --fence=count");
    let bad = |settings, script: &str| act(&project, settings, script).succeeds().stdout.replace('\n', ",");
    assert_eq!(bad("WARM=2", "+...+."), "bad 3,", "the mark that starts tracking weighs nothing");
    assert_eq!(bad("WARM=2", "..+...+."), "bad 5,", "growth starts the count again");
    assert_eq!(bad("WARM=2", "p..+."), "bad 2,", "after Mem.play() its own frame is weighed");
    assert_eq!(bad("WARM=2", ".+.-.+.+."), "bad 4,", "regrowth to the floor is quiet");
    assert_eq!(bad("WARM=2", &"+.".repeat(11)), "bad 10,", "the deadline is five times WARM");
    assert_eq!(bad("WARM=2 WARM_MAX=3 AUTO=0", "..p+.+.+.+."), "bad 5,", "it counts from the start of tracking");
    assert_eq!(bad("WARM=2 WARM_MAX=-1", &"+.".repeat(50)), "");
    assert_eq!(bad("WARM=-1", &(".".repeat(50) + "+.")), "");
    assert_eq!(bad("WARM=-1 WARM_MAX=4", "...+.+."), "bad 4,");
    assert_eq!(bad("WARM=0", "+.+."), "bad 1,");
    assert_eq!(bad("WARM=1 AUTO=0", "......+.s+.k"), "kept 0,", "nothing starts tracking");
    assert_eq!(bad("WARM=1 AUTO=0 PLAY=3", "...+..+."), "bad 5,");
    assert_eq!(bad("WARM=9 WARM_MAX=2 REWARM=3", "...+r.+.+.+."), "bad 6,");
    assert_eq!(bad("WARM=9 WARM_MAX=6 REWARM=1", "..p+.+.+.+.+."), "bad 6,", "the later deadline stands");
}

#[test]
fn the_floor_rises_with_each_bad_frame_and_kept_counts_from_the_start() {
    let project = script("--headless --fence=count");
    act(&project, "", "++ps-k.+.+k.s+.k--k-kpk")
        .prints("kept -16\nkept 16\nbad 2\nbad 3\nkept 32\nkept 0\nkept -16\nkept 0\n");
    act(&project, "", "ps+.pk.s+.").prints("bad 0\nkept 0\nbad 2\n");
    act(&project, "SCAN=1 EXIT=1 TABLE=4 VK=1 SCAN_TOP=1", "ps+-+-.n").prints("scan 0\n").lacks("alloc-");
}

#[test]
fn each_mode_counts_reports_and_fails_as_it_should() {
    let project = script("--headless");
    act(&project, "FENCE=off", "ps+.kommml").prints("kept 0\nlen 3\n").lacks("alloc-fence");
    act(&project, "FENCE=count", "ps+.kommml").prints("bad 0\nkept 16\nlen 3\n").lacks("alloc-fence");
    act(&project, "FENCE=warn", "ps+.ommmml")
        .prints("bad 0\nlen 4\n")
        .stderr_has("alloc-fence: frame 0 kept +16 B (1 made, 0 freed)\n  +16 B  grow  script.ludic:11  new Link\n")
        .stderr_has("alloc-fence: the rack is full\n")
        .stderr_has("alloc-fence: Hoard.capped grew past its @max(2) (it holds 3)\n")
        .stderr_has("(it holds 4)\n")
        .lacks("failing");
    for settings in ["", "FENCE=fail", "FENCE=loud"] {
        let failed = act(&project, settings, "lps+.l").exits(86);
        assert_eq!(failed.stdout, "len 0\n");
        assert!(failed.stderr.ends_with("\nalloc-fence: failing the run (R3D_ALLOC_FENCE=fail)\n"), "{failed}");
        assert_eq!(act(&project, settings, "mmlml").exits(87).stdout, "len 2\n");
        act(&project, settings, "o").exits(87);
    }
    act(&project, "WARM=soon", ".").exits(1).stderr_has("R3D_ALLOC_WARM is `soon`");
}

#[test]
fn the_environment_beats_a_flag_which_beats_the_manifest() {
    let project = Project::copy_of("tests/programs/memory/script.ludic");
    project.write("package.ludic", "fence warn\nfence warm 1\nfence census \"from manifest\"\n");
    project.fence("build script.ludic --debug --headless -o script").succeeds();
    act(&project, "", "..+.").prints("bad 2\n").stderr_has("frame 2 kept");
    assert!(project.read("from manifest").starts_with("alloc-census frames 1 bad 1 kept 16 "));
    act(&project, "WARM=3 CENSUS=other", "..+.").prints("");
    assert!(project.read("other").starts_with("alloc-census frames 0 bad 0 kept 0 "));

    project.fence("build script.ludic --debug --headless -o script --fence-warm=2").succeeds();
    act(&project, "", "..+...+.").exits(86).stderr_has("frame 5 kept");
    assert!(project.read("from manifest").starts_with("alloc-census frames 1 bad 1 "), "a flag voids every line");
}

#[test]
fn a_windowed_build_is_not_fenced_unless_it_is_under_development() {
    let project = script("--windowed");
    project.shell("./script 'ps+.k'").prints("kept 0\n");
    project.shell("R3D_DEV= ./script 'ps+.k'").exits(86);
    project.shell("R3D_DEV=1 R3D_ALLOC_FENCE=count ./script 'ps+.k'").prints("bad 0\nkept 16\n");
}

#[test]
fn a_run_that_judged_nothing_says_so() {
    let project = script("--headless");
    act(&project, "", "+").succeeds().lacks("alloc-fence");
    act(&project, "", "+.+.").succeeds().stderr_has("no frame was judged");
    act(&project, "FENCE=off", "+.+.").succeeds().lacks("alloc-fence");
    act(&project, "FENCE=fail", "ps.").succeeds().lacks("alloc-fence");
    for (script, why) in [("+", "before tracking started"), ("+.+.", "in the warm-up"), ("ps", "before the first")] {
        act(&project, "FENCE=count", script).succeeds().stderr_has("no frame was judged").stderr_has(why);
    }
}

#[test]
fn declared_sites_are_watched_by_the_window() {
    let project = script("--headless");
    let rising = format!("ps{}", "d.".repeat(12));
    let warned = act(&project, "FENCE=warn DWIN=2 DRISE=3", &(rising.clone() + "k")).prints("kept 0\n");
    assert_eq!(warned.stderr.matches("declared but unbounded").count(), 1, "{warned}");
    warned.stderr_has("frame 5: declared but unbounded\n  +96 B  remember  script.ludic:14  new Link\n");
    act(&project, "DWIN=2 DRISE=3", &rising).exits(86);
    act(&project, "DWIN=0 DRISE=3", &rising).succeeds();
    act(&project, "FENCE=count DWIN=2 DRISE=3", &rising).prints("").lacks("alloc-fence");
    act(&project, "DWIN=1 DRISE=3", "psd.d.psd.d.psd.d.").succeeds();
    act(&project, "DWIN=1 DRISE=3", "psd.d..d.Dd.d.d.d.d.").succeeds();
    act(&project, "DWIN=1 DRISE=3", "psc.c.kc.").exits(86).stdout_has("kept 0").stderr_has("script.ludic:35  keep");
}

#[test]
fn the_census_sums_a_run_up_however_it_ends() {
    let project = script("--headless");
    project.shell("R3D_ARENA=0 R3D_ALLOC_FENCE=count R3D_ALLOC_CENSUS=census ./script +ps.++dmmm.+-.").succeeds();
    let census = project.read("census");
    let figures: Vec<&str> = census.lines().map(|line| line.split(" (").next().unwrap()).collect();
    let wanted = "\
alloc-census frames 3 bad 1 kept 72 made 5 freed 1 over 0
native 0
declared 16
overflows 1
arena 0 0
jolt 0 peak 0
vulkan 0 peak 0
unbounded 0
site 40 entry script.ludic:41 grow
site 32 grow script.ludic:11 new Link
  from entry
dsite 16 remember script.ludic:14 new Link
  from entry
owner Hoard holds 120";
    assert_eq!(figures.join("\n"), wanted);
    assert!(census.ends_with(" (+72 since judging began)\n"), "{census}");

    act(&project, "CENSUS=leaked", "ps+.").exits(86);
    assert!(project.read("leaked").starts_with("alloc-census frames 1 bad 1 kept 16 "));
    act(&project, "CENSUS=full", "po").exits(87);
    assert!(project.read("full").contains("\noverflows 1 ("));
    act(&project, "CENSUS=untracked", "+").succeeds();
    assert!(!project.path("untracked").exists());
    act(&project, "CENSUS=no/folder", "ps.").exits(1).stderr_has("cannot write the census no/folder");
}

#[test]
fn a_recording_has_a_line_for_each_frame() {
    let project = script("--headless");
    project.shell("FENCE_RECORD=run.jsonl ./script '.s.+.'").exits(86);
    let lines: Vec<serde_json::Value> =
        project.read("run.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [opening, first, quiet, bad, end] = &lines[..] else { panic!("{lines:?}") };
    assert_eq!((&opening["version"], &opening["mode"], &end["exit"]), (&1.into(), &"fail".into(), &86.into()));
    assert_eq!([first, quiet, bad].map(|frame| frame["judged"] == true), [false, true, true]);
    assert!(quiet.get("bad").is_none());
    assert_eq!(bad["held"].as_u64(), quiet["held"].as_u64().map(|held| held + 16));
    assert_eq!(bad["bad"]["sites"][0]["holder"], "Hoard.head");
}
