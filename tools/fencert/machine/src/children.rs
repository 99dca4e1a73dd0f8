//! Other programs, which are started with no shell and no search.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command};
use std::{mem, thread};

use fencert_system::global::Global;
use fencert_system::lent::Str;
use fencert_system::{files, native};

const MOST_HANDLES: usize = 16;
const RUNNING: i32 = -1;
const NO_HANDLE: i32 = 255;
/// A shell reports a signal as this plus its number.
const SIGNALLED: i32 = 128;

static CHILDREN: Global<[Option<Child>; MOST_HANDLES]> = Global::new([const { None }; _]);
/// Those of the next program to start.
static ARGUMENTS: Global<Vec<OsString>> = Global::new(Vec::new());

fn with<R>(handle: i32, act: impl FnOnce(&mut Option<Child>) -> Option<R>) -> Option<R> {
    CHILDREN.with(|children| act(children.get_mut(handle as usize)?))
}

#[native]
fn fence_process_argument(text: Str) {
    ARGUMENTS.with(|arguments| arguments.push(text.path().into()));
}

#[native]
fn fence_process_spawn(path: Str) -> i32 {
    // A name with no folder would be searched for.
    let mut command = Command::new(Path::new(".").join(path.path()));
    command.arg0(path.path()).args(ARGUMENTS.with(mem::take));
    files::prepare_for_child();
    let started = CHILDREN.with(|children| {
        let handle = children.iter().position(Option::is_none)?;
        children[handle] = Some(command.spawn().ok()?);
        Some(handle as i32)
    });
    started.unwrap_or(-1)
}

#[native]
fn fence_process_poll(handle: i32) -> i32 {
    with(handle, |child| match child.as_mut()?.try_wait().ok()? {
        Some(status) => status.code().or(status.signal().map(|signal| SIGNALLED + signal)),
        None => Some(RUNNING),
    })
    .unwrap_or(NO_HANDLE)
}

#[native]
fn fence_process_kill(handle: i32) {
    with(handle, |child| child.as_mut()?.kill().ok());
}

#[native]
fn fence_process_free(handle: i32) {
    if let Some(mut child) = with(handle, Option::take)
        && matches!(child.try_wait(), Ok(None))
    {
        // A child that nothing waits for lingers until this program ends.
        _ = thread::Builder::new().spawn(move || child.wait());
    }
}
