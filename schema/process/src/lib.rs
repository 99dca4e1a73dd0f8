//! Fits a tool's process to its job, which is to touch tens of megabytes once and to pass them on.

/// mimalloc takes memory in huge pages, which saves most of the page faults of a large program. It replaces `malloc`
/// too, where LLVM would spend an eighth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Frees `done`, and returns its memory to the system at once. The next stages of a pipe then get those pages, which a
/// virtual machine supplies many times as fast as pages that have lain idle.
pub fn give_back<T>(done: T) {
    drop(done);
    mimalloc::collect(true);
}

/// The most that Linux grants by default. An artifact then crosses in a few turns, not in hundreds.
#[cfg(target_os = "linux")]
const PIPE_BYTES: usize = 1 << 20;

/// A stage's `main` calls this first. If the system refuses, the stage is only slower.
pub fn widen_pipes() {
    #[cfg(target_os = "linux")]
    {
        let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdin(), PIPE_BYTES);
        let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdout(), PIPE_BYTES);
    }
}
