//! Why a command stops, and how that is shown.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use fence_schema::diagnostic::{self, Diagnostic};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// Errors in the input, perhaps with warnings.
    Program(Vec<Diagnostic>),
    /// A file or a tool let us down.
    Failed(String),
    Usage(String),
    /// Nobody reads standard output any more.
    ClosedPipe,
}

impl Error {
    pub fn show(&self) {
        match self {
            Self::Program(diagnostics) => diagnostic::report(diagnostics, false),
            Self::Failed(message) | Self::Usage(message) => say(format_args!("fence: error: {message}")),
            Self::ClosedPipe => {}
        }
    }

    /// Shows it, and gives the status to end with.
    pub fn status(self) -> u8 {
        self.show();
        match self {
            Self::ClosedPipe => 0,
            Self::Program(_) | Self::Failed(_) => 1,
            Self::Usage(_) => 2,
        }
    }
}

pub trait Context<T> {
    /// Words a failure as "cannot `verb` `path`: why".
    fn cannot(self, verb: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn cannot(self, verb: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|why| Error::Failed(format!("cannot {verb} {}: {why}", path.as_ref().display())))
    }
}

/// Prints a line on standard error, in one piece.
pub fn say(line: impl Display) {
    // There is nowhere left to say that standard error failed.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Writes to standard output.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Error::ClosedPipe),
        written => written.cannot("write to", "standard output"),
    }
}
