//! Exact decimal numbers. Small ones need no allocation.

mod sortable;
mod units;

use bigdecimal::{BigDecimal, num_bigint::BigInt};
use std::cmp::Ordering;

pub use sortable::{invert, read_sortable};
pub use units::Units;

/// Some text that is no number.
#[derive(Debug, thiserror::Error)]
#[error("{0} is not a number")]
pub struct NotANumber(String);

type Result<T> = std::result::Result<T, NotANumber>;

/// The start of a user's bytes, fit for a message.
pub fn quote(bytes: &[u8]) -> String {
    const SHOWN: usize = 120;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]);
    let ellipsis = if bytes.len() > SHOWN { "..." } else { "" };
    format!("{start:?}{ellipsis}")
}

/// Bounds the digits that one number can ask for.
const MAX_DIGITS: usize = 2000;
/// Any number of this many digits fits in an `i64`, or in an `i128`.
const I64_DIGITS: usize = 18;
const I128_DIGITS: usize = 36;
/// An estimate of what a big number holds on the heap.
const BIG_HEAP_BYTES: usize = 256;

/// A decimal as it was written: `whole.fraction`, times ten to the `exponent`.
pub struct Digits<'a> {
    negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i32,
}

impl<'a> Digits<'a> {
    /// Takes a sign, a point, an exponent and spaces around it.
    #[inline]
    pub fn parse(text: &'a [u8]) -> Result<Self> {
        Self::split(text.trim_ascii()).ok_or_else(|| NotANumber(quote(text)))
    }

    #[inline]
    fn split(text: &'a [u8]) -> Option<Self> {
        let (negative, unsigned) = match text {
            [b'-', rest @ ..] => (true, rest),
            [b'+', rest @ ..] => (false, rest),
            _ => (false, text),
        };
        let (whole, rest) = leading_digits(unsigned);
        let (fraction, rest) = match rest {
            [b'.', rest @ ..] => leading_digits(rest),
            _ => (&[][..], rest),
        };
        let exponent: i32 = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => str::from_utf8(exponent).ok()?.parse().ok()?,
            _ => return None,
        };
        let count = whole.len() + fraction.len();
        if count == 0 || count + exponent.unsigned_abs() as usize > MAX_DIGITS {
            return None;
        }
        Some(Self {
            negative,
            whole,
            fraction,
            exponent,
        })
    }

    /// The digits on both sides of the point, as ASCII.
    #[inline]
    fn all(&self) -> impl DoubleEndedIterator<Item = u8> + Clone + use<'a> {
        self.whole.iter().chain(self.fraction).copied()
    }
}

/// The digits at the front of `text`, and the rest.
#[inline]
fn leading_digits(text: &[u8]) -> (&[u8], &[u8]) {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    text.split_at(count)
}

/// An exact number. It takes 16 bytes, so that with its key it fills half a cache line.
#[derive(Clone, Debug)]
pub enum Number {
    /// A whole number of 64 bits.
    Int(i64),
    /// A 96-bit integer, divided by ten to the `scale`.
    #[expect(missing_docs, reason = "the two halves and the scale")]
    Fixed { low: u64, high: i32, scale: u16 },
    /// Any other number.
    Big(Box<BigDecimal>),
}

impl Default for Number {
    #[inline]
    fn default() -> Self {
        Self::Int(0)
    }
}

impl Number {
    /// Reads what [`Digits::parse`] does.
    #[inline]
    pub fn parse(text: &[u8]) -> Result<Self> {
        if (1..=I64_DIGITS).contains(&text.len()) && text.iter().all(u8::is_ascii_digit) {
            let push_digit = |number, digit: &u8| number * 10 + i64::from(digit - b'0');
            return Ok(Self::Int(text.iter().fold(0, push_digit)));
        }
        Self::parse_decimal(text)
    }

    fn parse_decimal(text: &[u8]) -> Result<Self> {
        let digits = Digits::parse(text)?;
        let scale = digits.fraction.len() as i64 - i64::from(digits.exponent);
        let sign = if digits.negative { -1 } else { 1 };
        if digits.whole.len() + digits.fraction.len() <= I128_DIGITS && scale >= 0 {
            let push_digit = |number, digit: u8| number * 10 + i128::from(digit - b'0');
            let integer = digits.all().fold(0, push_digit);
            return Ok(Self::from_fixed(sign * integer, scale as u16));
        }
        let digits: Vec<_> = digits.all().collect();
        let integer = BigInt::parse_bytes(&digits, 10).expect("these are digits");
        Ok(Self::Big(Box::new(BigDecimal::new(integer * sign, scale))))
    }

    /// `integer` divided by ten to the `scale`, in the smallest form that holds it.
    pub fn from_fixed(integer: i128, scale: u16) -> Self {
        match (i64::try_from(integer), i32::try_from(integer >> 64)) {
            (Ok(integer), _) if scale == 0 => Self::Int(integer),
            (_, Ok(high)) => Self::Fixed {
                low: integer as u64,
                high,
                scale,
            },
            _ => Self::Big(Box::new(BigDecimal::new(integer.into(), scale.into()))),
        }
    }

