//! The program's side of `fence dev`: loads each new build when a frame ends.
//!
//! A patch's constructors store its functions in the cells that calls go through, so loading it is the whole swap,
//! and it goes in whole or not at all. The next patch finds the cells and types that it adds.
//! Nothing is ever unloaded, because live closures, sites and running functions point into old code.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fencert_memory::{mutator, types};
use fencert_system::{c, files, io, native, process};

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| process::variable("FENCE_DEV_PATCHES").map(PathBuf::from));
static NEXT_PATCH: AtomicUsize = AtomicUsize::new(1);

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
            Ok(()) => format!("swapped in the new code before frame {}", mutator().frame()),
            Err(why) => format!("this needs a restart: the new code does not load ({why})"),
        };
        io::err(format!("fence dev: {news}\n").as_bytes());
    }
}
