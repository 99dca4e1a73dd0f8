//! Builds fencert and its annexes for the `fence` command to embed, because `cargo install` never installs a static library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

/// All that fencert is built from.
const INPUTS: [&str; 8] = [
    "tools/fencert",
    "tools/parse/maps",
    "tools/parse/syntax",
    "schema/abi",
    "schema/files",
    "schema/pack",
    "Cargo.toml",
    "Cargo.lock",
];

fn main() {
    INPUTS.iter().for_each(|input| println!("cargo::rerun-if-changed={input}"));
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    println!("cargo::rustc-env=FENCE_BUILT_WITH={}", sysroot());

    let out = PathBuf::from(variable("OUT_DIR"));
    list_sources(&out.join("runtime_sources.rs"));
    // fencert is only linked into executables, where a thread finds its own variables with no call.
    let runtime = ["rustc", "--package=fencert", "--lib", "--crate-type=staticlib", "--", "-Crelocation-model=pie"];
    let annexes = ["build", "--package=fencert-annex-http", "--package=fencert-annex-library"];
    // Each build ends in one long step on one core, so the two run side by side.
    thread::scope(|scope| {
        scope.spawn(|| build(&out, "fencert", &runtime, &["libfencert.a"]));
        build(&out, "fencert-annex", &annexes, &["libfencert_annex_http.a", "libfencert_annex_library.a"]);
    });
}

/// Writes the expression that embeds the runtime's sources. The runtime for WebAssembly is built from those when it is
/// first wanted, so building Fence needs no such target.
fn list_sources(list: &Path) {
    // Cargo reads the manifest of an optional dependency, and needs none of its code.
    let (mut pending, mut rows) = (Vec::from(INPUTS.map(PathBuf::from)), Vec::new());
    pending.push("schema/Cargo.toml".into());
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(_) if path.ends_with("tests") || path.ends_with("target") => {}
            Ok(entries) => pending.extend(entries.flatten().map(|entry| entry.path())),
            Err(_) => {
                rows.push(format!("({path:?}, include_bytes!({:?})),", fs::canonicalize(&path).expect("it is a file")))
            }
        }
    }
    rows.sort_unstable();
    fs::write(list, format!("&[{}]", rows.concat())).expect("OUT_DIR is writable");
}

/// Runs a cargo command in folders of this name, and copies the archives that it makes to `out`.
fn build(out: &Path, name: &str, command: &[&str], archives: &[&str]) {
    if env::var_os("CLIPPY_ARGS").is_some() {
        // Clippy links nothing.
        return archives.iter().for_each(|archive| fs::write(out.join(archive), "").expect("OUT_DIR is writable"));
    }
    let (target, folder) = (variable("TARGET"), out.join(name));
    // `out` is `PROFILE/build/PACKAGE/out`. The runtime is the same for every profile, so they share its compilation.
    let shared = out.ancestors().nth(4).unwrap_or(out).join(name);
    let status = Command::new(variable("CARGO"))
        .args([command[0], "--locked", "--profile=runtime", "--target", &target])
        .args(&command[1..])
        // The outer cargo holds the lock on its own folders.
        .envs([("CARGO_TARGET_DIR", &folder), ("CARGO_BUILD_BUILD_DIR", &shared)])
        .status()
        .expect("cargo runs");
    assert!(status.success(), "{name} did not build");
    for archive in archives {
        let copy = out.join(archive);
        fs::copy(folder.join(&target).join("runtime").join(archive), &copy).expect("cargo has built the archive");
        // The standard library's debug information and bitcode would only slow each link. Without objcopy they stay.
        let _ = Command::new("objcopy").args(["--strip-debug", "-R", ".llvmbc", "-R", ".llvmcmd"]).arg(copy).output();
    }
}

fn sysroot() -> String {
    let output = Command::new(variable("RUSTC")).arg("--print=sysroot").output().expect("rustc runs");
    String::from_utf8_lossy(&output.stdout).trim_end().into()
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}
