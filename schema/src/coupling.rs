//! How tangled a program's modules and states are. `fence-parse --coupling` adds it to the summary, for `fence deps`.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Location;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coupling {
    /// In order of names. A file that is in no module counts for none.
    pub modules: Vec<Module>,
    /// One for each pair of modules of which the first names something of the second.
    pub edges: Vec<Edge>,
    pub writes: Vec<Write>,
    /// The program's own that take or reach a state, in source order.
    pub functions: Vec<Width>,
    /// How many texts have no key.
    pub english_left: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    pub name: String,
    pub packaged: bool,
    pub layer: Option<String>,
    /// None without a `uses` line.
    pub uses: Option<Vec<String>>,
}

/// Its ends index [`Coupling::modules`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub references: usize,
    pub names: Vec<String>,
}

/// An assignment to, or into, a module-level variable from outside its module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    pub at: Location,
    /// Indexes [`Coupling::modules`].
    pub owner: usize,
    pub global: String,
    /// The local that the variable's value was bound to, if the assignment starts at that.
    pub through: Option<String>,
}

/// A function's counts of states.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Width {
    pub name: String,
    pub at: Location,
    pub takes: usize,
    /// Those that it takes, and those of all that it calls or holds as a value.
    pub reaches: usize,
    /// Those of them that are taken as `mut` somewhere.
    pub changes: usize,
}
