//! Decimal literals, which have no type until they meet a slot or another operand.

use fence_schema::ast::*;

use crate::code::builder::Code;
use crate::code::decimal::Decimal;
use crate::operand::{Form, Operand, Origin};

impl<'s> Code<'s> {
    /// What a decimal literal in this file is, where nothing else decides.
    pub fn decimal_type(&self, span: Span) -> TypeId {
        if self.src.file(span.file()).numbers_float { TypeId::FLOAT } else { TypeId::FIXED }
    }

    pub fn decimal_literal(&mut self, digits: &str, span: Span) -> Operand {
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
    pub fn fold_decimals(&mut self, op: Binary, left: Operand, right: Operand, span: Span) -> Option<Operand> {
        let arithmetic = matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Div | Binary::Rem);
        let (a, b) = (self.as_decimal(left).filter(|_| arithmetic)?, self.as_decimal(right)?);
        Some(self.decimal(a.apply(op, b), span))
    }

    pub fn negate_decimal(&mut self, index: u32, span: Span) -> Operand {
        let Decimal { fixed, float, double } = self.decimals[index as usize];
        self.decimal(Decimal { fixed: fixed.map(i32::wrapping_neg), float: -float, double: -double }, span)
    }

    pub fn settle_decimal(&mut self, index: u32, ty: TypeId, span: Span) -> Operand {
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
