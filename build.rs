//! Builds fencert for the `fence` command to embed, because `cargo install` never installs a static library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    for input in ["tools/fencert", "schema/abi", "schema/files", "schema/pack", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    println!("cargo::rustc-env=FENCE_BUILT_WITH={}", sysroot());

    let out = PathBuf::from(variable("OUT_DIR"));
    let archive = out.join("libfencert.a");
    if env::var_os("CLIPPY_ARGS").is_some() {
        // Clippy links nothing.
        return fs::write(archive, "").expect("OUT_DIR is writable");
    }
    fs::copy(build_runtime(&out), &archive).expect("cargo has built fencert");
    // The standard library's debug information and bitcode would only slow each link. Without objcopy they stay.
    let _ = Command::new("objcopy").args(["--strip-debug", "-R", ".llvmbc", "-R", ".llvmcmd"]).arg(archive).output();
}

fn build_runtime(out: &Path) -> PathBuf {
    let (target, folder) = (variable("TARGET"), out.join("target"));
    // `out` is `PROFILE/build/PACKAGE/out`. The runtime is the same for every profile, so they share its compilation.
    let shared = out.ancestors().nth(4).unwrap_or(out).join("fencert");
    let status = Command::new(variable("CARGO"))
        .args(["rustc", "--locked", "--package=fencert", "--lib", "--crate-type=staticlib", "--profile=runtime"])
        .args(["--target", &target])
        // The outer cargo holds the lock on its own folders.
        .envs([("CARGO_TARGET_DIR", &folder), ("CARGO_BUILD_BUILD_DIR", &shared)])
        .status()
        .expect("cargo runs");
    assert!(status.success(), "fencert did not build");
    folder.join(target).join("runtime/libfencert.a")
}

fn sysroot() -> String {
    let output = Command::new(variable("RUSTC")).arg("--print=sysroot").output().expect("rustc runs");
    String::from_utf8_lossy(&output.stdout).trim_end().into()
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}
