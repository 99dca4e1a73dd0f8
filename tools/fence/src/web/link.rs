//! Links objects and fencert into a module.

use std::ffi::OsString;
use std::fs;

use fence_schema::options::Options;

use super::runtime;
use super::rust::Rust;
use crate::error::{Context, Error, Result};
use crate::native::{Draft, calls_annex};
use crate::{Bundle, scratch};

/// Under Node a recursion ends at its count of calls, as it does natively. Only the pages that it touches take memory.
const HEADLESS_STACK_BYTES: usize = 1 << 30;
/// A browser's own stack ends a recursion long before this is full.
const PAGE_STACK_BYTES: usize = 12 << 20;
/// What `host.js` calls.
const EXPORTS: [&str; 3] = ["fence_main", "fence_frame", "fence_abandon"];
/// What fencert reads to print a call stack.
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
    if !options.debug {
        words.push("--strip-all".into());
        words.extend(CALL_STACK_SECTIONS.map(|name| format!("--keep-section={name}")));
    }
    let mut line: Vec<OsString> = words.into_iter().map(Into::into).chain(["-o".into(), draft.path().into()]).collect();
    for (index, content) in objects.iter().chain(&archives).enumerate() {
        let path = scratch.path().join(index.to_string());
        fs::write(&path, content).cannot("write", &path)?;
        line.push(path.into());
    }
    let linker = rust.tool("rust-lld", "lld");
    let command = duct::cmd(&linker, line).stdin_null().stderr_to_stdout().stdout_capture().unchecked();
    match command.run().cannot("run", &linker)? {
        output if output.status.success() => Ok(()),
        output => {
            Err(Error::Failed(format!("the link failed:\n{}", String::from_utf8_lossy(&output.stdout).trim_end())))
        }
    }
}
