//! Finds a Rust toolchain that can build for WebAssembly.

use std::path::{Path, PathBuf};
use std::{env, fs, iter};

use crate::error::{Error, Result};
use crate::native::backend::WASM_TRIPLE as TRIPLE;

pub struct Rust {
    sysroot: PathBuf,
}

impl Rust {
    /// That in `FENCE_WASM_SYSROOT`. Else the first that has the target, of the one that built Fence and those on `PATH`.
    pub fn find(built_with: &str) -> Result<Self> {
        let folders: Vec<_> = env::var_os("PATH").iter().flat_map(env::split_paths).collect();
        let compilers = folders.iter().map(|folder| folder.join("rustc")).filter(|rustc| rustc.is_file());
        let on_path =
            compilers.filter_map(|rustc| duct::cmd!(rustc, "--print=sysroot").stdin_null().stderr_null().read().ok());
        let mut sysroots = iter::once(built_with.into()).chain(on_path).map(PathBuf::from);
        let has_target = |sysroot: &PathBuf| sysroot.join("lib/rustlib").join(TRIPLE).join("lib").is_dir();
        let found = match env::var_os("FENCE_WASM_SYSROOT") {
            Some(named) => Some(named.into()).filter(has_target),
            None => sysroots.find(has_target),
        };
        found.map(|sysroot| Self { sysroot }).ok_or_else(|| {
            Error::Failed(format!(
                "--target wasm32 needs Rust's standard library for WebAssembly. Install it with\n\n    \
                 rustup target add {TRIPLE}\n\n\
                 and run this command again; Fence itself needs no rebuild. Without rustup, put a Rust {} or later that \
                 has that target on PATH.",
                env!("CARGO_PKG_RUST_VERSION")
            ))
        })
    }

    pub fn programs(&self) -> PathBuf {
        self.sysroot.join("bin")
    }

    /// The toolchain's own, if it has one.
    pub fn program(&self, name: &str) -> PathBuf {
        own_or_any([self.programs().join(name)], name)
    }

    pub fn linker(&self) -> PathBuf {
        self.tool("rust-lld", "lld")
    }

    pub fn objcopy(&self) -> PathBuf {
        self.tool("rust-objcopy", "llvm-objcopy")
    }

    /// One of the programs that come with the compiler for the host, or else the usual one on `PATH`.
    fn tool(&self, name: &str, usual: &str) -> PathBuf {
        let targets = fs::read_dir(self.sysroot.join("lib/rustlib")).into_iter().flatten().flatten();
        own_or_any(targets.map(|target| target.path().join("bin").join(name)), usual)
    }
}

fn own_or_any(own: impl IntoIterator<Item = PathBuf>, usual: &str) -> PathBuf {
    own.into_iter().find(|path| path.is_file()).unwrap_or_else(|| Path::new(usual).into())
}
