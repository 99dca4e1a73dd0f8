//! Follows a new object through the code after it, for as long as no other code can know of it.

use fence_schema::ast::*;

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
