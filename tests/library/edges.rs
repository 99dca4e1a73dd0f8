//! Calls the library's methods in random order, with arguments at the edges of their types.
//!
//! Each run must end well or stop at a line, and print the same in the plainest build as in the fastest.
//! `PROPTEST_CASES=5000` makes it longer.

use std::fmt::Write;

use proptest::test_runner::Config;

use crate::common::{Project, repository, run};
use crate::methods::namespaces;

const SUPPORT: &str = include_str!("edges.ludic");

/// Namespaces and methods that reach outside the program, give something else in each run, or work as long as an `int` says.
const LEFT_OUT: &str = "App File Fs Http Keychain Os Process Save System Udp \
    Crypto.random_bytes Crypto.random_hex Crypto.random_u32 Json.write_file Mem Time Uuid.new Uuid.new_v7 Uuid.v4 Uuid.v7 \
    BigInt.pow Grid.line Light.falloff List.sample Memory Sprite.draw_meter Text.pad_left Text.pad_right Text.repeat";

fn pool_of(ty: &str) -> Option<String> {
    Some(format!("pool_{}", ty.replace("[]", "list_"))).filter(|pool| SUPPORT.contains(&format!("var {pool}:")))
}

/// The statements that call one overload, if there is a pool for each of its parameters.
fn call_of(method: &str, signature: &str) -> Option<String> {
    let (params, result) = signature.strip_prefix('(')?.rsplit_once(')')?;
    let types = params.split(", ").filter_map(|param| param.split_once(": ")?.1.split(" = ").next());
    let args: Option<Vec<_>> = types.map(|ty| Some(format!("pick({})", pool_of(ty)?))).collect();
    let (call, result) = (format!("{method}({})", args?.join(", ")), result.trim_start_matches(" -> "));
    let shown = match result {
        "int" | "long" | "bool" | "float" => "print(`{result}`)",
        "fixed" => "print(as_int(result))",
        "string" => "if result != null { print(result) }",
        _ => "",
    };
    // The sign of a NaN that arithmetic makes is LLVM's choice, and would show in the bytes of a save.
    let kept = pool_of(result).filter(|_| result != "float").map(|pool| format!("push({pool}, result)"));
    let binding = if result.is_empty() { "" } else { "let result = " };
    Some(format!("print(\"{method}\")\n{binding}{call}\n{shown}\n{}", kept.unwrap_or_default()))
}

#[test]
fn no_arguments_crash_a_method_or_tell_two_builds_apart() {
    let mut calls = Vec::new();
    for (namespace, own) in namespaces() {
        for method in own.methods {
            let name = format!("{namespace}.{}", method.name);
            if !LEFT_OUT.split(' ').any(|left| left == namespace || left == name) {
                calls.extend(method.signatures.iter().filter_map(|signature| call_of(&name, signature)));
            }
        }
    }
    assert!(calls.len() > 600, "only {} calls", calls.len());
    let (mut source, mut names) = (SUPPORT.to_string(), Vec::new());
    for (number, call) in calls.iter().enumerate() {
        writeln!(source, "function call{number}() {{\n{call}\n}}").unwrap();
        names.push(format!("fn call{number}"));
    }
    let project = Project::copy_of(repository("examples/lantern/assets"));
    project.write("main.ludic", format!("{source}program Edges {{ entry {{ play([{}]) }} }}", names.join(", ")));
    project.fence("build main.ludic --globals --headless --fence=off -o fast").succeeds();
    project.fence("build main.ludic --globals --headless --fence=off --debug --place=heap -o plain").succeeds();

    let mut ended_well = 0;
    for seed in (0..Config::default().cases).map(|seed| seed.to_string()) {
        let fast = run(project.command("./fast", [&seed]));
        let stopped = fast.status == Some(1) && fast.stderr.contains("  in call");
        assert!(fast.status == Some(0) || stopped, "seed {seed}: {fast}");
        assert_eq!(fast, run(project.command("./plain", [&seed]).env("FENCE_GC_STRESS", "1")), "seed {seed}");
        ended_well += u32::from(!stopped);
    }
    assert!(ended_well > Config::default().cases / 10, "only {ended_well} runs made all of their calls");
}
