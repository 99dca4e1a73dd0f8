//! The running program and the end of its run, and its command line.

use std::ffi::c_char;
use std::ops::Range;
use std::time::Duration;

use fence_abi::Program;

use crate::global::Global;
use crate::{c, clock, io, native};

struct Process {
    program: Option<&'static Program>,
    modules: Vec<&'static Program>,
    arguments: &'static [*const c_char],
    stack: Range<usize>,
    began: Option<Duration>,
    exit_hooks: Vec<fn(i32)>,
    frame_hook: Option<fn()>,
    /// The status, once the run is ending.
    exiting: Option<i32>,
}

static PROCESS: Global<Process> = Global::new(Process {
    program: None,
    modules: Vec::new(),
    arguments: &[],
    stack: 0..0,
    began: None,
    exit_hooks: Vec::new(),
    frame_hook: None,
    exiting: None,
});

/// Names the program that runs, and the addresses of its objects on the stack.
pub fn adopt(program: &'static Program, stack: Range<usize>) {
    PROCESS.with(|process| {
        (process.program, process.stack, process.began) = (Some(program), stack, Some(clock::steady()))
    });
}

pub fn set_arguments(arguments: &'static [*const c_char]) {
    PROCESS.with(|process| process.arguments = arguments);
}

/// Each is zero-terminated.
pub fn arguments() -> &'static [*const c_char] {
    PROCESS.with(|process| process.arguments)
}

#[inline]
pub fn program() -> &'static Program {
    PROCESS.with(|process| process.program).expect("`fence_start` names the program before any of it runs")
}

pub fn add_module(module: &'static Program) {
    PROCESS.with(|process| process.modules.push(module));
}

/// The binary modules, in the order that they were loaded.
pub fn modules() -> impl Iterator<Item = &'static Program> {
    (0..).map_while(|index| PROCESS.with(|process| process.modules.get(index).copied()))
}

pub fn stack() -> Range<usize> {
    PROCESS.with(|process| process.stack.clone())
}

pub fn elapsed_us() -> u64 {
    PROCESS.with(|process| process.began.map_or(0, |began| (clock::steady() - began).as_micros() as u64))
}

/// Has `hook` called with the status when the run ends in any way but a crash, latest first.
pub fn at_exit(hook: fn(i32)) {
    PROCESS.with(|process| process.exit_hooks.push(hook));
}

/// Has `hook` called as each frame ends. There is room for one.
pub fn at_frame_end(hook: fn()) {
    PROCESS.with(|process| process.frame_hook = Some(hook));
}

pub fn end_frame() {
    PROCESS.with(|process| process.frame_hook).inspect(|hook| hook());
}

pub fn exit(status: i32) -> ! {
    PROCESS.try_with(|process| process.exiting = Some(status));
    io::flush();
    let status = || PROCESS.try_with(|process| process.exiting).flatten().unwrap_or(status);
    while let Some(hook) = PROCESS.try_with(|process| process.exit_hooks.pop()).flatten() {
        hook(status());
    }
    c::exit(status())
}

/// Ends the run with `status`. If it is ending already, only turns a success into that status.
pub fn fail_unless_exiting(status: i32) {
    match PROCESS.with(|process| process.exiting) {
        None => exit(status),
        Some(0) => PROCESS.with(|process| process.exiting = Some(status)),
        Some(_) => (),
    }
}

#[native]
fn fence_exit(status: i32) -> ! {
    exit(status)
}

#[native]
fn fence_arg_count() -> i32 {
    PROCESS.with(|process| process.arguments.len() as i32)
}

#[native]
fn fence_read_char() -> i32 {
    io::read_byte().map_or(-1, i32::from)
}
