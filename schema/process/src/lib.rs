//! Fits the process of a stage to its job, which is to touch tens of megabytes once and to pass them on.
//!
//! Invariant: if the system refuses any of this, the stage is only slower.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The most that Linux grants by default. An artifact then crosses in a few turns, not in hundreds.
#[cfg(target_os = "linux")]
const PIPE_BYTES: usize = 1 << 20;

/// A stage's `main` calls this first. It must start no program, which would inherit the choice of pages.
pub fn prepare() {
    #[cfg(target_os = "linux")]
    {
        // A virtual machine gives its free huge pages back to its host, and getting one again takes about 10 ms.
        let _ = nix::sys::prctl::set_thp_disable(true);
        let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdin(), PIPE_BYTES);
        let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdout(), PIPE_BYTES);
    }
}
