//! Builds fencert for WebAssembly from the sources that `fence` carries, the first time that it is wanted.
//!
//! The archives are part of the installation, so they are kept in Cargo's home, and outlast `fence clean`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io, iter};

use super::rust::Rust;
use crate::cache::{Cache, key, tool_identity};
use crate::error::{Context, Error, Result, say};
use crate::native::backend::WASM_TRIPLE as TRIPLE;

type Sources = &'static [(&'static str, &'static [u8])];

const FLAGS: [&str; 1] = ["-Ctarget-feature=+simd128"];

/// The static library of one of fencert's packages.
pub fn archive(rust: &Rust, sources: Sources, package: &str) -> Result<Vec<u8>> {
    let (store, key) = (store(), key((sources, package, FLAGS, tool_identity(&rust.program("rustc")))));
    if let Some(archive) = store.get(key) {
        return Ok(archive);
    }
    let workshop = store.folder.join("workshop");
    let _turn = take_turn(&workshop).cannot("write in", &workshop)?;
    if let Some(archive) = store.get(key) {
        return Ok(archive);
    }
    say(format_args!("fence: compiling {package} for WebAssembly, which is done once and takes about a minute"));
    unpack(sources, &workshop).cannot("write in", &workshop)?;
    let archive = compile(rust, &workshop, package)?;
    store.put(key, &archive);
    Ok(archive)
}

fn cargo_home() -> Option<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    std::path::absolute(home?).ok()
}

fn store() -> Cache {
    cargo_home().and_then(|home| Cache::at(home.join("fence-wasm32"))).unwrap_or_else(Cache::open)
}

/// Waits for any other build that is using the workshop.
fn take_turn(workshop: &Path) -> io::Result<File> {
    fs::create_dir_all(workshop)?;
    let lock = File::create(workshop.join("lock"))?;
    lock.lock().map(|()| lock)
}

/// Leaves alone what is there already, so that Cargo builds only what has changed.
fn unpack(sources: Sources, workshop: &Path) -> io::Result<()> {
    for &(name, content) in sources.iter().chain(&[("schema/src/lib.rs", &[][..])]) {
        let content = if name == "Cargo.toml" { &workspace_alone(content) } else { content };
        let path = workshop.join(name);
        if !fs::read(&path).is_ok_and(|old| old == content) {
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, content)?;
        }
    }
    Ok(())
}

/// Fence's manifest without the compiler. Cargo keeps the locked version of each crate that is left.
fn workspace_alone(manifest: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(manifest);
    let shared = text.find("[workspace.package]").map_or("", |start| &text[start..]);
    format!("[workspace]\nresolver = \"3\"\nmembers = [\"tools/fencert\", \"tools/fencert/annex/library\"]\n{shared}")
        .into()
}

fn compile(rust: &Rust, workshop: &Path, package: &str) -> Result<Vec<u8>> {
    let workshop = &workshop.canonicalize().cannot("find", workshop)?;
    let (cargo, target) = (rust.program("cargo"), workshop.join("target"));
    let arguments =
        ["rustc", "--quiet", "--lib", "--crate-type=staticlib", "--profile=web", "--target", TRIPLE, "-p", package];
    // A module then names no folder of this machine's.
    let hidden = cargo_home().map(|home| format!("--remap-path-prefix={}=", home.display()));
    let flags: Vec<_> = FLAGS.map(String::from).into_iter().chain(hidden).collect();
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(iter::once(rust.programs()).chain(env::split_paths(&path))).unwrap_or(path);
    let settings: [(_, OsString); _] = [
        ("PATH", path),
        ("RUSTC", rust.program("rustc").into()),
        ("CARGO_TARGET_DIR", target.clone().into()),
        ("CARGO_BUILD_BUILD_DIR", target.clone().into()),
        ("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f").into()),
    ];
    let command = duct::cmd(&cargo, arguments)
        .dir(workshop)
        .full_env(env::vars_os().chain(settings.map(|(name, value)| (name.into(), value))));
    let output = command.stdin_null().stderr_to_stdout().stdout_capture().unchecked().run().cannot("run", &cargo)?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stdout);
        return Err(Error::Failed(format!(
            "{} could not build {package} for WebAssembly:\n{}",
            cargo.display(),
            said.trim_end()
        )));
    }
    let archive = target.join(TRIPLE).join("web").join(format!("lib{}.a", package.replace('-', "_")));
    // Only the program's own debug information is wanted in a module. Without the tool, it is only bigger.
    _ = duct::cmd!(rust.objcopy(), "--strip-debug", &archive).stdin_null().stderr_null().run();
    fs::read(&archive).cannot("read", &archive)
}
