//! The program's side of `fence dev`: loads each new build when a frame ends.
//!
//! A patch's constructors store its functions in the cells that calls go through, so loading it is the whole swap.
//! Nothing is ever unloaded, because live closures, sites and running functions point into old code.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{fence, io, object};

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::var_os("FENCE_DEV_PATCHES").map(PathBuf::from));
static NEXT_PATCH: AtomicUsize = AtomicUsize::new(1);

#[unsafe(no_mangle)]
pub extern "C" fn fence_dev_frame() {
    let Some(folder) = &*FOLDER else { return };
    // Someone is watching, perhaps through a pipe.
    io::flush();
    while let patch = folder.join(format!("{}.so", NEXT_PATCH.load(Ordering::Relaxed)))
        && patch.exists()
    {
        NEXT_PATCH.fetch_add(1, Ordering::Relaxed);
        object::forget_static_pages();
        let news = match load(&patch) {
            Ok(()) => format!("swapped in the new code before frame {}", fence::frame()),
            Err(why) => format!("this needs a restart: the new code does not load ({why})"),
        };
        io::err(format!("fence dev: {news}\n").as_bytes());
    }
}

fn load(patch: &Path) -> Result<(), String> {
    let path = CString::new(patch.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    // Every symbol is bound before a constructor runs, so a patch goes in whole or not at all. It is global so that the
    // next patch finds the cells and types that this one adds.
    // SAFETY: `fence dev` built it, after checking that it agrees with the running program on every layout.
    if unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) }.is_null() {
        // SAFETY: a failed `dlopen` leaves a message.
        return Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into());
    }
    Ok(())
}
