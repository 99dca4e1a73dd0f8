//! The program's side of `fence dev`: loads each new build, and each changed asset, when a frame ends.
//!
//! A patch's constructors store its functions in the cells that calls go through, so loading it is the whole swap,
//! and it goes in whole or not at all. The next patch finds the cells and types that it adds.
//! Nothing is ever unloaded, because live closures, sites and running functions point into old code.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fence_abi::dev::{PATCHES, RELOADS, SEALED, STOPPED};
use fencert_memory::{mutator, types};
use fencert_system::global::Global;
use fencert_system::{c, environment, files, io, native, reports, stop};

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| environment::variable(PATCHES).map(PathBuf::from));
static NEXT_PATCH: AtomicUsize = AtomicUsize::new(1);
/// Each cell that holds sealed code, with what it held before.
static UNSEALED: Global<Vec<(*mut *mut u8, *mut u8)>> = Global::new(Vec::new());

/// Tells `fence dev` if a run-time error ends the run, which the status alone does not.
pub fn tell_of_stop(_status: i32) {
    if let Some(folder) = environment::variable(PATCHES).filter(|_| stop::has_stopped()) {
        // Without the file `fence dev` ends with the program, whose error has been shown.
        let _ = reports::append(&Path::new(&folder).join(STOPPED), b"");
    }
}

#[native]
pub fn fence_dev_frame() {
    let Some(folder) = &*FOLDER else { return };
    // Someone is watching, perhaps through a pipe.
    io::flush();
    while let patch = folder.join(format!("{}.so", NEXT_PATCH.load(Ordering::Relaxed)))
        && files::exists(&patch)
    {
        NEXT_PATCH.fetch_add(1, Ordering::Relaxed);
        types::forget_static_pages();
        unseal();
        // SAFETY: `fence dev` built the patch, after checking that it agrees with the running program on every layout.
        let news = match unsafe { c::load_library(&patch) } {
            Ok(()) if files::exists(&patch.with_extension(SEALED)) => continue,
            Ok(()) => {
                reload_tables(&patch);
                format!("swapped in the new code before frame {}", mutator().frame())
            }
            Err(why) => format!("this needs a restart: the new code does not load ({why})"),
        };
        io::err(format!("fence dev: {news}\n").as_bytes());
    }
    fencert_platform::reload_assets();
}

/// # Safety
/// `cell` is a function's cell, and `code` does what the code that is in it does.
#[native]
pub unsafe fn fence_seal_cell(cell: *mut *mut u8, code: *mut u8) {
    // SAFETY: the caller's promise.
    UNSEALED.with(|cells| cells.push((cell, unsafe { cell.replace(code) })));
}

/// Sealed code would go on calling the old version of what an edit changes.
fn unseal() {
    // SAFETY: each cell gets back the code that it had.
    UNSEALED.with(|cells| cells.drain(..).rev().for_each(|(cell, code)| unsafe { cell.write(code) }));
}

fn reload_tables(patch: &Path) {
    let names = files::read(&patch.with_extension(RELOADS)).unwrap_or_default();
    for reload in names.split(|&byte| byte == b'\n').filter_map(c::procedure) {
        // SAFETY: `fence dev` lists functions that take nothing, and the program is at a frame's end, where it may collect.
        unsafe { reload() };
    }
}
