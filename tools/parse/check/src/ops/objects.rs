//! Operands that are objects: records, states, outcomes and texts.

use fence_schema::ast::*;

use crate::operand::{NULL, Operand, Values, is_integer, is_number, is_text};
use crate::ops::convert::Ops;

impl<'s> Ops<'_, 's> {
    pub fn new_object(&mut self, shape: ShapeId, values: &[Value], span: Span) -> Operand {
        let values = self.code.operands(values);
        self.code.make(Op::New(shape, values), self.types.shapes[shape].ty, span)
    }

    pub fn state(&mut self, ty: TypeId, span: Span) -> Operand {
        self.code.make(Op::State(self.types.shape_of(ty).unwrap_or_default()), ty, span)
    }

    pub fn keep(&mut self, operand: Operand, span: Span) -> Operand {
        match self.types.kind(operand.ty) {
            Type::String | Type::Slice(_) | Type::Record(_) => {
                let value = self.code.value(operand);
                self.code.make(Op::Keep(value), operand.ty, span)
            }
            _ if operand.ty == TypeId::VOID => self.settle(operand),
            _ => operand,
        }
    }

    /// The 32 bits that an `option` or a `result` holds for a value.
    pub fn payload(&mut self, operand: Operand) -> Value {
        let bits = match operand.ty {
            TypeId::FIXED | TypeId::FLOAT => self.reinterpret(operand, operand.ty, TypeId::INT),
            TypeId::BOOL => self.change_number(operand, TypeId::INT),
            ty if is_integer(ty) => operand,
            _ => self.types.wrong_type(operand, "the payload of an `option` or a `result` is 32 bits"),
        };
        self.coerce(bits, TypeId::INT)
    }

    /// A new `option` or `result`. `content` is the payload of a success, or the message of a failure.
    pub fn outcome(&mut self, kind: &str, succeeded: bool, content: Option<Operand>, span: Span) -> Option<Operand> {
        let shape = self.types.outcome_shape(kind, span)?;
        let mut values = [
            self.code.constant(succeeded.into(), TypeId::BOOL, span),
            self.code.zero(TypeId::INT, span),
            self.code.zero(TypeId::STRING, span),
        ];
        match content {
            Some(payload) if succeeded => values[1] = self.payload(payload),
            Some(message) => values[2] = self.coerce(message, TypeId::STRING),
            None => {}
        }
        Some(self.new_object(shape, &values[..self.types.shapes[shape].fields.count()], span))
    }

    /// A key as its marked text. Any other operand stays as it is.
    pub fn unkeyed(&self, operand: Operand) -> Operand {
        if self.types.is_key(operand.ty) { operand.typed(TypeId::STRING) } else { operand }
    }

    /// The operand as a string, a number or a `bool`.
    pub fn showable(&mut self, operand: Operand) -> Operand {
        match operand.ty {
            TypeId::POINTER | NULL => self.convert(operand, TypeId::STRING),
            ty if is_number(ty) || matches!(ty, TypeId::STRING | TypeId::BOOL) => operand,
            ty if self.types.is_key(ty) => self.report.refuse(
                operand.span,
                "a `Key` names a text and is not one, so it cannot be printed or go in a template's hole",
                "make its text with `tr(key)`, or fill its own holes with `trf(k\"..\", ..)`",
            ),
            _ => self.types.wrong_type(operand, "only a number, a `bool` or a string has text"),
        }
    }

    /// Adds an operand of `+` to the parts of a text. False if it is no string.
    pub fn join(&mut self, parts: &mut Values, operand: Operand) -> bool {
        if is_text(operand.ty) {
            parts.push(self.coerce(operand, TypeId::STRING));
        } else {
            let text = Operand::known(0, TypeId::STRING, operand.span);
            self.operands_do_not_mix("+", text, operand, operand.span);
        }
        is_text(operand.ty)
    }

    pub fn joined(&mut self, parts: &[Value], span: Span) -> Operand {
        let parts = self.code.operands(parts);
        self.code.make(Op::Text { lone: false, parts }, TypeId::STRING, span)
    }
}
