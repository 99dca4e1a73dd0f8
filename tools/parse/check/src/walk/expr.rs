//! Expressions, but for names and calls.

use fence_project::limits;
use fence_schema::ast::*;
use fence_schema::table::Id;
use fence_syntax::{Arg, BinaryOp, Block, Expr, ExprId, ExprKind, List, Name, StmtKind, UnaryOp, sym};
use smallvec::SmallVec;

use crate::code::builder::Builder;
use crate::code::decimal::fold_integers;
use crate::operand::{ERROR, Form, NO_SLOT, NULL, Operand, Origin, Values, is_integer, is_number, is_text};
use crate::walk::checker::Checker;
use crate::walk::scopes::Access;

impl<'s> Checker<'s> {
    #[inline]
    pub fn expr(&mut self, id: ExprId) -> Operand {
        self.expr_in(id, NO_SLOT)
    }

    #[inline]
    pub fn expr_as(&mut self, id: ExprId, slot: TypeId) -> Value {
        let operand = self.expr_in(id, slot);
        self.ops().coerce(operand, slot)
    }

    pub fn condition(&mut self, id: ExprId) -> Value {
        self.expr_as(id, TypeId::BOOL)
    }

    pub(crate) fn test(&mut self, id: ExprId) -> Operand {
        let operand = self.expr(id);
        self.ops().convert(operand, TypeId::BOOL)
    }

    /// `slot` is where the value is going, which decides what the expression leaves open. Nothing is converted.
    pub(crate) fn expr_in(&mut self, id: ExprId, slot: TypeId) -> Operand {
        let Expr { kind, span } = self.tree[id];
        let literal = |bits, ty| Operand { origin: Origin::Literal, ..Operand::known(bits, ty, span) };
        match kind {
            ExprKind::Int(value) => literal(value.into(), TypeId::INT),
            ExprKind::Long(value) => literal(value, TypeId::LONG),
            ExprKind::Bool(value) => literal(value.into(), TypeId::BOOL),
            ExprKind::Null => literal(0, NULL),
            ExprKind::Name(sym) if let Some(index) = self.scopes.find_local(sym) => self.read_local(index, span),
            _ if self.depth >= limits::CHECK_DEPTH => {
                let message = format!("constants and defaults nest more than {} expressions deep", limits::CHECK_DEPTH);
                self.report.halt(span, message, "declare each constant after those that it uses")
            }
            _ if self.report.is_halted() => Operand::error(span),
            _ => {
                self.depth += 1;
                let operand = self.compound(id, slot);
                self.depth -= 1;
                operand
            }
        }
    }

    fn compound(&mut self, id: ExprId, slot: TypeId) -> Operand {
        let (tree, Expr { kind, span }) = (self.tree, self.tree[id]);
        match kind {
            ExprKind::Decimal(digits) => self.code.decimal_literal(self.src.text(digits), span),
            ExprKind::Str(text) => {
                Operand::made(self.code.literal(self.src.symbols.bytes(text), span), TypeId::STRING, span)
            }
            ExprKind::TextKey(marked) => {
                Operand::made(self.code.literal(self.src.symbols.bytes(marked), span), self.types.key_type(), span)
            }
            ExprKind::Template(pieces) => self.template_text(pieces, span),
            ExprKind::Name(sym) => self.name(Name { sym, span }, slot),
            ExprKind::Unary(op, operand) => self.unary(op, operand, span),
            ExprKind::Binary(..) => self.operator_chain(id),
            ExprKind::Field(base, sym) => self.field(base, Name { sym, span }),
            ExprKind::Index(list, index) => match self.element_place(list, index, span) {
                Some((place, list)) => Operand { read_only: list.read_only, ..self.read(place, span) },
                None => Operand::error(span),
            },
            ExprKind::Range(text, from, to) => self.substring(text, from, to, span),
            ExprKind::Call(callee, args) => self.call(callee, args, slot, span),
            ExprKind::List(items) => self.list(&tree[items], slot, span),
            ExprKind::New(ty, fields) => {
                let ty = self.types.resolve_type(ty);
                self.new_value(ty, fields, span)
            }
            ExprKind::Record(fields) if slot != NO_SLOT => self.new_value(slot, fields, span),
            ExprKind::FnRef(name) => self.function_value(self.names.references.at_keyword(tree[name], span), slot),
            ExprKind::Closure(function) => self.closure(&tree[function], span),
            ExprKind::Try(tried, otherwise) => self.try_else(tried, otherwise, span),
            ExprKind::Error => Operand::error(span),
            ExprKind::Record(_) => {
                self.report.refuse(span, "nothing says what type this record has", "write `new Type { .. }`")
            }
            _ => {
                let lowered = self.ask_lowerings(|lowering, checker| (lowering.expression)(checker, tree[id]));
                lowered.unwrap_or_else(|| self.report.error(span, "this expression is not supported"))
            }
        }
    }

