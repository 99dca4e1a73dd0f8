//! `fence report`: the page in a real browser, recordings and traces.

use crate::browser::Browser;
use crate::common::{Project, have, repository};
use serde_json::{Value, json};

const MARKUP: &str = "</script><img src=x onerror=alert(1)><!--<script>&amp;";

/// Frames 29, 59 and 89 are bad. The fixture is a recording of this program.
fn purse() -> Project {
    Project::of(&format!(
        r#"program Purse {{
  property Coin {{ next: Coin = null }}
  state Bag {{ top: Coin = null, says: string = "{MARKUP}" }}
  function mint(next: Coin) -> Coin {{ return new Coin {{ next: next }} }}
  function collect(bag: mut Bag) {{
    bag.top = mint(bag.top)
  }}
  handler Tick(bag: mut Bag) {{
    if Time.frame() % 30 == 29 {{ collect(bag) }}
    Screen.draw_text(0, 0, `frame {{Time.frame()}}`, 0xffffff, 1)
    if Time.frame() == 99 {{ quit() }}
  }}
}}
"#
    ))
}

fn with_fixture(project: Project) -> Project {
    project.write("run.jsonl", std::fs::read(repository("tests/fixtures/recording-1.jsonl")).unwrap());
    project
}

#[test]
fn a_bad_frame_leads_to_its_line_and_its_chain() {
    if !have("chromium") {
        return;
    }
    let project = purse();
    let report = project.shell("fence report --headless --debug --fence-warm=5 -o page.html < /dev/zero");
    report.succeeds().stderr_has("frames: 100 run, 94 judged, 3 bad");
    let mut page = Browser::start(&project);
    page.open(&project, "page.html");
    page.shows("#verdict", "3 bad frames");

    page.click("#line-1 .line-number");
    page.shows("#inspector", "Nothing is allocated on this line");
    let marks = page.evaluate("document.querySelector('.marks').getBoundingClientRect().toJSON()");
    let side = |name: &str| marks[name].as_f64().unwrap();
    page.click_at(side("left") + side("width") * 0.595, side("top") + 4.0);
    page.shows("#frame-detail", "Frame 59 is bad");
    page.shows("#frame-detail", "Bag.top");
    page.click("#frame-detail .place");
    page.shows(".line[aria-selected=true]", "function mint");
    page.shows(".line[aria-selected=true] .chip.heap", "■ heap");
    page.shows("#inspector", "▼ grew by");
    page.shows("#inspector .chain", "Tick › collect › mint");
    page.shows("#inspector .site", "it is returned from mint");
    page.shows("#inspector .site li:last-child", "stored in Bag.top");
    page.click("#inspector .site .place");
    page.shows(".line[aria-selected=true]", "bag.top = mint(bag.top)");

    page.shows("#line-3", MARKUP);
    assert_eq!((page.count("img"), page.count("script")), (0, 2));
    filters_and_sorts(&mut page);
    page.open(&project, "page.html");
    works_with_keys_alone(&mut page);
    has_a_light_and_a_dark_theme(&mut page);
    assert_eq!(page.complaints(), [""; 0]);

    page.evaluate("fetch('missing').catch(() => null)");
    page.evaluate("null");
    assert!(!page.complaints().is_empty(), "a request went unnoticed");
}

#[test]
fn the_page_opens_on_the_growth_judges_verdict() {
    if !have("chromium") {
        return;
    }
    let project = purse();
    project.edit("main.ludic", "== 99", "== 19999");
    let report = project.shell("fence report --headless --debug -o page.html < /dev/zero");
    report.succeeds().stderr_has("frames: 20000 run; Bag.top -> Coin.next grows without bound");
    let mut page = Browser::start(&project);
    page.open(&project, "page.html");
    page.shows("#verdict", "Growth judge: Bag.top -> Coin.next grows without bound");
    page.shows(".grower .chart-title", "in an hour of play");
    page.shows(".grower td:nth-child(2)", "from collect");
    page.shows(".line[aria-selected=true]", "function mint");
    assert_eq!(page.count(".grower canvas"), 1);
    assert_eq!(page.complaints(), [""; 0]);
}

