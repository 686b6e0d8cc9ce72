//! Bytes that sort as numbers do. No number's bytes are the start of another's.

use crate::Digits;

/// The number 0. Positive numbers sort above it, and their inverses below.
const ZERO: [u8; 2] = [0x80, 0];
/// Added to a positive number's power of ten.
const EXPONENT_BIAS: i32 = 0xc000;

/// Reverses the order of bytes of which none are the start of others.
#[inline]
pub fn invert(bytes: &mut [u8]) {
    for byte in bytes {
        *byte = !*byte;
    }
}

impl Digits<'_> {
    /// Appends the power of ten in two bytes, the significant digits in pairs, and a zero to end
    /// them. A negative number is the inverse of its magnitude.
    #[inline]
    pub fn write_sortable(&self, out: &mut Vec<u8>) {
        let is_zero = |digit: &u8| *digit == b'0';
        let length = self.whole.len() + self.fraction.len();
        let leading_zeros = self.all().take_while(is_zero).count();
        if leading_zeros == length {
            out.extend(ZERO);
            return;
        }
        let start = out.len();
        let power = self.whole.len() as i32 - leading_zeros as i32 + self.exponent;
        out.extend(((EXPONENT_BIAS + power) as u16).to_be_bytes());

        let trailing_zeros = self.all().rev().take_while(is_zero).count();
        let significant = self
            .all()
            .skip(leading_zeros)
            .take(length - leading_zeros - trailing_zeros);
        let mut rest = significant.map(|digit| digit - b'0');
        while let Some(tens) = rest.next() {
            let ones = rest.next().unwrap_or(0);
            // One more than the pair's value, since 0 is the end.
            out.push(1 + tens * 10 + ones);
        }
        out.push(0);
        if self.negative {
            invert(&mut out[start..]);
        }
    }
}
