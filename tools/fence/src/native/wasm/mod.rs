//! Links objects and fencert into a WebAssembly module.
//!
//! `rust` finds a toolchain with the target, and `runtime` has that build fencert once.

mod runtime;
mod rust;

use std::ffi::OsString;
use std::fs;

use fence_schema::options::Options;

use self::rust::Rust;
use super::link::{Draft, calls_annex};
use crate::error::{Context, Error, Result};
use crate::{Bundle, scratch};

/// Under Node a recursion ends at its count of calls, as it does natively. Only the pages that it touches take memory.
const HEADLESS_STACK_BYTES: usize = 1 << 30;
/// A browser's own stack ends a recursion long before this is full.
const PAGE_STACK_BYTES: usize = 12 << 20;
/// What `host.js` calls.
const EXPORTS: [&str; 3] = ["fence_main", "fence_frame", "fence_abandon"];
/// Of the sections that do not run, fencert reads these to print a call stack.
const CALL_STACK_SECTIONS: [&str; 5] = [".debug_info", ".debug_abbrev", ".debug_line", ".debug_ranges", ".debug_str"];

pub fn link(objects: &[Vec<u8>], bundle: Bundle, options: &Options, draft: &Draft) -> Result<()> {
    let (rust, scratch) = (Rust::find(bundle.sysroot)?, scratch::folder()?);
    let packages = ["fencert"].into_iter().chain(calls_annex(objects, "library").then_some("fencert-annex-library"));
    let archives =
        packages.map(|name| runtime::archive(&rust, bundle.runtime_sources, name)).collect::<Result<Vec<_>>>()?;

    let stack_bytes = if options.headless { HEADLESS_STACK_BYTES } else { PAGE_STACK_BYTES };
    let mut words: Vec<String> =
        ["-flavor", "wasm", "--no-entry", "--fatal-warnings", "--stack-first"].map(Into::into).into();
    words.push(format!("-zstack-size={stack_bytes}"));
    words.extend(EXPORTS.map(|name| format!("--export={name}")));
    // Each archive has its own copy of Rust's standard library, a few of whose symbols are global.
    words.extend((archives.len() > 1).then(|| "--allow-multiple-definition".into()));
    // A page's module is downloaded, so it gives up its call stacks to be smaller.
    let is_bare = options.windowed && !options.debug;
    words.extend(["--strip-all", "--compress-relocations"].into_iter().filter(|_| is_bare).map(Into::into));
    let mut line: Vec<OsString> = words.into_iter().map(Into::into).chain(["-o".into(), draft.path().into()]).collect();
    for (index, content) in objects.iter().chain(&archives).enumerate() {
        let path = scratch.path().join(index.to_string());
        fs::write(&path, content).cannot("write", &path)?;
        line.push(path.into());
    }
    let linker = rust.linker();
    let command = duct::cmd(&linker, line).stdin_null().stderr_to_stdout().stdout_capture().unchecked();
    let output = command.run().cannot("run", &linker)?;
    if !output.status.success() {
        return Err(Error::Failed(format!("the link failed:\n{}", String::from_utf8_lossy(&output.stdout).trim_end())));
    }
    if options.debug || is_bare {
        return Ok(());
    }
    // The linker can strip only all of them or none. Without the tool, the module is only bigger.
    let kept = CALL_STACK_SECTIONS.map(|name| format!("--keep-section={name}").into());
    let line = kept.into_iter().chain(["--strip-all".into(), draft.path().into_os_string()]);
    _ = duct::cmd(rust.objcopy(), line).stdin_null().stderr_null().run();
    Ok(())
}
