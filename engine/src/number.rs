//! Exact decimal numbers. Small ones need no allocation.

use bigdecimal::{BigDecimal, num_bigint::BigInt};
use std::cmp::Ordering;

use crate::{Result, anyhow, error::quote};

/// Bounds the digits that one number can ask for.
const MOST_DIGITS: usize = 2000;

/// A decimal as it was written: `whole.fraction`, times ten to the `exponent`.
pub(crate) struct Digits<'a> {
    pub negative: bool,
    pub whole: &'a [u8],
    pub fraction: &'a [u8],
    pub exponent: i32,
}

impl<'a> Digits<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self> {
        Self::split(text.trim_ascii()).ok_or_else(|| anyhow!("{} is not a number", quote(text)))
    }

    fn split(text: &'a [u8]) -> Option<Self> {
        let digits = |text: &'a [u8]| {
            text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
        };
        let (whole, rest) = digits(
            text.strip_prefix(b"-")
                .or(text.strip_prefix(b"+"))
                .unwrap_or(text),
        );
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), digits);
        let exponent: i32 = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => str::from_utf8(exponent).ok()?.parse().ok()?,
            _ => return None,
        };
        let count = whole.len() + fraction.len();
        let bounded = count > 0 && count + exponent.unsigned_abs() as usize <= MOST_DIGITS;
        bounded.then_some(Self {
            negative: text[0..1.min(text.len())] == *b"-",
            whole,
            fraction,
            exponent,
        })
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = u8> + Clone + use<'a> {
        self.whole.iter().chain(self.fraction).copied()
    }
}

/// Sixteen bytes, so that a hash table's slot fills half a cache line.
#[derive(Clone, Debug)]
pub(crate) enum Number {
    Int(i64),
    /// A 96-bit integer, divided by ten to the `scale`.
    Fixed {
        low: u64,
        high: i32,
        scale: u16,
    },
    Big(Box<BigDecimal>),
}

impl Default for Number {
    #[inline]
    fn default() -> Self {
        Self::Int(0)
    }
}

impl Number {
    #[inline]
    pub fn parse(text: &[u8]) -> Result<Self> {
        if (1..=18).contains(&text.len()) && text.iter().all(u8::is_ascii_digit) {
            return Ok(Self::Int(
                text.iter()
                    .fold(0, |number, digit| number * 10 + i64::from(digit - b'0')),
            ));
        }
        Self::parse_decimal(text)
    }

    fn parse_decimal(text: &[u8]) -> Result<Self> {
        let digits = Digits::parse(text)?;
        let scale = digits.fraction.len() as i64 - i64::from(digits.exponent);
        let sign = if digits.negative { -1 } else { 1 };
        if digits.whole.len() + digits.fraction.len() <= 36 && scale >= 0 {
            return Ok(Self::from_fixed(
                sign * digits
                    .all()
                    .fold(0, |number, digit| number * 10 + i128::from(digit - b'0')),
                scale as u16,
            ));
        }
        let integer =
            BigInt::parse_bytes(&digits.all().collect::<Vec<_>>(), 10).expect("these are digits");
        Ok(Self::Big(Box::new(BigDecimal::new(integer * sign, scale))))
    }

    fn from_fixed(integer: i128, scale: u16) -> Self {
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

    fn fixed(&self) -> Option<(i128, u16)> {
        match *self {
            Self::Int(integer) => Some((integer.into(), 0)),
            Self::Fixed { low, high, scale } => {
                Some((i128::from(high) << 64 | i128::from(low), scale))
            }
            Self::Big(_) => None,
        }
    }

    fn big(&self) -> BigDecimal {
        match self {
            Self::Big(big) => (**big).clone(),
            small => small
                .fixed()
                .map(|(integer, scale)| BigDecimal::new(integer.into(), scale.into()))
                .unwrap_or_default(),
        }
    }

    /// Both as integers of one scale.
    fn aligned(&self, other: &Self) -> Option<(i128, i128, u16)> {
        let ((a, a_scale), (b, b_scale)) = (self.fixed()?, other.fixed()?);
        let scale = a_scale.max(b_scale);
        let widen = |integer: i128, by: u16| {
            if by == 0 {
                Some(integer)
            } else {
                integer.checked_mul(10i128.checked_pow(by.into())?)
            }
        };
        Some((
            widen(a, scale - a_scale)?,
            widen(b, scale - b_scale)?,
            scale,
        ))
    }

    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        if let Self::Int(other) = other {
            self.add_int(other)
        } else {
            self.add_decimal(other)
        }
    }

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
        let small = self
            .aligned(&other)
            .and_then(|(a, b, scale)| Some(Self::from_fixed(a.checked_add(b)?, scale)));
        *self = small.unwrap_or_else(|| Self::Big(Box::new(self.big() + other.big())));
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        self.aligned(other)
            .map_or_else(|| self.big().cmp(&other.big()), |(a, b, _)| a.cmp(&b))
    }

    pub fn divided(&self, count: u64) -> Self {
        // A hundred digits, far more than the one rounding that follows can see.
        Self::Big(Box::new(self.big() / BigDecimal::from(count)))
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        if matches!(self, Self::Big(_)) { 256 } else { 0 }
    }

    /// Appends every digit.
    #[inline]
    pub fn write_exact(&self, out: &mut Vec<u8>) {
        match self {
            Self::Int(integer) => {
                out.extend_from_slice(itoa::Buffer::new().format(*integer).as_bytes())
            }
            other => out.extend_from_slice(other.big().normalized().to_plain_string().as_bytes()),
        }
    }

    /// A whole number with every digit; any other as the shortest text of the nearest 64-bit float.
    pub fn rounded(&self) -> String {
        let exact = self.big().normalized().to_plain_string();
        let nearest = exact
            .parse::<f64>()
            .ok()
            .filter(|float| exact.contains('.') && float.is_normal());
        nearest.map_or(exact, |float| float.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(values: &str) -> String {
        let mut total = Number::default();
        values
            .split(' ')
            .for_each(|value| total.add(Number::parse(value.as_bytes()).unwrap()));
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
