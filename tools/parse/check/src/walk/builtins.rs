//! Evaluates the arguments of the built-in functions.

use fence_schema::ast::*;
use fence_syntax::{ExprId, ExprKind};
use smallvec::SmallVec;

use crate::call::Call;
use crate::code::builder::Builder;
use crate::names::builtin::Builtin;
use crate::operand::{ERROR, NO_SLOT, Operand, Values, common_type, is_integer, is_number, is_text};
use crate::walk::checker::Checker;

impl<'s> Checker<'s> {
    /// None after an error.
    pub(crate) fn call_builtin(&mut self, builtin: Builtin, call: Call) -> Option<Operand> {
        let Call { name, args, span, .. } = call;
        let result = match builtin {
            Builtin::Log(level) => self.log(level, call),
            Builtin::Min | Builtin::Max => {
                let [a, b] = self.numbers(builtin, call)?;
                self.ops().extreme(if matches!(builtin, Builtin::Min) { Binary::Lt } else { Binary::Gt }, a, b, span)
            }
            Builtin::Clamp => {
                let [value, low, high] = self.numbers(builtin, call)?;
                let capped = self.ops().extreme(Binary::Lt, value, high, span);
                self.ops().extreme(Binary::Gt, low, capped, span)
            }
            Builtin::Abs => self.numbers(builtin, call).map(|[value]| self.ops().absolute(value, span))?,
            Builtin::Push => self.exactly(name, args).and_then(|[list, item]| self.push(list, item, span))?,
            Builtin::Truncate => {
                let [list, len] = self.exactly(name, args)?;
                let list = self.expr(list);
                let op = Op::Truncate(self.code.value(list), self.expr_as(len, TypeId::INT));
                self.code.make(op, TypeId::VOID, span)
            }
            Builtin::View => {
                let [list, start, count] = self.exactly(name, args)?;
                let list = self.slice_argument(list, "`view` takes a slice");
                let op =
                    Op::View(self.code.value(list), self.expr_as(start, TypeId::INT), self.expr_as(count, TypeId::INT));
                self.code.make(op, list.ty, span)
            }
            Builtin::None => {
                self.exactly::<0>(name, args).and_then(|_| self.ops().outcome("option", false, None, span))?
            }
            Builtin::Assert => {
                let [test, message] = self.exactly(name, args)?;
                let test = self.condition(test);
                let failed = self.code.not(test, span);
                self.when(failed, span, |checker| checker.stop("stop_assertion", message, span))
            }
            Builtin::ExpectEq => self.exactly(name, args).map(|[got, want]| self.expect_eq(got, want, span))?,
            Builtin::ExpectNear => {
                self.numbers(builtin, call).map(|numbers| self.callees().expect_near(numbers, span))?
            }
            _ => self.exactly(name, args).and_then(|[arg]| self.call_with_one(builtin, arg, call))?,
        };
        Some(Operand { span, ..result })
    }

    fn call_with_one(&mut self, builtin: Builtin, arg: ExprId, call: Call) -> Option<Operand> {
        let span = call.span;
        Some(match builtin {
            Builtin::Print(stream) => self.print(stream, arg, span),
            Builtin::Text => self.lone_text(arg, span),
            Builtin::Panic => self.stop("stop_panic", arg, span),
            Builtin::Expect => self.expect(arg, span),
            Builtin::Zeros(element) => {
                let (count, ty) = (self.expr_as(arg, TypeId::INT), self.types.slice_of(element));
                self.code.make(Op::Zeros(count), ty, span)
            }
            Builtin::Keep => {
                let operand = self.expr_in(arg, call.slot);
                self.ops().keep(operand, span)
            }
            _ => {
                let operand = self.expr(arg);
                return self.callees().apply_builtin(builtin, operand, call);
            }
        })
    }

    /// The arguments, all promoted to one number type as for `+`.
    fn numbers<const N: usize>(&mut self, builtin: Builtin, call: Call) -> Option<[Operand; N]> {
        let args = self.exactly::<N>(call.name, call.args)?.map(|arg| self.expr(arg));
        let name = self.src.text(call.name.sym);
        if let Some(&wrong) = args.iter().find(|arg| !is_number(arg.ty)) {
            self.types.wrong_type(wrong, &format!("`{name}` takes numbers"));
            return None;
        }
        // Decimal literals come last, so that they take the type that the others have settled on.
        let mut ordered = SmallVec::<[Operand; 3]>::from_slice(&args);
        ordered.sort_by_key(Operand::is_decimal);
        let mut widest = ordered[0];
        for &next in &ordered[1..] {
            let Some(ty) = common_type(widest, next) else {
                self.ops().operands_do_not_mix(name, widest, next, call.span);
                return None;
            };
            widest = if next.ty == ty && widest.ty != ty { next } else { widest };
        }
        let ty =
            if widest.is_decimal() && !is_integer(call.slot) && is_number(call.slot) { call.slot } else { widest.ty };
        // Beside a `fixed`, an integer that `expect_near` is given counts 65536ths.
        let are_raw = ty == TypeId::FIXED && matches!(builtin, Builtin::ExpectNear);
        let args = args.map(|arg| match are_raw && is_integer(arg.ty) {
            true => self.ops().reinterpret(arg, TypeId::INT, ty),
            false => self.ops().promote(arg, ty),
        });
        (!args.iter().any(Operand::is_error)).then_some(args)
    }

    fn slice_argument(&mut self, arg: ExprId, needs: &str) -> Operand {
        let list = self.expr(arg);
        if self.types.element(list.ty).is_some() { list } else { self.types.wrong_type(list, needs) }
    }

