//! Follows a new object through the code after it, for as long as no other code can know of it.

use fence_schema::ast::*;
use fence_schema::table::Id;

use super::subject::Subject;

/// How far a new slice is followed, in instructions.
const MOST_FOLLOWED: usize = 1000;

pub struct Newborn<'a> {
    body: &'a Body,
    object: Value,
    /// The variable that is declared with it. Until that is read, it leads nowhere.
    name: Option<LocalId>,
}

impl<'a> Newborn<'a> {
    pub fn new(body: &'a Body, object: Value) -> Self {
        Self { body, object, name: None }
    }

    /// Whether the next instruction has no use for the object, or only gives it its first name.
    pub fn is_hidden_from(&mut self, op: Op) -> bool {
        match op {
            Op::Declare(local, value) if value == self.object => self.name.replace(local).is_none(),
            Op::Get(local) => self.name != Some(local),
            op => !self.body.reads(op, self.object),
        }
    }
}

/// Whether the function has made the slice, and cannot have handed it on by any turn of `push`.
pub fn is_new_at(subject: &Subject, func: FuncId, list: Value, push: Value) -> bool {
    let body = &subject.ast.bodies[func];
    let mut newborn = Newborn::new(body, list);
    let last = subject.nesting(func).end_of_loop_since(list.get() + 1, push).unwrap_or(push);
    let between = &body.code.rows[list.index() + 1..last.index()];
    let stays = |inst: &Inst| match inst.op {
        Op::Len(_) | Op::Index(..) | Op::Truncate(..) | Op::Return(_) => true,
        Op::SetIndex(.., item) | Op::Push { item, .. } => item != list,
        op => newborn.is_hidden_from(op),
    };
    matches!(body.code[list].op, Op::List(_)) && between.len() <= MOST_FOLLOWED && between.iter().all(stays)
}

/// Whether a view may share the elements of the slice that this pushes onto.
pub fn may_be_viewed(subject: &Subject, func: FuncId, push: Value) -> bool {
    let body = &subject.ast.bodies[func];
    matches!(body.code[push].op, Op::Push { list, .. }
        if subject.survey.types[body.type_of(list)].viewed && !is_new_at(subject, func, list, push))
}
