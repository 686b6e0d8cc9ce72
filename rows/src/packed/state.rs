//! The numbers and strings that an aggregate's saved state is made of.

use super::cell::{INTEGER_BYTES, put_integer, unzigzag};

/// Appends one integer to an aggregate's saved state.
#[inline]
pub(crate) fn write_integer(value: i128, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend([0; INTEGER_BYTES]);
    let length = put_integer(value, &mut out[start..]);
    out.truncate(start + length);
}

/// Takes what [`write_integer`] wrote off the front.
#[inline]
pub(crate) fn read_integer(saved: &mut &[u8]) -> i128 {
    let (cell, rest) = saved.split_at(saved[0].into());
    *saved = rest;
    let push_byte = |bits: u128, byte: &u8| bits << 8 | u128::from(*byte);
    unzigzag(cell[1..].iter().rev().fold(0, push_byte))
}

/// Appends a string to an aggregate's saved state.
pub(crate) fn write_string(string: &[u8], out: &mut Vec<u8>) {
    write_integer(string.len() as i128, out);
    out.extend_from_slice(string);
}

/// Takes what [`write_string`] wrote off the front.
pub(crate) fn read_string<'a>(saved: &mut &'a [u8]) -> &'a [u8] {
    let length = read_integer(saved) as usize;
    let (string, rest) = saved.split_at(length);
    *saved = rest;
    string
}
