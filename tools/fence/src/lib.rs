//! The `fence` command: it runs the stages, LLVM and the linker, and then the program.
//!
//! Invariant: an output is whole and is what a cold build would give, or else it is left as it was. Nothing in the cache
//! is used before it has passed its checksum.
//!
//! This crate knows the stages only as programs that stand beside it. `stages` pipes them, `native` turns their IR
//! into an executable or a module, `build` joins the two, and `web` gives a module what runs it. Each file of `commands` is
//! something that people type.

mod assets;
mod build;
mod cache;
mod cli;
mod commands;
mod error;
mod native;
mod paths;
mod progress;
mod scratch;
mod stages;
mod stamp;
mod web;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

// For its allocator.
use fence_process as _;
use fence_schema::options::Options;

/// What the `fence` executable carries from its own build.
#[derive(Clone, Copy)]
pub struct Bundle {
    /// fencert, as a static library.
    pub runtime: &'static [u8],
    /// The parts of it that are static libraries of their own. The natives of `NAME` start with `fence_annex_NAME_`.
    pub annexes: &'static [(&'static str, &'static [u8])],
    /// The path and content of each file that fencert is built from, for WebAssembly.
    pub runtime_sources: &'static [(&'static str, &'static [u8])],
    /// The Rust toolchain that built it, which is the first place to look for LLVM.
    pub sysroot: &'static str,
    /// `fence_lsp::serve`, which has the stages linked in.
    pub language_server: fn(Options, PathBuf) -> io::Result<bool>,
}

pub fn main(bundle: Bundle) -> ExitCode {
    cli::parse().run(bundle).unwrap_or_else(|error| error.status().into())
}
