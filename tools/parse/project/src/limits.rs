//! The limits that `docs/limits.md` states. Passing one is an error that names it.

/// Blocks, brackets, types and prefix operators within one another.
pub const NESTING: usize = fence_syntax::NESTING;

/// Source and resource files of one program. A span has 16 bits for its file, and the prelude needs some.
pub const FILES: usize = 65_000;

/// Bytes in one source or resource file.
pub const FILE_BYTES: u64 = 64 << 20;

/// Bytes in all of them together.
pub const PROGRAM_BYTES: u64 = 128 << 20;

/// The stack of each thread that walks syntax, which [`NESTING`] levels fit in.
pub const STACK_BYTES: usize = 256 << 20;

/// Threads at most, so that their stacks fit in a small address space.
pub const THREADS: usize = 8;

/// Instances of generic functions and records in one program.
pub const INSTANCES: usize = 200_000;

/// Names, `[]`s and `fn`s in one type argument. It bounds how deep generics can instantiate one another.
pub const TYPE_ARGUMENT_PARTS: u32 = 256;

/// Expressions within one another, counting those of the constants and defaults that they use.
pub const CHECK_DEPTH: usize = 10_000;
