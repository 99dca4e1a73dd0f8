//! The limits that `docs/limits.md` states. Passing one is an error that names it.

/// Blocks, brackets, types and prefix operators within one another.
pub const NESTING: usize = 1000;

/// Source and resource files of one program. A span has 16 bits for its file, and the prelude needs some.
pub const FILES: usize = 65_000;

/// Bytes in one source or resource file.
pub const FILE_BYTES: u64 = 64 << 20;

/// The stack of each thread that walks syntax, which [`NESTING`] levels fit in.
pub const STACK_BYTES: usize = 256 << 20;

/// Threads at most, so that their stacks fit in a small address space.
pub const THREADS: usize = 8;
