//! Runs libFuzzer inside a compiled Ludic program, the guest.
//!
//! The guest's `entry` calls `fuzz_drive`, and each input goes to its exported `guest_try`. A run-time error ends the
//! process, which libFuzzer reports as a find.

use std::ffi::{CString, c_char, c_int};

use fencert as _;

type Target = unsafe extern "C" fn(*const u8, usize) -> c_int;

unsafe extern "C" {
    fn guest_main(argc: c_int, argv: *const *const c_char) -> c_int;
    fn guest_try(text: *const c_char);
    fn LLVMFuzzerTestOneInput(input: *const u8, length: usize) -> c_int;
    fn LLVMFuzzerRunDriver(argc: *mut c_int, argv: *mut *const *mut c_char, target: Target) -> c_int;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn main(argc: c_int, argv: *const *const c_char) -> c_int {
    // SAFETY: it is the guest's own `main`, renamed.
    unsafe { guest_main(argc, argv) }
}

#[unsafe(no_mangle)]
extern "C" fn fuzz_drive() -> c_int {
    let arguments: Vec<_> = std::env::args().map(|argument| CString::new(argument).unwrap().into_raw()).collect();
    // SAFETY: the arguments outlive the call.
    unsafe { LLVMFuzzerRunDriver(&mut (arguments.len() as c_int), &mut arguments.as_ptr(), LLVMFuzzerTestOneInput) }
}

pub fn try_input(text: &[u8]) {
    let text = [text, b"\0"].concat();
    // SAFETY: this is the guest's thread, inside an extern call, and the text ends in a zero byte.
    unsafe { guest_try(text.as_ptr().cast()) }
}
