//! Numbers in text, read without rounding.

use std::cmp::Ordering;

/// Larger exponents are cut to this, which no column can hold either.
const MAX_EXPONENT: i64 = 1 << 40;
/// Any number of this many digits fits 64 bits.
const SHORT_DIGITS: usize = 18;

/// A number such as `-12.50` or `1e-3`, of any length.
#[derive(Clone, Copy, Debug)]
pub struct Number<'a> {
    is_negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
}

/// A number as a count of some unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Units {
    /// The count, rounded down. It stops at the ends of its type.
    pub floor: i128,
    /// Whether that is the number itself.
    pub is_exact: bool,
}

impl<'a> Number<'a> {
    /// None if the text is no finite number. Spaces around it do not matter.
    #[inline]
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let (is_negative, rest) = split_sign(text.trim_ascii());
        let (whole, rest) = split_digits(rest);
        let (fraction, rest) = split_digits(rest.strip_prefix(b".").unwrap_or(rest));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => parse_exponent(exponent)?,
            _ => return None,
        };
        Some(Self {
            is_negative,
            whole,
            fraction,
            exponent,
        })
    }

    /// The number times ten to the power of `scale`.
    #[inline]
    pub fn units(&self, scale: i64) -> Units {
        let shift = self.exponent + scale - self.fraction.len() as i64;
        let length = (self.whole.len() + self.fraction.len()) as i64;
        if shift < 0 || length + shift > SHORT_DIGITS as i64 {
            return self.long_units(shift, length);
        }
        let append = |sum: i64, digit: &u8| sum * 10 + i64::from(digit - b'0');
        let size = self.digits().fold(0, append) * 10_i64.pow(shift as u32);
        let floor = if self.is_negative { -size } else { size };
        Units {
            floor: floor.into(),
            is_exact: true,
        }
    }

    fn long_units(&self, shift: i64, length: i64) -> Units {
        let kept = (length + shift).clamp(0, length) as usize;
        let is_exact = self.digits().skip(kept).all(|digit| *digit == b'0');
        let append =
            |sum: i128, digit: &u8| sum.checked_mul(10)?.checked_add((digit - b'0').into());
        let size = match self.digits().take(kept).try_fold(0, append) {
            Some(size) if size != 0 && shift > 0 => {
                let power = u32::try_from(shift)
                    .ok()
                    .and_then(|shift| 10_i128.checked_pow(shift));
                power.and_then(|power| size.checked_mul(power))
            }
            size => size,
        };
        match (size, self.is_negative) {
            (Some(size), false) => Units {
                floor: size,
                is_exact,
            },
            (Some(size), true) => Units {
                floor: -size - i128::from(!is_exact),
                is_exact,
            },
            (None, false) => Units {
                floor: i128::MAX,
                is_exact: false,
            },
            (None, true) => Units {
                floor: i128::MIN,
                is_exact: false,
            },
        }
    }

    /// Orders two numbers by their values.
    pub fn compare(&self, other: &Number) -> Ordering {
        match (self.magnitude(), other.magnitude()) {
            (None, None) => Ordering::Equal,
            (Some(_), None) => self.signed(Ordering::Greater),
            (None, Some(_)) => other.signed(Ordering::Less),
            _ if self.is_negative != other.is_negative => self.signed(Ordering::Greater),
            (Some(ours), Some(theirs)) => {
                self.signed(ours.cmp(&theirs).then_with(|| self.compare_digits(other)))
            }
        }
    }

    #[inline]
    fn digits(&self) -> impl Iterator<Item = &u8> {
        self.whole.iter().chain(self.fraction)
    }

    /// The place of the first digit that is not 0.
    fn magnitude(&self) -> Option<i64> {
        let zeros = self.digits().position(|digit| *digit != b'0')?;
        Some(self.whole.len() as i64 - zeros as i64 + self.exponent)
    }

    fn compare_digits(&self, other: &Number) -> Ordering {
        let mut ours = self.digits().skip_while(|digit| **digit == b'0');
        let mut theirs = other.digits().skip_while(|digit| **digit == b'0');
        loop {
            let ordering = match (ours.next(), theirs.next()) {
                (None, None) => return Ordering::Equal,
                (our, their) => our.unwrap_or(&b'0').cmp(their.unwrap_or(&b'0')),
            };
            if ordering.is_ne() {
                return ordering;
            }
        }
    }

    fn signed(&self, ordering: Ordering) -> Ordering {
        if self.is_negative {
            ordering.reverse()
        } else {
            ordering
        }
    }
}

impl Units {
    /// The count, if nothing was rounded.
    #[inline]
    pub fn exact(self) -> Option<i128> {
        if self.is_exact {
            Some(self.floor)
        } else {
            None
        }
    }
}

/// Reads the most common kind of number, a few digits with any sign, in one pass.
#[inline]
pub fn parse_short_integer(text: &[u8]) -> Option<i64> {
    let (is_negative, digits) = split_sign(text);
    if digits.is_empty() || digits.len() > SHORT_DIGITS {
        return None;
    }
    let mut size = 0;
    for digit in digits {
        if !digit.is_ascii_digit() {
            return None;
        }
        size = size * 10 + i64::from(digit - b'0');
    }
    Some(if is_negative { -size } else { size })
}

#[inline]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

#[inline]
fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn parse_exponent(text: &[u8]) -> Option<i64> {
    let (is_negative, digits) = split_sign(text);
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let append = |sum: i64, digit: &u8| (sum * 10 + i64::from(digit - b'0')).min(MAX_EXPONENT);
    let size = digits.iter().fold(0, append);
    Some(if is_negative { -size } else { size })
}
