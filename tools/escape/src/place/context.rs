//! What the analysis of one function may read.

use fence_schema::analysis::Callee;
use fence_schema::ast::Ast;
use fence_schema::table::Table;
use rustc_hash::FxHashMap;

use super::calls::Calls;
use super::summary::{Pressure, Summary};
use super::swaps::Swaps;

/// What the build options change in the analysis.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    pub dev: bool,
    pub sealed: bool,
    pub all_heap: bool,
    /// A variable may own a copy of its record.
    pub owning: bool,
    /// A loop may poll on the paths that allocate, and not in every turn.
    pub late_polls: bool,
    /// The scopes that can rewind the arena are wanted. They change no home.
    pub rewinds: bool,
}

/// What the components that have been planned say to the rest.
pub struct Known<'a> {
    pub ast: &'a Ast,
    pub calls: &'a Calls<'a>,
    pub mode: Mode,
    pub swaps: Swaps,
    /// Calling it can end a frame.
    pub spanning: Table<Callee, bool>,
    pub summaries: Table<Callee, Summary>,
    pub pressures: Table<Callee, Pressure>,
}

impl<'a> Known<'a> {
    pub fn new(ast: &'a Ast, calls: &'a Calls<'a>, mode: Mode) -> Self {
        let count = calls.graph.count();
        let (summaries, pressures) =
            (Table::filled(count, Summary::default()), Table::filled(count, Pressure::default()));
        let swaps = Swaps::new(ast, calls, mode);
        Self { ast, calls, mode, spanning: calls.spanning(swaps.uncertain(calls)), swaps, summaries, pressures }
    }
}

pub struct Context<'a> {
    pub ast: &'a Ast,
    pub calls: &'a Calls<'a>,
    pub mode: Mode,
    pub known: &'a Known<'a>,
    /// The summaries that this component has added to.
    pub grown: FxHashMap<Callee, Summary>,
}

impl<'a> Context<'a> {
    pub fn new(known: &'a Known<'a>) -> Self {
        Self { ast: known.ast, calls: known.calls, mode: known.mode, known, grown: FxHashMap::default() }
    }

    pub fn summary(&self, target: Callee) -> &Summary {
        self.grown.get(&target).unwrap_or(&self.known.summaries[target])
    }

    pub fn grow(&mut self, target: Callee) -> &mut Summary {
        self.grown.entry(target).or_insert_with(|| self.known.summaries[target].clone())
    }
}
