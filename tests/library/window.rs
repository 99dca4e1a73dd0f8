//! Windowed builds: a game on a virtual X display of the test's own, and sound through ALSA into a file.

use crate::common;

use std::io::{BufRead, BufReader};
use std::thread::sleep;
use std::time::{Duration, Instant};

use common::{PATIENCE, Project, have, repository, run};
use duct::{Expression, ReaderHandle};

const NAVY: u32 = 0x00_0080;
const RED: u32 = 0xFF_0000;
const LIME: u32 = 0x00_FF00;
const WHITE: u32 = 0xFF_FFFF;

/// An Xvfb whose pixels are a file of the project.
struct Desktop<'a> {
    project: &'a Project,
    server: ReaderHandle,
    display: String,
}

impl<'a> Desktop<'a> {
    fn start(project: &'a Project) -> Self {
        let arguments = "-displayfd 1 -nolisten tcp -noreset -fbdir . -screen 0 1100x800x24";
        let server = project.command("Xvfb", arguments.split(' ')).stderr_null().unchecked().reader().unwrap();
        let mut number = String::new();
        BufReader::new(&server).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb did not start");
        Self { project, server, display: format!(":{}", number.trim()) }
    }

    fn client(&self, program: &str, arguments: &str) -> Expression {
        let command = self.project.command(program, arguments.split_whitespace());
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY").env("WINIT_X11_SCALE_FACTOR", "1")
    }

    fn xdotool(&self, arguments: &str) {
        run(self.client("xdotool", arguments)).succeeds();
    }

    /// Reads the XWD format: a header, a table of colours, and rows of 32-bit pixels.
    fn pixel(&self, x: usize, y: usize) -> u32 {
        let dump = self.project.bytes("Xvfb_screen0");
        let word = |at: usize| dump[at..at + 4].try_into().unwrap();
        let [header_bytes, row_bytes, colors] = [0, 12, 19].map(|field| u32::from_be_bytes(word(4 * field)) as usize);
        u32::from_ne_bytes(word(header_bytes + 12 * colors + y * row_bytes + 4 * x)) & WHITE
    }

    /// Waits until each place on the desktop has its colour.
    #[track_caller]
    fn shows(&self, wanted: &[(usize, usize, u32)]) {
        let began = Instant::now();
        loop {
            let seen: Vec<_> = wanted.iter().map(|&(x, y, _)| (x, y, self.pixel(x, y))).collect();
            if seen == wanted {
                return;
            }
            assert!(began.elapsed() < PATIENCE, "wanted {wanted:x?}, but saw {seen:x?}");
            sleep(Duration::from_millis(20));
        }
    }
}

/// Unlike a kill, this lets the server remove its socket. Its clients end with it.
impl Drop for Desktop<'_> {
    fn drop(&mut self) {
        self.project.shell(&format!("kill {}", self.server.pids()[0]));
        std::io::copy(&mut &self.server, &mut std::io::sink()).ok();
    }
}

fn built(name: &str) -> Project {
    let project = Project::copy_of("tests/programs/window");
    project.write("assets/ramp.wav", std::fs::read(repository("tests/programs/library/assets/ramp.wav")).unwrap());
    project.fence(&format!("build {name}.ludic --windowed --debug --fence=off -o {name}")).succeeds();
    project
}

#[test]
fn a_game_takes_keys_and_clicks_and_is_scaled_by_whole_pixels() {
    if !have("Xvfb") || !have("xdotool") {
        return;
    }
    let project = built("probe");
    let desktop = Desktop::start(&project);
    let game = desktop.client("./probe", "").stdout_capture().start().unwrap();
    desktop.shows(&[(29, 30, NAVY), (30, 30, RED), (59, 59, RED), (60, 59, NAVY), (959, 719, NAVY), (960, 0, 0)]);

    desktop.xdotool("search --name Probe windowfocus --sync");
    desktop.xdotool("key d Right");
    desktop.shows(&[(30, 30, NAVY), (150, 30, RED)]);
    desktop.xdotool("keydown space");
    desktop.shows(&[(150, 30, LIME)]);
    desktop.xdotool("keyup space");
    desktop.shows(&[(150, 30, RED)]);

    // 700 by 500 holds the screen twice over, with margins of 30 and 10.
    desktop.xdotool("search --name Probe windowsize --sync 700 500");
    desktop.shows(&[(29, 10, 0), (30, 10, NAVY), (130, 30, RED), (149, 49, RED), (150, 49, NAVY), (670, 489, 0)]);
    desktop.xdotool("mousemove 231 211 click 1");
    desktop.shows(&[(230, 210, WHITE), (231, 211, WHITE), (232, 211, NAVY)]);

    desktop.xdotool("type Hi!");
    desktop.xdotool("key Escape");
    assert_eq!(game.wait_timeout(PATIENCE).unwrap().expect("Escape did not end the game").stdout, b"dHi!\n");
}

