//! The built-in functions that no Ludic signature can describe. The rest are in `prelude/core.ludic`.

use fence_schema::ast::*;
use smallvec::SmallVec;

use super::arguments::Call;
use super::names::{Def, Item, Space};
use super::operators::common_type;
use super::types::{is_float, is_integer, is_number, is_text};
use super::{Checker, ERROR, Operand};
use crate::syntax::{ExprId, ExprKind, sym};

#[derive(Clone, Copy)]
pub enum Builtin {
    /// To this stream.
    Print(i64),
    Text,
    Log(i64),
    Convert(TypeId),
    Floor,
    /// From the first type to the second.
    Bits(TypeId, TypeId),
    Min,
    Max,
    Abs,
    Clamp,
    Len,
    Push,
    Truncate,
    Zeros(TypeId),
    View,
    Keep,
    DataOf,
    Some,
    None,
    Ok,
    Err,
    Panic,
    Assert,
    Expect,
    ExpectEq,
    ExpectNear,
}

const BUILTINS: &[(&str, Builtin)] = {
    use {Builtin::*, TypeId as T};
    &[
        ("print", Print(1)),
        ("eprint", Print(2)),
        ("string", Text),
        ("int", Convert(T::INT)),
        ("long", Convert(T::LONG)),
        ("fixed", Convert(T::FIXED)),
        ("float", Convert(T::FLOAT)),
        ("double", Convert(T::DOUBLE)),
        ("floor", Floor),
        ("as_int", Bits(T::FIXED, T::INT)),
        ("as_fixed", Bits(T::INT, T::FIXED)),
        ("float_bits", Bits(T::FLOAT, T::INT)),
        ("float_from_bits", Bits(T::INT, T::FLOAT)),
        ("double_bits", Bits(T::DOUBLE, T::LONG)),
        ("double_from_bits", Bits(T::LONG, T::DOUBLE)),
        ("min", Min),
        ("max", Max),
        ("abs", Abs),
        ("clamp", Clamp),
        ("len", Len),
        ("push", Push),
        ("truncate", Truncate),
        ("words", Zeros(T::INT)),
        ("buffer", Zeros(T::BYTE)),
        ("floats", Zeros(T::FLOAT)),
        ("doubles", Zeros(T::DOUBLE)),
        ("fixeds", Zeros(T::FIXED)),
        ("pointers", Zeros(T::POINTER)),
        ("view", View),
        ("keep", Keep),
        ("data_of", DataOf),
        ("some", Some),
        ("none", None),
        ("ok", Ok),
        ("err", Err),
        ("panic", Panic),
        ("assert", Assert),
        ("expect", Expect),
        ("expect_eq", ExpectEq),
        ("expect_near", ExpectNear),
    ]
};

const LOG_LEVELS: [&str; 5] = ["trace", "debug", "info", "warn", "error"];

