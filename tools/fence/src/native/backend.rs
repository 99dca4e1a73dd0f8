//! Finds something that compiles IR: the Rust toolchain's LLVM library, or a clang.

use std::env::{self, consts::DLL_SUFFIX};
use std::ffi::{CStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};

use fence_schema::meter::Meter;
use fence_schema::options::Options;

use super::dialect;
use super::llvm::Llvm;
use super::units::Unit;
use crate::cache::{Key, key, tool_identity};
use crate::error::{Error, Result, say};

/// The first with opaque pointers.
const OLDEST_CLANG: u32 = 15;
const NEWEST_CLANG: u32 = 30;

/// With SSE4.2, which every x86 PC since 2011 has, rounding a float is one instruction.
pub const CPU: &CStr = if cfg!(target_arch = "aarch64") { c"generic" } else { c"x86-64-v2" };

pub const WASM_TRIPLE: &str = "wasm32-unknown-unknown";
/// Browsers have had WebAssembly's vectors since 2023.
pub const WASM_FEATURES: &CStr = c"+simd128,+bulk-memory,+nontrapping-fptoint,+sign-ext";

/// Where games want something other than LLVM's defaults.
pub const TUNING: [&CStr; 7] = [
    // A choice that is free of branches stays so, as game data is seldom predictable.
    c"-x86-cmov-converter=false",
    // A processor guesses a few tests better than one jump through a table, so a `match` of few arms has none.
    c"-min-jump-table-entries=12",
    // This takes null and bounds checks out of loops, which can then be vectorised.
    c"-enable-nontrivial-unswitch",
    // A loop is unrolled even though it has checks and branches, which the processor then guesses better.
    c"-unroll-runtime-multi-exit",
    c"-unroll-partial-threshold=200",
    c"-unroll-max-count=4",
    // The newer way of following variables costs time in every function that has lines, even if it names no variable.
    c"-experimental-debug-variable-locations=false",
];

/// Since LLVM 21 the `indvars` pass can drop one half of a loop's `and` condition, if the loop also tests a rising counter
/// for zero. The flag came with LLVM 22, so LLVM 21 is not let optimise at all.
pub const WITHOUT_INDVARS: &CStr = c"-opt-disable=indvars";
const UNMENDABLE_LLVM: u32 = 21;

/// How a unit is compiled.
#[derive(Clone, Hash)]
pub struct Codegen {
    /// A pipeline in the syntax of LLVM's `opt -passes`. With none, instruction selection is the fastest too.
    pub passes: Option<String>,
    pub position_independent: bool,
    pub is_wasm: bool,
}

impl Codegen {
    pub fn new(options: &Options) -> Self {
        let asked = env::var("LUDIC_OPT").unwrap_or_default();
        let passes = match asked.as_str() {
            _ if options.is_unoptimised() => None,
            "0" => None,
            "" => Some("default<O2>".into()),
            "1" | "2" | "3" | "s" | "z" => Some(format!("default<O{asked}>")),
            _ => Some(asked),
        };
        let is_wasm = options.is_wasm();
        Self { passes, position_independent: (options.dev || options.emit_module) && !is_wasm, is_wasm }
    }

    /// As much of it as this version of LLVM does right.
    fn sound_for(&self, major: u32) -> Self {
        static WARNING: Once = Once::new();
        if major != UNMENDABLE_LLVM || self.passes.is_none() {
            return self.clone();
        }
        WARNING.call_once(|| {
            say(format_args!(
                "fence: warning: LLVM {major} optimises some loops wrongly, so this build is not optimised; use any \
                 other version (LUDIC_CC, FENCE_SYSROOT)"
            ))
        });
        Self { passes: None, ..*self }
    }

    fn clang_level(&self) -> std::result::Result<String, String> {
        let Some(passes) = &self.passes else { return Ok("-O0".into()) };
        let level = passes.strip_prefix("default<").and_then(|rest| rest.strip_suffix('>'));
        level.map(|level| format!("-{level}")).ok_or_else(|| "with clang, LUDIC_OPT must be 0, 1, 2, 3, s or z".into())
    }
}

pub enum Backend {
    Library { path: PathBuf, loaded: OnceLock<std::result::Result<Box<Llvm>, String>> },
    Clang { command: OsString, version: String, major: u32 },
}

