//! The module's exports, through which the host runs the program.

use std::ffi::c_char;

use super::{host, io};
use crate::global::Global;
use crate::{native, process};

unsafe extern "C" {
    fn main(argc: i32, argv: *const *const c_char) -> i32;
}

static FRAME: Global<Option<unsafe extern "C" fn()>> = Global::new(None);

#[native]
fn fence_main() {
    std::panic::set_hook(Box::new(|panic| io::err(format!("{panic}\n").as_bytes())));
    let arguments = host::texts(host::answer(host::arguments()).leak());
    let arguments = arguments.map(|text| text.as_ptr().cast()).collect::<Vec<_>>().leak();
    // SAFETY: emit defines `main` as C does, and the arguments last.
    unsafe { main(arguments.len() as i32, arguments.as_ptr()) };
}

/// Hands the frame loop over to the host, which a browser needs in order to draw and to take input.
#[native]
fn fence_wait_for_frames(frame: unsafe extern "C" fn()) {
    FRAME.with(|own| *own = Some(frame));
    io::flush();
    host::wait_for_frames()
}

#[native]
fn fence_frame() {
    if let Some(frame) = FRAME.with(|own| *own) {
        // SAFETY: the prelude gave a function that takes nothing, and no other of the program's is running.
        unsafe { frame() };
    }
    io::flush();
}

/// Ends a run that the engine has stopped, at a trap or because its own stack is full. The host has the reason.
#[native]
fn fence_abandon() -> ! {
    io::err(&host::answer(host::failure()));
    process::exit(1)
}
