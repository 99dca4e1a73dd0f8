//! What the engine, menus and networking do under the frame loop, and what the compiler says of their misuse.

use crate::common::{Project, have};

#[test]
fn a_loading_scene_pumps_draws_its_bar_and_moves_on() {
    let project = Project::copy_of("tests/programs/library/assets");
    project.write(
        "main.ludic",
        r#"program P {
          handler Queue phase Start { for i in 0 .. 10 { Assets.enqueue(`n{i}`, "grid.png") } }
          @On(AssetsReady) handler Ready { print("ready") }
          handler Bar phase Overlay { print(`{Assets.loaded()} {Screen.pixel(143, 116) == 0xFFCC44} {Screen.pixel(144, 123) == 0x303030}`) }
          scene Boot loads then Play { on exit { print("exit") } }
          scene Play { on enter { Assets.pump(1); quit() } }
        }"#,
    );
    let played = project.shell("echo ...... | fence run main.ludic --headless --debug");
    played.prints("4 1 1\n8 1 0\nready\nexit\n10 1 0\n");
}

#[test]
fn a_scene_opens_draws_and_closes_its_menu_and_a_goto_follows_the_listeners() {
    let project = Project::of(
        r#"program P {
          ui Menu { col x: 0 { button id: Stay w: 9 h: 9  button id: Go w: 9 h: 9 goto: Play } }
          @ClearColor(0) handler Boot phase Start { Ui.build() }
          handler Watch phase Input { print(`{ui_focused()} {Screen.pixel(0, 9) == 0xFFFF00}`) }
          @On(UiClicked) handler Heard { print(`clicked {id}`) }
          scene Title shows Menu { on exit { print(`exit {ui_focused()}`) } }
          scene Play { on enter { print("play") } }
        }"#,
    );
    let played = project.shell("printf 's. q' | fence run main.ludic --headless --debug");
    played.prints("2 0\n2 1\nclicked 2\nexit -1\nplay\n-1 1\n-1 0\n");
}

#[test]
fn a_name_of_the_engines_is_ordinary_until_the_program_uses_it_so() {
    let project = Project::of(
        r#"program P {
          property Position { x: int, y: int }
          property Body { vx: fixed = 5 }
          property Sprite { id: string = "own" }
          property Light2D { radius: int }
          event AssetsReady { note: string }
          state Ui { scale: int = 2 }
          function owner_of(owner: int) -> int { return owner }
          function is_server() -> string { return "mine" }
          @On(AssetsReady) handler Ready { print(note) }
          handler Tick(ui: Ui) {
            let e = spawn Thing { Position { x: floor((new Body).vx) } }
            Assets.pump(1)
            print(`{Position.of(e).x} {(new Sprite).id} {ui.scale} {is_server()} {owner_of(3)}`)
          }
        }"#,
    );
    project.fence("run main.ludic --headless --debug").prints("5 own 2 mine 3\n");
    project.fence("build main.ludic --emit-llvm -o main.ll").succeeds();
    for unused in ["esys_", "tween", "fx_", "fence_light", "fence_wire", "fence_ui"] {
        assert!(!project.read("main.ll").contains(unused), "it holds {unused}");
    }
}

#[test]
fn a_disabled_system_is_left_out_and_a_system_is_a_frame_root() {
    let project = Project::of(
        "program P {
          property Position { x: int }
          property Body { vx: fixed = 5 }
          state Log { lines: []string = new []string }
          @EngineSystem(Body, Update) function esys_log(log: mut Log) { push(log.lines, `at {Position.of(0).x}`); print(List.last(log.lines)) }
          handler Boot phase Start { disable system esys_move; spawn Thing { Position { }, Body { } } }
        }",
    );
    project.shell("echo q | fence run main.ludic --headless --debug").prints("at 0\n");
    project.fence("deps main.ludic --memory").succeeds().stdout_has("fkeep").stdout_has("esys_log");
}

#[test]
fn an_extern_replaces_the_transport_and_a_short_buffer_stops() {
    if !have("cc") {
        return;
    }
    let project = Project::with(&[
        (
            "wire.c",
            "#include <string.h>
            static char held[64]; static int length;
            void my_send(int peer, void *from, int n) { memcpy(held, from, length = n); held[4] += peer; }
            int my_poll(void *to, int cap) { int n = length; memcpy(to, held, n); length = 0; return n; }",
        ),
        (
            "main.ludic",
            r#"program P {
              extern function net_send(peer: int, buf: pointer, len: int) = "my_send"
              extern function net_poll(buf: pointer, cap: int) -> int = "my_poll"
              @ToClients event Ping { n: int }
              @On(Ping) handler Heard { print(n) }
              entry { emit Ping(n: 8); net_pump()
                Network.send(0, buffer(3), 4) }
            }"#,
        ),
    ]);
    let stopped = project.fence("run main.ludic --debug --link wire.c").exits(1).stdout_has("7\n");
    stopped.stderr_has("main.ludic:7: index out of range: a message of 4 bytes, and a buffer of 3");
}

#[test]
fn a_misuse_is_reported_at_its_line() {
    let many = format!("ui Big {{ col {{ {} }} }}", "spacer ".repeat(256));
    let lines = [
        ("@EngineSystem(Spot) function a() { }", "error: `@EngineSystem` takes a property and a phase"),
        ("@EngineSystem(Spot, Start) function b() { }", "error: a system cannot run in `Start`"),
        ("@EngineSystem(Spot, Update) function c(n: int) { }", "error: the system `c` may take only states"),
        ("function d() { disable system Physics }", "error: unknown system `Physics`"),
        ("function e() { enable system esys_move }", "error: a system cannot be enabled again"),
        ("scene A shows Absent { }", "error: unknown `ui` `Absent`"),
        ("scene B loads then Absent { }", "error: unknown scene"),
        ("ui C { button id: Go goto: Absent }", "error: unknown scene"),
        ("ui D { label w: \"wide\" }", "error: expected an `int`"),
        ("ui E { slider }", "warning: `slider` is no widget"),
        ("ui F { label colour: 1 }", "warning: `colour:` means nothing"),
        ("ui G { label id: 3 }", "error: `id:` takes a name"),
        (&many, "error: a program has room for 256 widgets"),
        ("property Name { @Sync text: string }", "error: `text` is a `string`, which cannot be sent"),
        ("@ToServer event Say { n: long }", "warning: only the low 32 bits of `n` are sent"),
        ("model Mute { @Sync Spot }", "warning: `Spot` has no `@Sync` field"),
    ];
    let source: String = lines.iter().map(|(line, _)| format!("{line}\n")).collect();
    let project = Project::of(&format!("program P {{ property Spot {{ x: int }}\n{source}handler Tick {{ }} }}"));
    let checked = project.fence("check main.ludic").exits(1);
    for (number, (_, message)) in (2..).zip(lines) {
        checked.clone().stderr_has(&format!("main.ludic:{number}: {message}"));
    }
}
