//! Constants, arithmetic, comparisons and conversions.

use fence_schema::ast::*;

use super::Writer;
use crate::lower::Operation;
use crate::operand::{Operand, Ty};

const FRACTION_BITS: u32 = 16;
const ONE: f64 = (1 << FRACTION_BITS) as f64;

impl<'a> Writer<'a> {
    pub(super) fn constant(&self, ty: TypeId, bits: u64) -> Operand<'a> {
        match self.program.layout.held(ty) {
            Ty::I1 => Operand::Int((bits != 0).into()),
            Ty::I64 => Operand::Int(bits as i64),
            Ty::Float => Operand::Real(f64::from(f32::from_bits(bits as u32)).to_bits()),
            Ty::Double => Operand::Real(bits),
            Ty::Ptr => Operand::Null,
            Ty::Words(_) => Operand::Zeros,
            _ => Operand::Int((bits as i32).into()),
        }
    }

    pub(super) fn unary(&mut self, op: Unary, a: Value) -> Operand<'a> {
        match (op, self.typed(a)) {
            (Unary::Not, (ty, a)) => value!(self, "xor {ty} {a}, -1"),
            (Unary::Neg, (ty @ (Ty::Float | Ty::Double), a)) => value!(self, "fneg {ty} {a}"),
            (Unary::Neg, (ty, a)) => value!(self, "sub {ty} 0, {a}"),
        }
    }

    pub(super) fn select(&mut self, test: Value, a: Value, b: Value) -> Operand<'a> {
        let (test, (ty, a), b) = (self.values[test], self.typed(a), self.values[b]);
        value!(self, "select i1 {test}, {ty} {a}, {ty} {b}")
    }

    pub(super) fn binary(&mut self, op: Binary, left: Value, right: Value) -> Operand<'a> {
        let (source, (ty, a), mut b) = (self.body.type_of(left), self.typed(left), self.values[right]);
        let real = matches!(ty, Ty::Float | Ty::Double);
        match (op, source) {
            (Binary::Eq | Binary::Ne, TypeId::STRING | TypeId::POINTER) if a != Operand::Null && b != Operand::Null => {
                let equal = self.same_text(source, a, b);
                return if op == Binary::Eq { equal } else { value!(self, "xor i1 {equal}, true") };
            }
            (Binary::Mul | Binary::Div | Binary::Rem, TypeId::FIXED) => return self.fixed(op, a, b),
            (Binary::Div | Binary::Rem, _) if !real => self.check_divisor(ty, a, b),
            (Binary::Shl | Binary::Shr, _) => {
                let mask = i64::from(ty.bytes() * 8 - 1);
                b = if let Operand::Int(count) = b {
                    Operand::Int(count & mask)
                } else {
                    value!(self, "and {ty} {b}, {mask}")
                };
            }
            _ => {}
        }
        let (on_integers, on_reals) = match op {
            Binary::Add => ("add", "fadd"),
            Binary::Sub => ("sub", "fsub"),
            Binary::Mul => ("mul", "fmul"),
            Binary::Div => ("sdiv", "fdiv"),
            Binary::Rem => ("srem", "frem"),
            Binary::And => ("and", ""),
            Binary::Or => ("or", ""),
            Binary::Xor => ("xor", ""),
            Binary::Shl => ("shl", ""),
            Binary::Shr => ("lshr", ""),
            Binary::Eq => ("icmp eq", "fcmp oeq"),
            Binary::Ne => ("icmp ne", "fcmp une"),
            Binary::Lt => ("icmp slt", "fcmp olt"),
            Binary::Le => ("icmp sle", "fcmp ole"),
            Binary::Gt => ("icmp sgt", "fcmp ogt"),
            Binary::Ge => ("icmp sge", "fcmp oge"),
        };
        value!(self, "{} {ty} {a}, {b}", if real { on_reals } else { on_integers })
    }

    fn check_divisor(&mut self, ty: Ty, a: Operand<'a>, b: Operand<'a>) {
        if !matches!(b, Operand::Int(..-1 | 1..)) {
            let [origin, line] = self.here();
            let check = if ty == Ty::I64 { Operation::Divisor64 } else { Operation::Divisor32 };
            self.operate(check, Ty::Void, &[(ty, a), (ty, b), origin, line]);
        }
    }

    /// In 64 bits nothing overflows, so the result only wraps.
    fn fixed(&mut self, op: Binary, a: Operand<'a>, b: Operand<'a>) -> Operand<'a> {
        let (a, b) = (self.widen(a), self.widen(b));
        if op != Binary::Mul {
            self.check_divisor(Ty::I64, a, b);
        }
        let wide = match op {
            Binary::Mul => {
                let product = value!(self, "mul nsw i64 {a}, {b}");
                value!(self, "ashr i64 {product}, {FRACTION_BITS}")
            }
            Binary::Div => {
                let scaled = value!(self, "shl nsw i64 {a}, {FRACTION_BITS}");
                value!(self, "sdiv i64 {scaled}, {b}")
            }
            _ => value!(self, "srem i64 {a}, {b}"),
        };
        value!(self, "trunc i64 {wide} to i32")
    }

    pub(super) fn widen(&mut self, int: Operand<'a>) -> Operand<'a> {
        if int.is_constant() { int } else { value!(self, "sext i32 {int} to i64") }
    }

    /// An `int` or a `long`, in 64 bits.
    pub(super) fn wide(&mut self, integer: Value) -> (Ty, Operand<'a>) {
        match self.typed(integer) {
            (Ty::I32, int) => (Ty::I64, self.widen(int)),
            long => long,
        }
    }

    pub(super) fn convert(&mut self, a: Operand<'a>, from: TypeId, to: TypeId) -> Operand<'a> {
        use TypeId as T;
        let (source, target) = (self.program.layout.held(from), self.program.layout.held(to));
        match (from, to) {
            _ if from == to => a,
            (T::FLOAT, T::DOUBLE) => value!(self, "fpext float {a} to double"),
            (T::DOUBLE, T::FLOAT) => value!(self, "fptrunc double {a} to float"),
            (T::FLOAT | T::DOUBLE, _) => {
                let a = if to == T::FIXED {
                    value!(self, "fmul {source} {a}, {}", Operand::Real(ONE.to_bits()))
                } else {
                    a
                };
                value!(self, "call {target} @llvm.fptosi.sat.{target}.f{}({source} {a})", source.bytes() * 8)
            }
            (T::FIXED, T::FLOAT | T::DOUBLE) => {
                let raw = value!(self, "sitofp i32 {a} to {target}");
                value!(self, "fmul {target} {raw}, {}", Operand::Real(ONE.recip().to_bits()))
            }
            (T::FIXED, _) => {
                let whole = value!(self, "ashr i32 {a}, {FRACTION_BITS}");
                self.convert(whole, T::INT, to)
            }
            (_, T::FIXED) => {
                let whole = self.convert(a, from, T::INT);
                value!(self, "shl i32 {whole}, {FRACTION_BITS}")
            }
            (T::BOOL, T::FLOAT | T::DOUBLE) => value!(self, "uitofp i1 {a} to {target}"),
            (_, T::FLOAT | T::DOUBLE) => value!(self, "sitofp {source} {a} to {target}"),
            (T::BOOL, _) if a.is_constant() => a,
            (T::BOOL, _) => value!(self, "zext i1 {a} to {target}"),
            (T::INT, _) => self.widen(a),
            _ => value!(self, "trunc i64 {a} to i32"),
        }
    }

    pub(super) fn same_bits(&mut self, a: Value, to: TypeId) -> Operand<'a> {
        let ((source, a), target) = (self.typed(a), self.program.layout.held(to));
        if source == target {
            return a;
        }
        let bits = value!(self, "bitcast {source} {a} to {target}");
        // The NaN that arithmetic makes is negative on x86, and positive where LLVM folds it.
        let (nan, sign) = match source {
            Ty::Float => (f32::NAN.to_bits().into(), i32::MIN.into()),
            Ty::Double => (f64::NAN.to_bits() as i64, i64::MIN),
            _ => return bits,
        };
        let is_negative_nan = value!(self, "icmp eq {target} {bits}, {}", nan | sign);
        value!(self, "select i1 {is_negative_nan}, {target} {nan}, {target} {bits}")
    }
}
