//! A project's packages: which versions it gets, and how they come from git to its `ludic_modules`.
//!
//! Invariant: nothing in a package is run, and nothing in one decides where a file is written outside its own folder.
//! The project's files change only once every package has been fetched and checked.
//!
//! `name` holds what may reach git's command line, and `git` reads a tag with no checkout. `tree` writes and hashes a
//! package's files, and `store` keeps them by that hash. `resolve` chooses versions, `lock` records them, and `view`
//! puts them in the project. `project` joins these into commands, and `verify` checks the result.

mod git;
mod lines;
mod lock;
mod name;
mod project;
mod resolve;
mod store;
mod tree;
mod verify;
mod view;

use std::fmt::Display;
use std::path::Path;

use fence_schema::diagnostic::{Diagnostic, Location};

pub use lock::{Changes, Locked};
pub use name::Wanted;
pub use project::Project;

pub type Result<T> = std::result::Result<T, Vec<Diagnostic>>;

fn refusal(at: &Location, message: impl Into<String>, help: impl Into<String>) -> Vec<Diagnostic> {
    vec![Diagnostic::error(at.clone(), message).help(help)]
}

fn whole(path: &Path) -> Location {
    Location::whole(path.display().to_string())
}

trait Context<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|why| vec![Diagnostic::error(whole(path), format!("cannot {verb} this: {why}"))])
    }
}
