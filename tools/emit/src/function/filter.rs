//! Writes `if wanted { push(out, x) }` with no branch, since a processor seldom guesses what a filter keeps.
//!
//! The element is stored past the end either way, and the length grows by the test. Whenever that could be seen, or a
//! check would fail, the code goes the ordinary way.

use fence_schema::ast::*;
use fence_schema::table::Id;

use super::Writer;
use crate::lower::{Operation, tag};
use crate::operand::{Operand, Ty};

/// The most instructions that are run in vain for an element that is not wanted.
const MOST_WASTED: usize = 6;

impl<'a> Writer<'a> {
    /// If the arm of this `If` is only a push, writes a quicker way to its `o` label.
    pub(super) fn push_without_branch(&mut self, test: Operand<'a>, number: u32) {
        let Some((steps, list, item)) = self.lone_push() else { return };
        let (ordinary, learnt) = (self.name(), self.flow.learnt());
        let has_room = self.operate(Operation::HasRoom, Ty::I1, &[self.home_of(list), self.typed(list)]);
        self.go_on_if(has_room, ordinary);
        let opener = self.at;
        for (at, inst) in (opener.get() + 1..).map(Value::of).zip(steps) {
            // What is known of an instruction, such as that it disowns a record, goes by its number.
            self.at = at;
            if let Op::Field(of, _) | Op::Index(of, _) = inst.op {
                let reference = self.values[of];
                let exists = value!(self, "icmp ne ptr {reference}, null");
                self.go_on_if(exists, ordinary);
                self.fresh(reference);
            }
            if let Op::Index(of, index) = inst.op {
                let (len, (_, index)) = (self.len(of), self.wide(index));
                let len = self.widen(len);
                let within = value!(self, "icmp ult i64 {index}, {len}");
                self.go_on_if(within, ordinary);
            }
            self.values[at] = self.instruction(inst);
        }
        self.at = opener;
        let args = [self.typed(list), self.element_size(list), (Ty::I1, test)];
        let (address, ty) = (self.operate(Operation::PushIf, Ty::Ptr, &args), self.body.type_of(list));
        let class = self.element_class(ty, self.element_of(ty));
        self.store(self.element_of(ty), address, self.values[item], class);
        self.jump('o', number);
        self.flow.forget_since(learnt);
        self.label('e', ordinary);
    }

    fn go_on_if(&mut self, test: Operand<'a>, otherwise: u32) {
        let next = self.name();
        act!(self, "br i1 {test}, label %b{next}, label %e{otherwise}{}", tag::LIKELY);
        self.label('b', next);
    }

    /// The instructions that make the element, the slice and the element.
    fn lone_push(&self) -> Option<(&'a [Inst], Value, Value)> {
        if !self.program.optimises() || self.program.options.coverage || self.outsized || !self.is_in_loop() {
            return None;
        }
        let arm = &self.body.code.rows[self.at.index() + 1..];
        let (steps, rest) =
            arm.split_at(arm.iter().take(MOST_WASTED).take_while(|inst| self.is_harmless(inst.op)).count());
        let [Inst { op: Op::Push { list, item, .. }, .. }, Inst { op: Op::End, .. }, ..] = *rest else { return None };
        let facts = self.program.survey.types[self.body.type_of(list)];
        let is_own = list < self.at && self.list_homes.contains_key(&self.values[list]);
        (is_own && !self.may_be_capped(list) && !facts.viewed && !facts.loose).then_some((steps, list, item))
    }

    /// Whether it has no effect, and can fail only by a null or an index.
    fn is_harmless(&self, op: Op) -> bool {
        let ty = |value: Value| self.body.type_of(value);
        let facts = |value: Value| self.program.survey.types[ty(value)];
        match op {
            Op::Const(..) | Op::Get(_) | Op::Convert(_) | Op::Unary(..) => true,
            Op::Binary(op, ..) => matches!(op, Binary::Add | Binary::Sub | Binary::Mul),
            Op::Field(object, _) => matches!(self.ast.types[ty(object)], Type::Record(_)) && !facts(object).raw,
            Op::Index(list, _) => self.ast.element(ty(list)).is_some() && !facts(list).loose,
            _ => false,
        }
    }
}
