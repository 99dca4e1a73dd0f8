//! The text of a value: templates, `+` on strings, `string(x)`, `print` and `Log`.

use fence_schema::ast::*;

use super::arguments::Call;
use super::calls::Values;
use super::operand::NULL;
use super::types::{is_number, is_text};
use super::{Checker, Operand};
use crate::syntax::{ExprId, ExprKind, List};

impl Checker<'_> {
    /// The operand as a string, a number or a `bool`.
    pub(super) fn showable(&mut self, operand: Operand) -> Operand {
        match operand.ty {
            TypeId::POINTER | NULL => self.convert(operand, TypeId::STRING),
            ty if is_number(ty) || matches!(ty, TypeId::STRING | TypeId::BOOL) => operand,
            _ => self.wrong_type(operand, "only a number, a `bool` or a string has text"),
        }
    }

    fn shown(&mut self, expr: ExprId) -> Value {
        let operand = self.expr(expr);
        let operand = self.showable(operand);
        self.value(operand)
    }

    pub(super) fn template_text(&mut self, pieces: List<ExprId>, span: Span) -> Operand {
        let tree = self.tree;
        match tree[pieces] {
            [] => Operand::made(self.literal(b"", span), TypeId::STRING, span),
            [piece] if matches!(tree[piece].kind, ExprKind::Str(_)) => self.expr(piece),
            ref pieces => {
                let parts: Values = pieces.iter().map(|&piece| self.shown(piece)).collect();
                self.joined(&parts, span)
            }
        }
    }

    /// Adds an operand of `+` to the parts of a text. False if it is no string.
    pub(super) fn join(&mut self, parts: &mut Values, operand: Operand) -> bool {
        if is_text(operand.ty) {
            parts.push(self.coerce(operand, TypeId::STRING));
        } else {
            let text = Operand::known(0, TypeId::STRING, operand.span);
            self.operands_do_not_mix("+", text, operand, operand.span);
        }
        is_text(operand.ty)
    }

    pub(super) fn join_expr(&mut self, parts: &mut Values, expr: ExprId) -> bool {
        let operand = self.expr(expr);
        self.join(parts, operand)
    }

    pub(super) fn joined(&mut self, parts: &[Value], span: Span) -> Operand {
        let parts = self.operands(parts);
        self.make(Op::Text { lone: false, parts }, TypeId::STRING, span)
    }

    /// `string(x)`.
    pub(super) fn lone_text(&mut self, expr: ExprId, span: Span) -> Operand {
        let operand = self.expr(expr);
        let operand = self.showable(operand);
        if operand.ty == TypeId::STRING {
            return Operand { read_only: false, ..operand };
        }
        let value = self.value(operand);
        let parts = self.operands(&[value]);
        self.make(Op::Text { lone: true, parts }, TypeId::STRING, span)
    }

    pub(super) fn print(&mut self, stream: i64, expr: ExprId, span: Span) -> Operand {
        let operand = self.expr(expr);
        let operand = self.showable(operand);
        let (native, operand) = match operand.ty {
            TypeId::STRING => ("print_text", operand),
            TypeId::LONG => ("print_long", operand),
            TypeId::FLOAT => ("print_float", operand),
            TypeId::DOUBLE => ("print_double", operand),
            TypeId::FIXED => ("print_int", self.reinterpret(operand, TypeId::FIXED, TypeId::INT)),
            _ => ("print_int", self.change_number(operand, TypeId::INT)),
        };
        let args = [self.constant(stream, TypeId::INT, span), self.value(operand)];
        self.prelude_call(native, &[], &args, span)
    }

    /// `Log.warn(message, key, value, ..)`, whose arguments are not evaluated below the threshold.
    pub(super) fn log(&mut self, level: i64, call: Call) -> Operand {
        let Call { name, args, span, .. } = call;
        if args.len() % 2 == 0 {
            self.error(span, format!("`Log.{}` takes a message, then a value after each key", self.text(name.sym)));
            return self.skip_arguments(args, span);
        }
        if !self.check_positional(name, args, args.len()) {
            return Operand::error(span);
        }
        let (level, threshold) = (self.constant(level, TypeId::INT, span), self.call_prelude("Log.level", &[], span));
        let wanted = self.compare(Binary::Ge, level, threshold, span);
        self.when(wanted, span, |checker| {
            let mut parts = Values::from_elem(checker.expr_as(args[0].value, TypeId::STRING), 1);
            for pair in args[1..].chunks(2) {
                parts.extend([checker.literal(b" ", span), checker.expr_as(pair[0].value, TypeId::STRING)]);
                parts.extend([checker.literal(b"=", span), checker.shown(pair[1].value)]);
            }
            if parts.len() > 1 {
                let line = checker.joined(&parts, span);
                parts[0] = checker.value(line);
            }
            checker.call_prelude("Log.write", &[level, parts[0]], span);
        });
        Operand::void(span)
    }
}
