//! What checking an expression gives.

use fence_schema::ast::*;
use smallvec::SmallVec;

use crate::ids::{EnumId, Numbering};

/// The type of an expression whose error has been reported.
pub const ERROR: TypeId = TypeId::NONE;

/// The type of `null`, until a slot or another operand gives it a real one.
pub const NULL: TypeId = TypeId::of(u32::MAX - 1);

/// In place of the type of a slot, where there is none.
pub const NO_SLOT: TypeId = TypeId::VOID;

pub type Values = SmallVec<[Value; 8]>;

#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: TypeId,
    pub span: Span,
    /// The value was reached from a read-only name by fields and indexes.
    pub read_only: bool,
    pub(crate) form: Form,
    pub(crate) origin: Origin,
    /// The plain enum that this `int` is known to belong to.
    pub(crate) enumeration: Option<EnumId>,
    /// This constant was written as a variant, a row or a machine's state.
    pub(crate) numbering: Option<Named>,
}

/// A constant that was written as a name.
#[derive(Clone, Copy)]
pub struct Named {
    pub numbering: Numbering,
    /// The constant is `1 << name`, perhaps combined with other bits.
    pub shifted: bool,
}

impl Named {
    pub(crate) fn of(numbering: Numbering) -> Self {
        Self { numbering, shifted: false }
    }

    /// What is left of the names in two constants once an operator has been folded.
    pub(crate) fn folded(op: Binary, left: Operand, right: Operand) -> Option<Self> {
        match op {
            Binary::Shl if left.bits() == Some(1) => right.numbering.map(|named| Self { shifted: true, ..named }),
            Binary::And | Binary::Or | Binary::Xor => {
                left.numbering.into_iter().chain(right.numbering).find(|named| named.shifted)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Form {
    Made(Value),
    /// A constant with no instruction yet: an integer, a raw `fixed`, a `bool`, a float's bits, or 0 for null.
    Known(i64),
    /// A decimal literal, whose type is not settled. It indexes the code builder's decimals.
    Decimal(u32),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Origin {
    Computed,
    /// The `bool` that a call of the library gives. In Ludic that is an `int`, so it counts as 1 or 0 beside a number.
    LibraryAnswer,
    /// A `const`, an enum's variant, or arithmetic on those and literals.
    Constant,
    Literal,
}

impl Operand {
    #[inline]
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

    #[inline]
    pub fn known(bits: i64, ty: TypeId, span: Span) -> Self {
        Self { form: Form::Known(bits), origin: Origin::Constant, ..Self::error(span) }.typed(ty)
    }

    #[inline]
    pub fn void(span: Span) -> Self {
        Self::made(Value::NONE, TypeId::VOID, span)
    }

    #[inline]
    pub fn error(span: Span) -> Self {
        Self::made(Value::NONE, ERROR, span)
    }

    #[inline]
    pub fn is_error(&self) -> bool {
        self.ty == ERROR
    }

    /// Its bits, if they are known before the program runs.
    #[inline]
    pub fn bits(&self) -> Option<i64> {
        match self.form {
            Form::Known(bits) => Some(bits),
            _ => None,
        }
    }

    pub(crate) fn is_decimal(&self) -> bool {
        matches!(self.form, Form::Decimal(_))
    }

    pub(crate) fn typed(self, ty: TypeId) -> Self {
        Self { ty, ..self }
    }
}

pub fn is_integer(ty: TypeId) -> bool {
    matches!(ty, TypeId::INT | TypeId::LONG)
}

pub fn is_float(ty: TypeId) -> bool {
    matches!(ty, TypeId::FLOAT | TypeId::DOUBLE)
}

pub fn is_number(ty: TypeId) -> bool {
    is_integer(ty) || is_float(ty) || ty == TypeId::FIXED
}

pub fn is_text(ty: TypeId) -> bool {
    matches!(ty, TypeId::STRING | TypeId::POINTER)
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
