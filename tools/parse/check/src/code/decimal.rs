//! Arithmetic that is done before the program runs: on decimal literals, and on constant integers.

use fence_schema::ast::*;

/// A decimal literal's value in each type that it may end up with.
#[derive(Clone, Copy)]
pub struct Decimal {
    /// None if computing it divides by zero.
    pub(crate) fixed: Option<i32>,
    pub(crate) float: f32,
    pub(crate) double: f64,
}

impl Decimal {
    pub(crate) fn parse(digits: &str) -> Self {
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

    pub(crate) fn of(integer: i64) -> Self {
        Self { fixed: Some((integer as i32) << 16), float: integer as f32, double: integer as f64 }
    }

    pub(crate) fn apply(self, op: Binary, other: Self) -> Self {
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
