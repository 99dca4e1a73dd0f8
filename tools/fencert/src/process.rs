//! The start and end of a run, its command line and its environment.

use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::str::FromStr;
use std::time::Instant;

use fence_abi::{Program, Site};

use crate::global::Global;
use crate::header::table;
use crate::{arena, collector, context, coverage, fence, io, recording, stack, stop};

const ARENA_MB: u32 = 256;

struct Process {
    program: Option<&'static Program>,
    arguments: &'static [*const c_char],
    stack: Range<usize>,
    began: Option<Instant>,
    exit_hooks: Vec<fn(i32)>,
    /// The status, once the run is ending.
    exiting: Option<i32>,
}

static PROCESS: Global<Process> = Global::new(Process {
    program: None,
    arguments: &[],
    stack: 0..0,
    began: None,
    exit_hooks: Vec::new(),
    exiting: None,
});

/// # Safety
/// The arguments are emit's table and those of C's `main`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fence_start(program: *const Program, argc: i32, argv: *const *const c_char) -> ! {
    // SAFETY: both last as long as the process.
    let (program, arguments) = unsafe { (&*program, table(argv, argc as usize)) };
    PROCESS.with(|process| (process.program, process.arguments) = (Some(program), arguments));
    io::survive_closed_pipes();
    if let Some(stack) = stack::map() {
        PROCESS.with(|process| process.stack = stack.clone());
        // SAFETY: the stack is new. The program's thread ends the process.
        unsafe { stack::run_on(stack, run) };
    }
    stop::out_of_memory()
}

extern "C" fn run(_: *mut c_void) -> *mut c_void {
    let marker = 0u8;
    let bottom = stack().start;
    adopt(program(), bottom..&raw const marker as usize);
    context::with(|context| context.stack_limit = bottom + stack::MARGIN_BYTES);
    configure();
    // SAFETY: the runtime is ready for compiled code.
    exit(unsafe { call_main(program()) })
}

/// Keeps the program's frames below `run`'s, where the collector looks for them.
#[inline(never)]
unsafe fn call_main(program: &Program) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(open_platform) = program.platform {
            open_platform();
        }
        (program.main)()
    }
}

/// Names the program that runs, and the addresses of its objects on the stack.
pub fn adopt(program: &'static Program, stack: Range<usize>) {
    PROCESS
        .with(|process| (process.program, process.stack, process.began) = (Some(program), stack, Some(Instant::now())));
}

fn configure() {
    let stress = switch("FENCE_GC_STRESS", false);
    let arena_mb = if switch("R3D_ARENA", true) { number("R3D_ARENA_MB").unwrap_or(ARENA_MB) } else { 0 };
    arena::configure((arena_mb as usize) << 20, stress || switch("R3D_ARENA_CHECK", false));
    collector::configure(stress, switch("FENCE_GC_LOG", false));
    let settings = fence::Settings::of_this_run(program());
    recording::start(settings.mode);
    fence::configure(settings);
    at_exit(coverage::write);
}

pub fn program() -> &'static Program {
    PROCESS.with(|process| process.program).expect("`fence_start` names the program before any of it runs")
}

pub fn stack() -> Range<usize> {
    PROCESS.with(|process| process.stack.clone())
}

pub fn elapsed_us() -> u64 {
    PROCESS.with(|process| process.began.map_or(0, |began| began.elapsed().as_micros() as u64))
}

/// A variable of the environment that is set to something.
pub fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// A variable that holds a number. Anything else there ends the run, since a guess could turn a check off.
pub fn number<T: FromStr>(name: &str) -> Option<T> {
    let value = variable(name)?;
    let parsed = value.to_str().and_then(|text| text.trim().parse().ok());
    parsed
        .or_else(|| stop::fail(format_args!("{name} is `{}`, which is not a number that it can take", value.display())))
}

/// A variable that turns something off with 0, and on with anything else.
pub fn switch(name: &str, default: bool) -> bool {
    variable(name).map_or(default, |value| value != "0")
}

/// Has `hook` called with the status when the run ends in any way but a crash, latest first.
pub fn at_exit(hook: fn(i32)) {
    PROCESS.with(|process| process.exit_hooks.push(hook));
}

pub fn exit(status: i32) -> ! {
    PROCESS.try_with(|process| process.exiting = Some(status));
    io::flush();
    let status = || PROCESS.try_with(|process| process.exiting).flatten().unwrap_or(status);
    while let Some(hook) = PROCESS.try_with(|process| process.exit_hooks.pop()).flatten() {
        hook(status());
    }
    // SAFETY: it flushes C's streams, and the main thread only waits.
    unsafe { libc::exit(status()) }
}

/// Ends the run with `status`. If it is ending already, only turns a success into that status.
pub fn fail_unless_exiting(status: i32) {
    match PROCESS.with(|process| process.exiting) {
        None => exit(status),
        Some(0) => PROCESS.with(|process| process.exiting = Some(status)),
        Some(_) => (),
    }
}

#[unsafe(no_mangle)]
extern "C" fn fence_exit(status: i32) -> ! {
    exit(status)
}

#[unsafe(no_mangle)]
extern "C" fn fence_arg_count() -> i32 {
    PROCESS.with(|process| process.arguments.len() as i32)
}

#[unsafe(no_mangle)]
extern "C" fn fence_arg(site: &Site, index: i32) -> *const c_char {
    let arguments = PROCESS.with(|process| process.arguments);
    let argument = usize::try_from(index).ok().and_then(|index| arguments.get(index));
    let missing = || stop::at(site, format_args!("index out of range: {index}, len {}", arguments.len()));
    // SAFETY: each argument is zero-terminated.
    unsafe { lasting(*argument.unwrap_or_else(missing)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the program passes a string.
    if name.is_null() { name } else { unsafe { lasting(libc::getenv(name)) } }
}

/// Interns C's text, since in Ludic reading an argument or a variable allocates nothing. Null stays null.
unsafe fn lasting(text: *const c_char) -> *const c_char {
    // SAFETY: the caller passes zero-terminated bytes.
    if text.is_null() { text } else { crate::text::intern(unsafe { CStr::from_ptr(text) }.to_bytes()).cast() }
}

#[unsafe(no_mangle)]
extern "C" fn fence_read_char() -> i32 {
    io::read_byte().map_or(-1, i32::from)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fence_run(command: *const c_char) -> i32 {
    io::flush();
    // SAFETY: the program passes a string or null, and `system` takes either.
    unsafe { libc::system(command) }
}
