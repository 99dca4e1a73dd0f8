//! Unary and binary operators.

use fence_schema::ast::*;
use smallvec::SmallVec;

use super::calls::Values;
use super::literals::fold_integers;
use super::operand::{Form, NULL, Origin};
use super::types::{is_float, is_integer, is_number, is_text};
use super::{Checker, Operand};
use crate::syntax::{BinaryOp, ExprId, ExprKind, UnaryOp};

fn spelling(op: Binary) -> &'static str {
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">="][op as usize]
}

/// The type that two numbers both become, if they mix.
pub fn common_type(left: Operand, right: Operand) -> Option<TypeId> {
    match (left.ty, right.ty) {
        (a, b) if !is_number(a) || !is_number(b) => None,
        (a, b) if a == b => Some(a),
        (a, b) if left.is_decimal() && !is_integer(b) => Some(if right.is_decimal() { a } else { b }),
        (a, _) if right.is_decimal() && !is_integer(a) => Some(a),
        (TypeId::FIXED, other) | (other, TypeId::FIXED) if is_float(other) => None,
        // The table lists the number types from the narrowest to the widest.
        (a, b) => Some(a.max(b)),
    }
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: ExprId, span: Span) -> Operand {
        if op == UnaryOp::Not {
            let test = self.test(operand);
            return match test.form {
                _ if test.is_error() => test,
                Form::Known(bits) => Operand::known(bits ^ 1, TypeId::BOOL, span),
                _ => self.apply_unary(Unary::Not, test, span),
            };
        }
        let operand = self.expr(operand);
        match (op, operand.form, operand.ty) {
            (UnaryOp::Neg, Form::Decimal(index), _) => self.negate_decimal(index, span),
            (UnaryOp::Neg, Form::Known(bits), ty @ (TypeId::INT | TypeId::LONG | TypeId::FIXED)) => {
                let bits = fold_integers(Binary::Sub, 0, bits, ty).unwrap_or_default();
                // `-2147483648` is a `long`, but an `int` slot loses nothing by taking it.
                let origin =
                    if ty == TypeId::LONG && bits == i64::from(i32::MIN) { Origin::Constant } else { operand.origin };
                Operand { origin, ..Operand::known(bits, ty, span) }
            }
            (UnaryOp::Neg, _, ty) if is_number(ty) => self.apply_unary(Unary::Neg, operand, span),
            (UnaryOp::Neg, ..) => self.wrong_type(operand, "`-` takes a number"),
            (_, Form::Known(bits), ty) if is_integer(ty) => Operand::known(!bits, ty, span),
            (_, _, ty) if is_integer(ty) => self.apply_unary(Unary::Not, operand, span),
            _ => self.wrong_type(operand, "`~` takes an integer"),
        }
    }

    fn apply_unary(&mut self, op: Unary, operand: Operand, span: Span) -> Operand {
        let value = self.value(operand);
        self.make(Op::Unary(op, value), operand.ty, span)
    }

    /// A chain such as `a + b + c` leans left without limit, so it is walked in a loop.
    pub(super) fn operator_chain(&mut self, whole: ExprId) -> Operand {
        let (tree, mut first) = (self.tree, whole);
        let mut steps = SmallVec::<[(BinaryOp, ExprId, Span); 4]>::new();
        while let ExprKind::Binary(op, left, right) = tree[first].kind {
            steps.push((op, right, tree[first].span));
            first = left;
        }
        let mut left = self.expr(first);
        while let Some((op, right, span)) = steps.pop() {
            left = match op {
                BinaryOp::Eager(Binary::Add) if is_text(left.ty) => {
                    let mut parts = Values::new();
                    let mut joins = self.join(&mut parts, left) & self.join_expr(&mut parts, right);
                    while let Some(&(BinaryOp::Eager(Binary::Add), right, _)) = steps.last() {
                        joins &= self.join_expr(&mut parts, right);
                        steps.pop();
                    }
                    if joins { self.joined(&parts, span) } else { Operand::error(span) }
                }
                BinaryOp::Eager(op) => {
                    // The left operand's type tells which enum a bare variant on the right belongs to.
                    let right = if self.tagged_enum(left.ty).is_some() {
                        self.expr_in(right, left.ty)
                    } else {
                        self.expr(right)
                    };
                    self.binary(op, left, right, span)
                }
                BinaryOp::And | BinaryOp::Or => self.short_circuit(op == BinaryOp::And, left, right, span),
            };
        }
        left
    }

    fn short_circuit(&mut self, needs_both: bool, left: Operand, right: ExprId, span: Span) -> Operand {
        let first = self.coerce(left, TypeId::BOOL);
        let answer = self.temporary(first, TypeId::BOOL, span);
        let undecided = if needs_both { first } else { self.not(first, span) };
        self.when(undecided, span, |checker| {
            let second = checker.condition(right);
            checker.act(Op::Set(answer, second), span);
        });
        self.make(Op::Get(answer), TypeId::BOOL, span)
    }

    #[inline]
    pub(super) fn binary(&mut self, op: Binary, left: Operand, right: Operand, span: Span) -> Operand {
        if left.ty == right.ty && is_integer(left.ty) {
            self.arithmetic(op, left, right, span)
        } else {
            self.mixed_binary(op, left, right, span)
        }
    }

    fn mixed_binary(&mut self, op: Binary, left: Operand, right: Operand, span: Span) -> Operand {
        if (left.is_decimal() || right.is_decimal())
            && let Some(literal) = self.fold_decimals(op, left, right, span)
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
            _ => self.operands_do_not_mix(spelling(op), left, right, span),
        }
    }

    /// Of two numbers of one type.
    #[inline]
    fn arithmetic(&mut self, op: Binary, a: Operand, b: Operand, span: Span) -> Operand {
        let (ty, result) = (a.ty, if op.compares() { TypeId::BOOL } else { a.ty });
        if is_integer(ty)
            && let Some(bits) = a.bits().zip(b.bits()).and_then(|(a, b)| fold_integers(op, a, b, ty))
        {
            return Operand { numbering: super::Named::folded(op, a, b), ..Operand::known(bits, result, span) };
        }
        let (a, b) = (self.value(a), self.value(b));
        self.make(Op::Binary(op, a, b), result, span)
    }

    /// `==` or `!=` of anything but numbers.
    fn equality(&mut self, op: Binary, left: Operand, right: Operand, span: Span) -> Operand {
        let ty = match (left.ty, right.ty) {
            (NULL, NULL) => TypeId::POINTER,
            (a, b)
                if a == b
                    && let Type::Value(shape) = self.kind(a) =>
            {
                return self.compare_fields(op, shape, left, right, span);
            }
            (a, b) if a == b && a != TypeId::VOID => a,
            (NULL, other) | (other, NULL) if self.kind(other).is_reference() => other,
            // Erasing a type always succeeds, where the other direction could stop the program.
            (a, b) if self.converts_as_reference(a, b) => match self.element(a) {
                Some(_) => self.slice_of(TypeId::POINTER),
                None => TypeId::POINTER,
            },
            _ => return self.operands_do_not_mix(spelling(op), left, right, span),
        };
        let (a, b) = (self.coerce(left, ty), self.coerce(right, ty));
        self.make(Op::Binary(op, a, b), TypeId::BOOL, span)
    }

    /// Two by-value aggregates are equal when all their fields are.
    fn compare_fields(&mut self, op: Binary, shape: ShapeId, left: Operand, right: Operand, span: Span) -> Operand {
        let (sides, combine) =
            ([self.value(left), self.value(right)], if op == Binary::Eq { Binary::And } else { Binary::Or });
        let mut answer = self.constant((op == Binary::Eq).into(), TypeId::BOOL, span);
        for member in self.members(shape) {
            let [a, b] = sides.map(|side| self.emit(Op::Field(side, member.field), member.slot, span));
            let of_field = self.compare(op, a, b, span);
            answer = self.emit(Op::Binary(combine, answer, of_field), TypeId::BOOL, span);
        }
        Operand::made(answer, TypeId::BOOL, span)
    }

    #[cold]
    pub(super) fn operands_do_not_mix(&mut self, op: &str, left: Operand, right: Operand, span: Span) -> Operand {
        let either = |test: &dyn Fn(TypeId) -> bool| test(left.ty) || test(right.ty);
        let help = match () {
            _ if either(&|ty| self.is_open(ty)) => return Operand::error(span),
            _ if is_number(left.ty) && is_number(right.ty) && common_type(left, right).is_none() => {
                "convert one with `float(..)`, `double(..)` or `fixed(..)`"
            }
            _ if is_number(left.ty) && is_number(right.ty) => "it takes integers",
            _ if either(&is_text) && op == "+" => "`+` joins two strings: write `string(..)`, or a template",
            _ if either(&|ty| ty == TypeId::BOOL) && matches!(op, "&" | "|") => "write `and` or `or`",
            _ if either(&|ty| ty == TypeId::BOOL) => "a `bool` is not a number; `int(..)` makes it 1 or 0",
            _ if either(&|ty| matches!(self.kind(ty), Type::Value(_))) => "use the methods of its namespace",
            _ if matches!(op, "==" | "!=") => "only values of one kind can be compared",
            _ => "it takes numbers",
        };
        self.refuse(span, format!("`{op}` cannot take {} and {}", self.a(left.ty), self.a(right.ty)), help)
    }
}