impl Checker<'_> {
    pub(super) fn declare_builtins(&mut self) {
        let item = |builtin| {
            // Only the prelude may drop elements unchecked by the read-only rules.
            let exported = !matches!(builtin, Builtin::Truncate);
            Item { def: Def::Builtin(builtin), span: Span::default(), exported, library: true }
        };
        // A name with no symbol is one that the program never writes.
        for &(name, builtin) in BUILTINS {
            self.src.symbols.find(name).map(|sym| self.enter(Space::Function, sym, item(builtin)));
        }
        self.add_builtin_method(sym::LIST, sym::LEN, item(Builtin::Len));
        self.add_builtin_method(sym::LIST, sym::PUSH, item(Builtin::Push));
        for (level, name) in (0..).zip(LOG_LEVELS) {
            if let Some(name) = self.src.symbols.find(name) {
                self.add_builtin_method(sym::LOG, name, item(Builtin::Log(level)));
            }
        }
    }

    /// None after an error.
    pub(super) fn call_builtin(&mut self, builtin: Builtin, call: Call) -> Option<Operand> {
        let Call { name, args, span, .. } = call;
        let result = match builtin {
            Builtin::Log(level) => self.log(level, call),
            Builtin::Min | Builtin::Max => {
                let [a, b] = self.numbers(builtin, call)?;
                self.extreme(if matches!(builtin, Builtin::Min) { Binary::Lt } else { Binary::Gt }, a, b, span)
            }
            Builtin::Clamp => {
                let [value, low, high] = self.numbers(builtin, call)?;
                let capped = self.extreme(Binary::Lt, value, high, span);
                self.extreme(Binary::Gt, low, capped, span)
            }
            Builtin::Abs => self.numbers(builtin, call).map(|[value]| self.absolute(value, span))?,
            Builtin::Push => self.exactly(name, args).and_then(|[list, item]| self.push(list, item, span))?,
            Builtin::Truncate => {
                let [list, len] = self.exactly(name, args)?;
                let list = self.expr(list);
                let op = Op::Truncate(self.value(list), self.expr_as(len, TypeId::INT));
                self.make(op, TypeId::VOID, span)
            }
            Builtin::View => {
                let [list, start, count] = self.exactly(name, args)?;
                let list = self.slice_argument(list, "`view` takes a slice");
                let op = Op::View(self.value(list), self.expr_as(start, TypeId::INT), self.expr_as(count, TypeId::INT));
                self.make(op, list.ty, span)
            }
            Builtin::None => self.exactly::<0>(name, args).and_then(|_| self.outcome("option", false, None, span))?,
            Builtin::Assert => {
                let [test, message] = self.exactly(name, args)?;
                let test = self.condition(test);
                let failed = self.not(test, span);
                self.when(failed, span, |checker| checker.stop("stop_assertion", message, span))
            }
            Builtin::ExpectEq => self.exactly(name, args).map(|[got, want]| self.expect_eq(got, want, span))?,
            Builtin::ExpectNear => self.numbers(builtin, call).map(|numbers| self.expect_near(numbers, span))?,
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
                let (count, ty) = (self.expr_as(arg, TypeId::INT), self.slice_of(element));
                self.make(Op::Zeros(count), ty, span)
            }
            Builtin::Keep => {
                let operand = self.expr_in(arg, call.slot);
                self.keep(operand, span)
            }
            _ => {
                let operand = self.expr(arg);
                return self.apply_builtin(builtin, operand, call);
            }
        })
    }

    fn apply_builtin(&mut self, builtin: Builtin, operand: Operand, call: Call) -> Option<Operand> {
        let span = call.span;
        Some(match builtin {
            Builtin::Convert(ty) if is_number(operand.ty) || operand.ty == TypeId::BOOL => {
                // `fixed(0.5)` and `float(0.5)` say what type the literal is. `long(3)` is no longer a literal.
                let converted = self.change_number(operand, ty);
                converted.bits().map_or(Operand { enumeration: None, ..converted }, |bits| Operand {
                    numbering: converted.numbering,
                    ..Operand::known(bits, ty, span)
                })
            }
            Builtin::Convert(_) => {
                self.wrong_type(operand, &format!("`{}` takes a number or a `bool`", self.text(call.name.sym)))
            }
            Builtin::Floor if is_float(operand.ty) && !operand.is_decimal() => {
                self.refuse(operand.span, "`floor` takes a `fixed`", "write `Math.floor(..)` for a float")
            }
            Builtin::Floor => {
                let fixed = self.convert(operand, TypeId::FIXED);
                self.change_number(fixed, TypeId::INT)
            }
            Builtin::Bits(from, to) => self.reinterpret(operand, from, to),
            Builtin::Len if is_text(operand.ty) => {
                let text = self.coerce(operand, TypeId::STRING);
                self.make(Op::Len(text), TypeId::INT, span)
            }
            Builtin::Len if self.element(operand.ty).is_some() => {
                let list = self.value(operand);
                self.make(Op::Len(list), TypeId::INT, span)
            }
            Builtin::Len => self.wrong_type(operand, "`len` takes a slice or a string"),
            Builtin::DataOf => {
                self.require_unsafe(span, "calling `data_of`");
                self.address_of(operand)
            }
            Builtin::Some => self.outcome("option", true, Some(operand), span)?,
            _ => self.outcome("result", matches!(builtin, Builtin::Ok), Some(operand), span)?,
        })
    }

    pub(super) fn reinterpret(&mut self, operand: Operand, from: TypeId, to: TypeId) -> Operand {
        let operand = self.convert(operand, from);
        match operand.bits() {
            Some(bits) if matches!(from, TypeId::LONG | TypeId::DOUBLE) => Operand::known(bits, to, operand.span),
            Some(bits) => Operand::known((bits as i32).into(), to, operand.span),
            None => {
                let value = self.value(operand);
                self.make(Op::Bits(value), to, operand.span)
            }
        }
    }

    /// The arguments, all promoted to one number type as for `+`.
    fn numbers<const N: usize>(&mut self, builtin: Builtin, call: Call) -> Option<[Operand; N]> {
        let args = self.exactly::<N>(call.name, call.args)?.map(|arg| self.expr(arg));
        let name = self.text(call.name.sym);
        if let Some(&wrong) = args.iter().find(|arg| !is_number(arg.ty)) {
            self.wrong_type(wrong, &format!("`{name}` takes numbers"));
            return None;
        }
        // Decimal literals come last, so that they take the type that the others have settled on.
        let mut ordered = SmallVec::<[Operand; 3]>::from_slice(&args);
        ordered.sort_by_key(Operand::is_decimal);
        let mut widest = ordered[0];
        for &next in &ordered[1..] {
            let Some(ty) = common_type(widest, next) else {
                self.operands_do_not_mix(name, widest, next, call.span);
                return None;
            };
            widest = if next.ty == ty && widest.ty != ty { next } else { widest };
        }
        let ty =
            if widest.is_decimal() && !is_integer(call.slot) && is_number(call.slot) { call.slot } else { widest.ty };
        // Beside a `fixed`, an integer that `expect_near` is given counts 65536ths.
        let are_raw = ty == TypeId::FIXED && matches!(builtin, Builtin::ExpectNear);
        let args = args.map(|arg| match are_raw && is_integer(arg.ty) {
            true => self.reinterpret(arg, TypeId::INT, ty),
            false => self.promote(arg, ty),
        });
        (!args.iter().any(Operand::is_error)).then_some(args)
    }

    /// `a` if `a op b`, else `b`.
    fn extreme(&mut self, op: Binary, a: Operand, b: Operand, span: Span) -> Operand {
        let (ty, a, b) = (a.ty, self.value(a), self.value(b));
        let test = self.compare(op, a, b, span);
        self.make(Op::Select(test, a, b), ty, span)
    }

    pub(super) fn absolute(&mut self, number: Operand, span: Span) -> Operand {
        let (bits, all_but_sign) = match number.ty {
            TypeId::FLOAT => (TypeId::INT, i32::MAX.into()),
            TypeId::DOUBLE => (TypeId::LONG, i64::MAX),
            ty => {
                let value = self.value(number);
                let negated = self.make(Op::Unary(Unary::Neg, value), ty, span);
                return self.extreme(Binary::Gt, Operand::made(value, ty, span), negated, span);
            }
        };
        let raw = self.reinterpret(number, number.ty, bits);
        let raw = self.binary(Binary::And, raw, Operand::known(all_but_sign, bits, span), span);
        self.reinterpret(raw, bits, number.ty)
    }

    fn slice_argument(&mut self, arg: ExprId, needs: &str) -> Operand {
        let list = self.expr(arg);
        if self.element(list.ty).is_some() { list } else { self.wrong_type(list, needs) }
    }

    fn push(&mut self, written: ExprId, item: ExprId, span: Span) -> Option<Operand> {
        let slice = self.slice_argument(written, "`push` takes a slice");
        let member = match (self.tree[written].kind, self.last_op()) {
            (ExprKind::Field(..), Some(Op::Field(_, field))) if !slice.is_error() => self.member_of(field),
            _ => None,
        };
        let cap = member.and_then(|member| Some((member, self.cap_formula(member)?)));
        self.require_writable(slice);
        let (list, item) = (self.value(slice), self.expr_as(item, self.element(slice.ty).unwrap_or(ERROR)));
        self.act(Op::Push { quiet: cap.is_some(), list, item }, span);
        if let Some((member, cap)) = cap {
            let cap = self.use_formula(cap, &[], span);
            let (cap, len) = (self.value(cap), self.emit(Op::Len(list), TypeId::INT, span));
            let over = self.compare(Binary::Gt, len, cap, span);
            let record = self.type_name(self.program.shapes[member.shape].ty);
            let path = format!("{record}.{}", self.text(member.name.sym));
            self.when(over, span, |checker| {
                let path = checker.literal(path.as_bytes(), span);
                checker.call_prelude("grew_past_cap", &[path, cap, len], span);
            });
        }
        Some(Operand::void(span))
    }

    fn keep(&mut self, operand: Operand, span: Span) -> Operand {
        match self.kind(operand.ty) {
            Type::String | Type::Slice(_) | Type::Record(_) => {
                let value = self.value(operand);
                self.make(Op::Keep(value), operand.ty, span)
            }
            _ if operand.ty == TypeId::VOID => self.settle(operand),
            _ => operand,
        }
    }

    /// The 32 bits that an `option` or a `result` holds for a value.
    pub(super) fn payload(&mut self, operand: Operand) -> Value {
        let bits = match operand.ty {
            TypeId::FIXED | TypeId::FLOAT => self.reinterpret(operand, operand.ty, TypeId::INT),
            TypeId::BOOL => self.change_number(operand, TypeId::INT),
            ty if is_integer(ty) => operand,
            _ => self.wrong_type(operand, "the payload of an `option` or a `result` is 32 bits"),
        };
        self.coerce(bits, TypeId::INT)
    }

    /// A new `option` or `result`. `content` is the payload of a success, or the message of a failure.
    fn outcome(&mut self, kind: &str, succeeded: bool, content: Option<Operand>, span: Span) -> Option<Operand> {
        let shape = self.outcome_shape(kind, span)?;
        let mut values = [
            self.constant(succeeded.into(), TypeId::BOOL, span),
            self.zero(TypeId::INT, span),
            self.zero(TypeId::STRING, span),
        ];
        match content {
            Some(payload) if succeeded => values[1] = self.payload(payload),
            Some(message) => values[2] = self.coerce(message, TypeId::STRING),
            None => {}
        }
        Some(self.new_object(shape, &values[..self.program.shapes[shape].fields.count()], span))
    }

    /// Stops the program. What is made only for the message gives no finding.
    fn stop(&mut self, native: &str, message: ExprId, span: Span) -> Operand {
        self.construct(Op::Block(Region::Quiet), span, |checker, _| {
            let message = checker.expr_as(message, TypeId::STRING);
            checker.call_prelude(native, &[message], span);
        });
        self.make(Op::Unreachable, TypeId::VOID, span)
    }
}
