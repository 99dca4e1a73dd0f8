//! Arithmetic that is done before the program runs: on decimal literals, and on constant integers.

use fence_schema::ast::{Binary, Op, Span, TypeId};

use super::operand::{Form, Origin};
use super::{Checker, Operand};

/// A decimal literal's value in each type that it may end up with.
#[derive(Clone, Copy)]
pub struct Decimal {
    /// None if computing it divides by zero.
    fixed: Option<i32>,
    float: f32,
    double: f64,
}

impl Decimal {
    fn parse(digits: &str) -> Self {
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let number = |digits: &str| {
            digits.bytes().fold(0i32, |n, digit| n.wrapping_mul(10).wrapping_add(i32::from(digit - b'0')))
        };
        let counted = &fraction[..fraction.len().min(4)];
        let scale = 10i32.pow(counted.len() as u32);
        let fixed = (number(whole) << 16).wrapping_add((number(counted) * 65536 + scale / 2) / scale);
        let double: f64 = digits.parse().unwrap_or_default();
        Self { fixed: Some(fixed), float: double as f32, double }
    }

    fn of(integer: i64) -> Self {
        Self { fixed: Some((integer as i32) << 16), float: integer as f32, double: integer as f64 }
    }

    fn apply(self, op: Binary, other: Self) -> Self {
        macro_rules! ieee {
            ($a:expr, $b:expr) => {
                match op {
                    Binary::Add => $a + $b,
                    Binary::Sub => $a - $b,
                    Binary::Mul => $a * $b,
                    Binary::Div => $a / $b,
                    _ => $a % $b,
                }
            };
        }
        let fixed = self.fixed.zip(other.fixed).and_then(|(a, b)| match (op, i64::from(a), i64::from(b)) {
            (Binary::Mul, a, b) => Some((a * b) >> 16),
            (Binary::Div, a, b) => (a << 16).checked_div(b),
            (_, a, b) => fold_integers(op, a, b, TypeId::LONG),
        });
        Self {
            fixed: fixed.map(|raw| raw as i32),
            float: ieee!(self.float, other.float),
            double: ieee!(self.double, other.double),
        }
    }
}

/// None where the operation stops the program.
pub fn fold_integers(op: Binary, a: i64, b: i64, ty: TypeId) -> Option<i64> {
    let (bits, least) = if ty == TypeId::LONG { (64, i64::MIN) } else { (32, i32::MIN.into()) };
    let shift = b as u32 % bits;
    let wide = match op {
        Binary::Div | Binary::Rem if b == 0 || (a, b) == (least, -1) => return None,
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => a / b,
        Binary::Rem => a % b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << shift,
        Binary::Shr => ((a as u64 & (u64::MAX >> (64 - bits))) >> shift) as i64,
        Binary::Eq => (a == b).into(),
        Binary::Ne => (a != b).into(),
        Binary::Lt => (a < b).into(),
        Binary::Le => (a <= b).into(),
        Binary::Gt => (a > b).into(),
        Binary::Ge => (a >= b).into(),
    };
    Some(if bits == 64 { wide } else { (wide as i32).into() })
}

/// An integer's bits as another number type.
pub fn convert_integer(value: i64, to: TypeId) -> i64 {
    match to {
        TypeId::LONG => value,
        TypeId::FIXED => ((value as i32) << 16).into(),
        TypeId::FLOAT => (value as f32).to_bits().into(),
        TypeId::DOUBLE => (value as f64).to_bits() as i64,
        _ => (value as i32).into(),
    }
}

impl Checker<'_> {
    /// What a decimal literal in this file is, where nothing else decides.
    pub(super) fn decimal_type(&self, span: Span) -> TypeId {
        if self.src.file(span.file()).numbers_float { TypeId::FLOAT } else { TypeId::FIXED }
    }

    pub(super) fn decimal_literal(&mut self, digits: &str, span: Span) -> Operand {
        self.decimal(Decimal::parse(digits), span)
    }

    fn decimal(&mut self, decimal: Decimal, span: Span) -> Operand {
        self.decimals.push(decimal);
        let form = Form::Decimal(self.decimals.len() as u32 - 1);
        Operand { form, origin: Origin::Literal, ..Operand::known(0, self.decimal_type(span), span) }
    }

    fn as_decimal(&self, operand: Operand) -> Option<Decimal> {
        match (operand.form, operand.ty) {
            (Form::Decimal(index), _) => Some(self.decimals[index as usize]),
            (Form::Known(bits), TypeId::INT | TypeId::LONG) if operand.origin == Origin::Literal => {
                Some(Decimal::of(bits))
            }
            _ => None,
        }
    }

    /// `+ - * / %` on two literals, of which one at least is a decimal, is a literal too.
    pub(super) fn fold_decimals(&mut self, op: Binary, left: Operand, right: Operand, span: Span) -> Option<Operand> {
        let arithmetic = matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Div | Binary::Rem);
        let (a, b) = (self.as_decimal(left).filter(|_| arithmetic)?, self.as_decimal(right)?);
        Some(self.decimal(a.apply(op, b), span))
    }

    pub(super) fn negate_decimal(&mut self, index: u32, span: Span) -> Operand {
        let Decimal { fixed, float, double } = self.decimals[index as usize];
        self.decimal(Decimal { fixed: fixed.map(i32::wrapping_neg), float: -float, double: -double }, span)
    }

    pub(super) fn settle_decimal(&mut self, index: u32, ty: TypeId, span: Span) -> Operand {
        let Decimal { fixed, float, double } = self.decimals[index as usize];
        match (ty, fixed) {
            (TypeId::FLOAT, _) => Operand::known(float.to_bits().into(), ty, span),
            (TypeId::DOUBLE, _) => Operand::known(double.to_bits() as i64, ty, span),
            (_, Some(raw)) => Operand::known(raw.into(), TypeId::FIXED, span),
            (_, None) => {
                let zero = self.zero(TypeId::FIXED, span);
                self.make(Op::Binary(Binary::Div, zero, zero), TypeId::FIXED, span)
            }
        }
    }
}
