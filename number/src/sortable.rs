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

/// Takes what [`Digits::write_sortable`] wrote off the front of `rest`, and appends that number
/// with no exponent and no needless zeros.
pub fn read_sortable(rest: &mut &[u8], out: &mut String) {
    if let Some(after) = rest.strip_prefix(&ZERO) {
        *rest = after;
        return out.push('0');
    }
    let is_negative = rest[0] < ZERO[0];
    if is_negative {
        out.push('-');
    }
    let mut next_byte = || {
        let byte = *rest.split_off_first().expect("the number is whole");
        if is_negative { !byte } else { byte }
    };
    let power = i32::from(u16::from_be_bytes([next_byte(), next_byte()])) - EXPONENT_BIAS;
    let start = out.len();
    // A number below one has a zero before its point.
    for _ in power..1 {
        out.push('0');
    }
    while let Some(pair) = next_byte().checked_sub(1) {
        out.push(char::from(b'0' + pair / 10));
        out.push(char::from(b'0' + pair % 10));
    }
    out.truncate(out.trim_end_matches('0').len());
    let point = start + power.max(1) as usize;
    if point < out.len() {
        return out.insert(point, '.');
    }
    while out.len() < point {
        out.push('0');
    }
}
