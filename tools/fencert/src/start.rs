//! The start of a run: the program's stack, and the settings of each layer.

use std::ffi::{c_char, c_void};

use fence_abi::Program;
use fencert_fence::{Settings, recording};
use fencert_memory::{collection, mutator};
use fencert_system::environment::{number, switch};
use fencert_system::lent::{self, table};
use fencert_system::process::{self, program};
use fencert_system::{io, native, stack, stop};

const ARENA_MB: u32 = 256;
/// A phone may refuse a page that asks for more memory, though it never touches it.
const ARENA_MB_IN_A_PAGE: u32 = 32;

/// # Safety
/// The arguments are emit's table and those of C's `main`.
#[native]
pub unsafe fn fence_start(program: *const Program, argc: i32, argv: *const *const c_char) -> ! {
    // SAFETY: both last as long as the process.
    let (program, arguments) = unsafe { (&*program, table(argv, argc as usize)) };
    process::set_arguments(arguments);
    io::survive_closed_pipes();
    if let Some(stack) = stack::map(1) {
        process::adopt(program, stack.clone());
        // SAFETY: the stack is new. The program's thread ends the process.
        unsafe { stack::run_on(stack, run) };
    }
    stop::out_of_memory()
}

/// # Safety
/// The arguments are a binary module's table and a string, which last as long as the process.
#[native]
pub unsafe fn fence_module_add(module: *const Program, version: *const c_char) {
    // SAFETY: the caller's promise.
    let (version, own) = (String::from_utf8_lossy(unsafe { lent::bytes(version.cast()) }), env!("CARGO_PKG_VERSION"));
    if version != own {
        io::err(
            format!("a binary module was built by Fence {version}, and this program by {own}; rebuild it\n").as_bytes(),
        );
        process::exit(1);
    }
    // SAFETY: the caller's promise, and this version of Fence laid the table out.
    process::add_module(unsafe { &*module });
}

extern "C" fn run(_: *mut c_void) -> *mut c_void {
    let marker = 0u8;
    let bottom = process::stack().start;
    process::adopt(program(), bottom..&raw const marker as usize);
    mutator().context.with(|context| context.stack_limit = bottom + stack::MARGIN_BYTES);
    configure();
    // SAFETY: the runtime is ready for compiled code.
    process::exit(unsafe { call_main(program()) })
}

/// Keeps the program's frames below `run`'s, where the collector looks for them.
#[inline(never)]
unsafe fn call_main(program: &Program) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(open_platform) = program.platform {
            open_platform();
        }
        process::modules().for_each(|module| _ = (module.main)());
        (program.main)()
    }
}

fn configure() {
    let stress = switch("FENCE_GC_STRESS", false);
    let usual_mb =
        if cfg!(target_family = "wasm") && program().platform.is_some() { ARENA_MB_IN_A_PAGE } else { ARENA_MB };
    let arena_mb = if switch("R3D_ARENA", true) { number("R3D_ARENA_MB").unwrap_or(usual_mb) } else { 0 };
    let arena_bytes = (u64::from(arena_mb) << 20).min(isize::MAX as u64) as usize;
    mutator().configure_arena(arena_bytes, stress || switch("R3D_ARENA_CHECK", false));
    collection::configure(stress, switch("FENCE_GC_LOG", false));
    let settings = Settings::of_this_run(program());
    recording::start(settings.mode);
    fencert_fence::configure(settings);
    #[cfg(not(target_family = "wasm"))]
    process::at_exit(crate::dev::tell_of_stop);
}
