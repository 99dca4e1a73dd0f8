//! The built-ins whose arguments have been evaluated, and `expect` and its kin, which record a failure and go on.

use fence_schema::ast::*;

use crate::call::Call;
use crate::callees::instances::Callees;
use crate::code::builder::Builder;
use crate::names::builtin::Builtin;
use crate::operand::{NULL, Operand, Values, is_float, is_number, is_text};

impl<'s> Callees<'_, 's> {
    pub fn apply_builtin(&mut self, builtin: Builtin, operand: Operand, call: Call) -> Option<Operand> {
        let span = call.span;
        Some(match builtin {
            Builtin::Convert(ty) if is_number(operand.ty) || operand.ty == TypeId::BOOL => {
                // `fixed(0.5)` and `float(0.5)` say what type the literal is. `long(3)` is no longer a literal.
                let converted = self.ops().change_number(operand, ty);
                converted.bits().map_or(Operand { enumeration: None, ..converted }, |bits| Operand {
                    numbering: converted.numbering,
                    ..Operand::known(bits, ty, span)
                })
            }
            Builtin::Convert(_) => self
                .types
                .wrong_type(operand, &format!("`{}` takes a number or a `bool`", self.src.text(call.name.sym))),
            Builtin::Floor if is_float(operand.ty) && !operand.is_decimal() => {
                self.report.refuse(operand.span, "`floor` takes a `fixed`", "write `Math.floor(..)` for a float")
            }
            Builtin::Floor => {
                let fixed = self.ops().convert(operand, TypeId::FIXED);
                self.ops().change_number(fixed, TypeId::INT)
            }
            Builtin::Bits(from, to) => self.ops().reinterpret(operand, from, to),
            Builtin::Len if is_text(operand.ty) => {
                let text = self.ops().coerce(operand, TypeId::STRING);
                self.code.make(Op::Len(text), TypeId::INT, span)
            }
            Builtin::Len if self.types.element(operand.ty).is_some() => {
                let list = self.code.value(operand);
                self.code.make(Op::Len(list), TypeId::INT, span)
            }
            Builtin::Len => self.types.wrong_type(operand, "`len` takes a slice or a string"),
            Builtin::DataOf => {
                self.ops().require_unsafe(span, "calling `data_of`");
                self.address_of(operand)
            }
            Builtin::Some => self.ops().outcome("option", true, Some(operand), span)?,
            _ => self.ops().outcome("result", matches!(builtin, Builtin::Ok), Some(operand), span)?,
        })
    }

    /// The address of a slice's first element.
    pub fn address_of(&mut self, slice: Operand) -> Operand {
        let Some(element) = self.types.element(slice.ty) else {
            return self.types.wrong_type(slice, "`data_of` takes a slice");
        };
        let value = self.code.value(slice);
        self.prelude_call("address_of_elements", &[element], &[value], slice.span)
    }

    pub fn expect_near(&mut self, [got, want, tolerance]: [Operand; 3], span: Span) -> Operand {
        // The difference of two 32-bit numbers may need 33 bits.
        let [a, b, most] = [got, want, tolerance].map(|number| match number.ty {
            TypeId::FIXED => {
                let raw = self.ops().reinterpret(number, TypeId::FIXED, TypeId::INT);
                self.ops().change_number(raw, TypeId::LONG)
            }
            TypeId::INT => self.ops().change_number(number, TypeId::LONG),
            _ => number,
        });
        let difference = self.ops().binary(Binary::Sub, a, b, span);
        let distance = self.ops().absolute(difference, span);
        let holds = self.ops().binary(Binary::Le, distance, most, span);
        self.record_failure_unless(holds, "expect_near", &[("got", got), ("want", want)], span)
    }

    pub fn record_failure_unless(
        &mut self,
        holds: Operand,
        check: &str,
        shown: &[(&str, Operand)],
        span: Span,
    ) -> Operand {
        if holds.is_error() {
            return Operand::void(span);
        }
        let holds = self.code.value(holds);
        let failed = self.code.not(holds, span);
        self.when(failed, span, |callees| {
            callees.construct(Op::Block(Region::Quiet), span, |callees, _| {
                let start = format!("{}:{}: {check} failed", callees.src.file(span.file()).path, span.line());
                let mut parts = Values::from_elem(callees.code.literal(start.as_bytes(), span), 1);
                for (&(label, operand), before) in shown.iter().zip([" (", ", "]) {
                    parts.extend([
                        callees.code.literal(format!("{before}{label} ").as_bytes(), span),
                        callees.describe(operand),
                    ]);
                }
                parts.push(callees.code.literal(if shown.is_empty() { b"" } else { b")" }, span));
                // The text of `expect_near` is Ludic's to the letter.
                let decimals = shown.iter().filter(|(_, operand)| operand.ty == TypeId::FIXED && check == "expect_eq");
                for (&(_, operand), before) in decimals.zip([", that is ", " and "]) {
                    let number = callees.ops().change_number(operand, TypeId::DOUBLE);
                    parts.extend([callees.code.literal(before.as_bytes(), span), callees.describe(number)]);
                }
                let line = callees.ops().joined(&parts, span);
                let line = callees.code.value(line);
                callees.call_prelude("test_failure", &[line], span);
            })
        });
        Operand::void(span)
    }

    /// A value as a failure shows it: a string in quotes, and a float as C's `%g`.
    fn describe(&mut self, operand: Operand) -> Value {
        let (function, slot) = match operand.ty {
            TypeId::FLOAT | TypeId::DOUBLE => ("test_number", TypeId::DOUBLE),
            ty if is_number(ty) || ty == TypeId::BOOL => return self.code.value(operand),
            ty if is_text(ty) || ty == NULL => ("test_quoted", TypeId::STRING),
            _ => return self.code.literal(b"a reference", operand.span),
        };
        let value = self.ops().coerce(operand, slot);
        self.call_prelude(function, &[value], operand.span)
    }
}
