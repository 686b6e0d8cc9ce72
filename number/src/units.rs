//! Scales and compares numbers as they were written, with no rounding and no allocation.

use std::cmp::Ordering;

use crate::{Digits, I64_DIGITS};

/// A number as a count of some unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Units {
    /// The count, rounded down. It stops at the ends of its type.
    pub floor: i128,
    /// Whether that is the number itself.
    pub is_exact: bool,
}

impl Digits<'_> {
    /// The number times ten to the power of `scale`.
    #[inline]
    pub fn units(&self, scale: i64) -> Units {
        let shift = i64::from(self.exponent) + scale - self.fraction.len() as i64;
        let length = (self.whole.len() + self.fraction.len()) as i64;
        if shift < 0 || length + shift > I64_DIGITS as i64 {
            return self.long_units(shift, length);
        }
        let append = |sum: i64, digit: u8| sum * 10 + i64::from(digit - b'0');
        let size = self.all().fold(0, append) * 10_i64.pow(shift as u32);
        let floor = if self.negative { -size } else { size };
        Units {
            floor: floor.into(),
            is_exact: true,
        }
    }

    fn long_units(&self, shift: i64, length: i64) -> Units {
        let kept = (length + shift).clamp(0, length) as usize;
        let is_exact = self.all().skip(kept).all(|digit| digit == b'0');
        let append = |sum: i128, digit: u8| sum.checked_mul(10)?.checked_add((digit - b'0').into());
        let size = match self.all().take(kept).try_fold(0, append) {
            Some(size) if size != 0 && shift > 0 => {
                let power = u32::try_from(shift)
                    .ok()
                    .and_then(|shift| 10_i128.checked_pow(shift));
                power.and_then(|power| size.checked_mul(power))
            }
            size => size,
        };
        match (size, self.negative) {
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
    pub fn compare(&self, other: &Digits) -> Ordering {
        match (self.magnitude(), other.magnitude()) {
            (None, None) => Ordering::Equal,
            (Some(_), None) => self.signed(Ordering::Greater),
            (None, Some(_)) => other.signed(Ordering::Less),
            _ if self.negative != other.negative => self.signed(Ordering::Greater),
            (Some(ours), Some(theirs)) => {
                self.signed(ours.cmp(&theirs).then_with(|| self.compare_digits(other)))
            }
        }
    }

    /// The place of the first digit that is not 0.
    fn magnitude(&self) -> Option<i64> {
        let zeros = self.all().position(|digit| digit != b'0')?;
        Some(self.whole.len() as i64 - zeros as i64 + i64::from(self.exponent))
    }

    fn compare_digits(&self, other: &Digits) -> Ordering {
        let mut ours = self.all().skip_while(|digit| *digit == b'0');
        let mut theirs = other.all().skip_while(|digit| *digit == b'0');
        loop {
            let ordering = match (ours.next(), theirs.next()) {
                (None, None) => return Ordering::Equal,
                (our, their) => our.unwrap_or(b'0').cmp(&their.unwrap_or(b'0')),
            };
            if ordering.is_ne() {
                return ordering;
            }
        }
    }

    fn signed(&self, ordering: Ordering) -> Ordering {
        if self.negative {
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
