//! Arithmetic on floats and decimals that loses nothing until one last rounding.

use anyhow::ensure;
use arrow_array::{ArrayRef, StringArray, cast::AsArray};
use arrow_schema::DataType;
use bigdecimal::num_bigint::{BigInt, Sign};
use bigdecimal::{ToPrimitive, Zero};
use mapreduce_number::Number;

use crate::error::Result;
use crate::packed::{read_integer, read_string, write_integer, write_string};

/// The bits of a float's mantissa that are stored.
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// The least positive float is two to this power.
const LEAST_TWOS: i32 = f64::MIN_EXP - f64::MANTISSA_DIGITS as i32;
/// The exponent's bits of infinity.
const INFINITE_EXPONENT: u64 = 0x7ff;
/// A quotient of big integers is computed to about this many bits, well past a float's.
const QUOTIENT_BITS: i64 = 100;

/// How a column holds numbers.
#[derive(Clone, Copy)]
pub(super) enum Numeric {
    /// As integers, divided by ten to this power.
    Scaled(i8),
    Float,
    /// As text.
    Text,
}

/// The cells of a [`Numeric::Text`] column. An empty one is null.
pub(super) fn number_texts(array: &ArrayRef) -> Result<StringArray> {
    let array = arrow_cast::cast(array, &DataType::Utf8)?;
    let texts = array.as_string::<i32>();
    let is_number = |text: Option<&str>| text.is_some_and(|text| !text.is_empty());
    let nulls = texts.iter().map(is_number).collect();
    let (offsets, data, _) = texts.clone().into_parts();
    Ok(StringArray::try_new(offsets, data, Some(nulls))?)
}

/// An integer of any size. Small ones need no allocation.
#[derive(Clone)]
enum Integer {
    Small(i128),
    Big(BigInt),
}

impl Integer {
    fn big(self) -> BigInt {
        match self {
            Self::Small(small) => small.into(),
            Self::Big(big) => big,
        }
    }

    fn plus(self, other: Self) -> Self {
        if let (Self::Small(a), Self::Small(b)) = (&self, &other)
            && let Some(sum) = a.checked_add(*b)
        {
            return Self::Small(sum);
        }
        Self::Big(self.big() + other.big())
    }

    fn times(self, factor: i128) -> Self {
        if let Self::Small(small) = self
            && let Some(product) = small.checked_mul(factor)
        {
            return Self::Small(product);
        }
        Self::Big(self.big() * factor)
    }

    fn times_two_to(self, power: u32) -> Self {
        if let Self::Small(small) = self
            && let Some(product) = shifted(small, power)
        {
            return Self::Small(product);
        }
        Self::Big(self.big() << power)
    }

    fn times_ten_to(self, power: u32) -> Self {
        match 10i128.checked_pow(power) {
            Some(1) => self,
            Some(factor) => self.times(factor),
            None => Self::Big(self.big() * BigInt::from(10).pow(power)),
        }
    }
}

/// None if bits would be lost.
#[inline(always)]
pub(super) fn shifted(value: i128, bits: u32) -> Option<i128> {
    let result = value.unbounded_shl(bits);
    (result.unbounded_shr(bits) == value).then_some(result)
}

/// A finite float as an integer, and the power of two to multiply it by.
#[inline(always)]
pub(super) fn float_parts(float: f64) -> (i64, i32) {
    let bits = float.to_bits();
    let exponent = (bits >> FRACTION_BITS & INFINITE_EXPONENT) as i32;
    let fraction = bits & ((1 << FRACTION_BITS) - 1);
    let mantissa = (fraction | u64::from(exponent != 0) << FRACTION_BITS) as i64;
    let signed = if float < 0.0 { -mantissa } else { mantissa };
    (signed, exponent.max(1) - 1 + LEAST_TWOS)
}

/// An integer, times two to the `twos`, times ten to the `tens`.
#[derive(Clone)]
pub struct Exact {
    integer: Integer,
    twos: i32,
    tens: i32,
}

impl Exact {
    /// The number with these three parts.
    pub fn new(integer: i128, twos: i32, tens: i32) -> Self {
        Self {
            integer: Integer::Small(integer),
            twos,
            tens,
        }
    }

    /// The float must be finite.
    pub fn of_float(float: f64) -> Self {
        let (mantissa, twos) = float_parts(float);
        Self::new(mantissa.into(), twos, 0)
    }

    /// The same number.
    pub fn of_number(number: &Number) -> Self {
        if let Some((integer, scale)) = number.fixed() {
            return Self::new(integer, 0, -i32::from(scale));
        }
        let (integer, scale) = number.big().into_bigint_and_exponent();
        Self {
            integer: Integer::Big(integer),
            twos: 0,
            tens: -scale as i32,
        }
    }

    /// The sum.
    pub fn plus(self, other: Self) -> Self {
        match (&self.integer, &other.integer) {
            (Integer::Small(0), _) => return other,
            (_, Integer::Small(0)) => return self,
            _ => {}
        }
        let twos = self.twos.min(other.twos);
        let tens = self.tens.min(other.tens);
        let aligned = |term: Self| {
            let integer = term.integer.times_two_to(term.twos.abs_diff(twos));
            integer.times_ten_to(term.tens.abs_diff(tens))
        };
        let integer = aligned(self).plus(aligned(other));
        Self {
            integer,
            twos,
            tens,
        }
    }

