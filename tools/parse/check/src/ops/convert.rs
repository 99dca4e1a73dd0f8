//! What a slot takes, the conversions that it makes, and what code may do with raw or read-only memory.

use fence_project::Sources;
use fence_schema::ast::*;
use fence_schema::diagnostic::Diagnostic;

use crate::code::builder::Code;
use crate::code::decimal::convert_integer;
use crate::operand::{Form, NULL, Operand, Origin, is_float, is_integer, is_number};
use crate::report::Reporter;
use crate::types::table::Types;

/// The rules for operands that have been evaluated. It sees no syntax, scopes or functions.
pub struct Ops<'c, 's> {
    pub(crate) src: &'s Sources,
    pub(crate) report: &'s Reporter<'s>,
    pub(crate) types: &'c mut Types<'s>,
    pub(crate) code: &'c mut Code<'s>,
}

impl<'s> Ops<'_, 's> {
    /// The operand as a value for this slot. If the slot does not take it, that is reported.
    #[inline]
    pub fn coerce(&mut self, operand: Operand, slot: TypeId) -> Value {
        let converted = self.convert(operand, slot);
        self.code.value(converted)
    }

    #[inline]
    pub fn convert(&mut self, operand: Operand, slot: TypeId) -> Operand {
        if operand.ty == slot && !operand.is_decimal() {
            return operand;
        }
        Operand { numbering: operand.numbering, ..self.change_type(operand, slot) }
    }

    fn change_type(&mut self, operand: Operand, slot: TypeId) -> Operand {
        let Operand { ty, span, .. } = operand;
        match (ty, slot) {
            _ if self.types.is_open(ty) || self.types.is_open(slot) => Operand::error(span),
            (_, TypeId::FIXED | TypeId::FLOAT | TypeId::DOUBLE) if operand.is_decimal() => {
                self.change_number(operand, slot)
            }
            (TypeId::LONG, TypeId::INT | TypeId::BYTE) if operand.origin == Origin::Literal => {
                let message = format!("this literal is a `long`, and does not fit {}", self.types.a(slot));
                self.report.refuse(span, message, "use a `long`, or write `int(..)` to keep the low 32 bits")
            }
            (TypeId::INT | TypeId::LONG, TypeId::BYTE) => {
                let whole = self.change_number(operand, TypeId::INT);
                self.binary(Binary::And, whole, Operand::known(255, TypeId::INT, span), span)
            }
            (TypeId::INT | TypeId::LONG, _) if is_number(slot) => {
                if slot == TypeId::FIXED {
                    self.warn_if_past_fixed(operand);
                }
                self.promote(operand, slot)
            }
            (TypeId::BOOL, TypeId::INT) if operand.origin == Origin::LibraryAnswer => self.change_number(operand, slot),
            (TypeId::FLOAT, TypeId::DOUBLE) => self.change_number(operand, slot),
            (NULL, _) if self.types.kind(slot).is_reference() => Operand::known(0, slot, span),
            _ if self.types.converts_as_reference(ty, slot) => {
                let (value, raw) = (self.code.value(operand), self.code.body.is_unsafe || self.is_trusted(span));
                self.code.converted.extend((!self.src.in_prelude(span)).then_some(ty));
                Operand { read_only: operand.read_only, ..self.code.make(Op::Cast { raw, value }, slot, span) }
            }
            _ => self.mismatch(operand, slot),
        }
    }

    /// Ludic copies an integer's bits into a `fixed` slot, so a program that gives one so large means those.
    fn warn_if_past_fixed(&mut self, integer: Operand) {
        if let Some(value) = integer.bits().filter(|&value| i16::try_from(value).is_err()) {
            let message = format!("{value} wraps as a `fixed`, which holds -32768 to 32767");
            let warning = Diagnostic::warning(self.src.locate(integer.span), message);
            self.report.push(warning.help(format!("write `as_fixed({value})` if these are its raw bits")));
        }
    }

    /// A conversion between numbers that the user did not write.
    pub fn promote(&mut self, operand: Operand, ty: TypeId) -> Operand {
        let computed_integer = is_integer(operand.ty) && operand.origin == Origin::Computed;
        if computed_integer && is_float(ty) && self.src.file(operand.span.file()).numbers_float {
            let message = "under `numbers float`, only a literal or `const` integer becomes a float by itself";
            return self.report.refuse(operand.span, message, format!("write `{}(..)`", self.types.type_name(ty)));
        }
        self.change_number(operand, ty)
    }

    /// A number or `bool` as another number type, by value.
    pub fn change_number(&mut self, operand: Operand, ty: TypeId) -> Operand {
        match (operand.form, operand.ty) {
            (Form::Decimal(index), own) => {
                let settled = self.code.settle_decimal(index, if is_integer(ty) { own } else { ty }, operand.span);
                self.change_number(settled, ty)
            }
            (_, own) if own == ty => operand,
            (Form::Known(bits), TypeId::INT | TypeId::LONG | TypeId::BOOL) => {
                Operand::known(convert_integer(bits, ty), ty, operand.span)
            }
            _ => {
                let value = self.code.value(operand);
                self.code.make(Op::Convert(value), ty, operand.span)
            }
        }
    }

    pub fn reinterpret(&mut self, operand: Operand, from: TypeId, to: TypeId) -> Operand {
        let operand = self.convert(operand, from);
        match operand.bits() {
            Some(bits) if matches!(from, TypeId::LONG | TypeId::DOUBLE) => Operand::known(bits, to, operand.span),
            Some(bits) => Operand::known((bits as i32).into(), to, operand.span),
            None => {
                let value = self.code.value(operand);
                self.code.make(Op::Bits(value), to, operand.span)
            }
        }
    }

    #[cold]
    fn mismatch(&mut self, operand: Operand, slot: TypeId) -> Operand {
        let (ty, wanted) = (operand.ty, self.types.type_name(slot));
        let help = match slot {
            _ if ty == TypeId::VOID => {
                return self.types.wrong_type(operand, &format!("expected {}", self.types.a(slot)));
            }
            TypeId::BOOL if is_number(ty) => Some("there is no truthiness: compare it, as in `x != 0`".into()),
            TypeId::BOOL if self.types.kind(ty).is_reference() => {
                Some("there is no truthiness: write `x != null`".into())
            }
            TypeId::STRING if is_number(ty) || ty == TypeId::BOOL => Some("write `string(..)`, or a template".into()),
            TypeId::STRING if self.types.is_key(ty) => Some("a key names a text: `tr(key)` makes it".into()),
            _ if self.types.is_key(slot) && ty == TypeId::STRING => Some("write a key as `k\"module.purpose\"`".into()),
            TypeId::BYTE if is_number(ty) => Some("convert it with `int(..)`".into()),
            _ if is_number(slot) && (is_number(ty) || ty == TypeId::BOOL) => {
                Some(format!("convert it with `{wanted}(..)`"))
            }
            _ if wanted == self.types.type_name(ty) => Some("these are two declarations with one name".into()),
            _ if self.types.element(slot).is_some() && self.types.element(ty).is_some() => {
                Some("slices agree only when their elements do, and a list has the type of its first element".into())
            }
            _ => None,
        };
        self.report.error_with(
            operand.span,
            format!("expected {}, and this is {}", self.types.a(slot), self.types.a(ty)),
            help,
        )
    }

    /// The operand in the type that it has when no slot gives it one. `null` has none, and is then a `pointer`.
    pub fn settle(&mut self, operand: Operand) -> Operand {
        match operand.ty {
            TypeId::VOID => self.types.wrong_type(operand, "a value is needed here"),
            NULL => operand.typed(TypeId::POINTER),
            ty => self.convert(operand, ty),
        }
    }

    pub fn require_unsafe(&mut self, span: Span, doing: &str) {
        if self.is_trusted(span) {
            self.code.uses_unsafe = true;
        } else if !self.code.body.is_unsafe && !self.src.in_prelude(span) {
            self.report.refuse(
                span,
                format!("{doing} needs `unsafe`"),
                "build with `--unsafe`, or move it to a package",
            );
        }
    }

    /// Whether this is the user's code, and may use raw memory anywhere.
    fn is_trusted(&self, span: Span) -> bool {
        let file = self.src.file(span.file());
        !file.prelude && (file.packaged || self.src.options.allow_unsafe)
    }

    /// Checks that the word `unsafe` may be written here.
    pub fn allow_unsafe(&mut self, span: Span) {
        let file = self.src.file(span.file());
        self.code.uses_unsafe |= !file.prelude;
        if !(file.prelude || file.packaged || self.src.options.allow_unsafe) {
            self.report.refuse(span, "`unsafe` is only allowed in packages", "build with `--unsafe` to allow it here");
        }
    }

    /// Whether a record or slice may be changed. If not, that is reported.
    pub fn require_writable(&mut self, object: Operand) -> bool {
        if object.read_only {
            let help = "a state is changed through a `mut` parameter, and a module-level `let` or `const` never";
            self.report.refuse(object.span, "this is reached from a read-only name, and cannot be changed", help);
        }
        !object.read_only
    }

    pub fn refuse_floats(&mut self, start: usize) {
        let floats = self.code.body.code.code.rows[start..].iter().filter(|inst| is_float(inst.ty));
        let mut spans: Vec<Span> = floats.map(|inst| inst.span).collect();
        spans.dedup_by_key(|span| span.line());
        for span in spans {
            self.report.refuse(span, "a `@deterministic` body may not use `float` or `double`", "use `fixed`");
        }
    }
}