fn filters_and_sorts(page: &mut Browser) {
    page.click("#tab-findings");
    page.shows("#finding-rows tr", "fgrow");
    page.click("#finding-columns th:nth-child(2) button");
    page.click("#finding-columns th:nth-child(2) button");
    page.shows("#finding-rows tr", "main.ludic:10");
    page.click("#finding-filter");
    ["m", "i", "n", "t"].into_iter().for_each(|key| page.press(key));
    page.shows("#finding-count", "2 of 2 findings");
    page.click("#finding-kinds [value=falloc]");
    page.shows("#finding-count", "1 of 1 finding");
    page.click("#tab-roots");
    page.shows("#roots .tree .tree", "collect");
}

fn works_with_keys_alone(page: &mut Browser) {
    let tab_to = |page: &mut Browser, selector: &str| {
        let arrived = (0..20).any(|_| {
            page.press("Tab");
            page.count(&format!("{selector}:focus")) == 1
        });
        assert!(arrived, "Tab never gets to {selector}");
    };
    tab_to(page, "#charts");
    page.press("End");
    page.shows("#frame-detail", "Frame 99 kept nothing");
    page.press("p");
    page.shows("#frame-detail", "Frame 89 is bad");
    tab_to(page, "#frame-detail .place");
    page.press("Enter");
    page.press("n");
    page.shows("#inspector", "text in Tick");
}

fn has_a_light_and_a_dark_theme(page: &mut Browser) {
    let papers = ["light", "dark"].map(|value| {
        page.call(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": value }] }),
        );
        page.evaluate("getComputedStyle(document.body).backgroundColor")
    });
    assert_eq!(papers, ["rgb(255, 255, 255)", "rgb(20, 23, 28)"]);
}

