//! `@Machine` registries: a table of transitions over an enum field of a table's rows.
//!
//! `read` finds what the registry says, `graph` checks it, and `write` turns it into row reducers and a tick. Those call
//! each guard and enter by its name. The registry itself stays one like any other.

mod graph;
mod read;
mod write;

use fence_check::{Expansion, Lowering};
use fence_project::TableMachine;
use fence_syntax::*;

use crate::index::Index;
use crate::registries::tables;

pub const LOWERING: Lowering = Lowering { expand, ..Lowering::NONE };

struct Machine {
    /// What the checker is told of it.
    summary: TableMachine,
    variants: Vec<Name>,
    start: usize,
    /// The types of the states that guards take, and of those that enters take.
    guards_read: Vec<Name>,
    enters_read: Vec<Name>,
    transitions: Vec<Transition>,
}

#[derive(Clone, Copy)]
struct Transition {
    key: Name,
    from: usize,
    to: usize,
    /// None if the tick asks it.
    on: Option<Name>,
    guard: Option<Name>,
    enter: Option<Name>,
}

impl Transition {
    fn trigger(&self) -> Option<Sym> {
        self.on.map(|action| action.sym)
    }
}

fn expand(Expansion { sources, diagnostics, .. }: &mut Expansion) {
    let is_mark = |attr: &&Attr| attr.name.sym == sym::TABLE_MACHINE;
    let mut strays: Vec<Span> = sources.tree.all::<Attr>().iter().filter(is_mark).map(|attr| attr.name.span).collect();
    if strays.is_empty() {
        return;
    }
    let (mut decls, mut written) = (std::mem::take(&mut sources.decls), Vec::new());
    let index = &Index::new(&decls);
    // The registries' own lowering reports what is wrong with them.
    for table in tables::gather(sources, index, &mut Vec::new()).values() {
        let Some(&attr) = sources.tree.attr(table.decl.attrs, sym::TABLE_MACHINE) else { continue };
        strays.retain(|&span| span != attr.name.span);
        let Some(machine) = read::machine(sources, index, table, attr, diagnostics) else { continue };
        diagnostics.extend(graph::check(sources, &machine));
        written.extend(write::declarations(sources, &machine));
        sources.machines.push(machine.summary);
    }
    diagnostics.extend(strays.into_iter().map(|span| sources.error(span, "@Machine goes on a registry, once")));
    decls.append(&mut written);
    sources.decls = decls;
}
