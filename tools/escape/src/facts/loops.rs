//! `rolled_loops`: unrolling costs build time, so it is kept for the loops that count through a slice.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::table::Id;

use super::subject::Subject;

pub fn find_rolled(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body) in subject.bodies() {
        for (at, _) in body.code.iter().filter(|(_, inst)| inst.op == Op::Loop) {
            let mut test = body.code.rows[at.index() + 1..].iter().take_while(|inst| !inst.op.opens());
            if !test.any(|inst| matches!(inst.op, Op::Len(_))) {
                facts.note(func, at, Fact::Rolled);
            }
        }
    }
}
