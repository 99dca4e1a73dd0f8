//! Gives a WebAssembly module what runs it: a launcher for Node if it is headless, and else a `page`. Both go through
//! `web/host.js`.

mod page;
mod serve;

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use fence_schema::summary::Summary;

use crate::error::{Context, Error, Result};

pub const MODULE: &str = "game.wasm";
const LAUNCHER_ENDING: &str = "mjs";
const LAUNCHER: &str =
    concat!("#!/usr/bin/env node\n", include_str!("../../web/host.js"), "\n", include_str!("../../web/node.js"));

/// Fills `folder` and gives it. With none, it gives a launcher beside the module, which runs as an executable does.
pub fn deliver(module: &Path, summary: &Summary, folder: Option<&Path>, has_page: bool) -> Result<PathBuf> {
    let Some(folder) = folder else { return write_launcher(module) };
    if folder.exists() && !folder.is_dir() {
        return Err(Error::Usage(format!("{} is a file, and --target wasm32 writes a folder", folder.display())));
    }
    let bytes = fs::read(module).cannot("read", module)?;
    let page = if has_page { page::files(folder, &bytes, summary)? } else { Vec::new() };
    fs::create_dir_all(folder).cannot("make", folder)?;
    for (name, content) in [(MODULE.into(), bytes)].into_iter().chain(page) {
        let path = folder.join::<PathBuf>(name);
        fence_files::replace(&path, &content).cannot("write", &path)?;
    }
    if summary.options.headless {
        write_launcher(&folder.join(MODULE))?;
    }
    Ok(folder.into())
}

/// A launcher finds its module by its own name.
fn write_launcher(module: &Path) -> Result<PathBuf> {
    let path = module.with_extension(LAUNCHER_ENDING);
    if !fs::read(&path).is_ok_and(|old| old == LAUNCHER.as_bytes()) {
        fence_files::replace(&path, LAUNCHER.as_bytes()).cannot("write", &path)?;
    }
    fs::set_permissions(&path, Permissions::from_mode(0o755)).cannot("write", &path)?;
    Ok(path)
}

/// Runs what [`deliver`] gave.
pub fn run(delivered: &Path, summary: &Summary, arguments: &[OsString]) -> Result<ExitCode> {
    if !summary.options.headless {
        return serve::serve(delivered, arguments);
    }
    let module = if delivered.is_dir() { &delivered.join(MODULE) } else { delivered };
    let why =
        Command::new("node").arg(Path::new(".").join(module).with_extension(LAUNCHER_ENDING)).args(arguments).exec();
    Err(Error::Failed(format!("cannot run node ({why}); install Node 18 or later to run a headless module")))
}
