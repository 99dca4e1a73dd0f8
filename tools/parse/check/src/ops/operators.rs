//! Unary and binary operators.

use fence_schema::ast::*;

use crate::code::decimal::fold_integers;
use crate::operand::{NULL, Named, Operand, Origin, Values, common_type, is_integer, is_number, is_text};
use crate::ops::convert::Ops;

impl<'s> Ops<'_, 's> {
    pub fn apply_unary(&mut self, op: Unary, operand: Operand, span: Span) -> Operand {
        let value = self.code.value(operand);
        self.code.make(Op::Unary(op, value), operand.ty, span)
    }

    #[inline]
    pub fn binary(&mut self, op: Binary, left: Operand, right: Operand, span: Span) -> Operand {
        if left.ty == right.ty && is_integer(left.ty) {
            self.arithmetic(op, left, right, span)
        } else {
            self.mixed_binary(op, left, right, span)
        }
    }

    fn mixed_binary(&mut self, op: Binary, left: Operand, right: Operand, span: Span) -> Operand {
        let is_answer = |side: Operand| side.origin == Origin::LibraryAnswer;
        let counts = |side: Operand| is_answer(side) || is_number(side.ty);
        if (is_answer(left) || is_answer(right)) && counts(left) && counts(right) {
            let [left, right] =
                [left, right].map(|side| if is_answer(side) { self.change_number(side, TypeId::INT) } else { side });
            return self.binary(op, left, right, span);
        }
        if (left.is_decimal() || right.is_decimal())
            && let Some(literal) = self.code.fold_decimals(op, left, right, span)
        {
            return literal;
        }
        let bitwise = matches!(op, Binary::And | Binary::Or | Binary::Xor | Binary::Shl | Binary::Shr);
        match common_type(left, right) {
            Some(ty) if is_integer(ty) || !bitwise => {
                let (left, right) = (self.promote(left, ty), self.promote(right, ty));
                if left.is_error() || right.is_error() {
                    Operand::error(span)
                } else {
                    self.arithmetic(op, left, right, span)
                }
            }
            _ if left.is_error() || right.is_error() => Operand::error(span),
            _ if matches!(op, Binary::Eq | Binary::Ne) && !is_number(left.ty) => self.equality(op, left, right, span),
            _ if op == Binary::Add && is_text(left.ty) => {
                let mut parts = Values::new();
                let joins = self.join(&mut parts, left) & self.join(&mut parts, right);
                if joins { self.joined(&parts, span) } else { Operand::error(span) }
            }
            _ => self.operands_do_not_mix(fence_syntax::spell(op), left, right, span),
        }
    }

    /// Of two numbers of one type.
    #[inline]
    fn arithmetic(&mut self, op: Binary, a: Operand, b: Operand, span: Span) -> Operand {
        let (ty, result) = (a.ty, if op.compares() { TypeId::BOOL } else { a.ty });
        if is_integer(ty)
            && let Some(bits) = a.bits().zip(b.bits()).and_then(|(a, b)| fold_integers(op, a, b, ty))
        {
            return Operand { numbering: Named::folded(op, a, b), ..Operand::known(bits, result, span) };
        }
        let (a, b) = (self.code.value(a), self.code.value(b));
        self.code.make(Op::Binary(op, a, b), result, span)
    }

    /// `==` or `!=` of anything but numbers.
    fn equality(&mut self, op: Binary, left: Operand, right: Operand, span: Span) -> Operand {
        let ty = match (left.ty, right.ty) {
            (NULL, NULL) => TypeId::POINTER,
            (a, b)
                if a == b
                    && let Type::Value(shape) = self.types.kind(a) =>
            {
                return self.compare_fields(op, shape, left, right, span);
            }
            (a, b) if a == b && a != TypeId::VOID => a,
            (NULL, other) | (other, NULL) if self.types.kind(other).is_reference() => other,
            // Erasing a type always succeeds, where the other direction could stop the program.
            (a, b) if self.types.converts_as_reference(a, b) => match self.types.element(a) {
                Some(_) => self.types.slice_of(TypeId::POINTER),
                None => TypeId::POINTER,
            },
            _ => return self.operands_do_not_mix(fence_syntax::spell(op), left, right, span),
        };
        let (a, b) = (self.coerce(left, ty), self.coerce(right, ty));
        self.code.make(Op::Binary(op, a, b), TypeId::BOOL, span)
    }

    /// Two by-value aggregates are equal when all their fields are.
    fn compare_fields(&mut self, op: Binary, shape: ShapeId, left: Operand, right: Operand, span: Span) -> Operand {
        let (sides, combine) =
            ([self.code.value(left), self.code.value(right)], if op == Binary::Eq { Binary::And } else { Binary::Or });
        let mut answer = self.code.constant((op == Binary::Eq).into(), TypeId::BOOL, span);
        for member in self.types.members(shape) {
            let [a, b] = sides.map(|side| self.code.emit(Op::Field(side, member.field), member.slot, span));
            let of_field = self.code.compare(op, a, b, span);
            answer = self.code.emit(Op::Binary(combine, answer, of_field), TypeId::BOOL, span);
        }
        Operand::made(answer, TypeId::BOOL, span)
    }

    #[cold]
    pub fn operands_do_not_mix(&mut self, op: &str, left: Operand, right: Operand, span: Span) -> Operand {
        let either = |test: &dyn Fn(TypeId) -> bool| test(left.ty) || test(right.ty);
        let help = match () {
            _ if either(&|ty| self.types.is_open(ty)) => return Operand::error(span),
            _ if is_number(left.ty) && is_number(right.ty) && common_type(left, right).is_none() => {
                "convert one with `float(..)`, `double(..)` or `fixed(..)`"
            }
            _ if is_number(left.ty) && is_number(right.ty) => "it takes integers",
            _ if either(&|ty| self.types.is_key(ty)) => "a key only compares with a key; `tr(key)` makes its text",
            _ if either(&is_text) && op == "+" => "`+` joins two strings: write `string(..)`, or a template",
            _ if either(&|ty| ty == TypeId::BOOL) && matches!(op, "&" | "|") => "write `and` or `or`",
            _ if either(&|ty| ty == TypeId::BOOL) => "a `bool` is not a number; `int(..)` makes it 1 or 0",
            _ if either(&|ty| matches!(self.types.kind(ty), Type::Value(_))) => "use the methods of its namespace",
            _ if matches!(op, "==" | "!=") => "only values of one kind can be compared",
            _ => "it takes numbers",
        };
        self.report.refuse(
            span,
            format!("`{op}` cannot take {} and {}", self.types.a(left.ty), self.types.a(right.ty)),
            help,
        )
    }

    /// `a` if `a op b`, else `b`.
    pub fn extreme(&mut self, op: Binary, a: Operand, b: Operand, span: Span) -> Operand {
        let (ty, a, b) = (a.ty, self.code.value(a), self.code.value(b));
        let test = self.code.compare(op, a, b, span);
        self.code.make(Op::Select(test, a, b), ty, span)
    }

    pub fn absolute(&mut self, number: Operand, span: Span) -> Operand {
        let (bits, all_but_sign) = match number.ty {
            TypeId::FLOAT => (TypeId::INT, i32::MAX.into()),
            TypeId::DOUBLE => (TypeId::LONG, i64::MAX),
            ty => {
                let value = self.code.value(number);
                let negated = self.code.make(Op::Unary(Unary::Neg, value), ty, span);
                return self.extreme(Binary::Gt, Operand::made(value, ty, span), negated, span);
            }
        };
        let raw = self.reinterpret(number, number.ty, bits);
        let raw = self.binary(Binary::And, raw, Operand::known(all_but_sign, bits, span), span);
        self.reinterpret(raw, bits, number.ty)
    }
}
