//! Constants, arithmetic, comparisons and conversions.

use fence_schema::ast::*;

use super::writer::Writer;
use crate::ir::{Arith, Builder, Conversion, Operand, Operation, Test, Ty, Typed};

const FRACTION_BITS: i64 = 16;
const ONE: f64 = (1 << FRACTION_BITS) as f64;

pub fn constant(ty: Ty, bits: u64) -> Typed<'static> {
    match ty {
        Ty::I1 => ty.int(bits != 0),
        Ty::I64 => ty.int(bits as i64),
        Ty::Float => ty.real(f32::from_bits(bits as u32).into()),
        Ty::Double => ty.of(Operand::Real(bits)),
        Ty::Ptr => Typed::NULL,
        Ty::Words(_) => ty.of(Operand::Zeros),
        _ => ty.int(bits as i32),
    }
}

pub fn unary(ir: &mut Builder, op: Unary, a: Typed) -> Typed<'static> {
    match op {
        Unary::Not => ir.arith_int(Arith::Xor, a, -1),
        Unary::Neg if a.ty.is_real() => ir.negate_real(a),
        Unary::Neg => ir.arith(Arith::Sub, a.ty.int(0), a),
    }
}

/// Of any operands but text that is compared by content.
pub fn binary<'a>(w: &mut Writer<'a>, op: Binary, left: Value, right: Value) -> Typed<'a> {
    let (ty, a, b) = (w.type_of(left), w.values[left], w.values[right]);
    match op {
        Binary::Div | Binary::Rem if ty == TypeId::FIXED => {
            let (a, b) = (widen(&mut w.ir, a), widen(&mut w.ir, b));
            check_divisor(w, a, b);
        }
        Binary::Div | Binary::Rem if !a.ty.is_real() => check_divisor(w, a, b),
        _ => {}
    }
    unchecked(w, op, ty, a, b)
}

/// Of two operands of type `ty`, with no check of a divisor.
pub fn unchecked<'a>(w: &mut Writer<'a>, op: Binary, ty: TypeId, a: Typed<'a>, mut b: Typed<'a>) -> Typed<'a> {
    let is_real = a.ty.is_real();
    match op {
        Binary::Mul | Binary::Div | Binary::Rem if ty == TypeId::FIXED => return fixed(w, op, a, b),
        Binary::Shl | Binary::Shr => {
            let mask = i64::from(w.layout.bytes(a.ty) * 8 - 1);
            b = b.as_int().map_or_else(|| w.ir.arith_int(Arith::And, b, mask), |count| b.ty.int(count & mask));
        }
        _ => {}
    }
    let arith = |ir: &mut Builder, on_integers, on_reals| ir.arith(if is_real { on_reals } else { on_integers }, a, b);
    let compare =
        |ir: &mut Builder, on_integers, on_reals| ir.compare(if is_real { on_reals } else { on_integers }, a, b);
    let ir = &mut w.ir;
    match op {
        Binary::Add => arith(ir, Arith::Add, Arith::RealAdd),
        Binary::Sub => arith(ir, Arith::Sub, Arith::RealSub),
        Binary::Mul => arith(ir, Arith::Mul, Arith::RealMul),
        Binary::Div => arith(ir, Arith::Div, Arith::RealDiv),
        Binary::Rem => arith(ir, Arith::Rem, Arith::RealRem),
        Binary::And => ir.arith(Arith::And, a, b),
        Binary::Or => ir.arith(Arith::Or, a, b),
        Binary::Xor => ir.arith(Arith::Xor, a, b),
        Binary::Shl => ir.arith(Arith::Shl, a, b),
        Binary::Shr => ir.arith(Arith::Shr, a, b),
        Binary::Eq => compare(ir, Test::Eq, Test::RealEq),
        Binary::Ne => compare(ir, Test::Ne, Test::RealNe),
        Binary::Lt => compare(ir, Test::Lt, Test::RealLt),
        Binary::Le => compare(ir, Test::Le, Test::RealLe),
        Binary::Gt => compare(ir, Test::Gt, Test::RealGt),
        Binary::Ge => compare(ir, Test::Ge, Test::RealGe),
    }
}

fn check_divisor<'a>(w: &mut Writer<'a>, a: Typed<'a>, b: Typed<'a>) {
    if !matches!(b.as_int(), Some(..-1 | 1..)) {
        let [origin, line] = w.here();
        let check = if a.ty == Ty::I64 { Operation::Divisor64 } else { Operation::Divisor32 };
        w.ir.perform(check, &[a, b, origin, line]);
    }
}

