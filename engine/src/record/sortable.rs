//! Typed keys whose bytes sort as the values do.

use anyhow::{Context, ensure};
use std::cmp::Reverse;

use crate::error::Result;
use crate::record::datum::Datum;

/// A tuple as a key that sorts by its fields' own order.
///
/// Its fields are printable and joined by tabs, so `key.groupFields` and commands work on it.
/// Wrap a number in [`Reverse`] to have the largest first.
///
/// ```
/// use mapreduce::Sortable;
///
/// let cold = Sortable(("Oslo".to_owned(), -12i64));
/// let warm = Sortable(("Oslo".to_owned(), 3i64));
/// assert!(cold.to_bytes() < warm.to_bytes());
/// assert_eq!(Sortable::<(String, i64)>::from_bytes(&cold.to_bytes()).unwrap(), cold);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sortable<T>(pub T);

/// A type that can be part of a [`Sortable`] key.
pub trait SortableField: Sized {
    /// Appends the value in bytes above CR.
    fn encode(&self, out: &mut Vec<u8>);
    /// Takes the value from the next fields.
    fn decode<'a>(fields: &mut impl Iterator<Item = &'a [u8]>) -> Result<Self>;
}

impl<T: SortableField> Sortable<T> {
    /// The key's bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(64);
        self.0.encode(&mut bytes);
        bytes
    }

    /// Reads a key back.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut fields = bytes.split(|byte| *byte == b'\t');
        let value = T::decode(&mut fields)?;
        ensure!(
            fields.next().is_none(),
            "the key has more fields than its type"
        );
        Ok(Self(value))
    }
}

impl<T: SortableField> Datum for Sortable<T> {
    fn with_bytes<R>(&self, then: impl FnOnce(Option<&[u8]>) -> R) -> R {
        then(Some(&self.to_bytes()))
    }

    fn is_tab_separated(&self) -> bool {
        true
    }
}

fn next_field<'a>(fields: &mut impl Iterator<Item = &'a [u8]>) -> Result<&'a [u8]> {
    fields
        .next()
        .context("the key has fewer fields than its type")
}

/// Appends 16 hexadecimal digits, which sort as the number does.
#[inline]
fn encode_hex(bits: u64, out: &mut Vec<u8>) {
    let digit = |position: u32| b"0123456789abcdef"[(bits >> (4 * position)) as usize & 0xf];
    out.extend((0..16).rev().map(digit));
}

fn decode_hex(field: &[u8]) -> Result<u64> {
    Ok(u64::from_str_radix(str::from_utf8(field)?, 16)?)
}

/// Each type comes with a function to a `u64` that has its order, and with the function back.
macro_rules! impl_for_numbers {
    ($($type:ty: $to_bits:expr, $from_bits:expr;)*) => {$(
        impl SortableField for $type {
            fn encode(&self, out: &mut Vec<u8>) {
                encode_hex($to_bits(*self), out);
            }

            fn decode<'a>(fields: &mut impl Iterator<Item = &'a [u8]>) -> Result<Self> {
                decode_hex(next_field(fields)?).map($from_bits)
            }
        }
    )*};
}

const SIGN: u64 = 1 << 63;

/// With the sign bit flipped, negative numbers come first.
fn int_to_bits(number: i64) -> u64 {
    number as u64 ^ SIGN
}

fn bits_to_int(bits: u64) -> i64 {
    (bits ^ SIGN) as i64
}

/// A float's bits rise with its magnitude, so those of a negative one are all flipped.
fn float_to_bits(number: f64) -> u64 {
    if number.is_sign_negative() {
        !number.to_bits()
    } else {
        number.to_bits() | SIGN
    }
}

fn bits_to_float(bits: u64) -> f64 {
    f64::from_bits(if bits & SIGN == 0 { !bits } else { bits ^ SIGN })
}

impl_for_numbers! {
    u64: u64::from, u64::from;
    i64: int_to_bits, bits_to_int;
    f64: float_to_bits, bits_to_float;
    Reverse<u64>: |Reverse(number): Self| !number, |bits| Reverse(!bits);
    Reverse<i64>: |Reverse(number)| !int_to_bits(number), |bits| Reverse(bits_to_int(!bits));
    Reverse<f64>: |Reverse(number)| !float_to_bits(number), |bits| Reverse(bits_to_float(!bits));
}

/// Stands before a byte that would otherwise be a tab or a line ending, or sort below them.
const ESCAPE: u8 = b'\r' + 1;
/// Added to an escaped byte, to make it printable.
const ESCAPE_OFFSET: u8 = b'0';

fn escape(bytes: &[u8], out: &mut Vec<u8>) {
    for &byte in bytes {
        if byte <= ESCAPE {
            out.extend([ESCAPE, byte + ESCAPE_OFFSET]);
        } else {
            out.push(byte);
        }
    }
}

impl SortableField for Vec<u8> {
    fn encode(&self, out: &mut Vec<u8>) {
        escape(self, out);
    }

    fn decode<'a>(fields: &mut impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let mut escaped = next_field(fields)?.iter().copied();
        let next_byte = || match escaped.next()? {
            ESCAPE => escaped.next()?.checked_sub(ESCAPE_OFFSET),
            byte => Some(byte),
        };
        Ok(std::iter::from_fn(next_byte).collect())
    }
}

impl SortableField for String {
    fn encode(&self, out: &mut Vec<u8>) {
        escape(self.as_bytes(), out);
    }

    fn decode<'a>(fields: &mut impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        Ok(Self::from_utf8(Vec::decode(fields)?)?)
    }
}

/// Each tuple is given by the type names and the indices of its fields after the first.
macro_rules! impl_for_tuples {
    ($(($($name:ident $index:tt),*))*) => {$(
        impl<A: SortableField, $($name: SortableField),*> SortableField for (A, $($name),*) {
            fn encode(&self, out: &mut Vec<u8>) {
                self.0.encode(out);
                $(
                    out.push(b'\t');
                    self.$index.encode(out);
                )*
            }

            fn decode<'a>(fields: &mut impl Iterator<Item = &'a [u8]>) -> Result<Self> {
                Ok((A::decode(fields)?, $($name::decode(fields)?),*))
            }
        }
    )*};
}
impl_for_tuples!((B 1) (B 1, C 2) (B 1, C 2, D 3));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_sort_as_values_do_and_read_back() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut key = || {
            let bytes: Vec<u8> = (0..rng.usize(..3))
                .map(|_| rng.choice([0, 9, 10, 14, 15, 255]).unwrap())
                .collect();
            let integer = rng.choice([i64::MIN, -1, 0, i64::MAX]).unwrap();
            (
                bytes,
                integer,
                Reverse(rng.i64(-2..2)),
                Reverse(rng.f64() * 4.0 - 2.0),
            )
        };
        for _ in 0..20_000 {
            let a = Sortable(key());
            let b = Sortable(key());
            assert_eq!(
                a.to_bytes().partial_cmp(&b.to_bytes()),
                a.0.partial_cmp(&b.0)
            );
            assert_eq!(Sortable::from_bytes(&a.to_bytes()).ok(), Some(a));
        }
    }
}
