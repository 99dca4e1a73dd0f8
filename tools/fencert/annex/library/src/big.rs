//! Arithmetic on a stack of big integers. The prelude pushes the operands, and pops the result into a new record.

use std::cell::RefCell;
use std::io::Write;

use fencert_annex::{Text, answer, fill, lent, native};
use num_bigint::{BigInt, Sign};

/// The prelude holds a number of up to this many bits in a `long`, and gives it no digits.
const SMALL_BITS: u64 = 62;
const DIGIT_BITS: u64 = 32;

thread_local!(static STACK: RefCell<Vec<BigInt>> = const { RefCell::new(Vec::new()) });

fn pop() -> BigInt {
    STACK.with_borrow_mut(Vec::pop).unwrap_or_default()
}

fn pop_both() -> (BigInt, BigInt) {
    let second = pop();
    (pop(), second)
}

/// Gives the number's count of digits.
fn push(number: BigInt) -> i32 {
    let count = if number.bits() <= SMALL_BITS { 0 } else { number.bits().div_ceil(DIGIT_BITS) };
    STACK.with_borrow_mut(|stack| stack.push(number));
    count as i32
}

#[native]
unsafe fn fence_annex_library_big_push(small: i64, digits: *const u32, count: i32) {
    let sign = if small < 0 { Sign::Minus } else { Sign::Plus };
    // SAFETY: the prelude passes a slice and its length.
    push(if count == 0 { small.into() } else { BigInt::from_slice(sign, unsafe { lent(digits, count) }) });
}

#[native]
unsafe fn fence_annex_library_big_pop(digits: *mut u32, count: i32) -> i64 {
    let number = pop();
    // SAFETY: the prelude passes a slice and its length.
    unsafe { fill(digits, count, number.iter_u32_digits()) };
    let sign = if number.sign() == Sign::Minus { -1 } else { 1 };
    if count == 0 { i64::try_from(&number).unwrap_or(0) } else { sign }
}

#[native]
fn fence_annex_library_big_parse(text: Text) -> i32 {
    let text = text.bytes().trim_ascii_start();
    let signs = usize::from(matches!(text.first(), Some(b'-' | b'+')));
    let digits = text[signs..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    push(BigInt::parse_bytes(&text[..signs + digits], 10).unwrap_or_default())
}

#[native]
fn fence_annex_library_big_add(sign: i32) -> i32 {
    let (a, b) = pop_both();
    push(if sign < 0 { a - b } else { a + b })
}

#[native]
fn fence_annex_library_big_mul() -> i32 {
    let (a, b) = pop_both();
    push(a * b)
}

/// The prelude has stopped on a zero divisor.
#[native]
fn fence_annex_library_big_div() -> i32 {
    let (a, b) = pop_both();
    push(a / b)
}

#[native]
fn fence_annex_library_big_mod(divisor: i32) -> i32 {
    i32::try_from(pop() % divisor).unwrap_or(0)
}

/// A power that is sure to pass `most_digits` is not worked out.
#[native]
fn fence_annex_library_big_pow(exponent: u32, most_digits: u32) -> i32 {
    let base = pop();
    let least_bits = base.bits().saturating_sub(1) * u64::from(exponent);
    if least_bits > u64::from(most_digits) * DIGIT_BITS { i32::MAX } else { push(base.pow(exponent)) }
}

#[native]
fn fence_annex_library_big_cmp() -> i32 {
    let (a, b) = pop_both();
    a.cmp(&b) as i32
}

#[native]
fn fence_annex_library_big_text() -> *const u8 {
    answer(|out| _ = write!(out, "{}", pop()))
}
