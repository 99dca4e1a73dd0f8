//! The text of numbers.

use std::fmt::LowerExp;
use std::str::FromStr;

use arrayvec::ArrayString;
use fence_abi::{LEAST_SMALL_NUMBER, NUMBER_TEXT_BYTES, SMALL_NUMBERS};
use fencert_system::native;

use super::decimal::Decimal;

pub type NumberText = ArrayString<NUMBER_TEXT_BYTES>;

/// The precision of C's plain `%g`, and the least that a float is shown with.
const LEAST_PRECISION: usize = 6;
const MOST_PRECISION: usize = 17;
const FITS: &str = "a number's text is shorter than its buffer";

#[unsafe(export_name = "fence_small_numbers")]
static SMALL: [[u8; 4]; SMALL_NUMBERS] = {
    let (mut table, mut index) = ([[0; 4]; SMALL_NUMBERS], 0);
    while index < SMALL_NUMBERS {
        let number = index as i32 + LEAST_SMALL_NUMBER;
        let size = number.unsigned_abs();
        let [hundreds, tens, ones] =
            [b'0' + (size / 100) as u8, b'0' + (size / 10 % 10) as u8, b'0' + (size % 10) as u8];
        table[index] = match number {
            ..-9 => [b'-', tens, ones, 3],
            -9..0 => [b'-', ones, 0, 2],
            0..10 => [ones, 0, 0, 1],
            10..100 => [tens, ones, 0, 2],
            _ => [hundreds, tens, ones, 3],
        };
        index += 1;
    }
    table
};

pub trait Float: zmij::Float + LowerExp + FromStr + PartialEq + Into<f64> {
    /// Any decimal of this many digits survives being read and written again, unless it is below `LEAST_NORMAL`.
    const SAFE_DIGITS: usize;
    const LEAST_NORMAL: f64;
}

impl Float for f32 {
    const SAFE_DIGITS: usize = Self::DIGITS as usize;
    const LEAST_NORMAL: f64 = Self::MIN_POSITIVE as f64;
}

impl Float for f64 {
    const SAFE_DIGITS: usize = Self::DIGITS as usize;
    const LEAST_NORMAL: f64 = Self::MIN_POSITIVE;
}

/// C's `%.Pg` with the least precision from 6 up that reads back, and `.0` if that would look like an integer.
pub fn float_text<F: Float>(number: F) -> NumberText {
    plain_text(number, &mut zmij::Buffer::new()).map_or_else(|| any_text(number), |text| text.try_into().expect(FITS))
}

/// The usual numbers, for which that rule gives the shortest digits with no exponent.
#[inline(always)]
fn plain_text<F: Float>(number: F, buffer: &mut zmij::Buffer) -> Option<&str> {
    let size = number.into().abs();
    ((1e-3..1e6).contains(&size) || size == 0.0).then(|| buffer.format_finite(number))
}

#[inline(never)]
fn any_text<F: Float>(number: F) -> NumberText {
    if let Some(text) = not_finite(number.into()) {
        return text;
    }
    let shortest = Decimal::of(zmij::Buffer::new().format_finite(number));
    let (digits, size) = (shortest.digits.len(), number.into().abs());
    let least = digits.max(LEAST_PRECISION);
    // Only a power of two has less room below it than above, so that a farther decimal may read back where the nearest does not.
    let is_lopsided = size.to_bits() << 12 == 0;
    let mut text = if size >= F::LEAST_NORMAL && (digits <= F::SAFE_DIGITS || !is_lopsided) {
        shortest.general(least)
    } else {
        // The shortest digits that read back are not always the ones that rounding gives.
        let reads_back = |&precision: &usize| rounded(number, precision).parse().is_ok_and(|read: F| read == number);
        let precision = (least..MOST_PRECISION).find(reads_back).unwrap_or(MOST_PRECISION);
        Decimal::of(&rounded(number, precision)).general(precision)
    };
    if !text.bytes().any(|byte| byte == b'.' || byte == b'e') {
        text.push_str(".0");
    }
    text
}

/// C's `%g`.
pub fn general_text(number: f64) -> NumberText {
    not_finite(number).unwrap_or_else(|| Decimal::of(&rounded(number, LEAST_PRECISION)).general(LEAST_PRECISION))
}

fn not_finite(number: f64) -> Option<NumberText> {
    (!number.is_finite())
        .then(|| if number.is_nan() { written(format_args!("nan")) } else { written(format_args!("{number}")) })
}

fn written(what: std::fmt::Arguments) -> NumberText {
    NumberText::try_from(what).expect(FITS)
}

fn rounded(number: impl LowerExp, precision: usize) -> NumberText {
    written(format_args!("{number:.*e}", precision - 1))
}

/// # Safety
/// `to` has room for `text`.
#[inline(always)]
unsafe fn put(to: *mut u8, text: &str) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe {
        to.copy_from_nonoverlapping(text.as_ptr(), text.len());
        to.add(text.len())
    }
}

/// # Safety
/// `to` has `NUMBER_TEXT_BYTES` of room.
#[inline(always)]
unsafe fn put_float(to: *mut u8, number: impl Float) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe {
        match plain_text(number, &mut zmij::Buffer::new()) {
            Some(text) => put(to, text),
            None => put(to, &any_text(number)),
        }
    }
}

/// The digits of a number below 10^8, one in each byte with the first lowest, by halving all the lanes at once.
#[inline(always)]
fn eight_digits(number: u32) -> u64 {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (twos - tens * 10) << 8
}

/// # Safety
/// `to` has `NUMBER_TEXT_BYTES` of room.
#[native]
pub unsafe fn fence_write_int(to: *mut u8, number: i32) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe { write_any_int(to, number) }
}