impl Backend {
    pub fn find(sysroot: Option<&Path>) -> Result<Self> {
        let chosen = env::var_os("LUDIC_CC").filter(|command| !command.is_empty()).and_then(|command| {
            Self::clang(command.clone()).or_else(|| {
                let command = command.display();
                say(format_args!("fence: warning: LUDIC_CC ({command}) is not a clang {OLDEST_CLANG} or later"));
                None
            })
        });
        let versioned = (OLDEST_CLANG..=NEWEST_CLANG).rev().map(|version| format!("clang-{version}"));
        chosen
            .or_else(|| Some(Self::Library { path: library_in(sysroot?)?, loaded: OnceLock::new() }))
            .or_else(|| ["clang".into()].into_iter().chain(versioned).find_map(|name| Self::clang(name.into())))
            .ok_or_else(|| {
                Error::Failed(format!(
                    "found no LLVM to compile with; install Rust with rustup (https://rustup.rs), whose toolchain has \
                     it, or install clang {OLDEST_CLANG} or later and put it on PATH or name it in LUDIC_CC"
                ))
            })
    }

    fn clang(command: OsString) -> Option<Self> {
        let version = duct::cmd(&command, ["--version"]).stdin_null().stderr_null().read().ok()?;
        let major: u32 = version.split_once("clang version ")?.1.split('.').next()?.parse().ok()?;
        (major >= OLDEST_CLANG).then_some(Self::Clang { command, version, major })
    }

    pub fn identity(&self) -> Key {
        match self {
            Self::Library { path, .. } => tool_identity(path),
            Self::Clang { command, version, .. } => key((command, version)),
        }
    }

    pub fn warm_up(&self) {
        if let Self::Library { path, loaded } = self {
            loaded.get_or_init(|| Llvm::load(path));
        }
    }

    pub fn compile(&self, unit: &Unit, codegen: &Codegen, meter: &mut Meter) -> std::result::Result<Vec<u8>, String> {
        match self {
            Self::Library { path, loaded } => {
                let llvm = loaded.get_or_init(|| Llvm::load(path)).as_ref()?;
                let text = dialect::newest(unit, llvm.major());
                llvm.compile(&text, unit.untrusted, &codegen.sound_for(llvm.major()), meter)
            }
            Self::Clang { command, major, .. } => meter.time("clang", |_| {
                run_clang(command, *major, &dialect::newest(unit, *major), &codegen.sound_for(*major))
            }),
        }
    }
}

fn run_clang(command: &OsString, major: u32, text: &str, codegen: &Codegen) -> std::result::Result<Vec<u8>, String> {
    let model = if codegen.position_independent { "-fPIC" } else { "-fno-pic" };
    let arguments = ["-c", &codegen.clang_level()?, model, "-Wno-override-module", "-x", "ir", "-", "-o", "-"];
    let cpu = format!("-{}={}", if cfg!(target_arch = "aarch64") { "mcpu" } else { "march" }, CPU.to_string_lossy());
    let features = WASM_FEATURES.to_string_lossy().replace('+', "-m");
    let wasm = features.split(',').map(String::from).chain([format!("--target={WASM_TRIPLE}")]);
    let machine = if codegen.is_wasm { wasm.collect() } else { vec![cpu] };
    let flags = TUNING.into_iter().chain((major > UNMENDABLE_LLVM).then_some(WITHOUT_INDVARS));
    let tuning = flags.flat_map(|flag| ["-mllvm".into(), flag.to_string_lossy().into()]);
    let arguments = arguments.map(String::from).into_iter().chain(machine).chain(tuning);
    let clang = duct::cmd(command, arguments).stdin_bytes(text).stdout_capture().stderr_capture().unchecked();
    let output = clang.run().map_err(|error| error.to_string())?;
    if output.status.success() { Ok(output.stdout) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

/// A Rust toolchain with LLVM in it: the one in `FENCE_SYSROOT`, else the one that built Fence, else that of `rustc`.
pub fn sysroot(built_with: &str) -> Option<PathBuf> {
    let current = || duct::cmd!("rustc", "--print=sysroot").stdin_null().stderr_null().read().ok();
    env::var_os("FENCE_SYSROOT")
        .map(PathBuf::from)
        .or_else(|| library_in(built_with.as_ref()).map(|_| built_with.into()))
        .or_else(|| current().map(PathBuf::from))
}

/// The biggest candidate, because a linker script of a like name stands beside the library.
fn library_in(sysroot: &Path) -> Option<PathBuf> {
    let is_llvm = |entry: &fs::DirEntry| {
        entry.file_name().to_str().is_some_and(|name| name.starts_with("libLLVM") && name.contains(DLL_SUFFIX))
    };
    let candidates = fs::read_dir(sysroot.join("lib")).ok()?.flatten().filter(is_llvm).map(|entry| entry.path());
    candidates.max_by_key(|path| path.metadata().map_or(0, |found| found.len()))
}
