//! `caps`: finds the loads of a field with a `@max` whose slice can get no other name to be pushed through, and the pushes
//! onto a slice that no field can hold yet.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::table::Table;

use super::newborn::is_new_at;
use super::subject::Subject;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    let ast = subject.ast;
    for (func, body) in subject.bodies().filter(|_| !ast.caps.is_empty()) {
        let mut handed_on = Table::filled(body.code.len(), false);
        for inst in body.code.rows.iter() {
            if !matches!(inst.op, Op::Len(_) | Op::Index(..) | Op::SetIndex(..) | Op::Push { quiet: true, .. }) {
                inst.op.each_operand(&body.operands, |operand| handed_on[operand] = true);
            }
        }
        for (at, inst) in body.code.iter().filter(|&(at, _)| !handed_on[at]) {
            match inst.op {
                Op::Field(_, field) if ast.constant_cap(field).is_some() => facts.note(func, at, Fact::Unnamed),
                Op::Push { list, .. } if ast.may_be_capped(body.type_of(list)) && !may_pass_cap(subject, func, at) => {
                    facts.note(func, at, Fact::Uncapped)
                }
                _ => {}
            }
        }
    }
}

/// Whether a field with a `@max` may hold the slice of this push.
pub fn may_pass_cap(subject: &Subject, func: FuncId, push: Value) -> bool {
    let body = &subject.ast.bodies[func];
    matches!(body.code[push].op, Op::Push { list, .. }
        if subject.ast.may_be_capped(body.type_of(list)) && !is_new_at(subject, func, list, push))
}
