//! The functions of C's `math.h` whose results are not exact. C libraries differ in the last bit, so every target has these.
//!
//! They round correctly, but for `sinf` and `cosf`, which give glibc's bits: games call those most, and its way is quicker.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use fencert_system::native;

macro_rules! rounded {
    ($ty:ty: $($name:ident($($param:ident),*) = $function:ident),*) => {$(
        #[native]
        fn $name($($param: $ty),*) -> $ty {
            pxfm::$function($($param),*)
        }
    )*};
}

rounded! { f32:
    fence_c_tanf(x) = f_tanf, fence_c_asinf(x) = f_asinf,
    fence_c_acosf(x) = f_acosf, fence_c_expf(x) = f_expf, fence_c_logf(x) = f_logf, fence_c_atan2f(y, x) = f_atan2f,
    fence_c_powf(x, y) = f_powf
}

rounded! { f64:
    fence_c_sin(x) = f_sin, fence_c_cos(x) = f_cos, fence_c_tan(x) = f_tan, fence_c_asin(x) = f_asin,
    fence_c_acos(x) = f_acos, fence_c_exp(x) = f_exp, fence_c_log(x) = f_log, fence_c_atan2(y, x) = f_atan2,
    fence_c_pow(x, y) = f_pow
}

/// The coefficients of Arm's Optimized Routines, which glibc uses, for the powers of the angle's square.
static SINE_AND_COSINE: [[f64; 5]; 2] = [
    [1.0, -0.16666654943701084, 0.008332178146138854, -0.00019517298981385725, 0.0],
    [1.0, -0.49999999725108224, 0.041666623324344516, -0.001388676379437604, 2.4390450703564542e-05],
];
/// So few bits of a quarter turn that the product with a count of them is exact.
const COARSE_QUARTER: f64 = f64::from_bits(FRAC_PI_2.to_bits() >> 28 << 28);
/// What `FRAC_PI_2` lacks, and the angle from which glibc minds that.
const QUARTER_ERROR: f64 = 6.123233995736766e-17;
const BIG_ANGLE: f32 = 120.0;
const HUGE_ANGLE: f32 = (1 << 28) as f32;
/// A sum with this has no fraction, and its low bits are the whole number that was added.
const ROUNDER: f64 = (3u64 << 51) as f64;

#[inline(always)]
fn series<const TERMS: usize>(terms: [f64; TERMS], x: f64) -> f64 {
    terms[..TERMS - 1].iter().rfold(terms[TERMS - 1], |sum, term| sum * x + term)
}

/// The sine of an angle that is `ahead` quarter turns further on. None for one that is huge or no number.
#[inline(always)]
fn sine(angle: f32, ahead: u64) -> Option<f32> {
    let (size, angle) = (Some(angle.abs()).filter(|&size| size < HUGE_ANGLE)?, f64::from(angle));
    let shifted = angle * FRAC_2_PI + ROUNDER;
    let quarters = shifted - ROUNDER;
    let rest = angle - quarters * COARSE_QUARTER - quarters * (FRAC_PI_2 - COARSE_QUARTER);
    let rest = if size < BIG_ANGLE { rest } else { rest - quarters * QUARTER_ERROR };
    let quarter = shifted.to_bits() + ahead;
    // An index chooses, since no branch can foresee the quarter of a game's next angle.
    let odd = quarter as usize & 1;
    let value = [rest, 1.0][odd] * series(SINE_AND_COSINE[odd], rest * rest);
    Some(f64::from_bits(value.to_bits() ^ (quarter & 2) << 62) as f32)
}

#[native]
fn fence_c_sinf(angle: f32) -> f32 {
    sine(angle, 0).unwrap_or_else(|| pxfm::f_sinf(angle))
}

#[native]
fn fence_c_cosf(angle: f32) -> f32 {
    sine(angle, 1).unwrap_or_else(|| pxfm::f_cosf(angle))
}