    pub fn index(&mut self, id: ExprId) -> Value {
        let index = self.expr(id);
        if !is_integer(index.ty) {
            self.types.wrong_type(index, "an index is an integer");
        }
        self.code.value(index)
    }

    fn substring(&mut self, text: ExprId, from: ExprId, to: ExprId, span: Span) -> Operand {
        let text = self.expr(text);
        let text = match text.ty {
            ty if is_text(ty) => self.ops().convert(text, TypeId::STRING),
            ty if self.types.element(ty).is_some() => {
                self.report.refuse(span, "only a string takes `[a..b]`", "write `view(xs, start, count)`")
            }
            _ => self.types.wrong_type(text, "only a string takes `[a..b]`"),
        };
        let op = Op::Substring(self.code.value(text), self.index(from), self.index(to));
        self.code.make(op, text.ty, span)
    }

    pub fn list(&mut self, items: &[ExprId], slot: TypeId, span: Span) -> Operand {
        let given = self.types.element(slot).or((slot == ERROR).then_some(ERROR));
        let mut values = Values::with_capacity(items.len());
        let element = match (items.first(), given) {
            (_, Some(element)) if self.src.file(span.file()).resource => element,
            (None, _) => {
                return self.report.refuse(span, "`[]` has no element to take its type from", "write `new []Type`");
            }
            (Some(&first), _) => {
                // Numbers are left out, or the slot would change which type the first element has.
                let hint = given.filter(|&element| !is_number(element.loaded()));
                let first = self.expr_in(first, hint.unwrap_or(NO_SLOT));
                let first = self.ops().settle(first);
                values.push(self.code.value(first));
                first.ty
            }
        };
        for &item in &items[values.len()..] {
            values.push(self.expr_as(item, element));
        }
        let (values, ty) = (self.code.operands(&values), self.types.slice_of(element));
        self.code.make(Op::List(values), ty, span)
    }

    fn new_value(&mut self, ty: TypeId, fields: List<Arg>, span: Span) -> Operand {
        match self.types.kind(ty) {
            Type::Record(shape) | Type::Value(shape) => {
                let values = self.field_values(shape, fields, span);
                return self.ops().new_object(shape, &values, span);
            }
            Type::Slice(_) if fields.is_empty() => return self.code.make(Op::List(Default::default()), ty, span),
            _ if ty == ERROR => Operand::error(span),
            Type::Slice(_) => self.report.refuse(span, "a slice has no fields", "list its elements: `[a, b]`"),
            _ => self
                .report
                .error(span, format!("`new` makes a record or a slice, and `{}` is neither", self.types.type_name(ty))),
        };
        self.skip_arguments(&self.tree[fields], span)
    }

    fn try_else(&mut self, tried: ExprId, otherwise: Block, span: Span) -> Operand {
        let Some(shape) = self.types.outcome_shape("result", span) else { return Operand::error(span) };
        let (result, Shape { ty, fields, .. }) = (self.expr(tried), self.types.shapes[shape]);
        if result.ty != ty && result.ty != NULL {
            self.types.wrong_type(result, "`try` takes a `result`");
        }
        let [succeeded, payload, message] = [0, 1, 2].map(|index| FieldId::new(fields.range().start + index));
        let result = self.code.value(result.typed(ty));
        let succeeded = self.code.emit(Op::Field(result, succeeded), TypeId::BOOL, span);
        let payload = self.code.emit(Op::Field(result, payload), TypeId::INT, span);
        let (answer, failed) = (self.code.temporary(payload, TypeId::INT, span), self.code.not(succeeded, span));
        self.when(failed, span, |checker| {
            checker.scoped(|checker| {
                let message = checker.code.make(Op::Field(result, message), TypeId::STRING, span);
                checker.declare(Name { sym: sym::ERROR, span }, message, Access::Let);
                let fallback = checker.scoped(|checker| checker.block_value(otherwise, span));
                checker.code.act(Op::Set(answer, fallback), span);
            })
        });
        self.code.make(Op::Get(answer), TypeId::INT, span)
    }

    /// Runs a block, and gives its last statement if that is an expression with a value, else 0.
    fn block_value(&mut self, block: Block, span: Span) -> Value {
        let stmts = &self.tree[block];
        for (index, stmt) in stmts.iter().enumerate() {
            match stmt.kind {
                StmtKind::Expr(last) if index + 1 == stmts.len() => {
                    let last = self.expr(last);
                    if last.ty != TypeId::VOID {
                        return self.ops().payload(last);
                    }
                }
                _ => {
                    self.stmt(stmt);
                }
            }
        }
        self.code.zero(TypeId::INT, span)
    }

