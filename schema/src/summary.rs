//! What `fence-parse --summary FILE` writes, as JSON: what the `fence` command must know without reading the AST.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::coupling::Coupling;
use crate::diagnostic::Location;
use crate::options::Options;

/// It is written when the program has errors too, as far as it is known.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub entry: PathBuf,
    /// As settled with `package.ludic`.
    pub options: Options,
    /// Every file and folder that was read, and every path that was looked for and not found.
    pub inputs: Vec<PathBuf>,
    pub tests: Vec<Test>,
    pub description: Description,
}

/// What the front end says of a program only when it is asked to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Description {
    /// The text that `fence schema` writes.
    pub schema: Option<String>,
    pub coupling: Option<Coupling>,
}

/// A `test` block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub at: Location,
}