    pub fn push(&mut self, written: ExprId, item: ExprId, span: Span) -> Option<Operand> {
        let slice = self.slice_argument(written, "`push` takes a slice");
        let member = match (self.tree[written].kind, self.code.last_op()) {
            (ExprKind::Field(..), Some(Op::Field(_, field))) if !slice.is_error() => self.types.member_of(field),
            _ => None,
        };
        let cap = member.and_then(|member| Some((member, self.types.cap_formula(member)?)));
        self.ops().require_writable(slice);
        let (list, item) = (self.code.value(slice), self.expr_as(item, self.types.element(slice.ty).unwrap_or(ERROR)));
        self.code.act(Op::Push { quiet: cap.is_some(), list, item }, span);
        if let Some((member, cap)) = cap {
            let cap = self.use_formula(cap, &[], span);
            let (cap, len) = (self.code.value(cap), self.code.emit(Op::Len(list), TypeId::INT, span));
            let over = self.code.compare(Binary::Gt, len, cap, span);
            let record = self.types.type_name(self.types.shapes[member.shape].ty);
            let path = format!("{record}.{}", self.src.text(member.name.sym));
            self.when(over, span, |checker| {
                let path = checker.code.literal(path.as_bytes(), span);
                checker.callees().call_prelude("grew_past_cap", &[path, cap, len], span);
            });
        }
        Some(Operand::void(span))
    }

    /// Stops the program. What is made only for the message gives no finding.
    fn stop(&mut self, native: &str, message: ExprId, span: Span) -> Operand {
        self.construct(Op::Block(Region::Quiet), span, |checker, _| {
            let message = checker.expr_as(message, TypeId::STRING);
            checker.callees().call_prelude(native, &[message], span);
        });
        self.code.make(Op::Unreachable, TypeId::VOID, span)
    }

    /// `string(x)`.
    fn lone_text(&mut self, expr: ExprId, span: Span) -> Operand {
        let operand = self.expr(expr);
        let operand = self.ops().unkeyed(operand);
        let operand = self.ops().showable(operand);
        if operand.ty == TypeId::STRING {
            return Operand { read_only: false, ..operand };
        }
        let value = self.code.value(operand);
        let parts = self.code.operands(&[value]);
        self.code.make(Op::Text { lone: true, parts }, TypeId::STRING, span)
    }

    fn print(&mut self, stream: i64, expr: ExprId, span: Span) -> Operand {
        let operand = self.expr(expr);
        let operand = self.ops().showable(operand);
        let (native, operand) = match operand.ty {
            TypeId::STRING => ("print_text", operand),
            TypeId::LONG => ("print_long", operand),
            TypeId::FLOAT => ("print_float", operand),
            TypeId::DOUBLE => ("print_double", operand),
            TypeId::FIXED => ("print_int", self.ops().reinterpret(operand, TypeId::FIXED, TypeId::INT)),
            _ => ("print_int", self.ops().change_number(operand, TypeId::INT)),
        };
        let args = [self.code.constant(stream, TypeId::INT, span), self.code.value(operand)];
        self.callees().prelude_call(native, &[], &args, span)
    }

    /// `Log.warn(message, key, value, ..)`, whose arguments are not evaluated below the threshold.
    fn log(&mut self, level: i64, call: Call) -> Operand {
        let Call { name, args, span, .. } = call;
        if args.len() % 2 == 0 {
            self.report
                .error(span, format!("`Log.{}` takes a message, then a value after each key", self.src.text(name.sym)));
            return self.skip_arguments(args, span);
        }
        if !self.check_positional(name, args, args.len()) {
            return Operand::error(span);
        }
        let (level, threshold) =
            (self.code.constant(level, TypeId::INT, span), self.callees().call_prelude("Log.level", &[], span));
        let wanted = self.code.compare(Binary::Ge, level, threshold, span);
        self.when(wanted, span, |checker| {
            let mut parts = Values::from_elem(checker.expr_as(args[0].value, TypeId::STRING), 1);
            for pair in args[1..].chunks(2) {
                parts.extend([checker.code.literal(b" ", span), checker.expr_as(pair[0].value, TypeId::STRING)]);
                parts.extend([checker.code.literal(b"=", span), checker.shown(pair[1].value)]);
            }
            if parts.len() > 1 {
                let line = checker.ops().joined(&parts, span);
                parts[0] = checker.code.value(line);
            }
            checker.callees().call_prelude("Log.write", &[level, parts[0]], span);
        });
        Operand::void(span)
    }

    pub fn expect(&mut self, test: ExprId, span: Span) -> Operand {
        let holds = self.test(test);
        self.callees().record_failure_unless(holds, "expect", &[], span)
    }

    fn expect_eq(&mut self, got: ExprId, want: ExprId, span: Span) -> Operand {
        let mut got = self.expr(got);
        let mut want = self.expr_in(want, if is_number(got.ty) { NO_SLOT } else { got.ty });
        if let Some(ty) = common_type(got, want) {
            (got, want) = (self.ops().promote(got, ty), self.ops().promote(want, ty));
        }
        let holds = self.ops().binary(Binary::Eq, got, want, span);
        let (got, want) = (self.ops().unkeyed(got), self.ops().unkeyed(want));
        let has_text = |ty| is_number(ty) || is_text(ty) || ty == TypeId::BOOL;
        let shown = [("got", got), ("want", want)];
        self.callees().record_failure_unless(holds, "expect_eq", if has_text(got.ty) { &shown } else { &[] }, span)
    }
}
