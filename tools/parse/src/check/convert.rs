//! What a slot takes, and the conversions that it makes.

use fence_schema::ast::*;
use fence_schema::diagnostic::Diagnostic;

use super::literals::convert_integer;
use super::operand::{Form, NULL, Origin};
use super::types::{is_float, is_integer, is_number};
use super::{Checker, Operand};

impl Checker<'_> {
    /// The operand as a value for this slot. If the slot does not take it, that is reported.
    #[inline]
    pub fn coerce(&mut self, operand: Operand, slot: TypeId) -> Value {
        let converted = self.convert(operand, slot);
        self.value(converted)
    }

    #[inline]
    pub(super) fn convert(&mut self, operand: Operand, slot: TypeId) -> Operand {
        if operand.ty == slot && !operand.is_decimal() {
            return operand;
        }
        Operand { numbering: operand.numbering, ..self.change_type(operand, slot) }
    }

    fn change_type(&mut self, operand: Operand, slot: TypeId) -> Operand {
        let Operand { ty, span, .. } = operand;
        match (ty, slot) {
            _ if self.is_open(ty) || self.is_open(slot) => Operand::error(span),
            (_, TypeId::FIXED | TypeId::FLOAT | TypeId::DOUBLE) if operand.is_decimal() => {
                self.change_number(operand, slot)
            }
            (TypeId::LONG, TypeId::INT | TypeId::BYTE) if operand.origin == Origin::Literal => {
                let message = format!("this literal is a `long`, and does not fit {}", self.a(slot));
                self.refuse(span, message, "use a `long`, or write `int(..)` to keep the low 32 bits")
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
            (TypeId::FLOAT, TypeId::DOUBLE) => self.change_number(operand, slot),
            (NULL, _) if self.kind(slot).is_reference() => Operand::known(0, slot, span),
            _ if self.converts_as_reference(ty, slot) => {
                let (value, raw) = (self.value(operand), self.body.is_unsafe || self.is_trusted(span));
                Operand { read_only: operand.read_only, ..self.make(Op::Cast { raw, value }, slot, span) }
            }
            _ => self.mismatch(operand, slot),
        }
    }

    /// Ludic copies an integer's bits into a `fixed` slot, so a program that gives one so large means those.
    fn warn_if_past_fixed(&mut self, integer: Operand) {
        if let Some(value) = integer.bits().filter(|&value| i16::try_from(value).is_err()) {
            let message = format!("{value} wraps as a `fixed`, which holds -32768 to 32767");
            let warning = Diagnostic::warning(self.src.locate(integer.span), message);
            self.report(warning.help(format!("write `as_fixed({value})` if these are its raw bits")));
        }
    }

    pub(super) fn converts_as_reference(&self, from: TypeId, to: TypeId) -> bool {
        let erases = |typed: TypeId, erased: TypeId| match self.element(typed) {
            Some(element) => self.kind(element).is_reference() && self.element(erased) == Some(TypeId::POINTER),
            None => self.kind(typed).is_reference() && erased == TypeId::POINTER,
        };
        erases(from, to) || erases(to, from) || (from == NULL && self.kind(to).is_reference())
    }

    /// A conversion between numbers that the user did not write.
    pub(super) fn promote(&mut self, operand: Operand, ty: TypeId) -> Operand {
        let computed_integer = is_integer(operand.ty) && operand.origin == Origin::Computed;
        if computed_integer && is_float(ty) && self.src.file(operand.span.file()).numbers_float {
            let message = "under `numbers float`, only a literal or `const` integer becomes a float by itself";
            return self.refuse(operand.span, message, format!("write `{}(..)`", self.type_name(ty)));
        }
        self.change_number(operand, ty)
    }

    /// A number or `bool` as another number type, by value.
    pub(super) fn change_number(&mut self, operand: Operand, ty: TypeId) -> Operand {
        match (operand.form, operand.ty) {
            (Form::Decimal(index), own) => {
                let settled = self.settle_decimal(index, if is_integer(ty) { own } else { ty }, operand.span);
                self.change_number(settled, ty)
            }
            (_, own) if own == ty => operand,
            (Form::Known(bits), TypeId::INT | TypeId::LONG | TypeId::BOOL) => {
                Operand::known(convert_integer(bits, ty), ty, operand.span)
            }
            _ => {
                let value = self.value(operand);
                self.make(Op::Convert(value), ty, operand.span)
            }
        }
    }

    #[cold]
    fn mismatch(&mut self, operand: Operand, slot: TypeId) -> Operand {
        let (ty, wanted) = (operand.ty, self.type_name(slot));
        let help = match slot {
            _ if ty == TypeId::VOID => return self.wrong_type(operand, &format!("expected {}", self.a(slot))),
            TypeId::BOOL if is_number(ty) => Some("there is no truthiness: compare it, as in `x != 0`".into()),
            TypeId::BOOL if self.kind(ty).is_reference() => Some("there is no truthiness: write `x != null`".into()),
            TypeId::STRING if is_number(ty) || ty == TypeId::BOOL => Some("write `string(..)`, or a template".into()),
            TypeId::BYTE if is_number(ty) => Some("convert it with `int(..)`".into()),
            _ if is_number(slot) && (is_number(ty) || ty == TypeId::BOOL) => {
                Some(format!("convert it with `{wanted}(..)`"))
            }
            _ if wanted == self.type_name(ty) => Some("these are two declarations with one name".into()),
            _ if self.element(slot).is_some() && self.element(ty).is_some() => {
                Some("slices agree only when their elements do, and a list has the type of its first element".into())
            }
            _ => None,
        };
        self.error_with(operand.span, format!("expected {}, and this is {}", self.a(slot), self.a(ty)), help)
    }

    /// The operand in the type that it has when no slot gives it one. `null` has none, and is then a `pointer`.
    pub(super) fn settle(&mut self, operand: Operand) -> Operand {
        match operand.ty {
            TypeId::VOID => self.wrong_type(operand, "a value is needed here"),
            NULL => operand.typed(TypeId::POINTER),
            ty => self.convert(operand, ty),
        }
    }

    pub(super) fn require_unsafe(&mut self, span: Span, doing: &str) {
        if self.is_trusted(span) {
            self.program.raw_memory = true;
        } else if !self.body.is_unsafe && !self.in_prelude(span) {
            self.refuse(span, format!("{doing} needs `unsafe`"), "build with `--unsafe`, or move it to a package");
        }
    }

    /// Whether this is the user's code, and may use raw memory anywhere.
    fn is_trusted(&self, span: Span) -> bool {
        let file = self.src.file(span.file());
        !file.prelude && (file.packaged || self.src.options.allow_unsafe)
    }

    /// A cast that lets raw memory through slows all code on its type, for nothing in a program that makes none.
    pub(super) fn drop_needless_trust(&mut self) {
        let has_trusted = self.src.options.allow_unsafe || self.src.files.iter().any(|file| file.packaged);
        if has_trusted && !self.program.raw_memory {
            for inst in self.program.bodies.rows.iter_mut().flat_map(|body| &mut body.code.rows) {
                if let Op::Cast { raw, .. } = &mut inst.op {
                    *raw &= self.src.file(inst.span.file()).prelude;
                }
            }
        }
    }

    /// Checks that the word `unsafe` may be written here.
    pub(super) fn allow_unsafe(&mut self, span: Span) {
        let file = self.src.file(span.file());
        self.program.raw_memory |= !file.prelude;
        if !(file.prelude || file.packaged || self.src.options.allow_unsafe) {
            self.refuse(span, "`unsafe` is only allowed in packages", "build with `--unsafe` to allow it here");
        }
    }

    /// The address of a slice's first element.
    pub(super) fn address_of(&mut self, slice: Operand) -> Operand {
        let Some(element) = self.element(slice.ty) else { return self.wrong_type(slice, "`data_of` takes a slice") };
        let value = self.value(slice);
        self.prelude_call("address_of_elements", &[element], &[value], slice.span)
    }
}
