//! What the analysis of one function may read.

use fence_schema::analysis::Callee;
use fence_schema::ast::Ast;
use fence_schema::table::Table;

use super::calls::Calls;
use super::summary::Summary;

/// What the build options change in the analysis.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    /// Any function of the user's may be replaced by one that keeps its arguments, allocates and ends a frame.
    pub dev: bool,
    pub all_heap: bool,
    /// A variable may own a copy of its record.
    pub owning: bool,
    /// A loop may poll on the paths that allocate, and not in every turn.
    pub late_polls: bool,
}

pub struct Context<'a> {
    pub ast: &'a Ast,
    pub calls: &'a Calls<'a>,
    pub mode: Mode,
    pub summaries: Table<Callee, Summary>,
}