#[test]
fn each_stroke_notch_and_movement_counts_once() {
    if !have("Xvfb") || !have("xdotool") {
        return;
    }
    let project = built("tally");
    let desktop = Desktop::start(&project);
    let _game = desktop.client("./tally", "").stderr_null().unchecked().start().unwrap();
    let counts = |keys: &str, wanted: &str| {
        desktop.xdotool(keys);
        let (began, seen) = (Instant::now(), || std::fs::read_to_string(project.path("counts")).unwrap_or_default());
        while !seen().contains(wanted) {
            assert!(began.elapsed() < PATIENCE, "after `{keys}`, wanted {wanted:?}, but saw {:?}", seen());
            sleep(Duration::from_millis(20));
        }
    };
    desktop.shows(&[(0, 0, NAVY)]);
    counts("mousemove 1050 790 keydown Tab search --name Tally windowfocus --sync", "tabs 0, held 1");
    counts("keyup Tab", "tabs 0, held 0");
    counts("key --delay 0 Tab Tab Tab", "tabs 3, held 0");
    counts("key --delay 0 a a Caps_Lock a Caps_Lock", "left 3 3");
    counts(
        "mousemove 300 300 click --repeat 3 --delay 1 4 click 5 key ctrl+s alt+d l",
        "notches 2, turned 0, typed aaAl",
    );
    counts("key y", "typed aaAly");
    counts("mousemove_relative 30 0 mousemove_relative 30 0 mousemove_relative 30 0 key z", "turned 30, typed aaAlyz");
}

#[test]
fn with_no_display_a_game_says_to_run_headless() {
    let project = built("probe");
    project.shell("env -u DISPLAY -u WAYLAND_DISPLAY ./probe").exits(1).stderr_has("use --headless");
}

const STOPPED_THREE_WAYS: &str = "1 0\n1 0\n1 0\n";

#[test]
fn the_mix_reaches_the_device_and_without_one_the_game_plays_on() {
    let project = built("speaker");
    project.write("none.conf", "");
    let silent = project.shell("ALSA_CONFIG_PATH=$PWD/none.conf ./speaker").prints(STOPPED_THREE_WAYS);
    assert_eq!(silent.stderr.lines().filter(|line| line.contains("plays in silence")).count(), 1, "{silent}");
    if silent.stderr.contains("no libasound.so.2") && !have("libasound.so.2") {
        return;
    }

    project.write("file.conf", "pcm.default { type file slave.pcm { type null } file \"heard.raw\" format raw }");
    project.shell("ALSA_CONFIG_PATH=$PWD/file.conf ./speaker").prints(STOPPED_THREE_WAYS).lacks("silence");
    let bytes = project.bytes("heard.raw");
    let samples: Vec<i16> = bytes.as_chunks().0.iter().map(|&sample| i16::from_le_bytes(sample)).collect();
    let heard: Vec<[i16; 2]> = samples.as_chunks().0.iter().copied().filter(|&frame| frame != [0, 0]).collect();
    let plain = [1000, 2000, 3000, 4000].map(|sample| [sample; 2]);
    let softer_and_higher = [500, 1500].map(|sample| [sample; 2]);
    let on_the_left = [250, 500, 750, 1000].map(|sample| [sample, 0]);
    let (once, looped) = heard.split_at(10);
    assert_eq!(once, [&plain[..], &softer_and_higher, &on_the_left].concat());
    assert_eq!(looped.iter().max(), Some(&[0, 1000]), "two voices, each the first sample at half volume");
}

#[test]
fn a_lit_frame_is_shown_whole_and_the_window_does_as_it_is_asked() {
    if !have("Xvfb") || !have("xdotool") {
        return;
    }
    let project = built("lit");
    let desktop = Desktop::start(&project);
    let game = desktop.client("./lit", "").stdout_capture().start().unwrap();
    desktop.shows(&[(0, 0, RED | NAVY), (100, 100, NAVY), (959, 719, LIME)]);
    desktop.xdotool("search --name Lit windowfocus --sync key s");
    desktop.shows(&[(639, 479, LIME), (959, 719, 0)]);
    desktop.xdotool("key m");
    desktop.shows(&[(0, 0, 0), (230, 160, RED | NAVY)]);
    desktop.xdotool("key h");
    desktop.shows(&[(230, 160, 0)]);
    project.write("show", "");
    desktop.shows(&[(230, 160, RED | NAVY)]);
    desktop.xdotool("search --name Lit windowfocus --sync");
    desktop.xdotool("key x");
    assert_eq!(game.wait_timeout(PATIENCE).unwrap().expect("x did not end the game").stdout, b"1 1\n");
}

/// Only a window manager makes a window cover the display, and this desktop has none.
#[test]
fn a_screen_of_another_size_is_fitted_to_its_window() {
    if !have("Xvfb") || !have("xdotool") {
        return;
    }
    let project = built("wide");
    let desktop = Desktop::start(&project);
    let game = desktop.client("./wide", "").stdout_capture().start().unwrap();
    desktop.shows(&[(0, 0, NAVY), (979, 199, NAVY), (999, 199, LIME), (999, 200, 0)]);
    desktop.xdotool("search --name Wide windowsize --sync 250 50");
    desktop.shows(&[(244, 49, NAVY), (245, 49, LIME)]);
    desktop.xdotool("search --name Wide windowsize --sync 750 150 windowfocus --sync");
    desktop.shows(&[(124, 25, 0), (125, 25, NAVY)]);
    desktop.xdotool("key s");
    desktop.shows(&[(0, 0, NAVY), (749, 149, LIME)]);
    desktop.xdotool("mousemove 600 30 key f x");
    assert_eq!(game.wait_timeout(PATIENCE).unwrap().expect("x did not end the game").stdout, b"1 400 20\n");
}
