//! The sine of a `fixed`, from a table that the compiler works out, so that no machine's `libm` has a say in it.

use std::f64::consts::TAU;

use fencert_system::native;

const STEPS: usize = 256;
/// Steps in a radian, in Q16.16.
const STEPS_PER_RADIAN: i64 = 2_670_177;

/// A whole turn, with both ends.
static TABLE: [i32; STEPS + 1] = {
    let mut table = [0; STEPS + 1];
    let mut step = 0;
    while step <= STEPS {
        table[step] = (65536.0 * taylor_sine(TAU * step as f64 / STEPS as f64)).round() as i32;
        step += 1;
    }
    table
};

const fn taylor_sine(x: f64) -> f64 {
    let (mut sum, mut term, mut power) = (0.0, x, 1.0);
    while power < 50.0 {
        sum += term;
        term *= -x * x / ((power + 1.0) * (power + 2.0));
        power += 2.0;
    }
    sum
}

#[native]
fn fence_fixed_sin(raw: i64) -> i32 {
    let place = (raw * STEPS_PER_RADIAN) >> 16;
    let step = (place >> 16) as usize % STEPS;
    let fraction = (place & 0xFFFF) as i32;
    TABLE[step] + (((TABLE[step + 1] - TABLE[step]) * fraction) >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_the_rounded_sine() {
        for (step, &entry) in TABLE.iter().enumerate() {
            assert_eq!(f64::from(entry), (65536.0 * (TAU * step as f64 / 256.0).sin()).round(), "step {step}");
        }
    }
}
