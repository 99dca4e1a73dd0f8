//! What checking an expression gives.

use fence_schema::ast::{Op, Span, TypeId, Value};

use super::records::EnumId;
use super::{Checker, Named};

/// The type of an expression whose error has been reported.
pub const ERROR: TypeId = TypeId::NONE;

/// The type of `null`, until a slot or another operand gives it a real one.
pub const NULL: TypeId = TypeId::of(u32::MAX - 1);

/// In place of the type of a slot, where there is none.
pub const NO_SLOT: TypeId = TypeId::VOID;

#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: TypeId,
    pub span: Span,
    /// It was reached from a read-only name by fields and indexes.
    pub read_only: bool,
    pub(super) form: Form,
    pub(super) origin: Origin,
    /// The plain enum that this `int` is known to belong to.
    pub(super) enumeration: Option<EnumId>,
    /// This constant was written as a variant, a row or a machine's state.
    pub(super) numbering: Option<Named>,
}

#[derive(Clone, Copy)]
pub enum Form {
    Made(Value),
    /// A constant with no instruction yet: an integer, a raw `fixed`, a `bool`, a float's bits, or 0 for null.
    Known(i64),
    /// A decimal literal, whose type is not settled. It indexes `Checker::decimals`.
    Decimal(u32),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Origin {
    Computed,
    /// A `const`, an enum's variant, or arithmetic on those and literals.
    Constant,
    Literal,
}

impl Operand {
    pub fn made(value: Value, ty: TypeId, span: Span) -> Self {
        Self {
            ty,
            span,
            read_only: false,
            form: Form::Made(value),
            origin: Origin::Computed,
            enumeration: None,
            numbering: None,
        }
    }

    pub fn known(bits: i64, ty: TypeId, span: Span) -> Self {
        Self { form: Form::Known(bits), origin: Origin::Constant, ..Self::error(span) }.typed(ty)
    }

    pub fn void(span: Span) -> Self {
        Self::made(Value::NONE, TypeId::VOID, span)
    }

    pub fn error(span: Span) -> Self {
        Self::made(Value::NONE, ERROR, span)
    }

    pub fn is_error(&self) -> bool {
        self.ty == ERROR
    }

    /// Its bits, if they are known before the program runs.
    pub fn bits(&self) -> Option<i64> {
        match self.form {
            Form::Known(bits) => Some(bits),
            _ => None,
        }
    }

    pub(super) fn is_decimal(&self) -> bool {
        matches!(self.form, Form::Decimal(_))
    }

    pub(super) fn typed(self, ty: TypeId) -> Self {
        Self { ty, ..self }
    }
}

impl Checker<'_> {
    /// Writes an instruction, and gives its value as an operand.
    #[inline]
    pub fn make(&mut self, op: Op, ty: TypeId, span: Span) -> Operand {
        Operand::made(self.emit(op, ty, span), ty, span)
    }

    /// The instruction that holds the operand, in the type that it has now.
    #[inline]
    pub fn value(&mut self, operand: Operand) -> Value {
        match operand.form {
            Form::Made(value) => value,
            Form::Known(bits) => {
                let value = self.constant(bits, operand.ty, operand.span);
                self.body.named.extend(operand.numbering.map(|numbering| (value, numbering)));
                value
            }
            Form::Decimal(index) => {
                let settled = self.settle_decimal(index, operand.ty, operand.span);
                self.value(settled)
            }
        }
    }

    #[inline]
    pub fn constant(&mut self, bits: i64, ty: TypeId, span: Span) -> Value {
        let wide = matches!(ty, TypeId::LONG | TypeId::DOUBLE);
        self.emit(Op::constant(if wide { bits as u64 } else { u64::from(bits as u32) }), ty, span)
    }

    pub fn zero(&mut self, slot: TypeId, span: Span) -> Value {
        self.constant(0, slot.loaded(), span)
    }
}
