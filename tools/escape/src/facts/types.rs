//! `lone_states`, `early_loads` and `alias_classes`: what holds of every value of a type.

use fence_schema::ast::*;
use fence_schema::facts::ProgramFacts;

use super::subject::Subject;

/// A parameter of such a state is a constant, whose fields have fixed addresses.
pub fn find_lone_states(Subject { ast, survey, .. }: &Subject, facts: &mut ProgramFacts) {
    ast.types.ids().for_each(|ty| facts.types[ty].lone = ast.is_state(ty) && !survey.types[ty].varies);
}

/// LLVM can hoist a load out of a loop only if it may make that load early.
pub fn find_readable(Subject { ast, survey, .. }: &Subject, facts: &mut ProgramFacts) {
    for (ty, row) in ast.types.iter() {
        let is_aligned = match *row {
            Type::Slice(_) => true,
            // Only these are sure to be word-aligned, even as a component's row.
            Type::Record(shape) => ast.holds_references(shape),
            _ => false,
        };
        facts.types[ty].readable = is_aligned && !survey.types[ty].raw;
    }
}

/// Raw memory can be any record, and several at once.
pub fn find_classed(Subject { ast, survey, .. }: &Subject, facts: &mut ProgramFacts) {
    ast.types.ids().for_each(|ty| facts.types[ty].classed = !survey.types[ty].raw);
}
