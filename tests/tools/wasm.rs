//! `--target wasm32 --headless`. The conformance cases hold modules to what executables print.

use crate::common::{Project, files_under, have_wasm, repository};

const WASM: &str = "--target wasm32 --headless";

#[test]
fn what_a_browser_cannot_do_is_refused_by_name() {
    let project = Project::of(
        r#"program P {
  extern function c_fork() -> int = "fork"
  extern function c_length(s: string) -> int = "strlen"
  entry {
    Process.spawn("ls", null)
    Udp.open(0)
    Udp.local_ip()
    run("ls")
    Keychain.available()
    unsafe { c_fork() }
    unsafe { c_length("a") }
    print(Job.is_worker())
  }
}"#,
    );
    let mut said = project.fence(&format!("check main.ludic --unsafe {WASM}")).exits(1).lacks("main.ludic:12");
    for (line, name) in
        (5..).zip("Process.spawn Udp.open Udp.local_ip run Keychain.available c_fork c_length".split(' '))
    {
        said = said.stderr_has(&format!("main.ludic:{line}: error: `{name}` is not available with --target wasm32"));
    }
    said.stderr_has("`strlen` must be declared as (string) -> long");
    project.write("main.ludic", "program P { entry { print(1) } }");
    project.write("own.c", "");
    project.fence(&format!("build main.ludic --link own.c {WASM}")).exits(1).stderr_has("`own.c` cannot be linked");
    project.fence(&format!("dev main.ludic {WASM}")).exits(2).stderr_has("cannot swap code");
}

#[test]
fn a_missing_target_is_told_with_its_cure() {
    let project = Project::of("program P { entry { print(1) } }");
    let arguments = ["build", "main.ludic", "--target", "wasm32"];
    let outcome = crate::common::run(project.command("fence", arguments).env("FENCE_WASM_SYSROOT", project.root()));
    outcome.exits(1).stderr_has("rustup target add wasm32-unknown-unknown");
    assert!(!project.path("build").exists());
}

#[test]
fn a_module_is_to_its_caller_as_an_executable_is() {
    if !have_wasm() {
        return;
    }
    let project = Project::copy_of("tests/fixtures/wasm");
    let line = |flags: &str| {
        format!("rm -rf kept; printf 'xy' | WHO='a=b' fence run system.ludic --unsafe {flags} -- 'one two' -3 é")
    };
    let native = project.shell(&line("--headless")).exits(3).stdout_has("the end");
    assert_eq!(project.shell(&line(WASM)).to_string(), native.to_string());
    assert_eq!(project.read("kept/unclosed"), "abc");

    // The folder runs from anywhere, and a second build gives the same bytes.
    project.fence(&format!("build annex.ludic {WASM}")).succeeds().stderr_has("wrote build/annex_web_headless");
    project.shell(&format!("XDG_CACHE_HOME=$PWD/other fence build annex.ludic {WASM} -o 'a b'")).succeeds();
    assert_eq!(project.bytes("a b/game.wasm"), project.bytes("build/annex_web_headless/game.wasm"));
    let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    project.shell("cd kept; node '../a b/game.mjs'").prints(&format!("a-b-\n{digest}\n36\n0\n"));
    project.fence(&format!("build annex.ludic {WASM} -o annex.ludic")).exits(2).stderr_has("is a file");

    let pipe =
        format!("fence-parse annex.ludic {WASM} | fence-escape | fence-frame | fence-emit | fence link -o piped");
    project.shell(&format!("{pipe} && piped/game.mjs")).succeeds().stdout_has(digest);
}

#[test]
fn every_build_has_the_same_last_bits_and_saves_the_same_nan() {
    let project = Project::copy_of("tests/fixtures/wasm");
    let play = |flags: &str| {
        let printed = project.fence(&format!("run reals.ludic {flags}")).succeeds().stdout;
        (printed, project.bytes("ludic.sav"))
    };
    let native = play("--headless");
    // Correctly rounded, by mpmath at 200 bits. glibc 2.36 is a bit out for each.
    assert_eq!(Vec::from_iter(native.0.lines().take(4)), ["1052397705", "1020056131", "1069982009", "1051960200"]);
    assert_eq!(play("--headless --debug"), native);
    if have_wasm() {
        assert_eq!(play(WASM), native);
    }
}

#[test]
fn the_library_passes_its_tests_or_is_refused() {
    if !have_wasm() {
        return;
    }
    let folder = repository("tests/programs/library");
    let mut refused = Vec::new();
    for program in files_under(&folder).iter().filter(|file| file.extension().unwrap() == "ludic") {
        let name = program.file_name().unwrap().to_str().unwrap();
        let outcome = Project::copy_of(&folder).shell(&format!("FENCE_GC_STRESS=1 fence run {name} --unsafe {WASM}"));
        match outcome.stderr.contains("is not available with") {
            true => refused.push(name.to_string()),
            false => _ = outcome.succeeds().stdout_has(" 0 failed =="),
        }
    }
    assert_eq!(refused, ["machine.ludic", "system.ludic"]);
}
