//! `barriers`: finds the stores that the collector need not hear of.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};

use super::subject::Subject;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body) in subject.bodies() {
        let on_heap = |value: Value| subject.survey.types[body.type_of(value)].on_heap;
        for (at, inst) in body.code.iter() {
            let Some((parent, value)) = inst.op.store() else { continue };
            if subject.ast.is_reference(body.type_of(value)) && !(on_heap(parent) && on_heap(value)) {
                facts.note(func, at, Fact::OffHeap);
            } else if subject.proofs[func].unwatched.binary_search(&at).is_ok() {
                facts.note(func, at, Fact::AddsNothing);
            }
        }
    }
}
