//! Reads and compares strings.

use fence_schema::ast::*;

use super::Writer;
use crate::layout::HEADER;
use crate::lower::Operation;
use crate::operand::{Operand, Ty};
use crate::piece::Need;

impl<'a> Writer<'a> {
    pub(super) fn literal(&mut self, text: TextId) -> Operand<'a> {
        self.need(Need::Text(text));
        Operand::Symbol(&self.program.symbols.texts[text], HEADER)
    }

    pub(super) fn text_len(&mut self, text: Value) -> Operand<'a> {
        match (self.body.code[text].op, self.not_null(text)) {
            (Op::Literal(literal), _) => Operand::Int(self.ast.texts[literal].len() as i64),
            (_, text) if self.program.survey.c_strings => value!(self, "call i32 @fence_text_len(ptr {text})"),
            (_, text) => self.operate(Operation::TextLen, Ty::I32, &[(Ty::Ptr, text)]),
        }
    }

    pub(super) fn wide_len(&mut self, text: Value) -> Operand<'a> {
        let len = self.text_len(text);
        self.widen(len)
    }

    pub(super) fn text_byte(&mut self, text: Value, index: Value) -> Operand<'a> {
        let (len, index, [origin, line]) = (self.wide_len(text), self.wide(index), self.here());
        self.operate(Operation::Byte, Ty::I32, &[self.typed(text), (Ty::I64, len), index, origin, line])
    }

    pub(super) fn same_text(&mut self, ty: TypeId, a: Operand<'a>, b: Operand<'a>) -> Operand<'a> {
        let helper = match ty {
            TypeId::POINTER => "fence_pointer_equal",
            _ if self.program.survey.c_strings => "fence_text_equal",
            _ => {
                // The second gives the length, which is a constant if it is a literal.
                let (a, b) = if a.is_constant() { (b, a) } else { (a, b) };
                return self.operate(Operation::TextEqual, Ty::I1, &[(Ty::Ptr, a), (Ty::Ptr, b)]);
            }
        };
        let equal = value!(self, "call i32 @{helper}(ptr {a}, ptr {b})");
        self.taken_from_c(TypeId::BOOL, equal)
    }
}
