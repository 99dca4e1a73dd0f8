//! `rewinds`: a function or a loop's turn gives back what it took from the arena, so that scratch memory stays in the cache.
//!
//! `place::litter` has shown that nothing refers to what these made. Its graph does not show that a growing string lies in the
//! arena, or that an inline record lies in its slice. So the turn must give neither to a variable from outside it.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::table::Id;

use super::subject::Subject;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let growing = facts.instructions_with(|fact| matches!(fact, Fact::Grows(_)));
    for (func, body) in subject.bodies() {
        for &scope in &subject.proofs[func].rewound {
            let of_turn = |opener: Value| opener.index()..subject.nesting(func)[opener].end.index();
            let code = scope.some().map_or(0..body.code.len(), of_turn);
            // A frame's end moves the cursor itself.
            if subject.plan.marks_of(func, body).any(|(mark, _)| code.contains(&mark.index())) {
                continue;
            }
            let Some(opener) = scope.some() else {
                facts.funcs[func].rewinds = true;
                continue;
            };
            let turn = &body.code.rows[code];
            let is_unseen = |value: Value| growing.contains(&(func, value)) || facts.types[body.type_of(value)].inlined;
            let is_own =
                |local: LocalId| turn.iter().any(|inst| matches!(inst.op, Op::Declare(own, _) if own == local));
            if !turn.iter().any(|inst| matches!(inst.op, Op::Set(local, value) if is_unseen(value) && !is_own(local))) {
                facts.note(func, opener, Fact::Rewinds);
            }
        }
    }
}