    /// The integer and the scale, unless the number is big.
    #[inline]
    pub fn fixed(&self) -> Option<(i128, u16)> {
        match *self {
            Self::Int(integer) => Some((integer.into(), 0)),
            Self::Fixed { low, high, scale } => {
                Some((i128::from(high) << 64 | i128::from(low), scale))
            }
            Self::Big(_) => None,
        }
    }

    /// The same number, in the form that holds any.
    pub fn big(&self) -> BigDecimal {
        match self {
            Self::Big(big) => (**big).clone(),
            small => {
                let (integer, scale) = small.fixed().expect("the number is not big");
                BigDecimal::new(integer.into(), scale.into())
            }
        }
    }

    /// Both as integers of one scale, and that scale. It is `None` if either does not fit.
    fn aligned(&self, other: &Self) -> Option<(i128, i128, u16)> {
        let (a, a_scale) = self.fixed()?;
        let (b, b_scale) = other.fixed()?;
        let scale = a_scale.max(b_scale);
        let append_zeros = |integer: i128, zeros: u16| {
            if zeros == 0 {
                Some(integer)
            } else {
                integer.checked_mul(10i128.checked_pow(zeros.into())?)
            }
        };
        let a = append_zeros(a, scale - a_scale)?;
        let b = append_zeros(b, scale - b_scale)?;
        Some((a, b, scale))
    }

    /// Adds with nothing lost.
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        if let Self::Int(other) = other {
            self.add_int(other)
        } else {
            self.add_decimal(other)
        }
    }

    /// As [`Self::add`].
    #[inline(always)]
    pub fn add_int(&mut self, other: i64) {
        if let Self::Int(total) = self
            && let Some(sum) = total.checked_add(other)
        {
            *total = sum;
        } else {
            self.add_decimal(Self::Int(other));
        }
    }

    #[inline(never)]
    fn add_decimal(&mut self, other: Self) {
        if let Some((a, b, scale)) = self.aligned(&other)
            && let Some(sum) = a.checked_add(b)
        {
            *self = Self::from_fixed(sum, scale);
        } else {
            *self = Self::Big(Box::new(self.big() + other.big()));
        }
    }

    /// Compares by value.
    pub fn compare(&self, other: &Self) -> Ordering {
        match self.aligned(other) {
            Some((a, b, _)) => a.cmp(&b),
            None => self.big().cmp(&other.big()),
        }
    }

    /// The mean, if this is the sum of `count` numbers.
    pub fn divided(&self, count: u64) -> Self {
        // The quotient has a hundred digits, far more than `rounded` keeps.
        Self::Big(Box::new(self.big() / BigDecimal::from(count)))
    }

    /// About how much it holds on the heap.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::Big(_) => BIG_HEAP_BYTES,
            _ => 0,
        }
    }

    /// Appends every digit.
    #[inline]
    pub fn write_exact(&self, out: &mut Vec<u8>) {
        match self {
            Self::Int(integer) => {
                out.extend_from_slice(itoa::Buffer::new().format(*integer).as_bytes())
            }
            other => out.extend_from_slice(other.exact_text().as_bytes()),
        }
    }

    /// Every digit, with no exponent and no needless zeros.
    pub fn exact_text(&self) -> String {
        match self {
            Self::Int(integer) => integer.to_string(),
            other => other.big().normalized().to_plain_string(),
        }
    }

    /// A whole number keeps every digit. Any other becomes the shortest text of the nearest 64-bit
    /// float, unless it is too large or too small for one.
    pub fn rounded(&self) -> String {
        let exact = self.exact_text();
        match exact.parse::<f64>() {
            Ok(nearest) if exact.contains('.') && nearest.is_normal() => nearest.to_string(),
            _ => exact,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(values: &str) -> String {
        let mut total = Number::default();
        for value in values.split(' ') {
            total.add(Number::parse(value.as_bytes()).unwrap());
        }
        total.rounded()
    }

    #[test]
    fn sums_are_exact_and_rounded_once() {
        assert_eq!(size_of::<Option<Number>>(), 16);
        assert_eq!(sum("0.1 0.2"), "0.3");
        assert_eq!(sum("1e30 1 -1e30"), "1");
        assert_eq!(sum("9223372036854775807 1"), "9223372036854775808");
        assert_eq!(sum("1.50 +1.5 -.5 5."), "7.5");
        assert_eq!(sum("1e-40 1"), "1");
        assert_eq!(sum("-0.0"), "0");
        assert_eq!(Number::Int(1).divided(3).rounded(), "0.3333333333333333");
    }

    #[test]
    fn other_text_is_no_number() {
        for text in [
            "",
            "-",
            ".",
            "1,5",
            "1 000",
            "NaN",
            "inf",
            "0x10",
            "1e",
            "1e999999999",
            "1_0",
        ] {
            assert!(Number::parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
