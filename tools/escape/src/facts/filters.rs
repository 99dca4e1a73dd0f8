//! `filters`: finds each `if wanted { push(out, x) }` in a loop, since a processor seldom guesses what a filter keeps.

use fence_schema::ast::*;
use fence_schema::facts::{Fact, ProgramFacts};
use fence_schema::table::Id;

use super::caps::may_pass_cap;
use super::newborn::may_be_viewed;
use super::subject::Subject;

/// The most instructions that are run in vain for an element that is not wanted.
const MOST_WASTED: usize = 6;

pub fn find(subject: &Subject, facts: &mut ProgramFacts) {
    for (func, body) in subject.bodies() {
        for (at, _) in body.code.iter().filter(|(_, inst)| matches!(inst.op, Op::If(_))) {
            if let Some(push) = lone_push(subject, body, at)
                && !may_pass_cap(subject, func, push)
                && !may_be_viewed(subject, func, push)
                && !body.code[push].op.store().is_some_and(|(_, item)| facts.types[body.type_of(item)].inlined)
                && !facts.funcs[func].outsized
                && subject.nesting(func)[at].turn != Value::NONE
            {
                facts.note(func, at, Fact::Filters(push));
            }
        }
    }
}

/// The element is stored past the end even when it is not wanted, so nothing else may see the slice's storage.
fn lone_push(subject: &Subject, body: &Body, opener: Value) -> Option<Value> {
    let arm = &body.code.rows[opener.index() + 1..];
    let steps = arm.iter().take(MOST_WASTED).take_while(|inst| is_harmless(subject, body, inst.op)).count();
    let [Inst { op: Op::Push { list, .. }, .. }, Inst { op: Op::End, .. }, ..] = arm[steps..] else { return None };
    let is_plain = !subject.survey.types[body.type_of(list)].loose;
    (is_plain && list < opener && is_made_here(body, list)).then(|| Value::new(opener.index() + 1 + steps))
}

/// Whether the value is a slice literal of this function, perhaps through variables that never change.
fn is_made_here(body: &Body, mut list: Value) -> bool {
    while let Op::Get(local) = body.code[list].op {
        let mut assignments = body.code.rows.iter().filter_map(|inst| match inst.op {
            Op::Declare(own, _) | Op::Set(own, _) if own == local => Some(inst.op),
            _ => None,
        });
        let (Some(Op::Declare(_, first)), None) = (assignments.next(), assignments.next()) else { return false };
        list = first;
    }
    matches!(body.code[list].op, Op::List(_))
}

/// Whether the instruction has no effect, and can fail only by a null or an index.
fn is_harmless(Subject { ast, survey, .. }: &Subject, body: &Body, op: Op) -> bool {
    let usage = |value: Value| survey.types[body.type_of(value)];
    match op {
        Op::Const(..) | Op::Get(_) | Op::Convert(_) | Op::Unary(..) => true,
        Op::Binary(op, ..) => matches!(op, Binary::Add | Binary::Sub | Binary::Mul),
        Op::Field(object, _) => matches!(ast.types[body.type_of(object)], Type::Record(_)) && !usage(object).raw,
        Op::Index(list, _) => ast.element(body.type_of(list)).is_some() && !usage(list).loose,
        _ => false,
    }
}
