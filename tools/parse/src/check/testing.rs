//! `expect` and its kin, which record a failure and go on.

use fence_schema::ast::*;

use super::calls::Values;
use super::operand::{NO_SLOT, NULL};
use super::operators::common_type;
use super::types::{is_number, is_text};
use super::{Checker, Operand};
use crate::syntax::ExprId;

impl Checker<'_> {
    pub(super) fn expect(&mut self, test: ExprId, span: Span) -> Operand {
        let holds = self.test(test);
        self.record_failure_unless(holds, "expect", &[], span)
    }

    pub(super) fn expect_eq(&mut self, got: ExprId, want: ExprId, span: Span) -> Operand {
        let mut got = self.expr(got);
        let mut want = self.expr_in(want, if is_number(got.ty) { NO_SLOT } else { got.ty });
        if let Some(ty) = common_type(got, want) {
            (got, want) = (self.promote(got, ty), self.promote(want, ty));
        }
        let holds = self.binary(Binary::Eq, got, want, span);
        let has_text = |ty| is_number(ty) || is_text(ty) || ty == TypeId::BOOL;
        let shown = [("got", got), ("want", want)];
        self.record_failure_unless(holds, "expect_eq", if has_text(got.ty) { &shown } else { &[] }, span)
    }

    pub(super) fn expect_near(&mut self, [got, want, tolerance]: [Operand; 3], span: Span) -> Operand {
        // The difference of two 32-bit numbers may need 33 bits.
        let [a, b, most] = [got, want, tolerance].map(|number| match number.ty {
            TypeId::FIXED => {
                let raw = self.reinterpret(number, TypeId::FIXED, TypeId::INT);
                self.change_number(raw, TypeId::LONG)
            }
            TypeId::INT => self.change_number(number, TypeId::LONG),
            _ => number,
        });
        let difference = self.binary(Binary::Sub, a, b, span);
        let distance = self.absolute(difference, span);
        let holds = self.binary(Binary::Le, distance, most, span);
        self.record_failure_unless(holds, "expect_near", &[("got", got), ("want", want)], span)
    }

    fn record_failure_unless(&mut self, holds: Operand, check: &str, shown: &[(&str, Operand)], span: Span) -> Operand {
        if holds.is_error() {
            return Operand::void(span);
        }
        let holds = self.value(holds);
        let failed = self.not(holds, span);
        self.when(failed, span, |checker| {
            checker.construct(Op::Block(Region::Quiet), span, |checker, _| {
                let start = format!("{}:{}: {check} failed", checker.src.file(span.file()).path, span.line());
                let mut parts = Values::from_elem(checker.literal(start.as_bytes(), span), 1);
                for (&(label, operand), before) in shown.iter().zip([" (", ", "]) {
                    parts.extend([
                        checker.literal(format!("{before}{label} ").as_bytes(), span),
                        checker.describe(operand),
                    ]);
                }
                parts.push(checker.literal(if shown.is_empty() { b"" } else { b")" }, span));
                let line = checker.joined(&parts, span);
                let line = checker.value(line);
                checker.call_prelude("test_failure", &[line], span);
            })
        });
        Operand::void(span)
    }

    /// A value as a failure shows it: a string in quotes, and a float as C's `%g`.
    fn describe(&mut self, operand: Operand) -> Value {
        let (function, slot) = match operand.ty {
            TypeId::FLOAT | TypeId::DOUBLE => ("test_number", TypeId::DOUBLE),
            ty if is_number(ty) || ty == TypeId::BOOL => return self.value(operand),
            ty if is_text(ty) || ty == NULL => ("test_quoted", TypeId::STRING),
            _ => return self.literal(b"a reference", operand.span),
        };
        let value = self.coerce(operand, slot);
        self.call_prelude(function, &[value], operand.span)
    }
}