    fn unary(&mut self, op: UnaryOp, operand: ExprId, span: Span) -> Operand {
        if op == UnaryOp::Not {
            let test = self.test(operand);
            return match test.form {
                _ if test.is_error() => test,
                Form::Known(bits) => Operand::known(bits ^ 1, TypeId::BOOL, span),
                _ => self.ops().apply_unary(Unary::Not, test, span),
            };
        }
        let operand = self.expr(operand);
        match (op, operand.form, operand.ty) {
            (UnaryOp::Neg, Form::Decimal(index), _) => self.code.negate_decimal(index, span),
            (UnaryOp::Neg, Form::Known(bits), ty @ (TypeId::INT | TypeId::LONG | TypeId::FIXED)) => {
                let bits = fold_integers(Binary::Sub, 0, bits, ty).unwrap_or_default();
                // `-2147483648` is a `long`, but an `int` slot loses nothing by taking it.
                let origin =
                    if ty == TypeId::LONG && bits == i64::from(i32::MIN) { Origin::Constant } else { operand.origin };
                Operand { origin, ..Operand::known(bits, ty, span) }
            }
            (UnaryOp::Neg, _, ty) if is_number(ty) => self.ops().apply_unary(Unary::Neg, operand, span),
            (UnaryOp::Neg, ..) => self.types.wrong_type(operand, "`-` takes a number"),
            (_, Form::Known(bits), ty) if is_integer(ty) => Operand::known(!bits, ty, span),
            (_, _, ty) if is_integer(ty) => self.ops().apply_unary(Unary::Not, operand, span),
            _ => self.types.wrong_type(operand, "`~` takes an integer"),
        }
    }

    /// A chain such as `a + b + c` leans left without limit, so it is walked in a loop.
    fn operator_chain(&mut self, whole: ExprId) -> Operand {
        let (tree, mut first) = (self.tree, whole);
        let mut steps = SmallVec::<[(BinaryOp, ExprId, Span); 4]>::new();
        while let ExprKind::Binary(op, left, right) = tree[first].kind {
            steps.push((op, right, tree[first].span));
            first = left;
        }
        let mut left = self.expr(first);
        while let Some((op, right, span)) = steps.pop() {
            left = match op {
                BinaryOp::Eager(Binary::Add) if is_text(left.ty) => {
                    let mut parts = Values::new();
                    let mut joins = self.ops().join(&mut parts, left) & self.join_expr(&mut parts, right);
                    while let Some(&(BinaryOp::Eager(Binary::Add), right, _)) = steps.last() {
                        joins &= self.join_expr(&mut parts, right);
                        steps.pop();
                    }
                    if joins { self.ops().joined(&parts, span) } else { Operand::error(span) }
                }
                BinaryOp::Eager(op) => {
                    // The left operand's type tells which enum a bare variant on the right belongs to.
                    let right = if self.types.tagged_enum(left.ty).is_some() {
                        self.expr_in(right, left.ty)
                    } else {
                        self.expr(right)
                    };
                    self.ops().binary(op, left, right, span)
                }
                BinaryOp::And | BinaryOp::Or => self.short_circuit(op == BinaryOp::And, left, right, span),
            };
        }
        left
    }

    fn short_circuit(&mut self, needs_both: bool, left: Operand, right: ExprId, span: Span) -> Operand {
        let first = self.ops().coerce(left, TypeId::BOOL);
        let answer = self.code.temporary(first, TypeId::BOOL, span);
        let undecided = if needs_both { first } else { self.code.not(first, span) };
        self.when(undecided, span, |checker| {
            let second = checker.condition(right);
            checker.code.act(Op::Set(answer, second), span);
        });
        self.code.make(Op::Get(answer), TypeId::BOOL, span)
    }

    fn join_expr(&mut self, parts: &mut Values, expr: ExprId) -> bool {
        let operand = self.expr(expr);
        self.ops().join(parts, operand)
    }

    pub(crate) fn shown(&mut self, expr: ExprId) -> Value {
        let operand = self.expr(expr);
        let operand = self.ops().showable(operand);
        self.code.value(operand)
    }

    fn template_text(&mut self, pieces: List<ExprId>, span: Span) -> Operand {
        let tree = self.tree;
        match tree[pieces] {
            [] => Operand::made(self.code.literal(b"", span), TypeId::STRING, span),
            [piece] if matches!(tree[piece].kind, ExprKind::Str(_)) => self.expr(piece),
            ref pieces => {
                let parts: Values = pieces.iter().map(|&piece| self.shown(piece)).collect();
                self.ops().joined(&parts, span)
            }
        }
    }
}
