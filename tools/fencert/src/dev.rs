//! The program's side of `fence dev`: loads each new build, and each changed asset, when a frame ends.
//!
//! A patch's constructors store its functions in the cells that calls go through, so loading it is the whole swap,
//! and it goes in whole or not at all. The next patch finds the cells and types that it adds.
//! Nothing is ever unloaded, because live closures, sites and running functions point into old code.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fence_abi::dev::{PATCHES, RELOADS, STOPPED};
use fencert_memory::{mutator, types};
use fencert_system::{c, environment, files, io, native, reports, stop};

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| environment::variable(PATCHES).map(PathBuf::from));
static NEXT_PATCH: AtomicUsize = AtomicUsize::new(1);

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
        // SAFETY: `fence dev` built the patch, after checking that it agrees with the running program on every layout.
        let news = match unsafe { c::load_library(&patch) } {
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

fn reload_tables(patch: &Path) {
    let names = files::read(&patch.with_extension(RELOADS)).unwrap_or_default();
    for reload in names.split(|&byte| byte == b'\n').filter_map(c::procedure) {
        // SAFETY: `fence dev` lists functions that take nothing, and the program is at a frame's end, where it may collect.
        unsafe { reload() };
    }
}
