//! A number's significant digits, and how C's `%g` lays them out.

use super::number::NumberText;

pub struct Decimal {
    is_negative: bool,
    /// With no zero at either end, unless the number is 0.
    pub digits: NumberText,
    /// The power of ten of the first digit.
    exponent: i32,
}

impl Decimal {
    /// Reads any of `-1.250e3`, `1e+20` and `0.00125`.
    pub fn of(text: &str) -> Self {
        let split = |text, mark: u8| match str::bytes(text).rposition(|byte| byte == mark) {
            Some(at) => (&text[..at], &text[at + 1..]),
            None => (text, ""),
        };
        let (mantissa, exponent): (&str, &str) = split(text.trim_start_matches('-'), b'e');
        let ((whole, fraction), mut all) = (split(mantissa, b'.'), NumberText::new());
        all.push_str(whole);
        all.push_str(fraction);
        let (mut digits, is_digit) = (NumberText::new(), |byte| byte != b'0');
        let exponent = match all.bytes().position(is_digit).zip(all.bytes().rposition(is_digit)) {
            Some((first, last)) => {
                digits.push_str(&all[first..=last]);
                exponent.parse().unwrap_or(0) + whole.len() as i32 - 1 - first as i32
            }
            None => {
                digits.push('0');
                0
            }
        };
        Self { is_negative: text.starts_with('-'), digits, exponent }
    }

    pub fn general(&self, precision: usize) -> NumberText {
        let (mut text, exponent) = (NumberText::new(), self.exponent);
        let zeros = |text: &mut NumberText, count: usize| (0..count).for_each(|_| text.push('0'));
        if self.is_negative {
            text.push('-');
        }
        if (-4..0).contains(&exponent) {
            text.push_str("0.");
            zeros(&mut text, (-exponent - 1) as usize);
            text.push_str(&self.digits);
            return text;
        }
        let positional = (0..precision as i32).contains(&exponent);
        let whole_digits = if positional { exponent as usize + 1 } else { 1 };
        let (whole, fraction) = self.digits.split_at(whole_digits.min(self.digits.len()));
        text.push_str(whole);
        zeros(&mut text, whole_digits - whole.len());
        if !fraction.is_empty() {
            text.push('.');
            text.push_str(fraction);
        }
        if !positional {
            text.push_str(if exponent < 0 { "e-" } else { "e+" });
            zeros(&mut text, usize::from(exponent.abs() < 10));
            text.push_str(itoa::Buffer::new().format(exponent.unsigned_abs()));
        }
        text
    }
}
