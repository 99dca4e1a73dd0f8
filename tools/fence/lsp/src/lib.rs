//! The language server: the compiler's own stages, run on an editor's buffers.
//!
//! Invariant: what a name means, what is wrong and where memory lives are the compiler's answers. The thread that speaks
//! the protocol never waits for a compilation of a large program in order to complete or to hover.
//!
//! `server` speaks the protocol, and `workspace` holds the buffers and gives out three kinds of work: a check, an `index`
//! of names, and a `placement`. Each is one compilation of a `snapshot`, and replaces the last of its kind, so nothing
//! piles up. `programs` finds the program that a file belongs to. A `view` reads an index through the edits made since,
//! which is also how code that does not parse gets answers. Each file of `features` answers some requests.

mod declarations;
mod diagnostics;
mod features;
mod index;
mod placement;
mod programs;
mod server;
mod snapshot;
mod text;
mod uri;
mod view;
mod workspace;

use std::io;
use std::path::PathBuf;

use fence_schema::options::Options;

/// Serves on standard input and output, and gives whether the client asked to shut down before it left.
/// The library's files are copied into `cache` when a definition leads there.
pub fn serve(options: Options, cache: PathBuf) -> io::Result<bool> {
    let thread = std::thread::Builder::new().stack_size(fence_parse::limits::STACK_BYTES);
    thread.spawn(move || server::run(options, cache))?.join().map_err(|_| io::Error::other("the server has crashed"))?
}