/// As compiled code does it.
///
/// # Safety
/// `to` has `NUMBER_TEXT_BYTES` of room.
#[inline(always)]
pub unsafe fn write_int(to: *mut u8, number: i32) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(&entry) = SMALL.get(number.wrapping_sub(LEAST_SMALL_NUMBER) as u32 as usize) else {
            return write_any_int(to, number);
        };
        to.cast::<[u8; 4]>().write(entry);
        to.add(entry[3].into())
    }
}

/// # Safety
/// `to` has `NUMBER_TEXT_BYTES` of room.
#[inline(always)]
unsafe fn write_any_int(to: *mut u8, number: i32) -> *mut u8 {
    // SAFETY: the caller's promise. The usual numbers are one store with no branch on their length.
    unsafe {
        if number.unsigned_abs() >= 100_000_000 {
            return fence_write_long(to, number.into());
        }
        to.write(b'-');
        let to = to.add(usize::from(number < 0));
        // The length does not wait for the digits, so neither does what is written next.
        let (digits, leading_zeros) = (eight_digits(number.unsigned_abs()), 7 - (number.unsigned_abs() | 1).ilog10());
        to.cast::<[u8; 8]>().write(((digits | 0x3030_3030_3030_3030) >> (leading_zeros * 8)).to_le_bytes());
        to.add(8 - leading_zeros as usize)
    }
}

/// # Safety
/// `to` has `NUMBER_TEXT_BYTES` of room.
#[native]
#[inline(never)]
pub unsafe fn fence_write_long(to: *mut u8, number: i64) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe { put(to, itoa::Buffer::new().format(number)) }
}

/// # Safety
/// `to` has `NUMBER_TEXT_BYTES` of room.
#[native]
pub unsafe fn fence_write_float(to: *mut u8, number: f32) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe { put_float(to, number) }
}

/// # Safety
/// `to` has `NUMBER_TEXT_BYTES` of room.
#[native]
pub unsafe fn fence_write_double(to: *mut u8, number: f64) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe { put_float(to, number) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn c_general(number: f64, precision: usize) -> String {
        let mut text = [0u8; 64];
        // SAFETY: the format takes an int and a double, and the buffer's size is given.
        let len = unsafe { libc::snprintf(text.as_mut_ptr().cast(), 64, c"%.*g".as_ptr(), precision as i32, number) };
        String::from_utf8_lossy(&text[..len as usize]).into_owned()
    }

    /// The rule as the language states it.
    fn by_the_book<F: Float>(number: F) -> String {
        let mut texts = (6..=17).map(|precision| c_general(number.into(), precision));
        let text = texts.find(|text| text.parse().is_ok_and(|read: F| read == number)).unwrap();
        if text.contains(['.', 'e', 'i']) { text } else { text + ".0" }
    }

    fn int_text(number: i32) -> String {
        let mut text = [0; NUMBER_TEXT_BYTES];
        // SAFETY: the buffer has the room.
        let len = unsafe { fence_write_int(text.as_mut_ptr(), number).offset_from_unsigned(text.as_ptr()) };
        String::from_utf8_lossy(&text[..len]).into_owned()
    }

    #[test]
    fn floats_show_as_the_language_says() {
        let shown = [4.0, 0.1, -0.0, 250000.0, 2e6, 2000001.0, 1e-5, f32::NEG_INFINITY, -f32::NAN].map(float_text);
        assert_eq!(
            shown.each_ref().map(|text| text.as_str()).join(" "),
            "4.0 0.1 -0.0 250000.0 2e+06 2000001.0 1e-05 -inf nan"
        );
    }

    #[test]
    fn powers_of_two_and_ties_round_as_in_c() {
        for exponent in 0..2047 {
            let double = f64::from_bits(exponent << 52);
            assert_eq!(float_text(double).as_str(), by_the_book(double));
            assert_eq!(float_text(double as f32).as_str(), by_the_book(double as f32));
        }
        for number in (0..64)
            .flat_map(|step| [1048576.0 + step as f32 / 8.0, 524288.0 + step as f32 / 16.0, f32::from_bits(step)])
        {
            assert_eq!(float_text(number).as_str(), by_the_book(number));
        }
    }

    #[test]
    fn integers_of_every_length_are_decimal() {
        let near_powers = (0..10).flat_map(|power| (-2..3).map(move |near| 10i32.pow(power) + near));
        for number in near_powers.chain(0..20_000).flat_map(|number| [number, -number]).chain([i32::MIN, i32::MAX]) {
            assert_eq!(int_text(number), number.to_string());
        }
    }

    proptest! {
        #![proptest_config(Config { cases: 4096, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn numbers_of_everyday_size_show_as_in_c(power in -4.0..7.0, cut in 0..52) {
            let double = f64::from_bits(10f64.powf(power).to_bits() >> cut << cut);
            prop_assert_eq!(float_text(double).to_string(), by_the_book(double));
            prop_assert_eq!(float_text(double as f32).to_string(), by_the_book(double as f32));
        }

        #[test]
        fn any_number_shows_as_in_c(float: f32, double: f64, short in -999_999..999_999, int in -200_000_000..200_000_000) {
            let short = f64::from(short) / 1000.0;
            prop_assert_eq!(float_text(float).to_string(), by_the_book(float));
            prop_assert_eq!(float_text(short as f32).to_string(), by_the_book(short as f32));
            prop_assert_eq!(float_text(double).to_string(), by_the_book(double));
            prop_assert_eq!(float_text(short).to_string(), by_the_book(short));
            prop_assert_eq!(general_text(double).to_string(), c_general(double, 6));
            prop_assert_eq!(int_text(int), int.to_string());
        }
    }
}
