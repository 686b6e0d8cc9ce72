//! Numbers as JSON writes them. Most numbers in other text are written so too.

/// A float holds every integer up to this one.
const EXACT_IN_FLOAT: u64 = 1 << f64::MANTISSA_DIGITS;
/// So many digits always fit in 64 bits.
const SHORT_DIGITS: usize = 19;
/// The most digits of a decimal.
pub const DECIMAL_DIGITS: u8 = 38;
const POWERS_OF_TEN: [f64; SHORT_DIGITS] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18,
];
/// How many digits are read at once.
const WORD: usize = size_of::<u64>();
const TENS: [u64; WORD + 1] = [
    1,
    10,
    100,
    1000,
    10_000,
    100_000,
    1_000_000,
    10_000_000,
    100_000_000,
];
/// These are no JSON, but Python and Spark write them.
const NOT_FINITE: [&[u8]; 3] = [b"NaN", b"Infinity", b"-Infinity"];

/// A number as it was written.
#[derive(Clone, Copy)]
pub struct Number<'a> {
    pub text: &'a [u8],
    /// Its digits without sign and point. None if they are too many, or if it has an exponent.
    digits: Option<u64>,
    /// How many of them follow the point.
    scale: usize,
    /// Whether it has neither a point nor an exponent.
    pub is_integer: bool,
}

impl<'a> Number<'a> {
    /// Reads the number that `rest` begins with.
    #[inline(always)]
    pub fn scan(rest: &'a [u8]) -> Option<Self> {
        let start = usize::from(rest.first() == Some(&b'-'));
        let mut digits = 0;
        let whole = add_digits(&rest[start..], &mut digits);
        if whole == 0 || (whole > 1 && rest[start] == b'0') {
            return None;
        }
        let mut end = start + whole;
        let mut scale = 0;
        if rest.get(end) == Some(&b'.') {
            scale = add_digits(&rest[end + 1..], &mut digits);
            if scale == 0 {
                return None;
            }
            end += 1 + scale;
        }
        let has_exponent = matches!(rest.get(end), Some(b'e' | b'E'));
        if has_exponent {
            end += exponent_length(&rest[end..])?;
        }
        let is_short = whole + scale <= SHORT_DIGITS && !has_exponent;
        Some(Self {
            text: &rest[..end],
            digits: if is_short { Some(digits) } else { None },
            scale,
            is_integer: scale == 0 && !has_exponent,
        })
    }

    /// Reads a number that is all of `text`.
    #[inline(always)]
    pub fn scan_whole(text: &'a [u8]) -> Option<Self> {
        Self::scan(text).filter(|number| number.text.len() == text.len())
    }

    /// Reads the NaN or the infinity that `rest` begins with.
    #[cold]
    pub fn scan_not_finite(rest: &[u8]) -> Option<Self> {
        let text = NOT_FINITE.into_iter().find(|word| rest.starts_with(word))?;
        Some(Self {
            text,
            digits: None,
            scale: 0,
            is_integer: false,
        })
    }

    /// None unless it is an integer of 64 bits.
    #[inline(always)]
    pub fn to_integer(self) -> Option<i64> {
        match self.digits {
            Some(digits) if self.is_integer && self.is_negative() => {
                0_i64.checked_sub_unsigned(digits)
            }
            Some(digits) if self.is_integer => digits.try_into().ok(),
            _ => None,
        }
    }

    /// None unless it is an integer that a decimal can hold.
    pub fn to_decimal(self) -> Option<i128> {
        let count = self.text.len() - usize::from(self.is_negative());
        if count > DECIMAL_DIGITS.into() {
            return None;
        }
        self.parse()
    }

    /// None for an integer so long that a float could lose some of its digits.
    #[inline(always)]
    pub fn to_float(self) -> Option<f64> {
        match self.digits {
            // Both operands are exact, so the quotient is rounded correctly.
            Some(digits) if digits <= EXACT_IN_FLOAT => {
                let size = digits as f64 / POWERS_OF_TEN[self.scale];
                Some(if self.is_negative() { -size } else { size })
            }
            _ if self.is_integer => None,
            _ => self.parse(),
        }
    }

    #[inline(always)]
    fn is_negative(&self) -> bool {
        self.text[0] == b'-'
    }

    fn parse<T: std::str::FromStr>(&self) -> Option<T> {
        str::from_utf8(self.text).ok()?.parse().ok()
    }
}

/// Appends the leading digits of `text` to `value`, and returns how many they are.
#[inline(always)]
fn add_digits(text: &[u8], value: &mut u64) -> usize {
    let mut count = 0;
    if let Some(word) = text.first_chunk() {
        let (digits, length) = leading_digits(*word);
        *value = value.wrapping_mul(TENS[length]).wrapping_add(digits);
        if length < WORD {
            return length;
        }
        count = length;
    }
    while let Some(digit @ b'0'..=b'9') = text.get(count) {
        *value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        count += 1;
    }
    count
}

/// The value and the count of the digits that a word begins with. Numbers differ in length, so a
/// loop over the digits would mispredict its end.
#[inline(always)]
fn leading_digits(word: [u8; WORD]) -> (u64, usize) {
    let each_byte = |byte: u8| u64::from_le_bytes([byte; WORD]);
    let values = u64::from_le_bytes(word) ^ each_byte(b'0');
    // A byte's top bit is set if its value is over 9. A carry harms only later bytes.
    let over_nine = (values.wrapping_add(each_byte(0x80 - 10)) | values) & each_byte(0x80);
    let length = (over_nine.trailing_zeros() / u8::BITS) as usize;
    let digits = values.unbounded_shl((WORD - length) as u32 * u8::BITS);
    // Neighbours are joined into numbers of two digits, then of four, and then of eight.
    let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    let eight = (fours * 10_000 + (fours >> 32)) & 0xffff_ffff;
    (eight, length)
}

/// `text` begins with the `e`.
fn exponent_length(text: &[u8]) -> Option<usize> {
    let start = 1 + usize::from(matches!(text.get(1), Some(b'+' | b'-')));
    match add_digits(&text[start..], &mut 0) {
        0 => None,
        count => Some(start + count),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_are_read_up_to_any_other_byte() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in 0..=18 {
            for end in (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit()) {
                let digits: String = (0..length).map(|_| rng.digit(10)).collect();
                let mut text = [digits.as_bytes(), &[end]].concat();
                text.extend((0..rng.usize(..10)).map(|_| rng.u8(..)));
                let mut value = 7;
                assert_eq!(super::add_digits(&text, &mut value), length);
                assert_eq!(value, format!("7{digits}").parse::<u64>().unwrap());
            }
        }
    }
}