/// In 64 bits nothing overflows, so the result only wraps.
fn fixed<'a>(w: &mut Writer<'a>, op: Binary, a: Typed<'a>, b: Typed<'a>) -> Typed<'a> {
    let (a, b) = (widen(&mut w.ir, a), widen(&mut w.ir, b));
    let wide = match op {
        Binary::Mul => {
            let product = w.ir.arith(Arith::MulUnwrapped, a, b);
            w.ir.arith_int(Arith::SignedShr, product, FRACTION_BITS)
        }
        Binary::Div => {
            let scaled = w.ir.arith_int(Arith::ShlUnwrapped, a, FRACTION_BITS);
            w.ir.arith(Arith::Div, scaled, b)
        }
        _ => w.ir.arith(Arith::Rem, a, b),
    };
    w.ir.convert(Conversion::Truncate, wide, Ty::I32)
}

/// An `int` or a `long`, in 64 bits.
pub fn widen<'a>(ir: &mut Builder, integer: Typed<'a>) -> Typed<'a> {
    if integer.ty == Ty::I64 { integer } else { extend(ir, Conversion::SignExtend, integer, Ty::I64) }
}

pub fn wide<'a>(w: &mut Writer<'a>, integer: Value) -> Typed<'a> {
    widen(&mut w.ir, w.values[integer])
}

fn extend<'a>(ir: &mut Builder, how: Conversion, a: Typed<'a>, to: Ty) -> Typed<'a> {
    if a.is_constant() { to.of(a.operand) } else { ir.convert(how, a, to) }
}

/// A `bool` is an `int` in memory and in C. Any other value stays as it is.
pub fn bool_to_int<'a>(ir: &mut Builder, value: Typed<'a>) -> Typed<'a> {
    if value.ty == Ty::I1 { extend(ir, Conversion::ZeroExtend, value, Ty::I32) } else { value }
}

pub fn int_to_bool(ir: &mut Builder, int: Typed) -> Typed<'static> {
    ir.compare(Test::Ne, int, int.ty.int(0))
}

pub fn convert<'a>(w: &mut Writer<'a>, a: Typed<'a>, from: TypeId, to: TypeId) -> Typed<'a> {
    use TypeId as T;
    let (ir, target) = (&mut w.ir, w.layout.held(to));
    match (from, to) {
        _ if from == to => a,
        (T::FLOAT, T::DOUBLE) => ir.convert(Conversion::RealExtend, a, target),
        (T::DOUBLE, T::FLOAT) => ir.convert(Conversion::RealTruncate, a, target),
        (T::FLOAT | T::DOUBLE, _) => {
            let a = if to == T::FIXED { ir.arith(Arith::RealMul, a, a.ty.real(ONE)) } else { a };
            ir.call(target, format_args!("@llvm.fptosi.sat.{target}.f{}", w.layout.bytes(a.ty) * 8), &[a])
        }
        (T::FIXED, T::FLOAT | T::DOUBLE) => {
            let raw = ir.convert(Conversion::SignedToReal, a, target);
            ir.arith(Arith::RealMul, raw, target.real(ONE.recip()))
        }
        (T::FIXED, _) => {
            let whole = ir.arith_int(Arith::SignedShr, a, FRACTION_BITS);
            convert(w, whole, T::INT, to)
        }
        (_, T::FIXED) => {
            let whole = convert(w, a, from, T::INT);
            w.ir.arith_int(Arith::Shl, whole, FRACTION_BITS)
        }
        (T::BOOL, T::FLOAT | T::DOUBLE) => ir.convert(Conversion::UnsignedToReal, a, target),
        (_, T::FLOAT | T::DOUBLE) => ir.convert(Conversion::SignedToReal, a, target),
        (T::BOOL, _) => extend(ir, Conversion::ZeroExtend, a, target),
        (T::INT, _) => widen(ir, a),
        _ => ir.convert(Conversion::Truncate, a, target),
    }
}

pub fn same_bits<'a>(ir: &mut Builder, a: Typed<'a>, to: Ty) -> Typed<'a> {
    if a.ty == to {
        return a;
    }
    let bits = ir.convert(Conversion::Bits, a, to);
    // The NaN that arithmetic makes is negative on x86, and positive where LLVM folds it.
    let (nan, sign): (i64, i64) = match a.ty {
        Ty::Float => (f32::NAN.to_bits().into(), i32::MIN.into()),
        Ty::Double => (f64::NAN.to_bits() as i64, i64::MIN),
        _ => return bits,
    };
    let is_negative_nan = ir.compare(Test::Eq, bits, to.int(nan | sign));
    ir.select(is_negative_nan, to.int(nan), bits)
}