#[test]
fn the_document_stays_small_for_a_long_program_and_a_long_run() {
    if !have("chromium") {
        return;
    }
    let handler = |n| format!("handler H{n} {{ print(`{n} {{Time.frame()}}`) }}{}", "\n".repeat(100));
    let project = Project::of(&format!("program Long {{\n{}}}", String::from_iter((0..1000).map(handler))));
    let frame = |n| {
        format!(r#"{{"frame":{n},"start_us":{n},"time_us":1,"arena":0,"heap":0,"held":0,"judged":true,"pauses":[]}}"#)
            + "\n"
    };
    project.write(
        "run",
        String::from(r#"{"format":"fence-recording","version":1}"#)
            + "\n"
            + &String::from_iter((0..100_000).map(frame)),
    );
    project.fence("report --recording run -o page.html").succeeds();
    let mut page = Browser::start(&project);
    page.open(&project, "page.html");
    page.shows("#verdict", "100,000 frames in all; the recording is cut short");
    page.click("#line-2 .line-number");
    page.press("End");
    page.press("p");
    page.shows(".line[aria-selected=true]", "handler H999");
    assert!(page.count("*") < 5000);
    assert_eq!(page.complaints(), [""; 0]);
}

#[test]
fn a_recording_of_format_1_gives_a_page_and_a_trace() {
    let project = with_fixture(purse());
    project.fence("report --recording run.jsonl --trace build/trace.json").succeeds();
    assert!(project.read("build/report.html").contains(r#""holder":"Bag.top""#));
    let trace: Value = serde_json::from_str(&project.read("build/trace.json")).unwrap();
    let named =
        |name: &'static str| trace["traceEvents"].as_array().unwrap().iter().filter(move |event| event["name"] == name);
    assert_eq!(named("frame").filter(|event| event["ph"] == "X").count(), 100);
    assert_eq!(named("arena").filter(|event| event["ph"] == "C").count(), 100);
    assert_eq!(Vec::from_iter(named("bad frame").map(|event| &event["args"]["sites"][0]["line"])), [4, 4, 4]);
}

#[test]
fn a_recording_counts_the_live_entities() {
    let project = Project::of("program Dust { property At {}; model Mote { At }; handler T { print(spawn Mote {}) } }");
    let page = project.shell("printf ab | fence report --headless --debug -o -").succeeds();
    assert!(page.stdout_has(r#""entities":[1,2,3]"#).stderr_has("0\n1\n2\n").stdout.starts_with("<!doctype html>"));
}

#[test]
fn a_source_that_is_not_utf_8_is_still_shown() {
    let project = Project::empty();
    project.write("main.ludic", b"program Old { entry { print(1) } } # caf\xe9");
    project.fence("report --no-run -o -").succeeds().stdout_has("# caf\u{fffd}");
}

#[test]
fn a_run_that_fails_is_charted_and_another_file_is_no_recording() {
    let project = purse();
    let report = project.shell("fence report --headless --debug --fence=fail --fence-warm=5 -o page.html < /dev/zero");
    report.succeeds().stderr_has("alloc-fence: frame 29");
    let page = project.read("page.html");
    assert!(page.contains(r#""exit":86"#) && page.contains(r#""index":29"#));
    project.fence("report --recording main.ludic -o page.html").exits(1).stderr_has("this is not a recording");
    assert_eq!(project.read("page.html"), page);
}

#[test]
fn a_slow_frame_leads_to_its_handler() {
    let project = Project::of(
        "program Hitch {
  handler Quick phase Input { }
  handler Stall phase Update {
    let until = Time.now_us() + 300000
    while Time.frame() == 7 and Time.now_us() < until { }
  }
}
",
    );
    let report =
        project.shell("printf abcdefghij | fence report --headless --trace trace.json -o page.html").succeeds();
    let said = report.stderr.lines().find(|line| line.starts_with("  frame 7 took "));
    assert!(said.is_some_and(|line| line.contains(" in handler Stall (main.ludic:3)")), "{report}");
    let trace: Value = serde_json::from_str(&project.read("trace.json")).unwrap();
    for (kind, name) in [("phase", "Update"), ("handler", "Quick"), ("handler", "Stall")] {
        let spans =
            trace["traceEvents"].as_array().unwrap().iter().filter(|span| span["cat"] == kind && span["name"] == name);
        assert_eq!(spans.count(), 11, "{name}");
    }
    if have("chromium") {
        let mut page = Browser::start(&project);
        page.open(&project, "page.html");
        page.click("#whole-time tbody td:last-child .link");
        page.shows("#frame-detail", "Frame 7");
        page.shows("#frame-time tbody tr", "handler Stall main.ludic:3");
        page.shows("#slowest tbody", "frame 7");
        assert_eq!(page.complaints(), [""; 0]);
    }
}

#[test]
fn frames_are_ranked_without_the_time_that_other_programs_took() {
    let project = with_fixture(purse());
    let retime = |line: &str| {
        let mut row: Value = serde_json::from_str(line).unwrap();
        let (time, displaced) = match row["frame"].as_u64() {
            None => return format!("{line}\n"),
            Some(10) => (90_000, 80_000),
            Some(20) => (50_000, 0),
            Some(_) => (100, 0),
        };
        (row["time_us"], row["displaced_us"]) = (time.into(), displaced.into());
        (row["spans"], row["pauses"]) = (json!([["handler", "Tick", 0, time]]), json!([]));
        format!("{row}\n")
    };
    project.write("run.jsonl", project.read("run.jsonl").lines().map(retime).collect::<String>());
    let report = project.fence("report --headless --recording run.jsonl -o page.html").succeeds();
    let slowest = Vec::from_iter(report.stderr.lines().filter(|line| line.starts_with("  frame ")));
    assert!(slowest[0].starts_with("  frame 20 took ") && !slowest[0].contains("other programs"), "{report}");
    assert!(slowest[1].starts_with("  frame 10 took ") && slowest[1].contains("other programs took 80"), "{report}");
}