    /// Times `factor`, times ten to the `tens`.
    fn times(self, factor: i128, tens: i32) -> Self {
        Self {
            integer: self.integer.times(factor),
            twos: self.twos,
            tens: self.tens + tens,
        }
    }

    /// The float that is nearest to this number divided by `divisor`. It may be infinite.
    pub fn divided(self, divisor: u64) -> f64 {
        let numerator = self.integer.times_ten_to(self.tens.max(0).unsigned_abs());
        let denominator =
            Integer::Small(divisor.into()).times_ten_to(self.tens.min(0).unsigned_abs());
        match (numerator, denominator) {
            (Integer::Small(numerator), Integer::Small(denominator))
                if denominator <= u64::MAX.into() =>
            {
                small_quotient(numerator, denominator as u128, self.twos)
            }
            (numerator, denominator) => big_quotient(numerator.big(), denominator.big(), self.twos),
        }
    }

    /// Appends it to a saved state.
    pub fn save(&self, out: &mut Vec<u8>) {
        write_integer(self.twos.into(), out);
        write_integer(self.tens.into(), out);
        write_string(&self.integer.clone().big().to_signed_bytes_le(), out);
    }

    /// Takes what [`Self::save`] wrote off the front.
    pub fn read(saved: &mut &[u8]) -> Self {
        Self {
            twos: read_integer(saved) as i32,
            tens: read_integer(saved) as i32,
            integer: Integer::Big(BigInt::from_signed_bytes_le(read_string(saved))),
        }
    }
}

fn small_quotient(numerator: i128, denominator: u128, twos: i32) -> f64 {
    if numerator == 0 {
        return 0.0;
    }
    let shift = numerator.unsigned_abs().leading_zeros();
    let scaled = numerator.unsigned_abs() << shift;
    let quotient = scaled / denominator;
    let is_inexact = quotient * denominator != scaled;
    let magnitude = nearest(quotient | u128::from(is_inexact), twos - shift as i32);
    if numerator < 0 { -magnitude } else { magnitude }
}

fn big_quotient(numerator: BigInt, denominator: BigInt, twos: i32) -> f64 {
    if numerator.is_zero() {
        return 0.0;
    }
    let shift = QUOTIENT_BITS + denominator.bits() as i64 - numerator.bits() as i64;
    let scaled = numerator.magnitude() << shift.max(0);
    let divisor = denominator.magnitude() << (-shift).max(0);
    let quotient = &scaled / &divisor;
    let is_inexact = &quotient * divisor != scaled;
    let quotient = quotient.to_u128().expect("it was scaled to fit");
    let magnitude = nearest(quotient | u128::from(is_inexact), twos - shift as i32);
    if numerator.sign() == Sign::Minus {
        -magnitude
    } else {
        magnitude
    }
}

/// Rounds `integer` times two to the `twos`, with ties to even. The integer must have at least two
/// bits more than a float, the lowest of which is set if any bits below it were.
fn nearest(integer: u128, twos: i32) -> f64 {
    let surplus = integer.ilog2() - FRACTION_BITS;
    let dropped = (surplus as i32).max(LEAST_TWOS - twos) as u32;
    let mut mantissa = integer.unbounded_shr(dropped) as u64;
    let has_half = integer.unbounded_shr(dropped - 1) & 1 == 1;
    let has_more = integer.trailing_zeros() < dropped - 1;
    if has_half && (has_more || mantissa % 2 == 1) {
        mantissa += 1;
    }
    // A normal mantissa's leading bit adds the one that this exponent lacks.
    let exponent = (twos + dropped as i32 - LEAST_TWOS) as u64;
    let bits = (exponent.min(INFINITE_EXPONENT) << FRACTION_BITS) + mantissa;
    f64::from_bits(bits.min(f64::INFINITY.to_bits()))
}

/// A number from 0 to 1: an integer, divided by ten to the `scale`.
#[derive(Clone, Copy)]
pub(super) struct Fraction {
    integer: i128,
    scale: u16,
}

impl Fraction {
    /// Takes the float as the decimal that the user wrote: 0.95 is exactly 95 hundredths.
    pub fn new(float: f64) -> Result<Self> {
        ensure!(
            (0.0..=1.0).contains(&float),
            "a quantile's fraction must be from 0 to 1, not {float}"
        );
        let number = Number::parse(format!("{float:e}").as_bytes())?;
        let (integer, scale) = number.fixed().expect("a float has at most 17 digits");
        Ok(Self { integer, scale })
    }

    /// This fraction of `count`, as a whole number and a rest.
    pub fn of(self, count: u64) -> (u64, Self) {
        let product = self.integer * i128::from(count);
        let one = 10i128.saturating_pow(self.scale.into());
        let rest = Self {
            integer: product % one,
            scale: self.scale,
        };
        ((product / one) as u64, rest)
    }

    pub fn is_zero(self) -> bool {
        self.integer == 0
    }

    /// The number that lies this far along the way from `low` to `high`.
    pub fn between(self, low: Exact, high: Exact) -> f64 {
        let distance = high.plus(low.clone().times(-1, 0));
        let step = distance.times(self.integer, -i32::from(self.scale));
        low.plus(step).divided(1)
    }
}
